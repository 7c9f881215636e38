"""From a label's scores to the odds that a picture has it (Platt scaling), and to how good the label is."""

import numpy as np

EAGERNESS = 0.3
"""Added to the log odds, so that a score above 0 is a yes: F1 is best with the line under even odds."""
_USUAL = np.array([7.0, -0.1])
"""The slope, and the score of even odds, that labels tend to have; each label's answers move it from them."""
_TRUST = np.array([3.0, 0.3])


def chance(scores: np.ndarray) -> np.ndarray:
    """Of calibrated scores."""
    return np.exp(-np.logaddexp(0, EAGERNESS - scores))


def calibration(held_out: np.ndarray, truths: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """A factor and an offset for scores. held_out: (n,) from models that were not told the (n,) `truths`."""
    from scipy.optimize import minimize  # Slow to import, and the indexer never learns.

    inputs, start = np.column_stack([held_out - _USUAL[1], np.ones(len(held_out))]), _USUAL * [1, 0]

    def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
        odds, drift = inputs @ line, line - start
        value = weights @ (np.logaddexp(0, odds) - truths * odds) + _TRUST @ drift**2 / 2
        return value, (weights * (chance(odds + EAGERNESS) - truths)) @ inputs + _TRUST * drift

    slope, shift = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[(1, None), (None, None)]).x
    return float(slope), float(shift - slope * _USUAL[1] + EAGERNESS)


def precision_and_recall(yes: int, scores: np.ndarray, each: float) -> tuple[float, float]:
    """To be expected of `yes` answers and of unanswered pictures' (n,) scores, each standing for `each`."""
    found = yes + each * int((scores > 0).sum())
    right, missed = (each * float(chance(scores[side]).sum()) for side in (scores > 0, scores <= 0))
    return ((yes + right) / found, (yes + right) / (yes + right + missed)) if found else (0, 0)
