"""Bags of instances, laid out so that one matrix product scores them all."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Bags:
    """Holds any number of bags. An instance is a row of features, or a stored record.

    instances: (n_instances, ...), bag after bag.
    sizes: (n_bags,) the number of instances in each bag.
    whole: (n_bags, w) features that every instance of a bag shares; w may be 0.
    """

    instances: np.ndarray
    sizes: np.ndarray
    whole: np.ndarray

    @classmethod
    def bare(cls, instances: np.ndarray, sizes: np.ndarray) -> Bags:
        """Make bags that have no shared features."""
        return cls(instances, sizes, np.zeros((len(sizes), 0), np.float32))

    @classmethod
    def of(cls, bags: Sequence[np.ndarray], whole: np.ndarray | None = None) -> Bags:
        """Lay out a list that has an array of instances for each bag."""
        shared = np.zeros((len(bags), 0), np.float32) if whole is None else whole
        return cls(np.concatenate(bags), np.array([len(bag) for bag in bags]), shared)

    @classmethod
    def join(cls, parts: Sequence[Bags]) -> Bags:
        return cls(
            np.concatenate([part.instances for part in parts]),
            np.concatenate([part.sizes for part in parts]),
            np.concatenate([part.whole for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def starts(self) -> np.ndarray:
        """Return the (n_bags,) row of each bag's first instance."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def owner(self) -> np.ndarray:
        """Return the (n_instances,) bag that each instance is in."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def rows(self, index: int) -> slice:
        return slice(self.starts[index], self.starts[index] + self.sizes[index])

    def bag(self, index: int) -> np.ndarray:
        return self.instances[self.rows(index)]

    def take(self, indices: np.ndarray | Sequence[int]) -> Bags:
        chosen = np.asarray(indices, dtype=np.intp)
        sizes = self.sizes[chosen]
        shift = np.repeat(self.starts[chosen] - (np.cumsum(sizes) - sizes), sizes)
        return Bags(self.instances[np.arange(sizes.sum()) + shift], sizes, self.whole[chosen])

    def padded(self, values: np.ndarray, fill: float = -np.inf) -> np.ndarray:
        """Lay (n_instances, ...) values out as (n_bags, largest size, ...)."""
        table = np.full((len(self), self.sizes.max(initial=1), *values.shape[1:]), fill, values.dtype)
        table[np.arange(table.shape[1]) < self.sizes[:, None]] = values
        return table

    def strongest(self, scores: np.ndarray, count: int) -> np.ndarray:
        """Return the ascending rows of each bag's `count` best instances, but for any that score -inf."""
        table = self.padded(scores)
        best = np.sort(np.argpartition(-table, min(count, table.shape[1]) - 1, axis=1)[:, :count], axis=1)
        return (best + self.starts[:, None])[np.take_along_axis(table, best, axis=1) > -np.inf]

    def max(self, scores: np.ndarray) -> np.ndarray:
        """Reduce (n_instances, ...) scores to each bag's greatest, which is -inf for an empty bag."""
        greatest = np.full((len(self), *scores.shape[1:]), -np.inf, np.result_type(scores, np.float32))
        held = self.sizes > 0
        greatest[held] = np.maximum.reduceat(scores, self.starts[held])
        return greatest

    def sum(self, scores: np.ndarray) -> np.ndarray:
        """Reduce (n_instances, ...) scores to each bag's total. No bag may be empty."""
        return np.add.reduceat(scores, self.starts)

    def argmax(self, scores: np.ndarray) -> np.ndarray:
        """Reduce (n_instances, ...) scores to the row of each bag's first best one. No bag may be empty."""
        return self.padded(scores).argmax(axis=1) + self.starts.reshape(-1, *[1] * (scores.ndim - 1))
