"""From a label's scores to the odds that a picture has it (Platt scaling), and to how good the label is."""

import numpy as np

EAGERNESS = 0.3
"""Added to the log odds, so that a score above 0 is a yes: F1 is best with the line under even odds."""
_SLOPE = 7.0
_TRUST = np.array([4.0, 1.0])
"""In that usual slope, and in even odds at a score of 0. Each label's answers move it from them."""


def chance(scores: np.ndarray) -> np.ndarray:
    """Of calibrated scores."""
    return np.exp(-np.logaddexp(0, EAGERNESS - scores))


def calibration(held_out: np.ndarray, truths: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """A factor and an offset for scores. held_out: (n,) from models that were not told the (n,) `truths`."""
    from scipy.optimize import minimize  # Slow to import, and the indexer never learns.

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        spread = _SLOPE * np.exp(line[0]) * held_out
        odds = spread + line[1]
        errors = weights * (chance(odds + EAGERNESS) - truths)
        value = weights @ (np.logaddexp(0, odds) - truths * odds) + _TRUST @ line**2 / 2
        return value, np.array([errors @ spread, errors.sum()]) + _TRUST * line

    steepness, shift = minimize(
        loss, np.zeros(2), jac=True, method="L-BFGS-B", bounds=[(-4, 2), (None, None)]
    ).x
    return float(_SLOPE * np.exp(steepness)), float(shift + EAGERNESS)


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
