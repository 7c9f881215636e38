"""What a search has been told, as arrays."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from cbir.learning.bags import Bags


class Focus(NamedTuple):
    """What a relevant picture is relevant for.

    shares: (n_instances,) each region's part in it, summing to 1. instance: (d,) those regions pooled.
    boxed: a person pointed at it. Otherwise it is a guess.
    """

    shares: np.ndarray
    instance: np.ndarray
    boxed: bool


@dataclass(frozen=True)
class Evidence:
    """positives, negatives: the marked bags. focuses: one for each positive.

    background: random unmarked bags, which are weak negatives. text: (d + w,) a text query's point, and
    thing_text: (t,) its point among things. nouns: (n, t) the same for everyday nouns.
    merits: for each of the positives' things, as from `keys.merits`.
    """

    positives: Bags
    focuses: list[Focus]
    negatives: Bags
    background: Bags
    text: np.ndarray | None = None
    emphasis: str = "subject"
    thing_text: np.ndarray | None = None
    nouns: np.ndarray | None = None
    merits: np.ndarray = field(default_factory=lambda: np.zeros(0))

    @property
    def boxed(self) -> float:
        """The share of the positives that have a box."""
        return sum(focus.boxed for focus in self.focuses) / max(1, len(self.focuses))

    def without_things(self) -> Evidence:
        kinds = ("positives", "negatives", "background")
        return replace(self, **{kind: replace(getattr(self, kind), things=None) for kind in kinds})

    @property
    def marks(self) -> int:
        return len(self.positives) + len(self.negatives)


def weighted(
    positives: list[tuple[Bags, float]], negatives: Bags, background: Bags
) -> tuple[Bags, np.ndarray]:
    """All the bags, and their weights, below 0 for negatives. Each side weighs 1, whatever its size.

    positives: groups of bags, each with its share of the side.
    """
    groups = [*positives, (negatives, -0.7), (background, -0.3 if len(negatives) else -1.0)]
    counts = [len(bags) for bags, _ in groups]
    shares = np.array([weight for _, weight in groups]) / np.maximum(counts, 1)
    return Bags.join([bags for bags, _ in groups]), np.repeat(shares, counts)
