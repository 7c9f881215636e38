"""Reproduce Wang, Li and Zhang, "A Multi-instance Multi-label Learning Framework of Image Retrieval"."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import click
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.data import Dataset
from benchmarks.papers import wang_report
from benchmarks.papers.diverse_density import points_apart, points_together, single_point
from benchmarks.papers.retrievers import Product, Retriever, Rival
from benchmarks.papers.rival_bags import RIVALS, rival_bags
from benchmarks.papers.wang_protocol import WEAK_NEGATIVES, Outcome, draw_trials, run
from cbir.core.presets import PRESETS

SMALLER_SIZES = (400, 700)
PAPER = "classic, regions only"
AS_PUBLISHED = "control, points apart"
ONE_POINT = ", one point"
LENGTHS = {"Dai and Zhou": 1.2, "Maron and Ratan": 2.4, "Yang and Lozano-Pérez": 0.3, PAPER: 2.4}
"""The scale of each one's features: the best of a doubling series, on runs with another seed."""
CONTROLS = {
    "control, points together": points_together,
    AS_PUBLISHED: points_apart,
    "control, best point": single_point,
}
"""The paper's bags, set up as a rival's, so that only the use of the three starts differs."""


def labelled_paths(data: Dataset) -> tuple[list[str], np.ndarray]:
    """All the pictures, and their (n,) classes. The experiment makes its own splits."""
    classes = {path: index for index, label in enumerate(sorted(data.boxes)) for path in data.boxes[label]}
    return list(classes), np.array(list(classes.values()))


def products(data: Dataset, presets: Sequence[str], paths: Sequence[str]) -> dict[str, Product]:
    found = {}
    for preset in presets:
        found[preset] = Product.of(data.collection(preset), paths)
        found[f"{preset}, regions only"] = found[preset].regions_only()
    return found


def methods(own: Mapping[str, Product], paths: Sequence[str]) -> dict[str, Retriever]:
    found: dict[str, Retriever] = {}
    for name, product in own.items():
        found |= {name: product, name + ONE_POINT: replace(product, points=1)}
    found |= {name: Rival.of(bags, LENGTHS[name]) for name, bags in rival_bags(paths).items()}
    regions = own[PAPER].classic_features()
    return found | {name: Rival.of(regions, LENGTHS[PAPER], learner) for name, learner in CONTROLS.items()}


def report(outcomes: Mapping[str, Outcome], presets: Sequence[str], figure: Path) -> None:
    pairs = [(name, name + ONE_POINT) for name in outcomes if name + ONE_POINT in outcomes]
    pairs += [
        *((name, rival) for name in (PAPER, AS_PUBLISHED) for rival in RIVALS),
        *combinations(CONTROLS, 2),
    ]
    click.echo(f"{wang_report.results_table(outcomes)}\n\n{wang_report.leads_table(outcomes, pairs)}\n")
    plotted = [*presets, AS_PUBLISHED, PAPER, *RIVALS]
    wang_report.plot_precision(
        {name: (outcomes[name], outcomes.get(name + ONE_POINT)) for name in plotted}, figure
    )


@click.command(help=__doc__)
@click.argument("data_dir", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--preset",
    default="standard",
    type=click.Choice(list(PRESETS)),
    show_default=True,
    help="The preset to compare beside `classic`.",
)
@click.option("--runs", default=10, type=click.IntRange(1), show_default=True, help="For each class.")
@click.option("--weak-negatives", default=WEAK_NEGATIVES, type=click.IntRange(0, 400), show_default=True)
@click.option("--figures", default="docs/figures", type=click.Path(path_type=Path), show_default=True)
def main(data_dir: Path, preset: str, runs: int, weak_negatives: int, figures: Path) -> None:
    figures.mkdir(parents=True, exist_ok=True)
    data, presets = Dataset(data_dir / "corel"), list(dict.fromkeys([preset, "classic"]))
    paths, classes = labelled_paths(data)
    own = products(data, presets, paths)
    trials = {
        size: draw_trials(classes, runs, size, weak_negatives, seed=0)
        for size in (*SMALLER_SIZES, len(paths))
    }
    with threadpool_limits(1):
        outcomes = {name: run(method, trials[len(paths)]) for name, method in methods(own, paths).items()}
        report(outcomes, presets, figures / "wang_corel.png")
        by_size = {
            (name, size): run(own[name], trials[size]) if size in SMALLER_SIZES else outcomes[name]
            for name in (preset, PAPER)
            for size in trials
        }
    click.echo(wang_report.sizes_table(by_size))


if __name__ == "__main__":
    main()
