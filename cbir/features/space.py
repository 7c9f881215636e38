"""The feature space that learners work in, fitted to a collection.

An instance is [neural, classic z-scores, -z^2 / 2]. With the squares, a weighted distance to a point (Eq. 2
of Wang, Li and Zhang) is one inner product, whose last entries are the weights. A bag's whole block is
[neural, colour histogram, classic z-scores].
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from cbir.features.records import CLASSIC_FEATURES, StoredBags, neural
from cbir.learning.bags import Bags
from cbir.learning.mpdd import Concept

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


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)


def _principal(vectors: np.ndarray, pictures: int, width: int) -> np.ndarray:
    """(1 + width, d): the mean, then the main axes.

    The mean shrinks toward 0 in a tiny collection, where it would otherwise be the pictures themselves.
    """
    mean = vectors.mean(axis=0) * pictures / (pictures + 1)
    centred = vectors - mean
    return np.vstack([mean, np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :width].T])


def _project(vectors: np.ndarray, principal: np.ndarray) -> np.ndarray:
    """Centre (n, d) vectors in place, and give their directions along the axes."""
    vectors -= principal[0]
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return vectors @ principal[1:].T / np.maximum(lengths, 1e-6)[:, None]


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

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def _width(self) -> int:
        """Of an instance's neural block."""
        return len(self.region) - 1

    def _weights(self, emphasis: str) -> np.ndarray:
        """(d + w,) for each feature of an instance, then of a whole block."""
        region, whole, histogram, colour, texture = (_NEURAL if self.region.size else _CLASSIC)[emphasis]
        classic = np.repeat([colour, texture], [3, CLASSIC_FEATURES - 3])
        wholes = np.repeat([whole, histogram], [len(self.whole) - 1, len(self.histogram) - 1])
        return np.hstack([np.full(self._width, region), classic, classic, wholes, classic]).astype(np.float32)

    @cached_property
    def _usual(self) -> np.ndarray:
        return self._weights("subject")

    @property
    def squares(self) -> slice:
        """Where the squares lie in an instance."""
        return slice(self._width + CLASSIC_FEATURES, self._width + 2 * CLASSIC_FEATURES)

    def embed(self, stored: StoredBags) -> Bags:
        def z_scores(records: np.ndarray, moments: np.ndarray) -> np.ndarray:
            return ((_classic(records) - moments[0]) / moments[1]).clip(-3, 3)

        z = z_scores(stored.regions, self.region_classic)
        # The 1 centres the squares; a constant changes no distance's rank.
        instances = np.hstack([_project(neural(stored.regions), self.region), z, (1 - z**2) / 2])
        whole = np.hstack(
            [
                _project(neural(stored.whole), self.whole),
                _project(_histograms(stored.whole), self.histogram),
                z_scores(stored.whole, self.whole_classic),
            ]
        )
        instances *= self._usual[: self.squares.stop]
        whole *= self._usual[self.squares.stop :]
        return Bags(instances, stored.sizes, whole)

    def narrowed(self, concept: Concept) -> tuple[Space, Concept]:
        """A space whose only axes are the concept's own, and the concept in it.

        Scores come out the same, and embedding costs a few products for each region, not hundreds.
        """
        count = len(concept.points)
        neural_whole, histogram, classic = np.split(concept.whole, [len(self.whole) - 1, -CLASSIC_FEATURES])

        def along(principal: np.ndarray, weights: np.ndarray) -> np.ndarray:
            return np.vstack([principal[0], weights @ principal[1:]])

        space = replace(
            self,
            region=along(self.region, concept.points[:, : self._width]),
            whole=along(self.whole, neural_whole),
            histogram=along(self.histogram, histogram),
        )
        points = np.hstack([np.eye(count, dtype=np.float32), concept.points[:, self._width :]])
        return space, replace(concept, points=points, whole=np.hstack([np.ones(2, np.float32), classic]))

    def stress(self, emphasis: str, boxed: float = 0) -> np.ndarray:
        """(d + w,) what to multiply embedded features by, so that they have another emphasis.

        boxed: the share of positives with a box. A box says that the region matters more than the
        scene, above all for classic regions, whose usual weight suits themes.
        """
        stress = self._weights(emphasis) / self._usual
        stress[self.squares.stop :] *= 1 - 0.35 * boxed
        if not self.region.size:
            stress[: self.squares.stop] *= 1 + 2 * boxed
        return stress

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
        pooled[: self._width] = unit(pooled[: self._width])
        return pooled

    def oddness(self, regions: np.ndarray) -> np.ndarray:
        """(n,) how far stored regions are from the mean one. Things are further than backgrounds."""
        mean = self.region[0]
        along = regions["neural"].astype(np.float32) @ mean * regions["scale"]
        return np.sqrt((1 - 2 * along + mean @ mean).clip(1e-6))

    def word_views(self, bags: Bags, texts: np.ndarray) -> list[tuple[Bags, np.ndarray]]:
        """The regions' neural blocks, and the whole pictures'; each with (n, 2, width) texts in it."""
        whole = bags.whole[:, : self._width] / self._usual[self.squares.stop]
        return [
            (Bags.bare(bags.instances[:, : self._width], bags.sizes), unit(texts[:, 1] @ self.region[1:].T)),
            (Bags.bare(whole, np.ones(len(bags), np.intp)), unit(texts[:, 0]) @ self.whole[1:].T),
        ]

    def text_point(self, text: np.ndarray) -> np.ndarray:
        """(d + w,) the point for words. text: (2, width), their vector among pictures and among patches."""
        point = np.zeros_like(self._usual)
        point[: self._width] = unit(self.region[1:] @ text[1])
        whole = slice(self.squares.stop, self.squares.stop + self._width)
        point[whole] = 2 * unit(self.whole[1:] @ text[0])
        return point
