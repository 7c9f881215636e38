"""Multi-point diverse density (Wang, Li and Zhang), with a logistic instance probability.

A point scores an instance by an inner product, which is a weighted distance (Eq. 2) once the instance
holds the squares of its features. A bag's score is the mean over points of its best instance's (Eq. 1),
plus a term for its whole block. The diverse density is the likelihood of the bags' labels.
"""

from dataclasses import dataclass, replace

import numpy as np

from cbir.learning.bags import Bags
from cbir.learning.descent import descend

POINTS = 3
_SHARPNESS = 4.0
"""Of the smooth maximum that stands in for the best instance while learning."""
_SLIPS = 0.02
"""The share of marks taken to be mistakes, which bounds what one of them can cost."""
_STEPS, _TOLERANCE = 25, 1e-4
_SAME_POINT = 0.97


@dataclass(frozen=True)
class Concept:
    """points: (k, d), compared with instances. whole: (w,), compared with a bag's whole block.

    things: (j, t) more points, compared with a bag's things. coarse: what scores bags that have none.
    emphasised: it weighs colour or texture more than usual.
    """

    points: np.ndarray
    whole: np.ndarray
    bias: float
    things: np.ndarray | None = None
    coarse: Concept | None = None
    emphasised: bool = False

    def scores(self, bags: Bags) -> np.ndarray:
        """Eq. 1: (n_bags,), the greater the nearer."""
        scores = _nearness(bags, self.points) + bags.whole @ self.whole + self.bias
        if self.things is None or bags.things is None:
            return scores
        scores += _nearness(bags.things, self.things)
        if self.coarse and not bags.things.sizes.all():
            return np.where(bags.things.sizes > 0, scores, self.coarse.scores(bags))
        return scores

    def shifted(self, by: float) -> Concept:
        return replace(self, bias=self.bias + by, coarse=self.coarse and self.coarse.shifted(by))

    def is_shift_of(self, other: Concept) -> bool:
        return self.points is other.points and self.whole is other.whole and self.things is other.things

    def mixed(self, coarse: Concept, share: float) -> Concept:
        """Scores `share` of its own score, and the rest of that of a concept without things."""
        count = len(self.points) + len(coarse.points)
        parts = [(self, share), (coarse, 1 - share)]
        return Concept(
            np.vstack([each.points * (part * count / len(each.points)) for each, part in parts]),
            share * self.whole + (1 - share) * coarse.whole,
            share * self.bias + (1 - share) * coarse.bias,
            None if self.things is None else share * self.things,
        )

    def instance_scores(self, bags: Bags) -> np.ndarray:
        """(n_instances,) how well each suits all the points; for comparing within a bag."""
        return bags.instances @ self.points.mean(axis=0)

    def queries(self) -> np.ndarray:
        """(k, d + w) each point beside the whole block's weights."""
        return np.hstack([self.points, np.tile(self.whole, (len(self.points), 1))])


def _nearness(bags: Bags, points: np.ndarray) -> np.ndarray:
    return bags.max(bags.dot(points)).mean(axis=1)


def _smooth_nearness(bags: Bags, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(n_bags,), and (n_instances, k) each instance's share in its bag's, for each point."""
    sharp = bags.instances @ (_SHARPNESS * points.T)
    top = bags.max(sharp)
    shares = np.exp(sharp - top[bags.owner])
    total = bags.sum(shares)
    return (top + np.log(total)).mean(axis=1) / _SHARPNESS, shares / total[bags.owner]


@dataclass(frozen=True)
class Density:
    """The diverse density of some bags, pulled toward a start.

    signs: (n_bags,) +1 or -1. weights: (n_bags,). squares: the features whose weights in a point are
    those of Eq. 2. As in Maron's diverse density, their roots are what is learned, so they stay positive.
    """

    bags: Bags
    signs: np.ndarray
    weights: np.ndarray
    start: Concept
    squares: slice
    pull: float = 0.01

    def pack(self, concept: Concept) -> np.ndarray:
        points = concept.points.copy()
        points[:, self.squares] = np.sqrt(points[:, self.squares])
        things = np.zeros(0) if concept.things is None else concept.things.ravel()
        return np.hstack([points.ravel(), concept.whole, things, concept.bias])

    def unpack(self, parameters: np.ndarray) -> Concept:
        values = parameters.astype(self.bags.instances.dtype)
        points = values[: self.start.points.size].reshape(self.start.points.shape)
        points[:, self.squares] **= 2
        whole, things = np.split(values[points.size : -1], [len(self.start.whole)])
        shaped = None if self.start.things is None else things.reshape(self.start.things.shape)
        return Concept(points, whole, float(values[-1]), shaped)

    def loss(self, parameters: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log density, and its gradient."""
        bags, concept = self.bags, self.unpack(parameters)
        kinds = [(bags, concept.points, self.start.points)]
        if bags.things is not None and concept.things is not None and self.start.things is not None:
            kinds.append((bags.things, concept.things, self.start.things))
        nearness = [_smooth_nearness(kind, points) for kind, points, _ in kinds]
        scores = sum(near for near, _ in nearness) + bags.whole @ concept.whole + concept.bias
        agreement = np.exp(-np.logaddexp(0, -self.signs * scores))
        likelihood = _SLIPS + (1 - _SLIPS) * agreement
        slope = -self.weights * self.signs * (1 - _SLIPS) * agreement * (1 - agreement) / likelihood
        slope = slope.astype(bags.instances.dtype)

        moved = concept.whole - self.start.whole
        penalty, by_whole, by_kind = self.pull / 2 * moved @ moved, slope @ bags.whole + self.pull * moved, []
        for (kind, points, start), (_, shares) in zip(kinds, nearness, strict=True):
            moved = points - start
            penalty += self.pull / 2 * np.vdot(moved, moved) / len(points)
            by_kind.append(
                ((shares * slope[kind.owner, None]).T @ kind.instances + self.pull * moved) / len(points)
            )
        by_point, *by_thing = by_kind
        by_point[:, self.squares] *= 2 * parameters[: by_point.size].reshape(by_point.shape)[:, self.squares]
        gradient = np.hstack([by_point.ravel(), by_whole, *(each.ravel() for each in by_thing), slope.sum()])
        return float(penalty - self.weights @ np.log(likelihood)), gradient.astype(float)

    def climb(self) -> Concept:
        """The nearest maximum to the start. If the points all end up the same, one is kept."""
        scores = self.start.scores(self.bags)
        sides = [scores[self.signs == sign].mean() for sign in (1, -1) if sign in self.signs]
        first = replace(self.start, bias=self.start.bias - float(np.mean(sides)))
        found = self.unpack(descend(self.loss, self.pack(first), _STEPS, _TOLERANCE))
        things = None if found.things is None else _distinct(found.things)
        return replace(found, points=_distinct(found.points), things=things)


def _likeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    lengths = np.outer(np.linalg.norm(first, axis=1), np.linalg.norm(second, axis=1))
    return first @ second.T / np.maximum(lengths, 1e-9)


def _distinct(points: np.ndarray) -> np.ndarray:
    return points.mean(axis=0, keepdims=True) if _likeness(points, points).min() > _SAME_POINT else points


def spread_starts(
    candidates: np.ndarray, positives: Bags, negatives: Bags, first: np.ndarray, count: int
) -> np.ndarray:
    """Up to `count` points to start from: `first` (m, d), then those of `candidates` (n, d) that lie near
    every positive bag, far from the negative ones, and far from the points already chosen."""
    merit = positives.max(positives.instances @ candidates.T).mean(axis=0)
    if len(negatives):
        merit -= negatives.max(negatives.instances @ candidates.T).mean(axis=0)
    starts = first
    while len(starts) < count:
        novelty = 1 - _likeness(candidates, starts).max(axis=1, initial=0)
        starts = np.vstack([starts, candidates[(merit.clip(1e-6) * novelty).argmax()]])
    return starts
