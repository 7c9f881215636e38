"""Finds the everyday noun that some things are examples of."""

import numpy as np

from cbir.features.thing_space import BLOCKS
from cbir.learning.bags import Bags

_DECISIVE = 3
_SURE = 5
"""A fit, in standard deviations, from which a noun is trusted in full."""
_WIDE = 4
"""The trust falls once the noes fit the noun to within 1 / _WIDE of how the keys do."""


def naming(keys: np.ndarray, nouns: np.ndarray, others: Bags, refused: Bags | None = None) -> np.ndarray:
    """(WIDTH,) the point of the noun that fits the keys, as far as one does.

    A noun knows of more kinds of chair than a few examples do.
    """
    mean, sample = keys.mean(axis=0), others.at(slice(None, None, 9))
    # Both models have to see it: a wrong noun is far worse than none.
    fits = np.min(
        [
            nouns[:, block] @ mean[block] / (sample[:, block] @ nouns[:, block].T).std(axis=0).clip(1e-6)
            for block in BLOCKS[:2]
        ],
        axis=0,
    )
    shares = np.exp(_DECISIVE * (fits - fits.max()))
    point = shares @ nouns / shares.sum()
    trust = np.clip(fits.max() / _SURE, 0, 1) ** 2
    if refused is not None and len(refused):
        # If the pictures marked no hold such things too, the noun is too wide: a sign, but not this one.
        trust *= np.clip(
            _WIDE * (1 - np.median(refused.max(refused.dot(point))) / max(mean @ point, 1e-6)), 0, 1
        )
    return point * trust
