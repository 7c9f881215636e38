"""Which of its things a relevant picture is about, when no box says so."""

import numpy as np

from cbir.learning.bags import Bags

_HOPEFULS = 16
"""Things of each picture that are weighed."""
_LATEST = 12
_SHARED, _REFUTED = 0.6, 1.0
_MOST = 4.0
_ALIKE = 0.5


def _closest(bags: Bags, things: np.ndarray) -> np.ndarray:
    return bags.max(bags.dot(things))


def merits(positives: Bags, priors: np.ndarray, negatives: Bags, background: Bags) -> np.ndarray:
    """(n_instances,) the log odds, up to a constant, that each of the positives' things is what is meant.

    That is its diverse density: its prior, raised by each other positive that holds its like, and lowered
    by each negative that does. Likeness is measured against what a random picture holds.
    """
    if (positives.sizes == 1).all() or len(background) < 2:
        return priors
    likely = Bags.bare(np.arange(len(priors)), positives.sizes).strongest(priors[:, None], _HOPEFULS)
    rows = likely.take(np.flatnonzero(positives.sizes > 1)[:_LATEST]).instances
    hopefuls = positives.at(rows)
    usual = _closest(background.take(range(min(40, len(background)))), hopefuls)

    def surprise(bags: Bags) -> np.ndarray:
        return ((_closest(bags, hopefuls) - usual.mean(axis=0)) / (usual.std(axis=0) + 1e-6)).clip(-2, _MOST)

    shared = surprise(positives)
    shared[positives.owner[rows], np.arange(len(rows))] = 0
    refuted = (surprise(negatives.take(range(len(negatives))[-30:])) - 1).clip(0)
    found = priors - 100.0
    found[rows] = (
        priors[rows] + _SHARED * shared.sum(axis=0) - _REFUTED * np.sqrt(np.square(refuted).sum(axis=0))
    )
    return found


def blends(positives: Bags, merits: np.ndarray) -> np.ndarray:
    """(n_bags, d) each positive's things, averaged by their odds."""
    odds = np.exp(merits - positives.max(merits)[positives.owner]).astype(np.float32)
    return positives.sum(positives.instances * (odds / positives.sum(odds)[positives.owner])[:, None])


def readings(positives: Bags, merits: np.ndarray, count: int) -> np.ndarray:
    """The rows of up to `count` things that may be meant: the likeliest, but none like another."""
    left, rows = np.array(merits, float), list[int]()
    while len(rows) < count and left.max(initial=-np.inf) > merits.max(initial=0) - 50:
        rows.append(best := int(left.argmax()))
        likeness = positives.instances @ positives.instances[best]
        left[likeness >= _ALIKE * likeness[best]] = -np.inf
    return np.array(rows, np.intp)
