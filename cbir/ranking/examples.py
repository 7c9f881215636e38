"""Prepares the examples that searches and labels learn from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cbir.core.boxes import Box
from cbir.core.overlaps import areas
from cbir.features.outline import centrality, is_region, key_weights
from cbir.features.records import unpacked_masks
from cbir.features.thing_records import thing_boxes
from cbir.images import Images
from cbir.learning.evidence import Focus
from cbir.ranking.corpus import Corpus
from cbir.ranking.embedder import Embedder
from cbir.storage import pictures, things
from cbir.storage.database import Database
from cbir.storage.marks import MarkRow

_BACKGROUND = 100
_DOUBT, _SIZE = 1.0, -0.2
LEAST_DETAILED = 30
"""Of some random pictures must have things, before a learner can tell which are unusual."""


class Meant(NamedTuple):
    """The (n, t) coded things that a relevant mark may be about, and (n,) their log odds on looks alone."""

    codes: np.ndarray
    priors: np.ndarray


def focus(bags: Embedder, picture: int, box: Box | None, crop: int | None = None) -> Focus:
    """What a box points at. Without one, a guess: large, central regions that are unlike the usual.

    crop: the inside of the box as a picture of its own, which shows a small thing better than regions do.
    """
    return bags.kept(_focus, picture, box, crop)


def _focus(bags: Embedder, picture: int, box: Box | None, crop: int | None) -> Focus:
    regions = bags.stored([picture]).regions
    masks = unpacked_masks(regions, bags.preset.grid)
    shares = key_weights(masks, box) if box else centrality(masks) * bags.space.oddness(regions) ** 6
    shares = shares / shares.sum()
    instance = bags.space.pool(bags([picture]).instances, shares)
    if crop:
        instance = bags.space.pool(
            np.stack([instance, focus(bags, crop, None).instance]), np.array([2, 1]) / 3
        )
    return Focus(shares, instance, box is not None)


def things_meant(images: Images, bags: Embedder, marks: Sequence[MarkRow]) -> list[Meant | None]:
    """None for a click on a region, and for a plain yes on a picture that is not detailed yet."""
    detailed = set(things.detailed_among(bags.db, [mark.picture for mark in marks if not mark.boxes]))
    return [
        bags.kept(_meant, images, mark.picture, mark.box, mark.picture in detailed)
        if mark.boxes or mark.picture in detailed or mark.verdict == "example"
        else None
        for mark in marks
    ]


def _meant(bags: Embedder, images: Images, picture: int, box: Box | None, is_detailed: bool) -> Meant | None:
    """`is_detailed` only keeps what was worked out before the detail pass from being used after it."""
    assert bags.thing_space
    if _is_click_on_region(bags.db, picture, box):
        return None
    records = images.things(picture, box)
    size = np.log(areas(thing_boxes(records)).clip(1e-5))
    priors = (records["objectness"] - records["objectness"].max()) / _DOUBT + _SIZE * size
    return Meant(bags.thing_space.codes(records), priors)


def _is_click_on_region(db: Database, picture: int, box: Box | None) -> bool:
    if not box:
        return False
    return is_region(unpacked_masks(pictures.bags(db, db.preset, [picture]).regions, db.preset.grid), box)


def look_ahead(db: Database, images: Images, examples: Sequence[MarkRow], text: str | None) -> None:
    """Run the models now for what a new search will need of them, and the corpus does not."""
    if things.count(db, LEAST_DETAILED) < LEAST_DETAILED:
        return
    if text:
        images.words(text)
    for mark in examples:
        if not _is_click_on_region(db, mark.picture, mark.box):
            images.things(mark.picture, mark.box)


def background(corpus: Corpus, known: Sequence[int]) -> np.ndarray:
    """Random pictures to serve as weak negatives, without those that there is an answer for."""
    sample = corpus.sample(_BACKGROUND)
    return sample[~np.isin(sample, known)]
