"""The methods in Wang, Li and Zhang's experiment. Pictures are known by their place in a list of paths."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self
from unittest.mock import patch

import numpy as np

from benchmarks.papers.diverse_density import Learner, embedded, single_point
from cbir import Collection
from cbir.concepts import region_examples
from cbir.concepts.fitting import Evidence, Round
from cbir.concepts.sample import Sample
from cbir.features.records import CLASSIC_FEATURES
from cbir.learning import mpdd
from cbir.learning.bags import Bags
from cbir.learning.mpdd import Points
from cbir.storage.marks import MarkRow


class Marks(NamedTuple):
    """Places of pictures. `background` holds the weak negatives."""

    positives: np.ndarray
    negatives: np.ndarray
    background: np.ndarray

    def sample(self, ids: np.ndarray) -> Sample:
        """Return the marks as the product has them, given the id of the picture in each place."""
        roles = np.repeat(["yes", "no", "random"], [len(each) for each in self])
        verdicts = np.where(roles == "random", "cleared", roles).tolist()
        rows = list(map(MarkRow, ids[np.concatenate(self)].tolist(), verdicts, strict=True))
        return Sample(rows, roles, np.ones(len(rows)))


@dataclass(frozen=True)
class Product:
    """What a search learns from ten marks or more, when it no longer takes neighbours as weak positives."""

    collection: Collection
    ids: np.ndarray
    bags: Bags
    points: int = mpdd.POINTS
    whole: float = region_examples._WHOLE_UNBOXED

    @classmethod
    def of(cls, collection: Collection, paths: Sequence[str]) -> Self:
        ids = np.array([collection.images.find(path) for path in paths])
        return cls(collection, ids, collection.corpus().bags(ids))

    def regions_only(self) -> Self:
        return replace(self, whole=0)

    def classic_features(self) -> Bags:
        """Return the regions' colour and texture alone, as a rival's bags."""
        end = self.collection.corpus().space.squares.start
        return Bags.bare(self.bags.instances[:, end - CLASSIC_FEATURES : end], self.bags.sizes)

    def learn(self, marks: Marks) -> Points:
        images, corpus = self.collection.images, self.collection.corpus()
        with (
            patch.object(mpdd, "POINTS", self.points),
            patch.object(region_examples, "_WHOLE_UNBOXED", self.whole),
        ):
            return Round(images, corpus, Evidence(None, "subject", ()), False, marks.sample(self.ids)).points


@dataclass(frozen=True)
class Rival:
    """Any bags under diverse density, with the marks weighted as in a search."""

    bags: Bags
    length: float
    learner: Learner

    @classmethod
    def of(cls, bags: Bags, length: float, learner: Learner = single_point) -> Self:
        return cls(embedded(bags, bags, length), length, learner)

    def learn(self, marks: Marks) -> Points:
        sample = marks.sample(np.arange(len(self.bags)))
        weights = sample.weights(np.zeros(len(sample.rows), bool))
        return self.learner(self.bags.take(sample.ids), weights, self.length)


Retriever = Product | Rival
