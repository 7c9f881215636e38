"""The faiss index of a large collection. It is derived from the bags, and can always be made again."""

import json
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import faiss
import numpy as np

from cbir.atomic import replacing
from cbir.errors import StoreError
from cbir.learning.bags import Bags
from cbir.learning.space import Space
from cbir.presets import Preset
from cbir.storage import files, pictures
from cbir.storage.database import Database

FILE_NAME = "vectors.faiss"
_VERSION = 1
_WIDTH = 256
_TRAINING_PICTURES = 4000
_CHUNK = 250
_READ_WHOLE = 12_000
"""Past so many pictures, the share of lists that a search reads falls as the root of their number."""


def _rows(bags: Bags, axes: np.ndarray) -> np.ndarray:
    """Each instance beside its bag's whole block, along the axes. A point's score is one inner product."""
    width = bags.instances.shape[1]
    return bags.instances @ axes[:width] + np.repeat(bags.whole @ axes[width:], bags.sizes, axis=0)


def _axes(bags: Bags, balance: np.ndarray) -> np.ndarray:
    """(d + w, at most _WIDTH). Uncentred, so inner products keep their order, and randomly rotated, so
    every code carries an equal share of them."""
    rows = np.hstack([bags.instances, np.repeat(bags.whole, bags.sizes, axis=0)])[::3] * balance
    width = min(_WIDTH, rows.shape[1] // 4 * 4)
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(width, width)))[0]
    return balance[:, None] * np.linalg.eigh(rows.T @ rows)[1][:, -width:] @ rotation.astype(np.float32)


@contextmanager
def _one_faiss_thread() -> Iterator[None]:
    """A query is too little work to share out. OpenMP's limit belongs to the calling thread."""
    before = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(1)
    try:
        yield
    finally:
        faiss.omp_set_num_threads(before)


class VectorIndex:
    """One row for each region of every picture up to `last`, under the picture's id.

    `space` is the one that the rows are in; `trained_on` is the collection's size at the time.
    """

    def __init__(
        self, preset: Preset, space: Space, axes: np.ndarray, index: faiss.Index, last: int, trained_on: int
    ) -> None:
        self.preset, self.space, self.last, self.trained_on = preset, space, last, trained_on
        self._axes, self._index = axes, index
        self._balance = space.balance()
        self._lock = threading.Lock()

    @classmethod
    def train(cls, db: Database, preset: Preset, space: Space, size: int) -> "VectorIndex":
        """An empty index that suits a collection of `size` pictures."""
        bags = space.embed(pictures.bags(db, preset, files.first_by_digest(db, _TRAINING_PICTURES)))
        axes = _axes(bags, space.balance())
        width, lists = axes.shape[1], int(np.clip(np.sqrt(size), 1, max(1, len(bags.instances) // 40)))
        codes = width if width <= _WIDTH // 2 + 16 else width // 2
        index = faiss.index_factory(width, f"IVF{lists},PQ{codes}x4fsr", faiss.METRIC_INNER_PRODUCT)
        index.cp.min_points_per_centroid = index.pq.cp.min_points_per_centroid = 1
        index.train(_rows(bags, axes))
        return cls(preset, space, axes, index, 0, size)

    def _pending(self, db: Database) -> Iterator[tuple[list[int], Bags]]:
        while True:
            with db.transaction(write=False):
                ids = db.column(
                    "SELECT picture FROM bags WHERE picture > ? AND preset = ? ORDER BY picture LIMIT ?",
                    *(self.last, self.preset.name, _CHUNK),
                )
                stored = pictures.bags(db, self.preset, ids)
            if not ids:
                return
            yield ids, self.space.embed(stored)

    def catch_up(self, db: Database) -> int:
        """Add the pictures stored since the last time. Returns how many there were."""
        added = 0
        for ids, bags in self._pending(db):
            rows = _rows(bags, self._axes)
            with self._lock:
                self._index.add_with_ids(rows, np.repeat(ids, bags.sizes))
            self.last, added = ids[-1], added + len(ids)
        return added

    def nearest(
        self, points: np.ndarray, rows: int, scope: int, among: np.ndarray | None = None
    ) -> np.ndarray:
        """The pictures of the best `rows` rows for each of (k, d + w) points, by their approximate Eq. 1.

        scope: how many pictures are in question; the more, the smaller the share of lists that is read.
        among: packed bits, lowest first, that say which picture ids may be returned.
        """
        lists = int(np.ceil(self._index.nlist * min(1, np.sqrt(_READ_WHOLE / max(scope, 1)))))
        options = faiss.SearchParametersIVF(nprobe=lists)
        if among is not None:
            options.sel = faiss.IDSelectorBitmap(among)
        with self._lock, _one_faiss_thread():
            scores, found = self._index.search(points / self._balance**2 @ self._axes, rows, params=options)
        ids = np.unique(found[found >= 0])
        totals = np.zeros(len(ids))
        for row_scores, row_ids in zip(scores, found, strict=True):
            # A picture that a point did not find scores no more than the last row that it did.
            seen, first = np.unique(row_ids[row_ids >= 0], return_index=True)
            if len(seen):
                totals[np.searchsorted(ids, seen)] += row_scores[first] - row_scores[row_ids >= 0][-1]
        return ids[np.argsort(-totals, kind="stable")]

    def _stamp(self, db: Database) -> list[Any]:
        """Ties the file to its database, and to the newest picture in it."""
        newest = db.rows("SELECT id, digest FROM pictures WHERE id <= ? ORDER BY id DESC LIMIT 1", self.last)
        return [_VERSION, db.meta("identity"), self.preset.model_id, *(newest[0] if newest else (0, None))]

    def _belongs(self, db: Database, stamp: list[Any]) -> bool:
        """A restored backup deals out ids again, to other pictures. Deleting a picture does no harm."""
        *owner, newest, digest = stamp
        dealt = db.value("SELECT seq FROM sqlite_sequence WHERE name = 'pictures'") or 0
        found = db.value("SELECT digest FROM pictures WHERE id = ?", newest)
        return owner == self._stamp(db)[:3] and dealt >= self.last and found in (digest, None)

    def save(self, db: Database) -> None:
        """A zip file, for its checksums."""
        header = {"last": self.last, "trained_on": self.trained_on, "stamp": self._stamp(db)}
        try:
            with replacing(db.directory / FILE_NAME, 0o600) as file, zipfile.ZipFile(file, "w") as archive:
                archive.writestr("header.json", json.dumps(header))
                for name, array in {"axes": self._axes, **self.space.arrays()}.items():
                    with archive.open(f"{name}.npy", "w") as entry:
                        np.save(entry, array, allow_pickle=False)
                with archive.open("index", "w", force_zip64=True) as entry, self._lock:
                    faiss.write_index(self._index, faiss.PyCallbackIOWriter(entry.write))
        except (OSError, RuntimeError) as error:
            raise StoreError(f"Cannot write the search index in {db.directory}; is the disk full?") from error

    @classmethod
    def load(cls, db: Database, preset: Preset) -> "VectorIndex | None":
        """None if the file is missing, damaged, or not this collection's."""
        try:
            with zipfile.ZipFile(db.directory / FILE_NAME) as archive:
                if archive.testzip():
                    return None
                header = json.loads(archive.read("header.json"))
                names = [name for name in archive.namelist() if name.endswith(".npy")]
                arrays = {name[:-4]: np.load(archive.open(name), allow_pickle=False) for name in names}
                index = faiss.read_index(faiss.PyCallbackIOReader(archive.open("index").read))
            axes = arrays.pop("axes")
            loaded = cls(preset, Space(**arrays), axes, index, header["last"], header["trained_on"])
        except Exception:  # Damage can show as nearly any error, and the cure is the same.
            return None
        return loaded if loaded._belongs(db, header["stamp"]) else None
