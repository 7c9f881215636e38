"""Searches for duplicates, which may outlast a request."""

import os
import threading
from concurrent.futures import Future

from cachetools import LRUCache

from cbir.collection import Collection
from cbir.duplicates.groups import Group


class Sweeping:
    def __init__(
        self, collection: Collection, folders: tuple[str | None, str | None], turn: threading.Lock
    ) -> None:
        self.groups: Future[list[Group]] = Future()
        self.done = self.total = 0
        self._collection, self._generation = collection, collection.db.generation
        threading.Thread(target=self._run, args=[folders, turn], name="duplicates", daemon=True).start()

    def _run(self, folders: tuple[str | None, str | None], turn: threading.Lock) -> None:
        try:
            with turn:
                self.groups.set_result(self._collection.find_duplicates(*folders, self._reach))
        except Exception as error:
            self.groups.set_exception(error)

    def _reach(self, done: int, total: int) -> None:
        self.done, self.total = done, total

    @property
    def is_stale(self) -> bool:
        if not self.groups.done():
            return False
        if self.groups.exception() or self._generation != self._collection.db.generation:
            return True
        return not all(os.path.exists(path) for group in self.groups.result() for path in group.files)


class Sweeps:
    """They run one at a time, and the last few are kept."""

    def __init__(self, collection: Collection) -> None:
        self._collection, self._lock, self._turn = collection, threading.Lock(), threading.Lock()
        self._kept: LRUCache[tuple[str | None, str | None], Sweeping] = LRUCache(4)

    def get(self, folder: str | None, against: str | None, fresh: bool) -> Sweeping:
        with self._lock:
            key = folder, against
            if key not in self._kept or (fresh and self._kept[key].is_stale):
                self._kept[key] = Sweeping(self._collection, key, self._turn)
            return self._kept[key]
