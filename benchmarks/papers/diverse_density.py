"""The product's diverse density on bags that are not the product's own."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cbir.learning import mpdd
from cbir.learning.bags import Bags
from cbir.learning.mpdd import Density, Examples, Points

STARTS = 3
L2_STRENGTH = 0.01

Learner = Callable[[Bags, np.ndarray, float], Points]
"""Takes bags as from `embedded`, their (n_bags,) weights, below 0 for negatives, and the `length` used."""


def embedded(bags: Bags, seen: Bags, length: float) -> Bags:
    """Instances as `Space` lays them out, [z, (1 - z^2) / 2], with z standardised on the `seen` bags.

    length: the root mean square length of the first half. The longer, the less the pull to the start holds.
    """
    z = ((bags.instances - seen.instances.mean(axis=0)) / (seen.instances.std(axis=0) + 1e-6)).clip(-3, 3)
    instances = np.hstack([z, (1 - z**2) / 2]) * (length / np.sqrt(z.shape[1]))
    return replace(bags, instances=instances.astype(np.float32))


def _squares(bags: Bags) -> slice:
    return slice(bags.instances.shape[1] // 2, None)


def _starts(bags: Bags, weights: np.ndarray, length: float) -> np.ndarray:
    """(STARTS, d) points with equal feature weights: the positives' mean, then unlike instances of theirs."""
    positives, negatives = bags.take(np.flatnonzero(weights > 0)), bags.take(np.flatnonzero(weights < 0)[:40])
    points = positives.instances.copy()
    points[:, _squares(bags)] = length / np.sqrt(points.shape[1] // 2)
    return mpdd.spread_starts(points, positives, negatives, points.mean(axis=0, keepdims=True), STARTS)


def _climb(bags: Bags, weights: np.ndarray, points: np.ndarray) -> tuple[float, Points]:
    """Return the negative log density at the maximum nearest to some points, and that maximum."""
    start = Points(points, np.zeros(0, np.float32))
    density = Density(Examples.without_things(bags, weights), start, _squares(bags), L2_STRENGTH)
    found = density.climb(start)
    return density.loss(density.pack(found))[0], found


def single_point(bags: Bags, weights: np.ndarray, length: float) -> Points:
    """Return the densest of the maxima that the starts climb to."""
    maxima = (_climb(bags, weights, point[None]) for point in _starts(bags, weights, length))
    return min(maxima, key=lambda found: found[0])[1]


def points_apart(bags: Bags, weights: np.ndarray, length: float) -> Points:
    """Return all those maxima, which is Wang, Li and Zhang's MPDD."""
    maxima = [_climb(bags, weights, point[None])[1] for point in _starts(bags, weights, length)]
    regions = np.vstack([each.regions for each in maxima])
    return maxima[0]._replace(regions=regions, bias=float(np.mean([each.bias for each in maxima])))


def points_together(bags: Bags, weights: np.ndarray, length: float) -> Points:
    """Climb from the same starts jointly, as the product does."""
    return _climb(bags, weights, _starts(bags, weights, length))[1]
