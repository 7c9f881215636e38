"""Stored bags, read into the spaces that learners work in."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from threading import RLock
from typing import Any

import numpy as np
from cachetools import LRUCache

from cbir.core.presets import Preset
from cbir.features.records import StoredBags
from cbir.features.space import Space
from cbir.features.thing_space import ThingSpace
from cbir.learning.bags import Bags
from cbir.learning.mpdd import Concept
from cbir.models.nouns import nouns
from cbir.storage import pictures, things
from cbir.storage.database import Database
from cbir.storage.pictures import Ids

_CHUNK = 250
_PART = 50
"""Bags scored at a time, when they are not kept: few enough to stay in the processor's cache."""
_LIKELIEST = 3


class _Shelf:
    """Bags end to end in arrays with room to spare, so that one product scores them all."""

    def __init__(self) -> None:
        self.places: dict[int, int] = {}
        self._arrays: list[np.ndarray] = []
        self._used: list[int] = []
        self.bags: Bags | None = None

    def add(self, ids: list[int], bags: Bags, expected: int) -> None:
        """Room is made for `expected` bags in all. Until it is used, it takes no memory."""
        parts = [bags.instances, bags.sizes, bags.whole]
        parts += [bags.things.rows, bags.things.sizes] if bags.things is not None else []
        if not self._arrays:
            self._arrays, self._used = [part[:0] for part in parts], [0] * len(parts)
        self.places.update(zip(ids, range(self._used[1], self._used[1] + len(ids)), strict=True))
        for i, part in enumerate(parts):
            start, end = self._used[i], self._used[i] + len(part)
            if end > len(self._arrays[i]):
                room = max(2 * end, int(1.1 * expected * len(part) / len(ids)))
                grown = np.empty((room, *part.shape[1:]), part.dtype)
                grown[:start], self._arrays[i] = self._arrays[i][:start], grown
            self._arrays[i][start:end], self._used[i] = part, end
        instances, sizes, whole, *rest = (
            each[:used] for each, used in zip(self._arrays, self._used, strict=True)
        )
        self.bags = Bags(instances, sizes, whole, Bags.bare(*rest) if rest else None)


class Embedder:
    """Call it with picture ids, searchable or not, for their Bags. It keeps up to about `room` of them."""

    def __init__(
        self, db: Database, preset: Preset, space: Space, thing_space: ThingSpace | None, room: int
    ) -> None:
        self.db, self.preset, self.space, self.thing_space = db, preset, space, thing_space
        self._lock, self._shelf, self._room = RLock(), _Shelf(), room
        self._kept: LRUCache[Any, Any] = LRUCache(room)

    @cached_property
    def nouns(self) -> np.ndarray:
        """(n, t) the points of everyday nouns among things."""
        assert self.thing_space
        return self.thing_space.word_points(nouns())

    def kept[T](self, work: Callable[..., T], *arguments: Hashable) -> T:
        """`work(self, *arguments)`, which is worked out once for these spaces."""
        with self._lock, suppress(KeyError):
            return self._kept[work, arguments]
        found = work(self, *arguments)
        with self._lock:
            return self._kept.setdefault((work, arguments), found)

    def stored(self, ids: Ids) -> StoredBags:
        return pictures.bags(self.db, self.preset, ids)

    def read(self, ids: Ids) -> Bags:
        bags = self.space.embed(self.stored(ids))
        if not self.thing_space:
            return bags
        return replace(bags, things=self.thing_space.embed(things.read(self.db, ids)))

    def forget(self, ids: Ids) -> None:
        """Their bags have changed."""
        with self._lock:
            for each in ids:
                self._shelf.places.pop(each, None)

    def shelved(self, ids: Ids) -> tuple[Bags, np.ndarray]:
        """Bags among which are the pictures', and the place of each."""
        wanted = np.asarray(ids, np.int64).tolist()
        with self._lock:
            shelf = self._shelf
            missing = [each for each in dict.fromkeys(wanted) if each not in shelf.places]
            if missing and shelf.bags and len(shelf.bags) + len(missing) > self._room:
                shelf, missing = _Shelf(), list(dict.fromkeys(wanted))
            for start in range(0, len(missing), _CHUNK):
                part = missing[start : start + _CHUNK]
                shelf.add(part, self.read(part), max(self._room, len(missing)))
            self._shelf = shelf
            return shelf.bags or self.read([]), np.array([shelf.places[each] for each in wanted], np.intp)

    def __call__(self, ids: Ids, with_things: bool = True) -> Bags:
        bags, places = self.shelved(ids)
        return (bags if with_things else replace(bags, things=None)).take(places)

    def passing(self, ids: Ids) -> Bags:
        """The same, for pictures that are too many to keep: those not kept already push no others out."""
        kept = all(each in self._shelf.places for each in np.asarray(ids).tolist())
        return self(ids) if kept else self.read(ids)

    def wholes(self, ids: Ids) -> np.ndarray:
        bags, places = self.shelved(ids)
        return bags.whole[places]

    def scores(self, concept: Concept, ids: Ids) -> np.ndarray:
        """For pictures that are scored again and again."""
        bags, places = self.shelved(ids)
        if not len(places) or np.ptp(places) > 2 * len(places):
            return concept.scores(bags.take(places))
        return concept.scores(bags.between(first := places.min(), places.max() + 1))[places - first]

    def passing_scores(self, concept: Concept, ids: np.ndarray) -> np.ndarray:
        """For pictures that may not be met again: only what the concept looks at is embedded."""
        space, narrowed = self.space.narrowed(replace(concept, coarse=None))
        scores, sieve = np.empty(len(ids), np.float32), None
        if concept.things is not None and self.thing_space:
            sieve = self.thing_space.sieve(concept.things, _LIKELIEST)
        for start in range(0, len(ids), _PART):
            part = slice(start, start + _PART)
            bags = space.embed(self.stored(ids[part]))
            if sieve:
                bags = replace(bags, things=sieve(things.read(self.db, ids[part])))
            scores[part] = narrowed.scores(bags)
        if concept.coarse:
            rough = ~np.isin(ids, things.detailed_among(self.db, ids))
            scores[rough] = self.passing_scores(concept.coarse, ids[rough])
        return scores
