"""Labels that come from an import: their F1 on `test/`, and how soon wrong answers are found.

python -m benchmarks.reviewing DATA/voc
"""

from pathlib import Path

import click
import numpy as np

from benchmarks.data import Dataset
from benchmarks.labelling import fresh, measure
from cbir import Collection
from cbir.labels.answers import Said
from cbir.labels.labelling import Labelling


def pool_answers(dataset: Dataset) -> list[Said]:
    return [
        Said(path, label, "yes" if truth else "no")
        for path in sorted(map(str, dataset.pool.iterdir()))
        for label in sorted(dataset.boxes)
        if (truth := dataset.truth(path, label)) is not None
    ]


def taught(collection: Collection, answers: list[Said]) -> Labelling:
    labelling = fresh(collection, sorted({each.label for each in answers}))
    labelling.answer_all(answers)
    return labelling


def doubted(collection: Collection, answers: list[Said], rng: np.random.Generator) -> float:
    """With 5% of the answers flipped, the share of those that are in the top 10% of the doubts."""
    flips = set(rng.choice(len(answers), len(answers) // 20, replace=False).tolist())
    other = {"yes": "no", "no": "yes"}
    noisy = [
        each._replace(verdict=other[each.verdict]) if i in flips else each for i, each in enumerate(answers)
    ]
    top = {(each.path, each.label) for each in taught(collection, noisy).doubts(len(answers) // 10)}
    return float(np.mean([answers[i][:2] in top for i in flips]))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--preset", default="standard")
def main(folder: Path, preset: str) -> None:
    dataset, rng = Dataset(folder), np.random.default_rng(0)
    collection, answers = dataset.collection(preset), pool_answers(dataset)
    yeses, noes = ([each for each in answers if each.verdict == verdict] for verdict in ("yes", "no"))
    for name, given in ("yes and no, as class folders give", answers), ("yes alone", yeses):
        print("{:34} mAP {:.3f}  micro-F1 {:.3f}".format(name, *measure(dataset, taught(collection, given))))
    balanced = yeses + [noes[i] for i in rng.choice(len(noes), len(yeses), replace=False)]
    for name, given in ("every answer", answers), ("as many noes as yeses", balanced):
        print(f"{name:34} flips in the top tenth of the doubts {doubted(collection, given, rng):.3f}")


if __name__ == "__main__":
    main()
