"""A search's questions once it is clear what is meant: those that its concept is least sure of."""

import numpy as np

from cbir.learning import selection
from cbir.learning.evidence import Evidence
from cbir.learning.feedback import LENIENCE

_REACH = 1.2
_EAGERNESS = 2.0
_WEIGHED = 3
"""Candidates for each question among which variety chooses."""


def _margins(evidence: Evidence, scores: np.ndarray) -> np.ndarray:
    """From somewhat above the line: with few positives, another one teaches more than a "no"."""
    return selection.label_margin(scores - LENIENCE - _EAGERNESS / max(1, len(evidence.positives)))


def worth_asking(evidence: Evidence, scores: np.ndarray, count: int) -> np.ndarray:
    """Of candidates with these (n,) scores, those to choose `count` questions from.

    They reach only a little past the likely matches. Where matches are rare, asking further down
    gets nothing but "no", and misses the look-alikes at the top.
    """
    reached = np.argsort(-scores, kind="stable")[: max(count, int(_REACH * (scores > 0).sum()))]
    return reached[np.argsort(_margins(evidence, scores[reached]), kind="stable")[: _WEIGHED * count]]


def choose_questions(evidence: Evidence, scores: np.ndarray, wholes: np.ndarray, count: int) -> np.ndarray:
    """Of candidates with these (n,) scores and (n, w) whole blocks: unsure ones that are unalike."""
    marked = np.vstack([evidence.positives.whole, evidence.negatives.whole])
    return selection.select_varied(_margins(evidence, scores), wholes, marked, count)
