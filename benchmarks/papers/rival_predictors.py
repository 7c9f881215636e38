"""The two label predictors that Wang, Li and Zhang name. Both take partial answers, and ignore keys."""

from typing import Self

import numpy as np

from benchmarks.papers import hausdorff
from benchmarks.papers.mimlal import Answers
from cbir.learning.bags import Bags


class MimlBoost:
    """MIMLBoost: each answered (bag, label) is a multi-instance example, and MIBoosting learns from them.

    The base learner is a decision stump for each label, and each label has its own round weights.
    """

    def __init__(self, rounds: int = 200, cuts: int = 15) -> None:
        self.rounds, self.cuts = rounds, cuts

    def fit(self, bags: Bags, answers: Answers) -> Self:
        self._thresholds = np.quantile(bags.instances, np.linspace(0, 1, self.cuts + 2)[1:-1], axis=0)
        votes = self._votes(bags)
        values = answers.values.astype(np.float32)
        labels = np.arange(values.shape[1])
        self._say = np.zeros((votes.shape[1], len(labels)), np.float32)
        weights = np.abs(values)
        for _ in range(self.rounds):
            weights /= np.maximum(weights.sum(axis=0), 1e-30)
            # Instances share their bag's weight and label, so the best stump is the best mean vote.
            edges = votes.T @ (weights * values)
            stump = np.abs(edges).argmax(axis=0)
            agreement = votes[:, stump] * values  # 1 - 2 x the share of a bag's instances that it gets wrong.
            say = _line_search(weights, agreement)
            self._say[stump, labels] += say
            weights *= np.exp(-say * agreement)
        return self

    def update(self, bags: Bags, answers: Answers) -> Self:
        """Every round depends on those before it, so a new answer means starting again."""
        return self.fit(bags, answers)

    def scores(self, bags: Bags) -> np.ndarray:
        return self._votes(bags) @ self._say

    def _votes(self, bags: Bags) -> np.ndarray:
        """(n_bags, n_stumps) each stump's mean vote of +1 or -1; the last stump always says +1."""
        above = (bags.instances[:, None] > self._thresholds).reshape(len(bags.instances), -1)
        votes = 2 * bags.sum(above.astype(np.float32)) / bags.sizes[:, None] - 1
        return np.column_stack([votes, np.ones(len(bags))]).astype(np.float32)


def _line_search(weights: np.ndarray, agreement: np.ndarray) -> np.ndarray:
    """(n_labels,) the c that minimises sum(weights x exp(-c x agreement)), by a few Newton steps.

    Stopping early keeps c finite for a stump that is never wrong. A negative c turns the stump round.
    """
    say = np.zeros(weights.shape[1], np.float32)
    for _ in range(3):
        terms = weights * np.exp(-say * agreement) * agreement
        say += np.clip(terms.sum(axis=0) / np.maximum((terms * agreement).sum(axis=0), 1e-12), -1, 1)
    return say


class NearestBags:
    """The k nearest bags with an answer for the label vote, by the inverse of average Hausdorff distance."""

    def __init__(self, k: int = 3) -> None:
        self.k = k

    def fit(self, bags: Bags, answers: Answers) -> Self:
        self._bags, self._values = bags, answers.values
        return self

    update = fit

    def scores(self, bags: Bags) -> np.ndarray:
        distances = hausdorff.average(bags, self._bags)
        order = distances.argsort(axis=1)
        closeness = 1 / np.maximum(np.take_along_axis(distances, order, axis=1), 1e-6)
        values = self._values[order]
        weights = closeness[..., None] * ((values != 0) & ((values != 0).cumsum(axis=1) <= self.k))
        votes = (weights * values).sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-12)
        # Most labels get no vote at all, so rank those by how near their nearest positive is.
        nearest = (closeness[..., None] * (values > 0)).max(axis=1) / closeness[:, :1]
        return votes + 1e-3 * nearest
