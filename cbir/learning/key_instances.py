"""Finds which of its things a relevant picture is about, when no box says so."""

import numpy as np

from cbir.core.vectors import unit
from cbir.learning.bags import Bags

_SHARED, _REFUTED = 0.6, 1.0
"""A candidate's log odds move so far for each standard deviation of likeness in another yes, and in a no."""
_MOST_SURPRISE = 4.0
_ALIKE = 0.5
"""Two candidates whose cosine is above this are one meaning."""


def log_odds(
    candidates: Bags, priors: np.ndarray, positives: np.ndarray, negatives: np.ndarray, usual: np.ndarray
) -> np.ndarray:
    """Return the log odds, up to a constant, that each of the positives' candidates is what is meant.

    That is its diverse density: its prior, raised by each other positive that holds its like and lowered by
    each negative that does. Likeness is measured against what a random picture holds. The last three
    arguments are each (n_pictures, n_candidates): a candidate's best product with a picture's things.
    """
    if len(usual) < 2:
        return priors
    shared, refuted = (
        ((each - usual.mean(axis=0)) / (usual.std(axis=0) + 1e-6)).clip(-2, _MOST_SURPRISE)
        for each in (positives, negatives)
    )
    shared[candidates.owner, np.arange(len(priors))] = 0
    return priors + _SHARED * shared.sum(axis=0) - _REFUTED * np.linalg.norm((refuted - 1).clip(0), axis=0)


def expected(candidates: Bags, odds: np.ndarray) -> np.ndarray:
    """Return each positive's (n_bags, t) expected key instance, given its candidates' log odds."""
    shares = np.exp(odds - candidates.max(odds)[candidates.owner]).astype(np.float32)
    return candidates.sum(candidates.instances * (shares / candidates.sum(shares)[candidates.owner])[:, None])


def meanings(candidates: np.ndarray, odds: np.ndarray, count: int) -> np.ndarray:
    """Return the rows of up to `count` of (n, t) candidates: the likeliest, but none that is like another."""
    left, directions, rows = odds.astype(float), unit(candidates), list[int]()
    while len(rows) < count and left.max(initial=-np.inf) > -np.inf:
        rows.append(best := int(left.argmax()))
        left[directions @ directions[best] >= _ALIKE] = left[best] = -np.inf
    return np.array(rows, np.intp)
