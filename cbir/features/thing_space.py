"""The feature space of things, fitted to a collection.

Each block is centred, cut to its main axes, partly whitened and scaled to unit length.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from cbir.core.products import product
from cbir.features.space import unit
from cbir.features.thing_records import StoredThings, Words, level_scores, levels, mixed
from cbir.learning import coded
from cbir.learning.bags import Bags

_WIDTHS = (192, 256, 256)
BLOCKS = [slice(end - width, end) for end, width in zip(np.cumsum(_WIDTHS).tolist(), _WIDTHS, strict=True)]
"""Where the detector's vector, the patches and the shape lie in an embedded thing."""
WIDTH = sum(_WIDTHS)
_WHITENING = 0.7
_PART = 500


def _fitted(block: np.ndarray, width: int, pictures: int) -> np.ndarray:
    """(1 + width, d): the mean, then the scaled axes. A tiny collection moves and stretches them less."""
    mean = 7.5 + (block.mean(axis=0) - 7.5) * pictures / (pictures + 1)
    centred = block - mean
    variances, axes = np.linalg.eigh(centred.T @ centred / len(block))
    variances = variances[-width:] + variances.mean() * (0.02 + 10 / pictures)
    return np.vstack([mean, (axes[:, -width:] / variances ** (_WHITENING / 2)).T]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class ThingSpace:
    """Each is as from `_fitted`."""

    detector: np.ndarray
    patches: np.ndarray
    shape: np.ndarray

    @classmethod
    def fit(cls, sample: StoredThings) -> Self:
        blocks = zip(levels(sample.records), _WIDTHS, strict=True)
        return cls(*(_fitted(block.astype(np.float32), width, len(sample.sizes)) for block, width in blocks))

    def arrays(self) -> dict[str, np.ndarray]:
        return {"detector": self.detector, "patches": self.patches, "shape": self.shape}

    @cached_property
    def _maps(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each block, what `product` needs to centre it and take it along the axes."""
        maps = []
        for fitted in self.arrays().values():
            weights, scales = coded.in_bytes(fitted[1:])
            maps.append((weights, scales, -(fitted[0] @ weights) * scales))
        return maps

    def codes(self, records: np.ndarray) -> np.ndarray:
        """(n, WIDTH) embedded and `coded`."""
        found = np.empty((len(records), WIDTH), np.uint8)
        for start in range(0, len(records), _PART):
            part = slice(start, start + _PART)
            for block, along, place in zip(levels(records[part]), self._maps, BLOCKS, strict=True):
                coded.put_directions(product(block, *along), found[part, place])
        return found

    def embed(self, stored: StoredThings) -> Bags:
        return Bags.bare(self.codes(stored.records), stored.sizes)

    def sieve(self, points: np.ndarray, count: int) -> Callable[[StoredThings], Bags]:
        """What embeds only each picture's `count` things nearest to any of the (k, WIDTH) points.

        They are chosen without embedding them, as if each block had its usual length.
        """
        blocks = zip(self.arrays().values(), BLOCKS, self._lengths, strict=True)
        back = np.hstack([points[:, place] @ fitted[1:] / length for fitted, place, length in blocks])
        weights, scales = coded.in_bytes(back)

        def likeliest(stored: StoredThings) -> Bags:
            scores = level_scores(stored.records, weights) * scales
            kept = Bags.bare(np.arange(len(scores)), stored.sizes).strongest(scores, count)
            return self.embed(StoredThings(stored.records[kept.rows], kept.sizes))

        return likeliest

    @cached_property
    def _scales(self) -> list[np.ndarray]:
        return [np.linalg.norm(fitted[1:], axis=1) for fitted in self.arrays().values()]

    @cached_property
    def _lengths(self) -> list[float]:
        return [float(np.linalg.norm(scales ** (1 - 1 / _WHITENING))) for scales in self._scales]

    def word_points(self, words: Words) -> np.ndarray:
        """(..., WIDTH) points that score things as the models' own text vectors do. They have no shape."""
        texts = mixed(words.detector), mixed(words.encoder[..., 1, :])
        points = np.zeros((*words.detector.shape[:-1], WIDTH), np.float32)
        for text, fitted, scales, place in zip(
            texts, self.arrays().values(), self._scales, BLOCKS, strict=False
        ):
            points[..., place] = unit(text @ fitted[1:].T / scales**2)
        return points
