"""From a label's scores to the odds that a picture has it (Platt scaling), and to how good the label is."""

from typing import NamedTuple

import numpy as np

EAGERNESS = 0.3
"""Added to the log odds, so that a score above 0 is a yes: F1 is best with the line under even odds."""
FOLDS = 4


class Usual(NamedTuple):
    """The line from some kinds of score to log odds that labels tend to have; their answers move it.

    trust: in the slopes, and in the shift.
    """

    slopes: tuple[float, ...]
    shift: float
    trust: tuple[float, float]


def folds(count: int) -> np.ndarray:
    return np.arange(count) % FOLDS


def told(fold: np.ndarray) -> np.ndarray:
    """(n, 1 + FOLDS) which models learn from each example: the first, and all but that of its own fold."""
    return np.column_stack([np.ones(len(fold), bool), fold[:, None] != np.arange(FOLDS)])


def unlike(scores: np.ndarray, yeses: np.ndarray, random: np.ndarray, times: float) -> np.ndarray:
    """False for the `random` examples that are likely to have the label. yeses: the scores of those that do.

    Half of those that have it outscore the middle yes, so they are about two `times` as many.
    """
    if not (random.any() and len(yeses)):
        return np.ones(len(scores), bool)
    share = min(times * (scores[random] > np.median(yeses)).mean(), 0.5)
    return scores <= np.quantile(scores[random], 1 - share)


def chance(scores: np.ndarray) -> np.ndarray:
    """Of calibrated scores."""
    return np.exp(-np.logaddexp(0, EAGERNESS - scores))


def calibration(
    held_out: np.ndarray, truths: np.ndarray, weights: np.ndarray, usual: Usual
) -> tuple[list[float], float]:
    """Factors and an offset for (n, k) scores from models that were not told the (n,) `truths`."""
    from scipy.optimize import minimize  # Slow to import, and the indexer never learns.

    trust = np.repeat(usual.trust, [len(usual.slopes), 1])

    def loss(moves: np.ndarray) -> tuple[float, np.ndarray]:
        terms = np.exp(moves[:-1]) * usual.slopes * held_out
        odds = terms.sum(axis=1) + usual.shift + moves[-1]
        errors = weights * (chance(odds + EAGERNESS) - truths)
        value = weights @ (np.logaddexp(0, odds) - truths * odds) + trust @ moves**2 / 2
        return value, np.append(errors @ terms, errors.sum()) + trust * moves

    bounds = [*[(-4, 2)] * len(usual.slopes), (None, None)]
    moves = minimize(loss, np.zeros(len(trust)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return (np.exp(moves[:-1]) * usual.slopes).tolist(), float(usual.shift + moves[-1] + EAGERNESS)


def precision_and_recall(yes: int, no: int, scores: np.ndarray, unanswered: int) -> tuple[float, float]:
    """To be expected of a label's answers and predictions together. scores: (n,) of some unanswered pictures.

    The odds know only what the answers show, so one more answer is taken to be a surprise (Good-Turing).
    """
    each, answers = unanswered / max(1, len(scores)), yes + no
    found = yes + each * int((scores > 0).sum())
    right, missed = (each * float(chance(scores[side]).sum()) for side in (scores > 0, scores <= 0))
    right = yes + right * max(answers, 1) / (answers + 1)
    missed += right / max(yes, 1) * unanswered / max(1, unanswered + answers)
    return (right / found, right / (right + missed)) if found else (0, 0)
