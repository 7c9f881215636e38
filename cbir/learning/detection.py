"""Which things are a label's objects: a logistic regression, started from its name where that fits."""

from typing import NamedTuple

import numpy as np

from cbir.features.space import unit
from cbir.features.thing_space import BLOCKS
from cbir.learning import odds
from cbir.learning.bags import Bags
from cbir.learning.naming import naming

_SCALE = np.repeat([1, 0.7, 1], [block.stop - block.start for block in BLOCKS]).astype(np.float32)
"""How much each feature counts."""
_PULL = 0.05
_NAME = 1.3
"""Log odds for each standard deviation of likeness to the name."""
_MOST_KEYS = 300
_RIVALS = 150
"""Negatives that join in each of two rounds: those that score highest. The rest would hardly move the fit."""
_UNSURE = 0.1
_NEWTON_STEPS = 5
_USUAL = odds.Usual(slopes=(1.0,), shift=2.5, trust=(8.0, 2.0))
_GUESSED_SHIFT = 1.0
_NAME_ALONE = -5.0


class Told(NamedTuple):
    """What is known of the (n_things,) things of some bags.

    keys: it is a boxed object. negative: it is known not to be one. unsure: nothing was said of it.
    counts: (n_bags,) how many answers each bag stands for. unboxed: (n_bags,) one of its things is an object.
    """

    things: Bags
    objectness: np.ndarray
    keys: np.ndarray
    negative: np.ndarray
    unsure: np.ndarray
    counts: np.ndarray
    unboxed: np.ndarray


class Detector(NamedTuple):
    """A thing's score is `point` . thing + `bias`; above 0 it is likely to be an object."""

    point: np.ndarray
    bias: float


def fit_detector(told: Told, name: np.ndarray, nouns: np.ndarray) -> tuple[Detector, np.ndarray]:
    """name: (t,) a point. nouns: (n, t) more, of which the one that fits stands in for a name that does not.

    Also returns each bag's best score, from a fit that was not told of that bag.
    """
    things, likeness = told.things, told.things.dot(name)
    spread = max(float(likeness.std()), 1e-6)
    aptness, keys = _aptness(told, likeness), np.flatnonzero(told.keys)[:_MOST_KEYS]
    start = name * np.float32(_NAME * aptness / spread)
    if len(keys) and aptness < 1:
        noun = naming(things.at(keys), nouns, things.take(range(len(things))[-30:]))
        width = max(float(things.dot(unit(noun)).std()), 1e-6)
        start += noun * np.float32(_NAME * (1 - aptness) / (width * np.sqrt(2)))
    guesses = _guesses(told, keys, start)[: _MOST_KEYS - len(keys)]
    if not len(keys := np.append(keys, guesses)):
        detector = Detector(start, _NAME_ALONE - float(likeness.mean()) * _NAME / spread)
        return detector, things.max(things.dot(start)) + detector.bias

    vectors = things.at(keys)
    lean = 5 * _SCALE * unit(_SCALE * vectors.mean(axis=0))
    scores = things.dot(start + lean)
    # Without its own part in the mean, a key scores about as the objects that nobody boxed do.
    others = 5 * unit(_SCALE * (vectors.sum(axis=0) - vectors)) if len(keys) > 1 else lean / _SCALE
    typical = vectors @ start + (others * _SCALE * vectors).sum(axis=1)
    weights = told.negative + _UNSURE * told.unsure * odds.unlike(scores, typical, told.unsure, 2.5)
    weights[keys] = np.where(told.keys[keys], 1, 0.5)

    chosen, folds = keys, odds.folds(len(things))[things.owner]
    for rounds_left in (1, 0):
        free = weights > 0
        free[chosen] = False
        chosen = np.append(chosen, np.flatnonzero(free)[np.argsort(-scores[free], kind="stable")[:_RIVALS]])
        taught = weights[chosen] * odds.told(folds[chosen]).T[: 1 if rounds_left else None]
        points, biases = _fit(things.at(chosen), len(keys), taught, start)
        fits = things.dot(points) + biases
        scores = fits[:, 0]

    # With all the keys in one bag, holding it out leaves nothing to learn from.
    informed = len(set(things.owner[keys].tolist())) > 1
    held_out, truths = fits[np.arange(len(fits)), 1 + folds], np.isin(np.arange(len(fits)), keys)
    trust = (weights * told.counts[things.owner] + (told.keys & ~truths)) * informed
    usual = _USUAL if told.keys.any() else _USUAL._replace(shift=_GUESSED_SHIFT)
    near = (trust > 0) & ((held_out > np.quantile(held_out, 0.9)) | truths | told.keys)
    (factor,), offset = odds.calibration(held_out[near, None], (truths | told.keys)[near], trust[near], usual)
    detector = Detector(factor * points[0], factor * float(biases[0]) + offset)
    return detector, things.max(factor * held_out + offset)


def _aptness(told: Told, likeness: np.ndarray) -> float:
    """From 0 to 1: whether the yeses stand out by their likeness to the name, which may be a mere code."""
    best = told.things.max(likeness)
    leads = [(likeness[told.keys] - likeness.mean()) / max(likeness.std(), 1e-6)]
    if len(others := best[~told.unboxed & (told.things.sizes > 0)]):
        leads.append((best[told.unboxed] - others.mean()) / max(others.std(), 1e-6))
    return float(np.clip((lead.mean() - 1) / 2, 0, 1)) if len(lead := np.concatenate(leads)) else 1


def _guesses(told: Told, keys: np.ndarray, start: np.ndarray) -> np.ndarray:
    """For each yes with no box, the thing most like the name, the keys and the other such bags."""
    if not len(open_bags := np.flatnonzero(told.unboxed)):
        return np.zeros(0, np.intp)
    rows = np.flatnonzero(told.unboxed[told.things.owner])
    bags, objectness = told.things.take(open_bags), told.objectness[rows]
    shares = np.exp((objectness - bags.max(objectness)[bags.owner]) / 2)[:, None]
    blends = bags.sum(shares * bags.instances) / bags.sum(shares)
    others = unit(told.things.at(keys).sum(axis=0) + blends.sum(axis=0) - blends)
    scores = (bags.instances * (start + 5 * others)[bags.owner]).sum(axis=1) + 0.3 * objectness
    return rows[bags.argmax(scores)]


def _fit(
    vectors: np.ndarray, keys: int, weights: np.ndarray, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(m, t) points and (m,) biases, one for each row of (m, n) weights. The first `keys` are objects.

    Newton's method in the dual (Rasmussen and Williams, Algorithm 3.1), as there are fewer things than axes.
    """
    from scipy.linalg import solve  # Slow to import, and the indexer never learns.

    scaled, truths, free_bias = vectors * _SCALE, np.arange(len(vectors)) < keys, 100
    kernel = (scaled @ scaled.T / _PULL + free_bias).astype(float)
    first = vectors @ start
    bias = -float(first[:keys].mean())
    duals, moved = np.zeros(weights.shape), np.zeros(len(vectors))
    for i, weight in enumerate(weights):
        # Each fold goes on from the fit to all.
        moved = kernel @ duals[0]
        for step in range(2 if i else _NEWTON_STEPS):
            chances = odds.chance(first + bias + moved + odds.EAGERNESS)
            roots = np.sqrt(weight * np.maximum(chances * (1 - chances), 0.02 if step < 2 else 1e-3))
            target = roots**2 * moved + weight * (truths - chances)
            system = np.eye(len(roots)) + roots[:, None] * kernel * roots
            duals[i] = target - roots * solve(
                system, roots * (kernel @ target), assume_a="pos", check_finite=False
            )
            moved = kernel @ duals[i]
    points = start + (duals.astype(np.float32) @ scaled) * _SCALE / _PULL
    return points.astype(np.float32), (bias + free_bias * duals.sum(axis=1)).astype(np.float32)
