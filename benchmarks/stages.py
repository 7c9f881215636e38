"""What each stage of the learner is worth: the feedback protocol and detection, with one taken out at a time.

python -m benchmarks.stages DATA/aerial --every 4
"""

from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import click

from benchmarks.boxes import Truth
from benchmarks.data import Dataset
from benchmarks.detecting import measured
from benchmarks.ranking import Product, protocol

STAGES = {
    "nothing": {},
    "guesses as weak positives": {"concepts.sample._GUESSES": 0},
    "the filter on random negatives": {"concepts.fitting._LIKELY_POSITIVE": 1e3},
    "the guessed noun": {"concepts.wording._NOUN": 0},
    "block weights": {"concepts.thing_examples._BLOCK_POWER": 0},
    "wrong boxes as negatives": {
        "concepts.thing_examples._MISS_WEIGHT": 0,
        "concepts.thing_examples._COMPLETE_MISS_WEIGHT": 0,
    },
    "the whole block": {
        "concepts.region_examples._WHOLE_BOXED": 0,
        "concepts.region_examples._WHOLE_UNBOXED": 0,
    },
    "variety in questions": {"concepts.questions._VARIETY": 1},
    "edge regression": {"learning.objects._L2_STRENGTH": 1e9},
    "box voting": {"learning.objects._VOTING_RANGE": 1e-3},
}
"""Each stage is taken out by giving these values to some constants."""
ONLY_BOXES = "edge regression", "box voting"


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--every", default=1, help="Run only every so many queries.")
@click.option("--detection/--no-detection", default=True)
def main(folder: Path, every: int, detection: bool) -> None:
    dataset = Dataset(folder)
    collection = dataset.collection("standard")
    print("Taken out: mAP on the first page and after 30 marks, and AP50")
    for name, values in STAGES.items():
        with ExitStack() as stack:
            for constant, value in values.items():
                stack.enter_context(patch(f"cbir.{constant}", value))
            figures = []
            if name not in ONLY_BOXES:
                found = protocol(
                    dataset,
                    lambda query, _, box: Product(collection.search(query, box=box), query),
                    queries=dataset.queries[::every],
                )
                figures += [found[0], found[3]]
            if detection:
                figures.append(measured(dataset, collection, Truth(dataset))[0])
        print(f"{name:32}", *(f"{each:.3f}" for each in figures), flush=True)


if __name__ == "__main__":
    main()
