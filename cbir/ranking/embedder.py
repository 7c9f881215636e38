"""Reads pictures' records, keeps the latest in memory, and embeds them in the space that learners work in."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from threading import RLock
from typing import Any

import numpy as np
from cachetools import FIFOCache, LRUCache

from cbir.core.presets import Preset
from cbir.features.records import StoredBags
from cbir.features.space import Space
from cbir.features.thing_records import thing_bags
from cbir.learning.bags import Bags
from cbir.ranking.scorer import Stored
from cbir.storage import pictures, things
from cbir.storage.database import Database
from cbir.storage.pictures import Ids

_ROOM = 8000
_CHUNK = 64
"""So many pictures are scored at a time, which stay in the processor's cache."""


def chunks(ids: Ids) -> Iterator[np.ndarray]:
    return (np.asarray(ids[start : start + _CHUNK], np.int64) for start in range(0, len(ids), _CHUNK))


class Embedder:
    """Call it with picture ids, searchable or not, for their regions and whole blocks as Bags."""

    def __init__(self, db: Database, preset: Preset, space: Space) -> None:
        self.db, self.preset, self.space, self._lock = db, preset, space, RLock()
        self._records: FIFOCache[int, tuple[bytes, bytes, bytes]] = FIFOCache(_ROOM)
        self._kept: LRUCache[Any, Any] = LRUCache(_ROOM // 2)

    def kept[T](self, work: Callable[..., T], *arguments: Hashable) -> T:
        """Return `work(self, *arguments)`, which is worked out once for this space."""
        with self._lock, suppress(KeyError):
            return self._kept[work, arguments]
        found = work(self, *arguments)
        with self._lock:
            return self._kept.setdefault((work, arguments), found)

    def stored(self, ids: Ids, keep: bool = True) -> Stored:
        """Return the pictures' records. Without `keep`, those that have to be read push no others out."""
        wanted = np.asarray(ids, np.int64).tolist()
        with self._lock:
            held = {each: self._records[each] for each in wanted if each in self._records}
            if missing := [each for each in wanted if each not in held]:
                read = pictures.packed_bags(self.db, self.preset, missing), things.packed(self.db, missing)
                held |= (new := {each: (*bag, own) for each, bag, own in zip(missing, *read, strict=True)})
                self._records.update(new if keep else {})
        rows = [held[each] for each in wanted]
        return Stored(StoredBags.of(self.preset, rows), thing_bags([row[2] for row in rows]))

    def forget(self, ids: Ids) -> None:
        """Drop the records of pictures that have gained things."""
        with self._lock:
            for each in ids:
                self._records.pop(each, None)

    def __call__(self, ids: Ids) -> Bags:
        if not len(ids):
            return self.space.embed(self.stored([]).bags)
        return Bags.join([self.kept(_embedded, int(each)) for each in ids])


def _embedded(embedder: Embedder, picture: int) -> Bags:
    """Embed one picture at a time, since rounding depends on the batch and learning can magnify it."""
    return embedder.space.embed(embedder.stored([picture]).bags)
