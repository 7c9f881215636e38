"""Finds the pictures whose fingerprints differ in few bits."""

import threading
from collections.abc import Iterator
from typing import NamedTuple

import faiss
import numpy as np

from cbir.storage.database import IN_LIST, Database, as_list
from cbir.storage.pictures import Ids

_BITS = 256
_WORDS = 16
"""Prints that differ in fewer bits than this agree in one whole word, which a hash table finds."""
_CHUNK = 50_000
_SCANS = 2000
"""Making the hash tables costs about as much as so many scans, and one search needs far fewer."""
_TURNED_BITS, _TURNED_NEAREST = 56, 4


class Version(NamedTuple):
    """This is a searchable picture, with the size of its largest file and whether any names a camera."""

    id: int
    digest: str
    width: int
    height: int
    size: int
    has_camera: bool

    @property
    def quality(self) -> tuple[int, int, str]:
        return self.width * self.height, self.size, self.digest


def versions(db: Database, ids: Ids) -> dict[int, Version]:
    found = db.rows(
        f"""SELECT picture, digest, width, height, max(size), max(EXISTS (
                SELECT 1 FROM facts CROSS JOIN tags ON fact = facts.id
                WHERE file = path AND field = 'camera'))
            FROM files JOIN pictures ON pictures.id = picture
            WHERE present AND picture {IN_LIST} GROUP BY picture""",
        as_list(ids),
    )
    return {row[0]: Version(*row) for row in found}


def _turns(prints: np.ndarray) -> Iterator[np.ndarray]:
    """The prints of the pictures under all eight turns. Mirroring changes the sign of every odd frequency."""
    signs, odd = np.unpackbits(prints, axis=1).reshape(-1, 16, 16), np.arange(16, dtype=np.uint8) % 2
    for each in (signs, signs.transpose(0, 2, 1)):
        for flipped in (0, odd, odd[:, None], odd ^ odd[:, None]):
            yield np.packbits((each ^ flipped).reshape(len(prints), -1), axis=1)


def _split(rows: list[tuple[int, bytes]]) -> tuple[list[int], np.ndarray]:
    prints = np.frombuffer(b"".join(row[1] for row in rows), np.uint8)
    return [row[0] for row in rows], prints.reshape(-1, _BITS // 8)


class Fingerprints:
    """Ids are never reused, so it only grows. It may name pictures that have gone."""

    def __init__(self, db: Database) -> None:
        self._db, self._lock = db, threading.Lock()
        self._all = faiss.IndexBinaryFlat(_BITS)
        self._hashed: faiss.IndexBinary | None = None
        self._ids, self._asked = np.zeros(0, np.int64), 0

    def _caught_up(self) -> faiss.IndexBinary:
        """The quickest index that there is so far. The caller holds the lock."""
        sql = "SELECT id, fingerprint FROM pictures WHERE id > ? ORDER BY id LIMIT ?"
        while rows := self._db.rows(sql, int(self._ids[-1:].sum()), _CHUNK):
            ids, prints = _split(rows)
            self._all.add(prints)
            self._ids = np.append(self._ids, ids)
        if self._hashed is None:
            return self._all
        if new := self._all.ntotal - self._hashed.ntotal:
            self._hashed.add(self._all.reconstruct_n(self._hashed.ntotal, new))
        return self._hashed

    def hash(self) -> None:
        """Make the hash tables. Meanwhile other threads scan."""
        with self._lock:
            if self._caught_up() is self._hashed:
                return
            prints = self._all.reconstruct_n(0, self._all.ntotal)
        (hashed := faiss.IndexBinaryMultiHash(_BITS, _WORDS, _BITS // _WORDS)).add(prints)
        with self._lock:
            self._hashed = hashed

    def near(self, ids: Ids, bits: int) -> dict[int, list[int]]:
        """The others within so many bits of each picture, the nearest first. One with none is left out."""
        self._asked += len(ids)
        if self._asked > _SCANS:
            self.hash()
        asked, prints = _split(
            self._db.rows(f"SELECT id, fingerprint FROM pictures WHERE id {IN_LIST}", as_list(ids))
        )
        if not asked:
            return {}
        with self._lock:
            limits, distances, rows = self._caught_up().range_search(prints, bits + 1)
            found = self._ids[rows]
        near = {}
        for i in np.flatnonzero(np.diff(limits) > 1):
            own = slice(int(limits[i]), int(limits[i + 1]))
            others = found[own][np.lexsort((found[own], distances[own]))]
            near[asked[i]] = others[others != asked[i]].tolist()
        return near

    def turned(self, ids: Ids) -> Iterator[tuple[int, int]]:
        """Each picture with the few that are like it under some turn, or none, whatever their tone."""
        self.hash()
        for start in range(0, len(ids), _CHUNK):
            sql = f"SELECT id, fingerprint FROM pictures WHERE id {IN_LIST}"
            asked, prints = _split(self._db.rows(sql, as_list(ids[start : start + _CHUNK])))
            for each in _turns(prints):
                with self._lock:
                    distances, rows = self._caught_up().search(each, _TURNED_NEAREST)
                for i, j in np.argwhere((distances <= _TURNED_BITS) & (rows >= 0)):
                    yield asked[i], int(self._ids[rows[i, j]])
