"""Stored bags, read into the space that learners work in."""

from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache

from cbir.learning.bags import Bags
from cbir.learning.evidence import Focus
from cbir.learning.space import Space
from cbir.presets import Preset
from cbir.records import StoredBags
from cbir.storage import pictures
from cbir.storage.database import Database
from cbir.storage.pictures import Ids

_KEPT_BAGS = 8000


class Embedder:
    """Call it with picture ids, searchable or not, for their Bags. It keeps the ones used last."""

    def __init__(self, db: Database, preset: Preset, space: Space) -> None:
        self.db, self.preset, self.space, self.lock = db, preset, space, Lock()
        self._kept: LRUCache[int, tuple[np.ndarray, np.ndarray]] = LRUCache(_KEPT_BAGS)
        self.focuses: LRUCache[Any, Focus] = LRUCache(_KEPT_BAGS)

    def stored(self, ids: Ids) -> StoredBags:
        return pictures.bags(self.db, self.preset, ids)

    def read(self, ids: Ids) -> Bags:
        return self.space.embed(self.stored(ids))

    def __call__(self, ids: Ids) -> Bags:
        if not len(ids):
            return self.read(ids)
        wanted = np.asarray(ids).tolist()
        with self.lock:
            found = {each: self._kept[each] for each in wanted if each in self._kept}
        if missing := [each for each in wanted if each not in found]:
            fresh = self.read(missing)
            new = {each: (fresh.bag(i).copy(), fresh.whole[i].copy()) for i, each in enumerate(missing)}
            found |= new
            with self.lock:
                self._kept.update(new)
        return Bags.of([found[each][0] for each in wanted], np.array([found[each][1] for each in wanted]))
