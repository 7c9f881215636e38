"""The model of Huang, Gao and Chen, "Multi-Instance Multi-Label Active Learning" (IJCAI 2017).

Label k scores an instance by w_k . W0 x (Eq. 3) and a bag by its best instance (Eq. 4). A dummy label is
the threshold between yes and no. Equation numbers are the paper's; docs/papers.md lists the departures.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cbir.learning.bags import Bags

NO_KEY = -1
_MOMENTUM = 0.6
_TINY = 1e-12


@dataclass(frozen=True)
class Answers:
    """What is known about each (bag, label).

    values: (n_bags, n_labels) +1 for yes, -1 for no, 0 for unknown.
    keys: (n_bags, n_labels) for a yes, the key instance's position within its bag, or NO_KEY.
    weights: (n_bags, n_labels) 1 for an ordinary answer, less for a guess such as "no" for a random bag.
    """

    values: np.ndarray
    keys: np.ndarray | None = None
    weights: np.ndarray | None = None


@dataclass(frozen=True)
class Settings:
    """subspace: the paper's b. norm_bound: its C.

    constant_dummy: the threshold is a learned constant for each label, not the dummy's best instance.
    instance_weight: of the rank loss on instances beside that on labels; 0 gives MIMLfast.
    pull: L2 penalty toward the start (toward zero without one), against the sum of the answers' losses.
    rate: the first and longest step of a fit, in units of score.
    """

    subspace: int = 200
    norm_bound: float = 10.0
    constant_dummy: bool = False
    instance_weight: float = 1.0
    pull: float = 0.0
    rate: float = 0.25


def positive_means(bags: Bags, answers: Answers) -> np.ndarray:
    """A start for `MimlAl.fit`: each label points at the mean of its positives. Needs centred features.

    A positive is its key instance, or else its bag's mean. The mean positive scores +1 and the origin -1.
    Returns (n_labels, d + w + 1): weights of the instance, of the whole bag, and a bias.
    """
    shares = (answers.values > 0) * (1.0 if answers.weights is None else answers.weights)
    shares /= np.maximum(shares.sum(axis=0), _TINY)
    keys = np.full(shares.shape, NO_KEY) if answers.keys is None else answers.keys
    position = np.arange(len(bags.instances)) - bags.starts[bags.owner]
    keys, sizes = keys[bags.owner], bags.sizes[bags.owner, None]
    within = np.where(keys >= 0, keys == position[:, None], 1 / sizes)
    dtype = np.result_type(bags.instances.dtype, np.float32)
    by_instance = (shares[bags.owner] * within).T.astype(dtype)
    parts = [by_instance @ bags.instances, shares.T.astype(dtype) @ bags.whole]
    means = np.hstack(parts)
    vectors = 2 * means / np.maximum((means**2).sum(1, keepdims=True), _TINY)
    return np.hstack([vectors, np.full((len(means), 1), -1.0)])


class MimlAl:
    """Call `fit` once, then `update` as answers arrive. Both take all the answers so far.

    shared: (b, d + w + 1) the paper's W0, over an instance, its bag's whole block and a constant 1.
    vectors: (n_labels, b) the paper's w_k, with one more row for a dummy label that is not constant.
    """

    shared: np.ndarray
    vectors: np.ndarray
    _anchor: np.ndarray
    _velocity: np.ndarray

    def __init__(self, settings: Settings, rng: np.random.Generator) -> None:
        self.settings = settings
        self._rng = rng

    def fit(self, bags: Bags, answers: Answers, start: np.ndarray | None = None, steps: int = 60) -> Self:
        """Learn from scratch. start: (n_labels, d + w + 1) as from `positive_means`; random if None."""
        rows = answers.values.shape[1] + (not self.settings.constant_dummy)
        width = bags.instances.shape[1] + bags.whole.shape[1] + 1
        dtype = np.result_type(bags.instances.dtype, np.float32)
        self._anchor, self._velocity = np.zeros((2, rows, width), dtype)
        if start is None:
            size = self.settings.subspace
            vectors = self._rng.normal(size=(rows, size)) / np.sqrt(size)
            shared = self._rng.normal(size=(size, width)) / np.sqrt(width * size)
        else:
            # Factor the start exactly: a random W0 would leak noise into directions that no answer covers.
            # The gradient never leaves the span of these factors, so a wider subspace would lie idle.
            self._set_anchor(start)
            size = min(self.settings.subspace, rows)
            vectors = np.linalg.svd(self._anchor @ self._anchor.T)[0][:, :size]
            shared = vectors.T @ self._anchor
        self.vectors, self.shared = vectors.astype(dtype), shared.astype(dtype)
        self._descend(bags, answers, steps)
        return self

    def update(self, bags: Bags, answers: Answers, start: np.ndarray | None = None, steps: int = 3) -> Self:
        """Go on from the present weights. A new `start` replaces the one that `pull` draws toward."""
        if start is not None:
            self._set_anchor(start)
        self._descend(bags, answers, steps)
        return self

    def instance_scores(self, bags: Bags) -> np.ndarray:
        """Eq. 3: (n_instances, n_labels), less the dummy label's score for the instance's bag."""
        scores = _linear_scores(bags, self.vectors @ self.shared)
        if self.settings.constant_dummy:
            return scores
        return scores[:, :-1] - bags.max(scores[:, -1:])[bags.owner]

    def scores(self, bags: Bags) -> np.ndarray:
        """Eq. 4: (n_bags, n_labels), less the dummy label's score, so above 0 means yes."""
        scores = bags.max(_linear_scores(bags, self.vectors @ self.shared))
        return scores if self.settings.constant_dummy else scores[:, :-1] - scores[:, -1:]

    def key_instances(self, bags: Bags) -> np.ndarray:
        """(n_bags, n_labels) the position within each bag of each label's best instance."""
        return bags.argmax(self.instance_scores(bags)) - bags.starts[:, None]

    def loss(self, bags: Bags, answers: Answers) -> tuple[float, np.ndarray, np.ndarray]:
        """Eq. 9 and 10 over all answers, plus the pull; then its gradients in `shared` and in `vectors`."""
        loss, gradient = self._objective(_RankLoss(bags, answers, self.settings))
        return loss, self.vectors.T @ gradient, gradient @ self.shared.T

    def _set_anchor(self, start: np.ndarray) -> None:
        expected = (len(self._anchor) - (not self.settings.constant_dummy), self._anchor.shape[1])
        if start.shape != expected:
            raise ValueError(f"start has shape {start.shape}, not {expected}")
        self._anchor[: len(start)] = start

    def _objective(self, rank_loss: _RankLoss) -> tuple[float, np.ndarray]:
        """The loss, and its gradient in the product `vectors @ shared`."""
        weights = self.vectors @ self.shared
        loss, gradient = rank_loss(weights)
        drift = weights - self._anchor
        drift[:, -1] = 0  # How common a label is should cost nothing to learn.
        pull = self.settings.pull
        return loss + pull / 2 * float(np.vdot(drift, drift)), gradient + pull * drift

    def _descend(self, bags: Bags, answers: Answers, steps: int) -> None:
        """Eq. 11 to 13 for all answers at once, with momentum and a step that falls to zero."""
        rank_loss = _RankLoss(bags, answers, self.settings)
        if rank_loss.rows != len(self.vectors):
            raise ValueError("the number of labels has changed since `fit`")
        for step in range(steps):
            gradient = self._objective(rank_loss)[1]
            # No label moves further than one answer would move it, so one rate suits 4 answers and 4,000.
            gradient /= np.maximum(_norms(gradient, axis=1), 1)
            self._velocity = _MOMENTUM * self._velocity + gradient
            # Even a lone step is a short one, or each update would overshoot and the next undo it.
            move = self.settings.rate * (steps - step) / max(steps, 3) * self._velocity
            # Each factor's step is divided by the other's size, which keeps the product's step near `move`.
            shared_step = self.vectors.T @ (move / max(1, (_norms(self.vectors, axis=1) ** 2).max()))
            self.vectors -= move @ self.shared.T / max(1, np.vdot(self.shared, self.shared))
            self.shared -= shared_step
            self.shared /= np.maximum(_norms(self.shared, axis=0) / self.settings.norm_bound, 1)
            self.vectors /= np.maximum(_norms(self.vectors, axis=1) / self.settings.norm_bound, 1)


class _RankLoss:
    """Eq. 9 and 10 for fixed answers, each averaged over the rival that the paper draws at random.

    An entry is an answered (bag, label), or the dummy label of a bag with answers. Everything that does
    not depend on the weights is indexed once, here.
    """

    def __init__(self, bags: Bags, answers: Answers, settings: Settings) -> None:
        if len(answers.values) != len(bags):
            raise ValueError(f"{len(answers.values)} rows of answers for {len(bags)} bags")
        n_labels = answers.values.shape[1]
        self.bags = bags
        self.rows = n_labels + (not settings.constant_dummy)
        weights = (answers.values != 0) * (1.0 if answers.weights is None else answers.weights)
        weights = np.column_stack([weights, weights.any(axis=1)])
        # Yes, the dummy and no are levels +1, 0 and -1; each entry must beat those below it in its bag.
        levels = np.column_stack([np.sign(answers.values), np.zeros(len(bags), answers.values.dtype)])
        self.bag, self.label = np.nonzero(weights)
        level, weight = levels[self.bag, self.label], weights[self.bag, self.label]
        entry = np.cumsum(weights != 0).reshape(weights.shape) - 1
        tops = np.flatnonzero(level >= 0)
        top, below = np.nonzero(np.where(weights != 0, levels, 1)[self.bag[tops]] < level[tops, None])
        self.upper, self.lower = tops[top], entry[self.bag[tops[top]], below]
        self.pair_weight = weight[self.upper] * weight[self.lower]

        # A short bag repeats its last instance, which changes neither its maximum nor where that is.
        sizes = bags.sizes[self.bag, None]
        slots = np.arange(sizes.max(initial=1))
        self.members = bags.starts[self.bag, None] + np.minimum(slots, sizes - 1)
        self.cells = self.members * self.rows + np.minimum(self.label, self.rows - 1)[:, None]
        self.learned = self.label < self.rows

        keyed = np.flatnonzero(level > 0)
        key = np.full(len(keyed), NO_KEY)
        if answers.keys is not None and settings.instance_weight:
            key = answers.keys[self.bag[keyed], self.label[keyed]]
        self.keyed, self.key = keyed[key >= 0], key[key >= 0]
        if (self.key >= sizes[self.keyed, 0]).any():
            raise ValueError("a key instance lies outside its bag")
        # Eq. 8 as printed counts the key instance as its own rival.
        self.rival_of, self.rival = np.nonzero((slots < sizes[self.keyed]) & (slots != self.key[:, None]))
        self.rival_weight = settings.instance_weight * weight[self.keyed[self.rival_of]]

    def __call__(self, weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The loss at `weights` (rows, d + w + 1), and its gradient in them."""
        scores = _linear_scores(self.bags, weights).ravel()[self.cells]
        n_entries = len(scores)
        # Each label is scored by its own best instance, as in Eq. 9; Eq. 11 and 13 misprint the key there.
        best = scores.argmax(axis=1)
        top = scores[np.arange(n_entries), best] * self.learned
        on_labels, slope = _ranked_hinge(top[self.upper] - top[self.lower], self.upper, self.pair_weight)
        push = np.bincount(self.lower, slope, n_entries) - np.bincount(self.upper, slope, n_entries)
        pushed = np.flatnonzero(push * self.learned)

        rivalled = self.keyed[self.rival_of]
        lead = scores[rivalled, self.key[self.rival_of]] - scores[rivalled, self.rival]
        on_instances, slope = _ranked_hinge(lead, self.rival_of, self.rival_weight)
        close = np.flatnonzero(slope)

        entries = np.concatenate([pushed, rivalled[close], self.keyed])
        slots = np.concatenate([best[pushed], self.rival[close], self.key])
        slopes = [push[pushed], slope[close], -np.bincount(self.rival_of, slope, len(self.keyed))]
        gradient = self._gather(entries, slots, np.concatenate(slopes).astype(weights.dtype))
        return on_labels + on_instances, gradient

    def _gather(self, entries: np.ndarray, slots: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """Sum slope x (instance, whole, 1) for each label: (rows, d + w + 1)."""
        label = self.label[entries]

        def summed(row: np.ndarray, features: np.ndarray) -> np.ndarray:
            totals = np.bincount(label * len(features) + row, slopes, self.rows * len(features))
            return totals.reshape(self.rows, -1).astype(slopes.dtype) @ features

        by_instance = summed(self.members[entries, slots], self.bags.instances)
        by_bag = summed(self.bag[entries], self.bags.whole)
        return np.column_stack(
            [by_instance, by_bag, np.bincount(label, slopes, self.rows).astype(slopes.dtype)]
        )


def _ranked_hinge(lead: np.ndarray, group: np.ndarray, weight: np.ndarray) -> tuple[float, np.ndarray]:
    """Eq. 5 to 10: a group with R leads under 1 costs (1 + 1/2 + ... + 1/R) x their mean shortfall.

    lead, group, weight: (n_pairs,). Returns the total, and (n_pairs,) its slope in each shortfall.
    """
    short = lead < 1
    rank = np.maximum(np.bincount(group, short), 1).astype(np.intp)
    harmonic = np.cumsum(1 / np.arange(1, rank.max(initial=1) + 1))
    slope = short * weight * (harmonic[rank - 1] / rank)[group]
    return float(slope @ (1 - lead)), slope


def _linear_scores(bags: Bags, weights: np.ndarray) -> np.ndarray:
    """weights (rows, d + w + 1) to (n_instances, rows)."""
    d = bags.instances.shape[1]
    scores = bags.instances @ weights[:, :d].T
    scores += np.repeat(bags.whole @ weights[:, d:-1].T + weights[:, -1], bags.sizes, axis=0)
    return scores


def _norms(matrix: np.ndarray, axis: int) -> np.ndarray:
    return np.sqrt(np.square(matrix).sum(axis=axis, keepdims=True))
