"""Bags of instances, laid out so that one matrix product scores them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cbir.learning import coded


@dataclass(frozen=True)
class Bags:
    """Bags of one or more instances each.

    rows: (n_instances, d), bag after bag: the instances or, as uint8, their `coded` form.
    sizes: (n_bags,) instances in each bag.
    whole: (n_bags, w) features that every instance of a bag shares; w may be 0.
    things: the same bags' instances of a second kind, of which a bag may have none.
    """

    rows: np.ndarray
    sizes: np.ndarray
    whole: np.ndarray
    things: Bags | None = None

    @classmethod
    def bare(cls, rows: np.ndarray, sizes: np.ndarray) -> Bags:
        return cls(rows, sizes, np.zeros((len(sizes), 0), np.float32))

    @classmethod
    def of(cls, bags: Sequence[np.ndarray], whole: np.ndarray | None = None) -> Bags:
        """Lay out a list of (instances, d) arrays."""
        shared = np.zeros((len(bags), 0), bags[0].dtype) if whole is None else whole
        return cls(np.concatenate(bags), np.array([len(bag) for bag in bags]), shared)

    @classmethod
    def join(cls, parts: Sequence[Bags]) -> Bags:
        things = [part.things for part in parts if part.things is not None]
        alike = len({coded.is_coded(part.rows) for part in parts}) == 1
        return cls(
            np.concatenate([part.rows if alike else part.instances for part in parts]),
            np.concatenate([part.sizes for part in parts]),
            np.concatenate([part.whole for part in parts]),
            cls.join(things) if len(things) == len(parts) else None,
        )

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def instances(self) -> np.ndarray:
        return coded.decoded(self.rows)

    def at(self, which: np.ndarray | slice) -> np.ndarray:
        """Some of the instances."""
        return coded.decoded(self.rows[which])

    def dot(self, points: np.ndarray) -> np.ndarray:
        """The instances times (d,) or (k, d) points: (n_instances,) or (n_instances, k)."""
        if not coded.is_coded(self.rows):
            return self.rows @ points.T
        return coded.scores(self.rows, np.atleast_2d(points)).reshape(len(self.rows), *points.shape[:-1])

    @cached_property
    def starts(self) -> np.ndarray:
        """(n_bags,) the row of each bag's first instance."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def owner(self) -> np.ndarray:
        """(n_instances,) the bag that each instance is in."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @property
    def of_things(self) -> Bags:
        assert self.things is not None
        return self.things

    def detailed(self) -> Bags:
        """Those of the bags that have things."""
        held = self.of_things.sizes > 0
        return self if held.all() else self.take(np.flatnonzero(held))

    def bag(self, index: int) -> np.ndarray:
        return self.at(slice(self.starts[index], self.starts[index] + self.sizes[index]))

    def take(self, indices: np.ndarray | Sequence[int]) -> Bags:
        chosen = np.asarray(indices, dtype=np.intp)
        sizes = self.sizes[chosen]
        shift = np.repeat(self.starts[chosen] - (np.cumsum(sizes) - sizes), sizes)
        things = None if self.things is None else self.things.take(chosen)
        return Bags(self.rows[np.arange(sizes.sum()) + shift], sizes, self.whole[chosen], things)

    def between(self, first: int, end: int) -> Bags:
        """As `take` of a range that is not empty, without a copy."""
        rows = self.rows[self.starts[first] : self.starts[end - 1] + self.sizes[end - 1]]
        things = None if self.things is None else self.things.between(first, end)
        return Bags(rows, self.sizes[first:end], self.whole[first:end], things)

    def strongest(self, scores: np.ndarray, count: int) -> Bags:
        """Only the instances that are among their bag's best `count` by any column of (n_instances, k)."""
        leading, kept = np.arange(len(scores)) - self.starts[self.owner] < count, np.zeros(len(scores), bool)
        for column in scores.T:
            # One sort of one key is several times as quick as a sort of two.
            order = np.argsort(self.owner * (2 * float(np.abs(column).max(initial=0)) + 1) - column)
            kept[order[leading]] = True
        return Bags(self.rows[kept], np.bincount(self.owner[kept], minlength=len(self)), self.whole)

    def max(self, scores: np.ndarray) -> np.ndarray:
        """Each bag's greatest score: (n_instances, ...) to (n_bags, ...). An empty bag's is 0."""
        if (held := self.sizes > 0).all():
            return np.maximum.reduceat(scores, self.starts)
        greatest = np.zeros((len(self), *scores.shape[1:]), scores.dtype)
        greatest[held] = np.maximum.reduceat(scores, self.starts[held])
        return greatest

    def sum(self, scores: np.ndarray) -> np.ndarray:
        """Each bag's total: (n_instances, ...) to (n_bags, ...)."""
        return np.add.reduceat(scores, self.starts)

    def argmax(self, scores: np.ndarray) -> np.ndarray:
        """The row of each bag's first best instance: (n_instances, ...) to (n_bags, ...)."""
        rows = np.arange(len(scores)).reshape(-1, *[1] * (scores.ndim - 1))
        best = scores == self.max(scores)[self.owner]
        return np.minimum.reduceat(np.where(best, rows, len(scores)), self.starts)
