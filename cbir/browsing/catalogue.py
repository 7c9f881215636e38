"""Looking through a collection without a query: its folders, their files, and a varied overview.

Folders are given as they are stored, and only ever compared with the index: no file system is consulted.
"""

import os
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cbir.errors import NotFound
from cbir.learning.space import unit
from cbir.recent import Recent
from cbir.records import neural
from cbir.storage import files, pictures
from cbir.storage.database import IN_LIST, Database, as_list
from cbir.storage.files import UNDER

T = TypeVar("T")
_OVERVIEW_SAMPLE = 500
_ENTRIES = "SELECT path, digest, width, height FROM searchable JOIN pictures ON pictures.id = picture"


class Entry(NamedTuple):
    """A file, and the picture in it."""

    path: str
    picture: str
    width: int
    height: int


class Folder(NamedTuple):
    """`images` counts the files below it at any depth; `cover` is one of their pictures."""

    path: str
    images: int
    cover: str


class Catalogue:
    """What takes a scan is kept until the searchable files change."""

    def __init__(self, db: Database) -> None:
        self._db = db
        self._kept: Recent[Any] = Recent(256)

    def _cached(self, key: Hashable, make: Callable[[], T]) -> T:
        return self._kept.fetch((self._db.generation, key), make)

    def count(self) -> int:
        return self._cached("count", lambda: files.count(self._db))

    def check(self, folder: str) -> str:
        """The folder, if it holds an indexed picture."""
        if not self._db.value(f"SELECT 1 FROM searchable WHERE {UNDER} LIMIT 1", *_bounds(folder)):
            raise NotFound("No indexed picture lies in that folder.")
        return folder

    def top_folders(self) -> list[Folder]:
        """The indexed folders that hold pictures or, if there is only one, those in it."""

        def count() -> list[Folder]:
            query = f"SELECT count(*), min(picture) FROM searchable WHERE {UNDER}"
            found = [(path, *self._db.rows(query, *_bounds(path))[0]) for path in files.folders(self._db)]
            return self._folders([row for row in found if row[1]])

        roots = self._cached("roots", count)
        return self.subfolders(roots[0].path) if len(roots) == 1 else roots

    def subfolders(self, folder: str) -> list[Folder]:
        def count() -> list[Folder]:
            low, high = _bounds(folder)
            found = self._db.rows(
                "SELECT substr(rest, 1, instr(rest, ?1) - 1) AS name, count(*), min(picture) FROM ("
                "SELECT substr(path, ?2) AS rest, picture FROM searchable WHERE path >= ?3 AND path < ?4"
                ") WHERE instr(rest, ?1) GROUP BY name ORDER BY name",
                *(os.fsencode(os.sep), len(low) + 1, low, high),
            )
            return self._folders([(os.fsdecode(low + name), images, cover) for name, images, cover in found])

        return self._cached(("subfolders", folder), count)

    def _folders(self, found: list[Any]) -> list[Folder]:
        """From rows of a path, a count and a picture id."""
        covers = pictures.rows(self._db, [cover for *_, cover in found])
        return [Folder(path, images, covers[cover].digest) for path, images, cover in found]

    def files(self, folder: str, after: str, n: int) -> list[Entry]:
        """The next `n` files below a folder, by path. `after` is the last one's path, or "" at first."""
        low, high = _bounds(folder)
        return self._entries(
            f"{_ENTRIES} WHERE path > ? AND path < ? ORDER BY path LIMIT ?",
            *(max(low, os.fsencode(after)), high, n),
        )

    def holding(self, picture: int) -> list[Entry]:
        return self._entries(f"{_ENTRIES} WHERE picture = ? ORDER BY +path", picture)

    def shuffled(self, after: str, n: int) -> list[Entry]:
        """The next `n` pictures in a fixed random order. `after` is the last one's `picture`, or ""."""
        return self._one_file_each(
            self._db.column(
                "SELECT id FROM pictures WHERE digest > ? "
                "AND EXISTS (SELECT 1 FROM searchable WHERE picture = pictures.id) ORDER BY digest LIMIT ?",
                *(after, n),
            )
        )

    def overview(self, n: int) -> list[Entry]:
        """Up to `n` pictures that between them stand for the collection."""

        def choose() -> list[Entry]:
            with self._db.transaction(write=False):
                ids, preset = np.array(files.first_by_digest(self._db, _OVERVIEW_SAMPLE)), self._db.preset
                if not len(ids):
                    return []
                whole = pictures.bags(self._db, preset, ids).whole
                vectors = neural(whole) if preset.model else whole["histogram"].astype(np.float32)
                return self._one_file_each(ids[_representatives(vectors, n)].tolist())

        return self._cached(("overview", n), choose)

    def _one_file_each(self, ids: list[int]) -> list[Entry]:
        found = self._db.rows(
            "SELECT picture, min(path), digest, width, height FROM searchable "
            f"JOIN pictures ON pictures.id = picture WHERE picture {IN_LIST} GROUP BY picture",
            as_list(ids),
        )
        entries = {picture: Entry(os.fsdecode(path), *rest) for picture, path, *rest in found}
        return [entries[picture] for picture in ids if picture in entries]

    def _entries(self, sql: str, *parameters: Any) -> list[Entry]:
        return [Entry(os.fsdecode(path), *rest) for path, *rest in self._db.rows(sql, *parameters)]


def _bounds(folder: str) -> tuple[bytes, bytes]:
    return files.key_bounds(os.fsencode(folder or os.sep))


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
