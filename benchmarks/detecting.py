"""Detections and counts on `test/`, from the first 100 pictures of `pool/` labelled completely.

python -m benchmarks.detecting DATA/aerial
"""

from pathlib import Path

import click
import numpy as np

from benchmarks.boxes import Truth
from benchmarks.data import Dataset
from benchmarks.labelling import fresh
from cbir import Collection
from cbir.labels.answers import Said

PICTURES = 100


def measured(dataset: Dataset, collection: Collection, truth: Truth) -> tuple[float, float, float, float]:
    """Return AP50 and F1, the count over the true count, and the share of the counts that are exact."""
    chosen, queried = (
        sorted(map(str, dataset.pool.iterdir()))[:PICTURES],
        {label for _, label in dataset.queries},
    )
    said = [
        Said(path, label, "yes", found)
        for path in chosen
        for label, name in zip(truth.boxes, truth.names, strict=True)
        if name in queried and (found := truth.of(path, label))
    ]
    labelling = fresh(collection, sorted({each.label for each in said}))
    labelling.answer_all(said, complete=chosen)
    counts = np.array(
        [
            (sum(each.label == label for each in seen), len(truth.of(path, label)))
            for path, seen in labelling.detections(dataset.test).items()
            for label in labelling.labels
        ]
    )
    found, true = counts[counts.any(axis=1)].T
    precision, f1 = truth.measure(labelling.detections(dataset.test, threshold=-4), labelling.labels)
    fresh(collection, [])
    return precision, f1, found.sum() / true.sum(), np.mean(found == true)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--nameless", is_flag=True, help="Name the labels by codes, which tell the models nothing.")
def main(folder: Path, nameless: bool) -> None:
    dataset = Dataset(folder)
    figures = measured(dataset, dataset.collection("standard"), Truth(dataset, nameless))
    print("AP50 {:.3f}  F1 {:.3f}  count over truth {:.2f}  exact counts {:.0%}".format(*figures))


if __name__ == "__main__":
    main()
