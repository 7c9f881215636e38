"""Prepares the examples that searches and labels learn from."""

from collections.abc import Sequence

import numpy as np
from cachetools import cached

from cbir.boxes import Box
from cbir.images import Images
from cbir.learning.evidence import Focus
from cbir.overlaps import areas
from cbir.ranking.corpus import Corpus
from cbir.ranking.embedder import Embedder
from cbir.records import unpacked_masks
from cbir.storage import things
from cbir.storage.marks import MarkRow
from cbir.thing_records import thing_boxes
from cbir.vision.outline import centrality, is_region, key_weights

_BACKGROUND = 100
_DOUBT, _SIZE = 1.0, -0.2


def focus(bags: Embedder, picture: int, box: Box | None, crop: int | None = None) -> Focus:
    """What a box points at. Without one, a guess: large, central regions that are unlike the usual.

    crop: the inside of the box as a picture of its own, which shows a small thing better than regions do.
    """

    @cached(bags.focuses, lock=bags.lock)
    def find(picture: int, box: Box | None, crop: int | None) -> Focus:
        regions = bags.stored([picture]).regions
        masks = unpacked_masks(regions, bags.preset.grid)
        shares = key_weights(masks, box) if box else centrality(masks) * bags.space.oddness(regions) ** 6
        shares = shares / shares.sum()
        instance = bags.space.pool(bags([picture]).instances, shares)
        if crop:
            instance = bags.space.pool(
                np.stack([instance, find(crop, None, None).instance]), np.array([2, 1]) / 3
            )
        return Focus(shares, instance, box is not None)

    return find(picture, box, crop)


def things_meant(images: Images, bags: Embedder, mark: MarkRow) -> tuple[np.ndarray, np.ndarray] | None:
    """The (n, t) things that a relevant mark may be about, and (n,) their log odds on looks alone.

    None for a click on a region, and for a plain yes on a picture that is not detailed yet.
    """

    @cached(bags.focuses, lambda *key: ("things", *key), bags.lock)
    def find(picture: int, box: Box | None, is_detailed: bool) -> tuple[np.ndarray, np.ndarray] | None:
        assert bags.thing_space
        if box and is_region(unpacked_masks(bags.stored([picture]).regions, bags.preset.grid), box):
            return None
        records = images.things(picture, box)
        size = np.log(areas(thing_boxes(records)).clip(1e-5))
        priors = (records["objectness"] - records["objectness"].max()) / _DOUBT + _SIZE * size
        return bags.thing_space.vectors(records), priors

    is_detailed = not mark.box and bool(things.detailed_among(bags.db, [mark.picture]))
    return (
        find(mark.picture, mark.box, is_detailed)
        if mark.box or is_detailed or mark.verdict == "example"
        else None
    )


def background(corpus: Corpus, known: Sequence[int]) -> np.ndarray:
    """Random pictures to serve as weak negatives, without those that there is an answer for."""
    sample = corpus.sample(_BACKGROUND)
    return sample[~np.isin(sample, known)]
