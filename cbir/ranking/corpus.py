"""The pictures of a scope as learners see them at one moment, and ways to find the best."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from cbir.features.thing_records import ThingWeights
from cbir.ranking.embedder import Embedder, chunks
from cbir.ranking.scorer import Scorer, score_all
from cbir.storage import files, things
from cbir.storage.files import FileRow, Filter
from cbir.storage.pictures import Ids
from cbir.storage.vectors import Indexes

EXACT_LIMIT = 5000
"""Up to this many pictures, every search scans them all."""
_SAMPLE = 1000
_SPARE = 160
_ROWS = 3000
_EMPHASIS_EFFORT = 8
"""faiss's lists and codes follow the subject, so an emphasis on anything else has to read more of them."""


def _is_in(ids: Ids, others: Ids) -> np.ndarray:
    """Ids are small enough for a table, which is several times as quick as sorting."""
    return np.isin(np.asarray(ids, np.int64), np.asarray(others, np.int64), kind="table")


class Ranking(NamedTuple):
    """Picture ids and their scores."""

    ids: np.ndarray
    scores: np.ndarray

    def take(self, which: np.ndarray | slice) -> Ranking:
        return Ranking(self.ids[which], self.scores[which])

    def without(self, ids: Ids) -> Ranking:
        return self.take(~_is_in(self.ids, ids))

    def joined(self, other: Ranking) -> Ranking:
        return Ranking(np.append(self.ids, other.ids), np.append(self.scores, other.scores))

    def best_first(self) -> Ranking:
        return self.take(np.argsort(-self.scores, kind="stable"))


NOTHING = Ranking(np.zeros(0, np.int64), np.zeros(0, np.float32))


class Corpus(ABC):
    """`ids` are its pictures, and `filter` says which of their files count."""

    ids: np.ndarray
    size: int

    def __init__(self, bags: Embedder, only: Filter) -> None:
        self.bags, self.filter = bags, only
        self.db, self.preset, self.space = bags.db, bags.preset, bags.space

    @cached_property
    def is_detailed(self) -> bool:
        """Whether every picture of the collection is."""
        return things.are_complete(self.db)

    def holders(self, ids: Ids) -> dict[int, list[FileRow]]:
        return files.holding(self.db, ids, self.filter)

    def among(self, ids: Ids) -> np.ndarray:
        """Those of the pictures that it holds."""
        return np.asarray(ids, np.int64)[_is_in(ids, self.ids)]

    @abstractmethod
    def narrowed(self, ids: np.ndarray, only: Filter) -> Corpus:
        """Some of its pictures, given in ascending order."""

    @abstractmethod
    def sample(self, count: int) -> np.ndarray:
        """Up to `count` (1,000 in a large corpus) random pictures, whatever the order of indexing."""

    @abstractmethod
    def census(self, scorer: Scorer) -> Ranking:
        """Scores to count matches among, in no order: all of them, or a sample's in a large corpus."""

    @abstractmethod
    def score_ahead(self, scorers: Sequence[Scorer]) -> None:
        """Take the census for many scorers in one pass, which is quicker than a pass for each."""

    def scores(self, scorer: Scorer, ids: np.ndarray) -> np.ndarray:
        """Return the scores of any pictures. Those that have to be read are not kept."""
        found = [scorer.scores(self.bags.stored(part, keep=False)) for part in chunks(ids)]
        return np.concatenate([NOTHING.scores, *found])

    def detailed_sample(self, count: int) -> tuple[int, ...]:
        """Return those of `sample` that have things."""
        return tuple(sorted(things.detailed_among(self.db, self.sample(count))))

    @abstractmethod
    def rank(self, scorer: Scorer, count: int, without: Ids = ()) -> Ranking:
        """At least the best `count` pictures, if there are so many, with their exact scores."""

    @abstractmethod
    def holding_likes(self, points: np.ndarray, count: int, without: Ids) -> np.ndarray:
        """The pictures of about the `count` things nearest to each of (k, t) points."""


class SmallCorpus(Corpus):
    """Every bag is in memory, in the order of the digests."""

    def __init__(self, bags: Embedder, only: Filter = files.ALL, ids: np.ndarray | None = None) -> None:
        super().__init__(bags, only)
        self.ids = np.array(files.first_by_digest(self.db, -1, ids), np.int64)
        self.size = len(self.ids)
        self._scanned: WeakKeyDictionary[Scorer, np.ndarray] = WeakKeyDictionary()

    def narrowed(self, ids: np.ndarray, only: Filter) -> Corpus:
        return SmallCorpus(self.bags, only, ids)

    def sample(self, count: int) -> np.ndarray:
        return self.ids[:count]

    def census(self, scorer: Scorer) -> Ranking:
        self.score_ahead([scorer])
        return Ranking(self.ids, self._scanned[scorer])

    def score_ahead(self, scorers: Sequence[Scorer]) -> None:
        if new := [each for each in scorers if each not in self._scanned]:
            found = score_all(new, map(self.bags.stored, chunks(self.ids)))
            self._scanned.update(zip(new, found, strict=True))

    def scores(self, scorer: Scorer, ids: np.ndarray) -> np.ndarray:
        return self.census(scorer).scores.copy() if ids is self.ids else super().scores(scorer, ids)

    def rank(self, scorer: Scorer, count: int, without: Ids = ()) -> Ranking:
        return self.census(scorer).without(without).best_first()

    def holding_likes(self, points: np.ndarray, count: int, without: Ids) -> np.ndarray:
        ids, weights = self.ids[~_is_in(self.ids, without)], ThingWeights(points)
        bags = (self.bags.stored(part).things for part in chunks(ids))
        nearness = np.vstack(
            [points[:0, : len(points)], *(each.max(weights(each.instances)) for each in bags)]
        )
        best = np.unique(np.argsort(-nearness, axis=0, kind="stable")[:count])
        return ids[best[nearness[best, 0] > -np.inf]]


class IndexedCorpus(Corpus):
    """faiss makes a shortlist, which is then ranked exactly. With no `ids` it is the whole collection."""

    def __init__(
        self, bags: Embedder, index: Indexes, only: Filter = files.ALL, ids: np.ndarray | None = None
    ) -> None:
        super().__init__(bags, only)
        self._index, self._chosen = index, ids
        self._bitmap = None if ids is None else np.packbits(np.bincount(ids) > 0, bitorder="little")

    @cached_property
    def ids(self) -> np.ndarray:  # type: ignore[override]
        return np.unique(files.pictures(self.db)) if self._chosen is None else self._chosen

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        return files.count_pictures(self.db) if self._chosen is None else len(self._chosen)

    def among(self, ids: Ids) -> np.ndarray:
        held = files.searchable_among(self.db, ids) if self._chosen is None else self._chosen
        return np.asarray(ids, np.int64)[_is_in(ids, held)]

    def narrowed(self, ids: np.ndarray, only: Filter) -> Corpus:
        if len(ids) <= EXACT_LIMIT:
            return SmallCorpus(self.bags, only, ids)
        return IndexedCorpus(self.bags, self._index, only, ids)

    @cached_property
    def _sample(self) -> SmallCorpus:
        return SmallCorpus(
            self.bags, self.filter, np.array(files.first_by_digest(self.db, _SAMPLE, self._chosen))
        )

    def sample(self, count: int) -> np.ndarray:
        return self._sample.sample(count)

    def census(self, scorer: Scorer) -> Ranking:
        return self._sample.census(scorer)

    def score_ahead(self, scorers: Sequence[Scorer]) -> None:
        self._sample.score_ahead(scorers)

    def rank(self, scorer: Scorer, count: int, without: Ids = ()) -> Ranking:
        # Several rows may be one picture's, or a picture's that has gone; if too many are, look further.
        for effort in (1, 8) if self.size > 4 * (count + _SPARE) else ():
            ranking = self._settled(scorer, self._shortlist(scorer, count, without, effort), count)
            if len(ranking.ids) < count:
                continue
            if scorer.fallback:
                # Pictures without things have a shortlist of their own.
                ids = self._shortlist(scorer.fallback, count, np.append(without, ranking.ids), effort)
                ids = ids[~_is_in(ids, things.detailed_among(self.db, ids))]
                ranking = ranking.joined(self._settled(scorer.fallback, ids, count))
            return ranking.best_first()
        ids = np.setdiff1d(self.ids, without).astype(np.int64)
        return Ranking(ids, self.scores(scorer, ids)).best_first()

    def holding_likes(self, points: np.ndarray, count: int, without: Ids) -> np.ndarray:
        if not self._index.things:
            return NOTHING.ids
        leads = self._index.things.leads(points, 4 * (count + len(without)), 4 * self.size, self._bitmap)
        found = [self.among(ids[np.argsort(-lead)]) for ids, lead in leads]
        return np.unique(np.concatenate([ids[~_is_in(ids, without)][:count] for ids in found]))

    def _shortlist(self, scorer: Scorer, count: int, without: Ids, effort: int) -> np.ndarray:
        """Pictures in faiss's order. Some may have gone."""
        effort *= _EMPHASIS_EFFORT if scorer.emphasised else 1
        rows = effort * (_ROWS + 4 * (count + len(without)))
        found = self._index.nearest(scorer.space, scorer.points, rows, self.size // effort, self._bitmap)
        return found[~_is_in(found, without)][: rows // 2]

    def _settled(self, scorer: Scorer, shortlist: np.ndarray, count: int) -> Ranking:
        """Score it exactly, from its head, until its last third brings no leader.

        How wrong faiss's order is depends on the concept. Under an emphasis, that is the last half.
        Things cost several times as much to score, so there a leader or two may still be found late.
        """
        spare, late = (_SPARE, 0) if not scorer.uses_things else (_SPARE // 2, count // 30)
        head, watched = (1 / 2, count // 2) if scorer.emphasised else (2 / 3, count // 3)
        read, ranking = 0, NOTHING
        while read < len(shortlist):
            part = shortlist[read : max(count + spare, read * 3 // 2)]
            ids, read = self.among(part), read + len(part)
            ranking = ranking.joined(Ranking(ids, self.scores(scorer, ids)))
            leaders, scored = np.argsort(-ranking.scores)[:watched], len(ranking.ids)
            if scored >= count + spare // 2 and (leaders > scored * head).sum() <= late:
                break
        return ranking
