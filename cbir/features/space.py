"""The feature space that learners work in, fitted to a collection.

An instance is [neural, classic z-scores, -z^2 / 2]. With the squares, a weighted distance to a point (Eq. 2
of Wang, Li and Zhang) is one inner product, whose last entries are the weights. A bag's whole block is
[neural, colour histogram, classic z-scores].
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from cbir.core.vectors import unit
from cbir.features.records import CLASSIC_FEATURES, StoredBags, neural
from cbir.learning.bags import Bags
from cbir.learning.mpdd import Points

_NEURAL_WIDTH = 256
_HISTOGRAM_WIDTH = 96


class _Weights(NamedTuple):
    """Of each kind of feature: neural and histogram blocks are of unit length, the others z-scores."""

    region: float
    whole: float
    histogram: float
    colour: float
    texture: float


_NEURAL = {
    "subject": _Weights(1, 0.6, 0.18, 0.03, 0.02),
    "colour": _Weights(0.35, 0.15, 0.5, 0.45, 0.02),
    "texture": _Weights(0.35, 0.15, 0.05, 0.03, 0.25),
}
_CLASSIC = {
    "subject": _Weights(0, 0, 1, 0.2, 0.15),
    "colour": _Weights(0, 0, 1, 0.45, 0.03),
    "texture": _Weights(0, 0, 0.15, 0.03, 0.25),
}
EMPHASES = tuple(_NEURAL)


def _principal(vectors: np.ndarray, pictures: int, width: int) -> np.ndarray:
    """(1 + width, d): the mean, then the main axes.

    The mean shrinks toward 0 in a tiny collection, where it would otherwise be the pictures themselves.
    """
    mean = vectors.mean(axis=0) * pictures / (pictures + 1)
    centred = vectors - mean
    return np.vstack([mean, np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :width].T])


def _project(values: np.ndarray, scales: np.ndarray, principal: np.ndarray) -> np.ndarray:
    """Centre (n, d) stored vectors of unit length, and return their directions along the axes."""
    along, at_mean = values.astype(np.float32) @ principal.T * scales[:, None], principal @ principal[0]
    lengths = np.sqrt((1 - 2 * along[:, :1] + at_mean[0]).clip(1e-4))
    return (along[:, 1:] - at_mean[1:]) / lengths


def _classic(records: np.ndarray) -> np.ndarray:
    """Contrast is a square with a long tail, so its root is used."""
    features = records["classic"].astype(np.float32)
    features[:, 3::4] = np.sqrt(features[:, 3::4])
    return features


def _histograms(whole: np.ndarray) -> np.ndarray:
    return whole["histogram"] / np.float32(255)


def _moments(features: np.ndarray, pictures: int) -> np.ndarray:
    """(2, d): the mean and the spread, which a tiny collection cannot make small."""
    return np.stack([features.mean(axis=0), np.sqrt(features.var(axis=0) + 0.1 / pictures + 1e-4)])


@dataclass(frozen=True, eq=False)
class Space:
    """The first three are as from `_principal`, the last two as from `_moments`."""

    region: np.ndarray
    whole: np.ndarray
    histogram: np.ndarray
    region_classic: np.ndarray
    whole_classic: np.ndarray

    @classmethod
    def fit(cls, sample: StoredBags) -> Self:
        count = len(sample.whole)
        # A picture's regions are much alike, so every third tells nearly as much as all.
        regions = sample.regions[:: 3 if count > 500 else 1]
        return cls(
            _principal(neural(regions), count, _NEURAL_WIDTH),
            _principal(neural(sample.whole), count, _NEURAL_WIDTH),
            _principal(_histograms(sample.whole), count, _HISTOGRAM_WIDTH),
            _moments(_classic(regions), count),
            _moments(_classic(sample.whole), count),
        )

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        return cls(*(arrays[field.name] for field in fields(cls)))

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def neural_width(self) -> int:
        """Return how many of an instance's features are neural."""
        return len(self.region) - 1

    def _weights(self, emphasis: str) -> np.ndarray:
        """(d + w,) for each feature of an instance, then of a whole block."""
        region, whole, histogram, colour, texture = (_NEURAL if self.region.size else _CLASSIC)[emphasis]
        classic = np.repeat([colour, texture], [3, CLASSIC_FEATURES - 3])
        wholes = np.repeat([whole, histogram], [len(self.whole) - 1, len(self.histogram) - 1])
        return np.hstack([np.full(self.neural_width, region), classic, classic, wholes, classic]).astype(
            np.float32
        )

    @cached_property
    def _usual(self) -> np.ndarray:
        return self._weights("subject")

    @property
    def squares(self) -> slice:
        """Where the squares lie in an instance."""
        return slice(self.neural_width + CLASSIC_FEATURES, self.neural_width + 2 * CLASSIC_FEATURES)

    def embed(self, stored: StoredBags) -> Bags:
        def z_scores(records: np.ndarray, moments: np.ndarray) -> np.ndarray:
            return ((_classic(records) - moments[0]) / moments[1]).clip(-3, 3)

        z = z_scores(stored.regions, self.region_classic)
        # The 1 centres the squares; a constant changes no distance's rank.
        instances = np.hstack(
            [_project(stored.regions["neural"], stored.regions["scale"], self.region), z, (1 - z**2) / 2]
        )
        whole = np.hstack(
            [
                _project(stored.whole["neural"], stored.whole["scale"], self.whole),
                _project(stored.whole["histogram"], np.full(1, 1 / 255, np.float32), self.histogram),
                z_scores(stored.whole, self.whole_classic),
            ]
        )
        instances *= self._usual[: self.squares.stop]
        whole *= self._usual[self.squares.stop :]
        return Bags(instances, stored.sizes, whole)

    def narrowed(self, points: Points) -> tuple[Space, Points]:
        """Return a space whose only axes are some points' own, and the points in it.

        Their scores come out the same, they no longer depend on this space, and embedding costs a few
        products for each region in place of hundreds.
        """
        neural_whole, histogram, classic = np.split(points.whole, [len(self.whole) - 1, -CLASSIC_FEATURES])

        def along(principal: np.ndarray, weights: np.ndarray) -> np.ndarray:
            return np.vstack([principal[0], weights @ principal[1:]])

        space = replace(
            self,
            region=along(self.region, points.regions[:, : self.neural_width]),
            whole=along(self.whole, neural_whole),
            histogram=along(self.histogram, histogram),
        )
        regions = np.hstack(
            [np.eye(len(points.regions), dtype=np.float32), points.regions[:, self.neural_width :]]
        )
        return space, points._replace(regions=regions, whole=np.hstack([np.ones(2, np.float32), classic]))

    def widened(self, narrow: Space, points: Points) -> np.ndarray:
        """Return the (k, d + w) vectors in this space that are nearest to some points of a `narrowed` one."""
        count = len(points.regions)
        regions = points.regions[:, :count] @ narrow.region[1:] @ self.region[1:].T
        whole = np.hstack(
            [
                points.whole[0] * self.whole[1:] @ narrow.whole[1],
                points.whole[1] * self.histogram[1:] @ narrow.histogram[1],
                points.whole[2:],
            ]
        )
        return np.hstack([regions, points.regions[:, count:], np.tile(whole, (count, 1))])

    def stress(self, emphasis: str) -> np.ndarray:
        """Return the (d + w,) factors that give embedded features another emphasis."""
        return self._weights(emphasis) / self._usual

    def balance(self) -> np.ndarray:
        """(d + w,) what to multiply features by in an index that has to serve every emphasis."""
        return np.max([self.stress(emphasis) for emphasis in EMPHASES], axis=0) ** 0.6

    def points_at(self, instances: np.ndarray, stress: np.ndarray) -> np.ndarray:
        """(n, d) stressed instances to the points that score others by their nearness to them."""
        points = instances.copy()
        points[:, self.squares] = (self._usual * stress)[self.squares]
        return points

    def pool(self, instances: np.ndarray, shares: np.ndarray) -> np.ndarray:
        """(d,) one instance that stands for (n, d) embedded ones in the given shares."""
        pooled = shares.astype(np.float32) @ instances
        pooled[: self.neural_width] = unit(pooled[: self.neural_width])
        return pooled

    def oddness(self, regions: np.ndarray) -> np.ndarray:
        """(n,) how far stored regions are from the mean one. Things are further than backgrounds."""
        mean = self.region[0]
        along = regions["neural"].astype(np.float32) @ mean * regions["scale"]
        return np.sqrt((1 - 2 * along + mean @ mean).clip(1e-6))

    def text_point(self, text: np.ndarray) -> np.ndarray:
        """(d + w,) the point for words. text: (2, width), their vector among pictures and among patches."""
        point = np.zeros_like(self._usual)
        point[: self.neural_width] = unit(self.region[1:] @ text[1])
        whole = slice(self.squares.stop, self.squares.stop + self.neural_width)
        point[whole] = 2 * unit(self.whole[1:] @ text[0])
        return point
