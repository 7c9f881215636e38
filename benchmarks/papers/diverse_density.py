"""The product's diverse density on bags that are not the product's own."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cbir.learning import mpdd
from cbir.learning.bags import Bags
from cbir.learning.mpdd import Concept, Density

STARTS = 3

Learner = Callable[[Bags, np.ndarray, float], Concept]
"""Takes bags as from `embedded`, their (n_bags,) weights, below 0 for negatives, and the `length` used."""


def embedded(bags: Bags, seen: Bags, length: float) -> Bags:
    """Instances as `Space` lays them out, [z, (1 - z^2) / 2], with z standardised on the `seen` bags.

    length: the root mean square length of the first half. The longer, the less the pull to the start holds.
    """
    z = ((bags.instances - seen.instances.mean(axis=0)) / (seen.instances.std(axis=0) + 1e-6)).clip(-3, 3)
    instances = np.hstack([z, (1 - z**2) / 2]) * (length / np.sqrt(z.shape[1]))
    return replace(bags, rows=instances.astype(np.float32))


def _squares(bags: Bags) -> slice:
    return slice(bags.instances.shape[1] // 2, None)


def _starts(bags: Bags, weights: np.ndarray, length: float) -> np.ndarray:
    """(STARTS, d) points with equal feature weights: the positives' mean, then unlike instances of theirs."""
    positives, negatives = bags.take(np.flatnonzero(weights > 0)), bags.take(np.flatnonzero(weights < 0)[:40])
    points = positives.instances.copy()
    points[:, _squares(bags)] = length / np.sqrt(points.shape[1] // 2)
    return mpdd.spread_starts(points, positives, negatives, points.mean(axis=0, keepdims=True), STARTS)


def _density(bags: Bags, weights: np.ndarray, points: np.ndarray) -> Density:
    start = Concept(points, np.zeros(0, np.float32), 0.0)
    return Density(bags, np.sign(weights), np.abs(weights), start, _squares(bags))


def single_point(bags: Bags, weights: np.ndarray, length: float) -> Concept:
    """The densest of the maxima that the starts climb to."""
    densities = [_density(bags, weights, point[None]) for point in _starts(bags, weights, length)]
    maxima = [(density, density.climb()) for density in densities]
    return min(maxima, key=lambda found: found[0].loss(found[0].pack(found[1]))[0])[1]


def points_apart(bags: Bags, weights: np.ndarray, length: float) -> Concept:
    """All those maxima, which is Wang, Li and Zhang's MPDD."""
    maxima = [_density(bags, weights, point[None]).climb() for point in _starts(bags, weights, length)]
    points = np.vstack([each.points for each in maxima])
    return replace(maxima[0], points=points, bias=float(np.mean([each.bias for each in maxima])))


def points_together(bags: Bags, weights: np.ndarray, length: float) -> Concept:
    """The same starts climbed jointly, as a search does."""
    return _density(bags, weights, _starts(bags, weights, length)).climb()
