"""Plot what `benchmarks.ranking` last measured, for docs/benchmarks.md.

python -m benchmarks.plots
"""

import json
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.data import WORK
from benchmarks.papers.report import STYLES, save_small

PANELS = ("signs-standard", "coco-standard", "voc-standard")
CURVES = {
    "cbir": "cbir",
    "cbir-no-boxes": "cbir, no boxes",
    "cbir-crops": "cbir, judging crops",
    "peer-tiles-top": "tiled peer",
    "peer-logistic": "whole-image peer",
}


def main() -> None:
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    for axes, panel in zip(figure.subplots(1, len(PANELS)), PANELS, strict=True):
        measured = json.loads((WORK / f"ranking-{panel}.json").read_text())
        for (case, name), (colour, dashes) in zip(CURVES.items(), STYLES, strict=False):
            if case in measured:
                axes.plot([0, 10, 20, 30], measured[case], dashes, color=colour, label=name, marker=".")
        axes.set(title=panel.replace("-", ", "), xlabel="Marks", xticks=[0, 10, 20, 30])
        axes.spines[["top", "right"]].set_visible(False)
    first = figure.axes[0]
    first.set_ylabel("mAP")
    figure.legend(*first.get_legend_handles_labels(), loc="outside lower center", ncols=6, frameon=False)
    save_small(figure, Path(__file__).parent.parent / "docs" / "figures" / "ranking.png")


if __name__ == "__main__":
    main()
