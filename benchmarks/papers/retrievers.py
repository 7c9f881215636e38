"""The methods in Wang, Li and Zhang's experiment. Pictures are known by their place in a list of paths."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from benchmarks.papers.diverse_density import Learner, embedded, single_point
from cbir import Collection
from cbir.features.records import CLASSIC_FEATURES
from cbir.features.space import Space
from cbir.learning import feedback, mpdd
from cbir.learning.bags import Bags
from cbir.learning.evidence import Evidence, Focus, weighted
from cbir.learning.mpdd import Concept
from cbir.ranking.examples import focus


class Marks(NamedTuple):
    """Places of pictures. `background` holds the weak negatives."""

    positives: np.ndarray
    negatives: np.ndarray
    background: np.ndarray


@dataclass(frozen=True)
class Product:
    """What a search learns from ten marks or more, when it no longer takes neighbours as weak positives."""

    bags: Bags
    focuses: list[Focus]
    space: Space
    points: int = mpdd.POINTS

    @classmethod
    def of(cls, collection: Collection, paths: Sequence[str]) -> Self:
        corpus, ids = collection.corpus(), [collection.images.find(path) for path in paths]
        return cls(corpus.bags(ids), [focus(corpus.bags, each, None) for each in ids], corpus.space)

    def regions_only(self) -> Self:
        # Zeros and not a narrower array, since the space fixes the block's width.
        return replace(self, bags=replace(self.bags, whole=np.zeros_like(self.bags.whole)))

    def classic_features(self) -> Bags:
        """The regions' colour and texture alone, as a rival's bags."""
        columns = slice(self.space.squares.start - CLASSIC_FEATURES, self.space.squares.start)
        return Bags(self.bags.instances[:, columns], self.bags.sizes, self.bags.whole[:, :0])

    def learn(self, marks: Marks) -> Concept:
        positives, negatives, background = map(self.bags.take, marks)
        evidence = Evidence(positives, [self.focuses[i] for i in marks.positives], negatives, background)
        return feedback.learn(self.space, evidence, points=self.points)


@dataclass(frozen=True)
class Rival:
    """Any bags under diverse density, with the marks weighted as in a search."""

    bags: Bags
    length: float
    learner: Learner

    @classmethod
    def of(cls, bags: Bags, length: float, learner: Learner = single_point) -> Self:
        return cls(embedded(bags, bags, length), length, learner)

    def learn(self, marks: Marks) -> Concept:
        positives, negatives, background = map(self.bags.take, marks)
        return self.learner(*weighted([(positives, 1)], negatives, background), self.length)


Retriever = Product | Rival
