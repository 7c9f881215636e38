"""Holds the things of a sample's pictures, and says which of them each yes is about."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cbir.concepts.answers import SAME_OBJECT
from cbir.concepts.sample import Sample
from cbir.core.overlaps import overlaps
from cbir.features.thing_records import OBJECTNESS, SIZE, WIDTH, ThingWeights, thing_boxes, thing_vectors
from cbir.images import Images
from cbir.learning import key_instances
from cbir.learning.bags import Bags
from cbir.ranking.embedder import Embedder
from cbir.storage.marks import MarkRow

_FEW_KEYS = 3
"""Describing a box that no thing fits takes a run of the models, which only the first few are worth."""
LEAST_FIT = 0.35
"""A thing whose IoU with a person's box is under this does not show that object."""
_MOST_BOXES = 250
_KEY_OBJECTNESS = 0.1
"""Of the things that fit a box, a standard deviation of objectness is worth this much IoU."""
_CANDIDATE_PRIOR = 1.8, -0.5
"""With no box, these are a thing's log odds of being meant, for each z-score of objectness and of size."""
_CANDIDATES, _COMPARED, _MEANINGS = 16, 12, 10


class Boxed(NamedTuple):
    """The things in `rows` have an (n_things, n_boxes) IoU with some `boxes`. The first have `keys`."""

    rows: np.ndarray
    boxes: np.ndarray
    fits: np.ndarray
    keys: np.ndarray


class Meanings(NamedTuple):
    """These (k, WIDTH) points are what some unboxed examples may mean, and these are their (k,) log odds."""

    points: np.ndarray = np.zeros((0, WIDTH), np.float32)
    odds: np.ndarray = np.zeros(0)


def things_of(images: Images, embedder: Embedder, rows: Sequence[MarkRow]) -> Bags:
    """Return each picture's records. Where none fits a yes, a few are described, the rest emptied."""
    stored = embedder.stored([row.picture for row in rows]).things
    bags, missed = [stored.bag(i) for i in range(len(rows))], []
    for i, row in enumerate(rows):
        fit = (
            overlaps(np.array(row.boxes), thing_boxes(bags[i])).max(initial=0) if row.boxes else len(bags[i])
        )
        missed += [(i, fit)] if row.relevant and fit < SAME_OBJECT else []
    room = _FEW_KEYS - (sum(row.relevant for row in rows) - len(missed))
    for turn, (i, fit) in enumerate(missed):
        if turn < room or rows[i].verdict == "example":
            bags[i] = np.concatenate([bags[i], images.things(rows[i].picture, rows[i].box)])
        elif fit < LEAST_FIT:
            bags[i] = bags[i][:0]
    return Bags.of(bags) if missed else stored


class SampledThings:
    """`records` has a bag for each of the sample's pictures, none empty. Vectors are centred on `mean`."""

    def __init__(self, sample: Sample, records: Bags, mean: np.ndarray) -> None:
        self.sample, self.records, self.mean, self.yes = sample, records, mean, sample.having("yes").tolist()
        self.meanings = Meanings()

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        return thing_vectors(self.records.instances[rows]) - self.mean

    def scores(self, points: np.ndarray) -> np.ndarray:
        """Return every thing's products with (k, WIDTH) points."""
        return ThingWeights(points)(self.records.instances) - points @ self.mean

    def best(self, points: np.ndarray, pictures: Sequence[int] | np.ndarray) -> np.ndarray:
        """Return the (n, k) greatest product of each of some pictures with each point."""
        bags = self.records.take(pictures)
        return bags.max(ThingWeights(points)(bags.instances)) - points @ self.mean

    @cached_property
    def boxed(self) -> dict[int, Boxed]:
        """Return how the things fit each boxed yes. Crowded pictures give up their keys first."""
        counts, found = np.array([len(self.sample.rows[i].boxes) for i in self.yes], int), {}
        most = 1 + int((np.minimum.outer(np.arange(2, _MOST_BOXES), counts).sum(axis=1) <= _MOST_BOXES).sum())
        for i in np.flatnonzero(counts).tolist():
            own, boxes = self.records.bag(i), np.array(self.sample.rows[i].boxes)
            rows, fits = self.records.starts[i] + np.arange(len(own)), overlaps(thing_boxes(own), boxes)
            held = fits.max(axis=0) >= min(LEAST_FIT, fits.max())
            order = np.argsort(~held, kind="stable")
            boxes, fits = boxes[order], fits[:, order]
            merits = fits + _KEY_OBJECTNESS * thing_vectors(own)[:, OBJECTNESS, None]
            fitting = fits >= np.minimum(SAME_OBJECT, fits.max(axis=0))
            keys = rows[np.where(fitting, merits, -np.inf).argmax(axis=0)]
            found[i] = Boxed(rows, boxes, fits, keys[: min(most, held.sum())])
        return found

    def keys(self, words: np.ndarray | None, scale: np.ndarray) -> np.ndarray:
        """Return a key vector for each yes: its boxes' mean, or else the thing that it is likely about.

        `words` is the point of words that can be trusted, and `scale` weighs the features.
        """
        keys, known = np.zeros((len(self.yes), WIDTH), np.float32), list(self.boxed)
        for i, each in self.boxed.items():
            keys[i] = self.vectors(each.keys).mean(axis=0)
        if self.yes and not known and words is None:
            known = self.yes[:_COMPARED]
            keys[known] = self._shared_by(known, scale)
        if rest := [i for i in self.yes if i not in known]:
            point = keys[known].sum(axis=0) / max(1, len(known)) * scale**2 + (0 if words is None else words)
            own = self.records.take(rest)
            best = own.argmax(ThingWeights(point[None])(own.instances)[:, 0])
            keys[rest] = thing_vectors(own.instances[best]) - self.mean
        return keys

    def _shared_by(self, pictures: list[int], scale: np.ndarray) -> np.ndarray:
        """Return the expected key instances of some unboxed yeses. With few, note the meanings left open."""
        own = self.records.take(pictures)
        vectors = thing_vectors(own.instances)
        priors = vectors[:, [OBJECTNESS, SIZE]] @ _CANDIDATE_PRIOR
        rows = own.strongest(priors, _CANDIDATES)
        candidates = Bags.bare((vectors[rows] - self.mean) * scale, np.bincount(own.owner[rows]))
        groups = (
            pictures,
            self.sample.having("no")[: 3 * _COMPARED],
            self.sample.having("random")[: 3 * _COMPARED],
        )
        likeness = (self.best(candidates.instances * scale, each) for each in groups)
        odds = key_instances.log_odds(candidates, priors[rows], *likeness)
        if self.sample.is_scant:
            left = key_instances.meanings(candidates.instances, odds, _MEANINGS)
            self.meanings = Meanings(candidates.instances[left] * scale, odds[left])
        return key_instances.expected(candidates, odds) / scale
