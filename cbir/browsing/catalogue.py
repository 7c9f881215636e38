"""Looking through a collection without a query: its folders, their files, and a varied overview.

Folders are given as they are stored, and only ever compared with the index: no file system is consulted.
"""

import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from pathlib import PurePath
from threading import Lock
from typing import Any

import numpy as np
from cachetools import LRUCache, cachedmethod

from cbir.core.errors import NotFound
from cbir.core.text import folded
from cbir.core.vectors import unit
from cbir.features.records import neural
from cbir.storage import facts, files, folders, listings, pictures
from cbir.storage.database import Database
from cbir.storage.files import Filter
from cbir.storage.listings import Entry, Folder

_OVERVIEW_SAMPLE = 500


def _kept(method: Any) -> Any:
    """What takes a scan is kept until the searchable files change."""
    return cachedmethod(
        lambda self: self._kept,
        lambda self, *arguments: (self._db.generation, method, *arguments),
        lambda self: self._lock,
    )(method)


class Catalogue:
    def __init__(self, db: Database) -> None:
        self._db, self._lock = db, Lock()
        self._kept: LRUCache[Any, Any] = LRUCache(256)

    def check(self, folder: str) -> str:
        """The folder, if it holds an indexed picture."""
        if not files.any_below(self._db, _key(folder)):
            raise NotFound("No indexed picture lies in that folder.")
        return folder

    @_kept
    def roots(self) -> list[Folder]:
        """The indexed folders that hold pictures."""
        return self._sorted(
            [root for path in folders.known(self._db) if (root := listings.folder(self._db, path))]
        )

    def top_folders(self) -> list[Folder]:
        """The same or, if there is only one, those in it."""
        roots = self.roots()
        return self.subfolders(roots[0].path) if len(roots) == 1 else roots

    @_kept
    def subfolders(self, folder: str) -> list[Folder]:
        return self._sorted(listings.subfolders(self._db, _key(folder)))

    def _sorted(self, found: list[Folder]) -> list[Folder]:
        return sorted(found, key=lambda each: (_natural(os.path.basename(each.path)), each.path))

    def name(self, folder: str) -> str:
        """A folder's last name. An indexed folder gets as many more as tell it from the others."""
        roots = [PurePath(os.fsdecode(path)).parts for path in folders.known(self._db)]
        parts, length = PurePath(folder).parts, 1
        while parts in roots and sum(root[-length:] == parts[-length:] for root in roots) > 1:
            length += 1
        return os.path.join(*parts[-length:])

    @_kept
    def _children(self, folder: str) -> list[tuple[str, bool]]:
        """Names, each with whether it is a folder's."""
        inner = [(os.path.basename(each.path), True) for each in self.subfolders(folder)]
        own = [(name, False) for name in listings.names_in(self._db, _key(folder))]
        return sorted(inner + own, key=lambda child: _natural(child[0]))

    def _walk(self, folder: str, after: list[str]) -> Iterator[str]:
        """The paths below a folder that follow the one whose names, from there down, are `after`."""
        children = self._children(folder)
        start = (
            bisect_left(children, _natural(after[0]), key=lambda child: _natural(child[0])) if after else 0
        )
        for name, is_folder in islice(children, start, None):
            resumed = after[:1] == [name]
            if is_folder:
                yield from self._walk(os.path.join(folder, name), after[1:] if resumed else [])
            elif not resumed:
                yield os.path.join(folder, name)

    def files(self, folder: str, after: str, n: int) -> list[Entry]:
        """The next `n` files below a folder, by name. `after` is the last one's path, or "" at first."""
        names = after.removeprefix(os.path.join(folder, "")).split(os.sep) if after else []
        return listings.at(self._db, list(islice(self._walk(folder, names), n)))

    @_kept
    def counts(self, by: str, only: Filter, n: int, containing: str) -> list[facts.Count]:
        return facts.counts(self._db, by, only, n, containing)

    def latest(self, only: Filter, after: str, n: int) -> list[Entry]:
        """The next `n` files that pass a filter, the latest first. `after` is as for `files`."""
        return listings.at(self._db, facts.latest_first(self._db, only, os.fsencode(after), n))

    def holding(self, picture: int) -> list[Entry]:
        return listings.holding(self._db, picture)

    def shuffled(self, after: str, n: int) -> list[Entry]:
        """The next `n` pictures in a fixed random order. `after` is the last one's `picture`, or ""."""
        return listings.one_file_each(self._db, listings.sample(self._db, n, after))

    @_kept
    def overview(self, n: int) -> list[Entry]:
        """Up to `n` pictures that between them stand for the collection."""
        with self._db.transaction(write=False):
            ids, preset = np.array(listings.sample(self._db, _OVERVIEW_SAMPLE)), self._db.preset
            if not (len(ids) and self._db.is_current):
                return self.shuffled("", n)
            whole = pictures.bags(self._db, preset, ids).whole
            vectors = neural(whole) if preset.model else whole["histogram"].astype(np.float32)
            return listings.one_file_each(self._db, ids[_representatives(vectors, n)].tolist())


def _natural(name: str) -> tuple[str, str]:
    """Sorts 2 before 10, and takes no notice of case."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(20), folded(name)), name


def _key(folder: str) -> bytes:
    return os.fsencode(folder or os.sep)


def _representatives(vectors: np.ndarray, n: int) -> list[int]:
    """Greedy facility location. Taking the farthest point each time would fill a page with oddities."""
    centred = unit(vectors - vectors.mean(axis=0))
    likeness, covered = centred @ centred.T, np.zeros(len(vectors), np.float32)
    chosen: list[int] = []
    for _ in range(min(n, len(vectors))):
        gain = (likeness - covered).clip(0).sum(axis=1)
        gain[chosen] = -1
        chosen.append(int(gain.argmax()))
        covered = np.maximum(covered, likeness[chosen[-1]])
    return chosen
