"""The clicks that it takes to reach an AP on `test/`: by cbir's questions, or labelling `pool/` at random.

python -m benchmarks.clicks DATA/coco

Labels start with a name and no answer. Drawing a box is two clicks, and removing one is one. An answer, or
finishing a picture, is one. At random, a drawn box takes one more, for its label.
"""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import click
import numpy as np

from benchmarks.boxes import RIGHT, Truth
from benchmarks.data import Dataset
from benchmarks.labelling import fresh
from cbir.core.boxes import Box
from cbir.core.overlaps import overlaps
from cbir.labels.answers import Said
from cbir.labels.labelling import Labelling

_WAYS = ("questions", "quick-questions", "random", "random-with-proposals")
_PICTURES = (0, 10, 25, 50, 75, 100, 200)
_CLICKS = (200, 300, 350, 450, 550, 650, 900)


def judged(proposed: list[Box], true: list[Box]) -> tuple[list[Box], list[Box]]:
    """The proposals that are right, and the objects that none is."""
    kept, missing = [], list(true)
    for box in proposed:
        if missing and (fits := overlaps(np.array([box]), np.array(missing))[0]).max() >= RIGHT:
            kept.append(box)
            del missing[fits.argmax()]
    return kept, missing


def by_questions(labelling: Labelling, truth: Truth, pool: Path, quick: bool) -> Iterator[int]:
    """quick: the person draws a box only where no proposal is right."""
    clicks = 0
    for most in _CLICKS:
        while clicks < most:
            asked = labelling.question(within=pool)
            true = truth.of(asked.path, asked.label)
            kept, missing = judged(asked.boxes, true)
            drawn = missing[: not kept] if quick else missing
            labelling.answer(
                asked.path, asked.label, bool(true), boxes=kept + drawn, complete=drawn == missing
            )
            clicks += 1 + (len(asked.boxes) - len(kept) + 2 * len(drawn) if true else 0)
        yield clicks


def at_random(labelling: Labelling, truth: Truth, paths: list[str], helped: bool) -> Iterator[int]:
    """helped: the person starts from cbir's proposals, as of the last measurement."""
    clicks = 0
    for start, end in pairwise(_PICTURES):
        said = []
        for path in paths[start:end]:
            seen = labelling.proposals(path) if helped else []
            for label in labelling.labels:
                proposed = [each.box for each in seen if each.label == label]
                kept, missing = judged(proposed, truth.of(path, label))
                said += [Said(path, label, "yes", kept + missing)] if kept or missing else []
                clicks += len(proposed) - len(kept) + 3 * len(missing)
        labelling.answer_all(said, complete=paths[start:end])
        yield (clicks := clicks + end - start)


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--way", "ways", multiple=True, type=click.Choice(_WAYS))
@click.option("--seed", default=0)
@click.option("--nameless", is_flag=True, help="Name the labels by codes, and box one example of each first.")
def main(folder: Path, ways: tuple[str, ...], seed: int, nameless: bool) -> None:
    dataset = Dataset(folder)
    collection, truth = dataset.collection("standard"), Truth(dataset, nameless)
    paths = np.random.default_rng(seed).permutation(collection.vectors(dataset.pool).paths).tolist()
    names = sorted(label for label in truth.boxes if any(truth.of(path, label) for path in paths))
    for way in ways or _WAYS:
        labelling, first = fresh(collection, names), 0
        for label in names if nameless and "questions" in way else []:
            path = next(path for path in paths if truth.of(path, label))
            labelling.answer(path, label, box=truth.of(path, label)[0])
            first += 3
        steps = (
            by_questions(labelling, truth, dataset.pool, way != "questions")
            if "questions" in way
            else at_random(labelling, truth, paths, way != "random")
        )
        for clicks in steps:
            precision, _ = truth.measure(labelling.detections(dataset.test, threshold=-6), names)
            print(f"{way:22} {first + clicks:5} clicks  AP50 {precision:.3f}", flush=True)


if __name__ == "__main__":
    main()
