"""Turns a model's scores into log odds with the line at 0, and estimates how good the model is."""

from typing import NamedTuple

import numpy as np

_PRIOR_LINE = 0.54
"""Before answers say otherwise, the line lies this share of the way from a usual picture to a usual yes."""
_SPAN = 8.0
"""A usual yes and a usual picture lie so many log odds apart."""
_MANY = 25
"""Past so many objects a plain count is steady, so the sum of probabilities is sharpened toward one."""


class HeldOut(NamedTuple):
    """These scores come from models that were not told of the picture in question.

    yes: the score to expect of a relevant picture. random: the scores of some random pictures.
    boxes: the scores of the boxes that were judged, with the `weights` that they stand for.
    objects: how many boxes a perfect model would have found in those pictures.
    """

    yes: float
    random: np.ndarray
    boxes: np.ndarray
    weights: np.ndarray
    objects: float


def probability(scores: np.ndarray) -> np.ndarray:
    """Return the probability that each example is positive, given its calibrated score."""
    return np.exp(-np.logaddexp(0, -scores))


def calibrate(held: HeldOut) -> tuple[float, float]:
    """Return a slope and a threshold, such that the held-out boxes' probabilities add up to the objects.

    This is Platt scaling's equation for the offset, with a prior worth one object for each unit of log odds.
    """
    usual = float(np.median(held.random))
    lead = max(held.yes - usual, float(held.random.std()), 1e-3)
    slope, prior = _SPAN / lead, usual + _PRIOR_LINE * lead
    moves = np.linspace(-_SPAN, _SPAN, 161)
    sharpness = max(1, (held.objects / _MANY) ** 0.5)
    passing = probability(sharpness * (slope * (held.boxes - prior) - moves[:, None])) @ held.weights
    move = np.interp(0, moves + held.objects - passing, moves)
    return slope, prior + float(move) / slope


def reliability(held_out: np.ndarray, truths: np.ndarray) -> float:
    """Return the factor, of at most 1, by which calibrated scores best predict some held-out answers."""
    factors = np.geomspace(0.02, 1, 30)
    losses = np.logaddexp(0, -np.outer(factors, np.where(truths, held_out, -held_out))).sum(axis=1)
    return float(factors[(losses + np.log(factors) ** 2).argmin()])


def precision_and_recall(yes: int, no: int, scores: np.ndarray, unanswered: int) -> tuple[float, float]:
    """Estimate those of the answers and predictions together, from the scores of some unanswered pictures.

    The odds know only what the answers show, so one more answer is taken to be a surprise (Good-Turing).
    """
    each, answers = unanswered / max(1, len(scores)), yes + no
    found = yes + each * int((scores > 0).sum())
    right, missed = (each * float(probability(scores[side]).sum()) for side in (scores > 0, scores <= 0))
    right = yes + right * max(answers, 1) / (answers + 1)
    missed += right / max(yes, 1) * unanswered / max(1, unanswered + answers)
    return (right / found, right / (right + missed)) if found else (0, 0)
