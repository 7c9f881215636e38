"""Prepares the examples that searches and labels learn from."""

from collections.abc import Sequence

import numpy as np
from cachetools import cached

from cbir.boxes import Box
from cbir.learning.evidence import Focus
from cbir.ranking.corpus import Corpus
from cbir.ranking.embedder import Embedder
from cbir.records import unpacked_masks
from cbir.vision.outline import centrality, key_weights

_BACKGROUND = 100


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


def background(corpus: Corpus, known: Sequence[int]) -> np.ndarray:
    """Random pictures to serve as weak negatives, without those that there is an answer for."""
    sample = corpus.sample(_BACKGROUND)
    return sample[~np.isin(sample, known)]
