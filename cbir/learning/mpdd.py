"""Multi-point diverse density (Wang, Li and Zhang), with a logistic instance probability.

A point scores an instance by an inner product, which is a weighted distance (Eq. 2) once the instance
holds the squares of its features. A bag's score is the mean over points of its best instance's (Eq. 1),
plus a term for its whole block. The diverse density is the likelihood of the bags' labels.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cbir.core.vectors import unit
from cbir.learning.bags import Bags
from cbir.learning.descent import descend

POINTS = 3
"""So many points start among the regions when no box says which of them is meant."""
_SHARPNESS = 4.0
"""While learning, a log-sum-exp of this sharpness stands in for a bag's best instance."""
_LABEL_NOISE = 0.02
"""This share of the answers is taken to be mistakes, which bounds what one of them can cost."""
_STEPS, _TOLERANCE = 30, 1e-4


class Points(NamedTuple):
    """These are the parameters that MPDD learns.

    regions: (k, d), compared with a picture's regions. whole: (w,), compared with its whole block.
    thing: (t,), compared with its things; t is 0 where those are not looked at.
    """

    regions: np.ndarray
    whole: np.ndarray
    thing: np.ndarray = np.zeros(0, np.float32)
    bias: float = 0

    def scores(self, pictures: Bags) -> np.ndarray:
        """Return Eq. 1 for each picture, without the term of its best thing."""
        nearness = pictures.max(pictures.instances @ self.regions.T).mean(axis=1)
        return nearness + pictures.whole @ self.whole + self.bias

    def flat(self) -> np.ndarray:
        return np.hstack([self.regions.ravel(), self.whole, self.thing, self.bias])

    def like(self, values: np.ndarray) -> Points:
        """Shape a `flat` array as these points are shaped."""
        regions, whole, thing = np.split(values[:-1], np.cumsum([self.regions.size, self.whole.size]))
        return Points(regions.reshape(self.regions.shape), whole, thing, float(values[-1]))


class Examples(NamedTuple):
    """An example is a bag of some of a picture's things, together with that picture's regions and whole.

    An answered box is a bag of one, and an answered picture is a bag of many.
    things: the n bags. picture: (n,) each one's place in `pictures`. weights: (n,), below 0 for negatives.
    """

    pictures: Bags
    things: Bags
    picture: np.ndarray
    weights: np.ndarray

    @classmethod
    def without_things(cls, pictures: Bags, weights: np.ndarray) -> Examples:
        nothing = Bags.bare(np.zeros((len(pictures), 0), np.float32), np.ones(len(pictures), np.intp))
        return cls(pictures, nothing, np.arange(len(pictures)), weights)


def _smooth_nearness(bags: Bags, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each bag's (n_bags,) nearness, and each instance's (n_instances, k) share in it."""
    sharp = bags.instances @ (_SHARPNESS * points.T)
    top = bags.max(sharp)
    shares = np.exp(sharp - top[bags.owner])
    total = bags.sum(shares)
    return (top + np.log(total)).mean(axis=1) / _SHARPNESS, shares / (len(points) * total[bags.owner])


@dataclass(frozen=True)
class Density:
    """This is the diverse density of some examples, with an L2 penalty on the distance from a prior.

    squares: the features of a region whose weights are those of Eq. 2. As in Maron's diverse density, their
    roots are what is learned, so that they stay positive.
    """

    examples: Examples
    prior: Points
    squares: slice
    l2_strength: float

    def pack(self, points: Points) -> np.ndarray:
        regions = points.regions.copy()
        regions[:, self.squares] = np.sqrt(regions[:, self.squares])
        return points._replace(regions=regions).flat()

    def unpack(self, parameters: np.ndarray) -> Points:
        points = self.prior.like(parameters.astype(self.examples.pictures.instances.dtype))
        points.regions[:, self.squares] **= 2
        return points

    @cached_property
    def _penalties(self) -> np.ndarray:
        """Return each parameter's L2 strength. The points among regions share one, and the bias is free."""
        regions, whole, thing, _ = self.prior
        shares = np.repeat([1 / len(regions), 1, 0], [regions.size, whole.size + thing.size, 1])
        return self.l2_strength * shares

    def _forward(self, points: Points) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the examples' scores, and the shares that the regions and the things have in them."""
        pictures, things, picture, _ = self.examples
        by_regions, region_shares = _smooth_nearness(pictures, points.regions)
        by_things, thing_shares = _smooth_nearness(things, points.thing[None])
        context = by_regions + pictures.whole @ points.whole + points.bias
        return context[picture] + by_things, region_shares, thing_shares[:, 0]

    def _likelihood(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each example's likelihood, and the slope and the curvature of its weighted loss."""
        weights = self.examples.weights
        agreement = np.exp(-np.logaddexp(0, -np.sign(weights) * scores))
        likelihood = _LABEL_NOISE + (1 - _LABEL_NOISE) * agreement
        slope = -weights * (1 - _LABEL_NOISE) * agreement * (1 - agreement) / likelihood
        return likelihood, slope.astype(scores.dtype), np.abs(slope) * agreement

    def loss(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """Return the negative log density at packed points, and its gradient."""
        (pictures, things, picture, weights), points = self.examples, self.unpack(parameters)
        scores, region_shares, thing_shares = self._forward(points)
        likelihood, slope, _ = self._likelihood(scores)
        by_picture = np.bincount(picture, slope, len(pictures)).astype(slope.dtype)
        moved = points.flat() - self.prior.flat()
        pull = self._penalties * moved
        gradient = pull + np.hstack(
            [
                ((region_shares * by_picture[pictures.owner, None]).T @ pictures.instances).ravel(),
                by_picture @ pictures.whole,
                (thing_shares * slope[things.owner]) @ things.instances,
                slope.sum(),
            ]
        )
        roots = self.prior.like(parameters).regions[:, self.squares]
        self.prior.like(gradient).regions[:, self.squares] *= 2 * roots
        return float(pull @ moved / 2 - np.abs(weights) @ np.log(likelihood)), gradient

    def climb(self, start: Points) -> Points:
        """Return the maximum that is nearest to the start."""
        scores, positive = self._forward(start)[0], self.examples.weights > 0
        middle = np.mean([scores[side].mean() for side in (positive, ~positive) if side.any()])
        first = self.pack(start._replace(bias=start.bias - float(middle)))
        return self.unpack(descend(self.loss, first, _STEPS, _TOLERANCE))

    def held_out(self, points: Points) -> tuple[np.ndarray, np.ndarray]:
        """Estimate how the fitted points would differ if they had not been told of each picture in turn.

        This is approximate leave-one-out cross-validation: one Newton step from the fit, taken in the dual.
        Return the (n_pictures,) change in the picture's own `scores`, and the (n_pictures, t) change in the
        thing's point. The bias is held, so that the changes can be compared.
        """
        pictures, things, picture, _ = self.examples
        scores, region_shares, thing_shares = self._forward(points)
        _, slope, curvature = self._likelihood(scores)
        pooled = [pictures.sum(pictures.instances * each[:, None]) for each in region_shares.T]
        context = np.hstack([*(each * len(pooled) ** 0.5 for each in pooled), pictures.whole])
        own = things.sum(things.instances * thing_shares[:, None])
        shared = (context @ context.T)[picture]
        roots = np.sqrt(curvature / self.l2_strength + 1e-8).astype(own.dtype)
        kernel = roots[:, None] * (own @ own.T + shared[:, picture]) * roots
        inverse = np.linalg.inv(kernel + np.eye(len(roots), dtype=kernel.dtype))
        duals, changes = slope / self.l2_strength / roots, np.zeros((len(pictures), len(roots)), own.dtype)
        for i in np.unique(picture):
            rows = np.flatnonzero(picture == i)
            changes[i] = np.linalg.solve(inverse[np.ix_(rows, rows)], duals[rows]) @ inverse[rows] * roots
        return (changes * shared.T).sum(axis=1), changes @ own


def spread_starts(
    candidates: np.ndarray, positives: Bags, negatives: Bags, first: np.ndarray, count: int
) -> np.ndarray:
    """Return up to `count` points to start from: the (m, d) `first`, and then some (n, d) candidates.

    Those chosen lie near every positive bag, far from the negative ones, and far from the earlier points.
    """
    merit = positives.max(positives.instances @ candidates.T).mean(axis=0)
    if len(negatives):
        merit -= negatives.max(negatives.instances @ candidates.T).mean(axis=0)
    starts = first
    while len(starts) < count:
        novelty = 1 - (unit(candidates) @ unit(starts).T).max(axis=1, initial=0)
        starts = np.vstack([starts, candidates[(merit.clip(1e-6) * novelty).argmax()]])
    return starts
