"""Labelling from two examples a label and 400 answers about `pool/`, scored on `test/`.

python -m benchmarks.labelling DATA/voc
"""

from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
from sklearn.metrics import f1_score

from benchmarks.data import Dataset
from cbir import Collection
from cbir.labels.labelling import Labelling


def fresh(collection: Collection, names: list[str]) -> Labelling:
    for label in collection.labelling().labels:
        collection.labelling().delete(label)
    return collection.labelling(names)


def measure(dataset: Dataset, labelling: Labelling) -> tuple[float, float]:
    """Mean AP, and micro-F1 of the yes/no decision."""
    scores, precisions, pairs = labelling.scores(within=dataset.test), [], []
    for label in labelling.labels:
        ranked = sorted(scores, key=lambda path: -scores[path][label])
        precisions.append(dataset.average_precision(ranked, label))
        truths = ((dataset.truth(path, label), scores[path][label] > 0) for path in ranked)
        pairs += [pair for pair in truths if pair[0] is not None]
    return float(np.mean(precisions)), f1_score(*zip(*pairs, strict=True))


def run(dataset: Dataset, labelling: Labelling, ask: Callable[[], tuple[str, str]], answers: int) -> None:
    while answers:
        path, label = ask()
        if (truth := dataset.truth(path, label)) is None:
            labelling.skip(path, label)
        else:
            labelling.answer(path, label, relevant=truth, box=dataset.boxes[label].get(path))
            answers -= 1


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--preset", default="standard")
@click.option("--answers", default=400)
@click.option("--seeds", default=3)
def main(folder: Path, preset: str, answers: int, seeds: int) -> None:
    dataset = Dataset(folder)
    collection, pool, names = (
        dataset.collection(preset),
        sorted(map(str, dataset.pool.iterdir())),
        sorted(dataset.boxes),
    )

    def trial(seed: int, way: str) -> tuple[float, float]:
        rng, labelling = np.random.default_rng(seed), fresh(collection, names)
        for label in names:
            for path in rng.choice([path for path in pool if path in dataset.boxes[label]], 2, replace=False):
                labelling.answer(path, label, relevant=True, box=dataset.boxes[label][path])

        def ask() -> tuple[str, str]:
            if way == "random":
                return rng.choice(pool), rng.choice(names)
            question = labelling.question(within=dataset.pool)
            return question.path, question.label

        run(dataset, labelling, ask, 0 if way == "no answers" else answers)
        return measure(dataset, labelling)

    for way in ("no answers", "random", "chosen"):
        precisions, f1 = np.transpose([trial(seed, way) for seed in range(seeds)])
        print(
            f"{way:10} mAP {precisions.mean():.3f} (least {precisions.min():.3f})  micro-F1 {f1.mean():.3f}"
        )


if __name__ == "__main__":
    main()
