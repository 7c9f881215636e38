"""The collection as learners see it at one moment: bags in a fitted space, and ways to find the best."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cbir.learning.bags import Bags
from cbir.learning.evidence import Focus
from cbir.learning.mpdd import Concept
from cbir.learning.space import Space
from cbir.presets import Preset
from cbir.recent import Recent
from cbir.records import StoredBags
from cbir.storage import files, pictures
from cbir.storage.database import Database
from cbir.storage.files import PathLike
from cbir.storage.pictures import Ids
from cbir.storage.vectors import VectorIndex

_SAMPLE = 1000
_CHUNK = 1000
_PART = 50
"""Bags scored at a time: few enough to stay in the processor's cache."""
_SPARE = 160
_ROWS = 3000
_KEPT_BAGS = 8000


class Ranking(NamedTuple):
    """Picture ids and their scores, the best first."""

    ids: np.ndarray
    scores: np.ndarray


class Embedder:
    """Reads bags into one space, and keeps the ones used last."""

    def __init__(self, db: Database, preset: Preset, space: Space) -> None:
        self._db, self.preset, self.space = db, preset, space
        self._kept: Recent[tuple[np.ndarray, np.ndarray]] = Recent(_KEPT_BAGS)
        self.focuses: Recent[Focus] = Recent(_KEPT_BAGS)

    def stored(self, ids: Ids) -> StoredBags:
        return pictures.bags(self._db, self.preset, ids)

    def read(self, ids: Ids) -> Bags:
        return self.space.embed(self.stored(ids))

    def __call__(self, ids: Ids) -> Bags:
        if not len(ids):
            return self.read(ids)
        wanted = np.asarray(ids).tolist()
        found = {each: bag for each in wanted if (bag := self._kept.get(each))}
        missing = [each for each in wanted if each not in found]
        fresh = self.read(missing)
        for i, each in enumerate(missing):
            found[each] = self._kept.put(each, (fresh.bag(i).copy(), fresh.whole[i].copy()))
        return Bags.of([found[each][0] for each in wanted], np.array([found[each][1] for each in wanted]))


class Corpus:
    """A collection small enough to scan. `within` is a folder, or None for everything."""

    def __init__(self, db: Database, embedder: Embedder) -> None:
        self._db = db
        self.bags = embedder
        """Call it with picture ids, searchable or not, for their Bags."""
        self.preset, self.space = embedder.preset, embedder.space
        self._members: Recent[np.ndarray] = Recent(8)
        self._samples: Recent[np.ndarray] = Recent(8)

    def members(self, within: PathLike | None = None) -> np.ndarray:
        """The searchable pictures' ids, ascending."""

        def find() -> np.ndarray:
            return np.unique(np.array(files.pictures_under(self._db, within), np.int64))

        return self._members.fetch(files.bounds(within), find)

    def size(self, within: PathLike | None = None) -> int:
        """The number of distinct searchable pictures."""
        return self._size if within is None else len(self.members(within))

    @cached_property
    def _size(self) -> int:
        return files.count_pictures(self._db)

    def sample(self, count: int, within: PathLike | None = None) -> np.ndarray:
        """Up to `count` (at most 1,000) random pictures: the same ones whatever the order of indexing."""

        def draw() -> np.ndarray:
            among = None if within is None else self.members(within)
            return np.array(files.first_by_digest(self._db, _SAMPLE, among), np.int64)

        return self._samples.fetch(files.bounds(within), draw)[:count]

    def census(self, within: PathLike | None = None) -> tuple[np.ndarray, Bags]:
        """Ids and bags to count matches among: all of them here, a sample in a large collection."""
        return next(self.scan(within))

    @cached_property
    def _all(self) -> tuple[np.ndarray, Bags]:
        ids = np.array(files.first_by_digest(self._db, -1), np.int64)
        return ids, self.bags(ids)

    def scan(self, within: PathLike | None = None) -> Iterator[tuple[np.ndarray, Bags]]:
        """Every searchable picture's id and bag, in one or more parts."""
        ids, bags = self._all
        if within is None:
            yield ids, bags
        else:
            inside = np.flatnonzero(np.isin(ids, self.members(within)))
            yield ids[inside], bags.take(inside)

    def loaded(self) -> "Corpus":
        """Embed every bag now, in one batch: rounding depends on the batch, and learning can magnify it."""
        _ = self._all
        return self

    def rank(self, concept: Concept, count: int, within: PathLike | None = None) -> Ranking:
        """At least the best `count` pictures, if there are so many, with their exact scores."""
        ids, bags = self._all
        inside = slice(None) if within is None else np.isin(ids, self.members(within))
        return _sorted(ids[inside], concept.scores(bags)[inside])


class IndexedCorpus(Corpus):
    """A large collection: faiss makes a shortlist, which is then ranked exactly."""

    def __init__(self, db: Database, embedder: Embedder, index: VectorIndex) -> None:
        super().__init__(db, embedder)
        self._index = index
        self._bitmaps: Recent[np.ndarray] = Recent(8)
        self._censuses: Recent[Bags] = Recent(2)

    def census(self, within: PathLike | None = None) -> tuple[np.ndarray, Bags]:
        ids = self.sample(_SAMPLE, within)
        return ids, self._censuses.fetch(files.bounds(within), lambda: self.bags(ids))

    def scan(self, within: PathLike | None = None) -> Iterator[tuple[np.ndarray, Bags]]:
        ids = self.members(within)
        read = self.bags if len(ids) <= _KEPT_BAGS // 2 else self.bags.read
        for start in range(0, max(len(ids), 1), _CHUNK):
            yield ids[start : start + _CHUNK], read(ids[start : start + _CHUNK])

    def _scores(self, concept: Concept, ids: np.ndarray) -> np.ndarray:
        space, narrowed = self.space.narrowed(concept)
        parts = np.split(ids, range(_PART, len(ids), _PART))
        return np.concatenate([narrowed.scores(space.embed(self.bags.stored(part))) for part in parts])

    def rank(self, concept: Concept, count: int, within: PathLike | None = None) -> Ranking:
        if self.size(within) > 4 * (count + _SPARE) and len(ids := self._shortlist(concept, count, within)):
            return self._settled(concept, ids, count)
        ids = self.members(within)
        return _sorted(ids, self._scores(concept, ids))

    def _shortlist(self, concept: Concept, count: int, within: PathLike | None) -> np.ndarray:
        """At least `count` pictures in faiss's order, or none if it cannot find so many."""
        among = None
        if within is not None:
            among = self._bitmaps.fetch(files.bounds(within), lambda: _bitmap(self.members(within)))
        rows = _ROWS + 4 * count
        # Several rows may be one picture's, or a picture's that has gone; if too many are, look further.
        for effort in (1, 8):
            found = self._index.nearest(concept.queries(), rows * effort, self.size(within) // effort, among)
            ids = found[: rows * effort // 2]
            ids = ids[np.isin(ids, files.searchable_among(self._db, ids))]
            if len(ids) >= count:
                return ids
        return ids[:0]

    def _settled(self, concept: Concept, ids: np.ndarray, count: int) -> Ranking:
        """Score the shortlist exactly, from its head, until its last third brings no leader.

        How wrong faiss's order is depends on the concept: several points, or an emphasis, need more.
        """
        scores = self._scores(concept, ids[: count + _SPARE])
        while (
            len(scores) < len(ids) and np.argsort(-scores)[: count // 3].max(initial=0) > len(scores) * 2 // 3
        ):
            scores = np.append(scores, self._scores(concept, ids[len(scores) : len(scores) * 3 // 2]))
        return _sorted(ids[: len(scores)], scores)


def _bitmap(ids: np.ndarray) -> np.ndarray:
    return np.packbits(np.bincount(ids) > 0, bitorder="little")


def _sorted(ids: np.ndarray, scores: np.ndarray) -> Ranking:
    order = np.argsort(-scores, kind="stable")
    return Ranking(ids[order], scores[order])
