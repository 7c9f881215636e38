"""Detections on `test/`, from completely labelled pictures of `pool/`, over the labels that those show.

python -m benchmarks.detecting DATA/coco
"""

import time
from pathlib import Path

import click
import numpy as np

from benchmarks.boxes import Truth
from benchmarks.data import Dataset
from benchmarks.labelling import fresh
from cbir.labels.answers import Said


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--pictures", default=100)
@click.option("--seeds", default=3)
@click.option("--nameless", is_flag=True, help="Name the labels by codes, which tell the models nothing.")
def main(folder: Path, pictures: int, seeds: int, nameless: bool) -> None:
    dataset = Dataset(folder)
    collection, truth = dataset.collection("standard"), Truth(dataset, nameless)
    pool = collection.vectors(dataset.pool).paths.tolist()
    for seed in range(seeds):
        chosen = np.random.default_rng(seed).permutation(pool)[:pictures].tolist()
        said = [
            Said(path, label, "yes", found)
            for path in chosen
            for label in truth.boxes
            if (found := truth.of(path, label))
        ]
        labelling = fresh(collection, sorted({each.label for each in said}))
        labelling.answer_all(said, complete=chosen)
        started = time.perf_counter()
        labelling.progress()
        learning = time.perf_counter() - started
        precision, f1 = truth.measure(labelling.detections(dataset.test, threshold=-6), labelling.labels)
        print(
            f"{len(labelling.labels)} labels  AP50 {precision:.3f}  F1 {f1:.3f}  learned in {learning:.1f} s"
        )


if __name__ == "__main__":
    main()
