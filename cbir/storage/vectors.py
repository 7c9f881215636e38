"""The faiss indexes of a large collection. They are derived from the bags, and can always be made again."""

import io
import json
import threading
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import faiss
import numpy as np

from cbir.core.atomic import replacing
from cbir.core.errors import StoreError
from cbir.features.space import Space
from cbir.features.thing_records import CODED, SALIENT, thing_vectors
from cbir.learning.bags import Bags
from cbir.learning.mpdd import Points
from cbir.storage import files, pictures, things
from cbir.storage.database import Database

_VERSION = 2
_WIDTH = 256
_TRAINING_PICTURES = 4000
_TRAINING_DETAILED = 1000
_CHUNK = 250
_THINGS_EACH = 3
"""Rows of things for each row of a region."""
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


def _trained(rows: np.ndarray, codes: int, lists: float) -> faiss.Index:
    lists = int(np.clip(lists, 1, max(1, len(rows) // 40)))
    index = faiss.index_factory(rows.shape[1], f"IVF{lists},PQ{codes}x4fsr", faiss.METRIC_INNER_PRODUCT)
    index.cp.min_points_per_centroid = index.pq.cp.min_points_per_centroid = 1
    index.train(rows)
    return index


class Index(ABC):
    """Rows under their pictures' ids, from every row of a table up to `last`.

    `arrays` define the space that they are in; `trained_on` is the collection's size at the time.
    """

    FILE_NAME: ClassVar[str]
    _TABLE: ClassVar[str]
    _NEWEST: ClassVar[str]
    """SQL for the id and digest of the table's last row up to an id."""

    def __init__(self, arrays: dict[str, np.ndarray], index: faiss.Index, last: int, trained_on: int) -> None:
        self._arrays, self._index, self.last, self.trained_on = arrays, index, last, trained_on
        self._lock = threading.Lock()

    @abstractmethod
    def _next(self, db: Database) -> tuple[int, np.ndarray, np.ndarray] | None:
        """A chunk past `last`: its last id, its rows and their pictures."""

    @staticmethod
    @abstractmethod
    def _maker(db: Database) -> str: ...

    def catch_up(self, db: Database) -> bool:
        """Add what has been stored since the last time, if anything."""
        before = self.last
        while True:
            with db.transaction(write=False):
                chunk = self._next(db)
            if not chunk:
                return self.last != before
            with self._lock:
                self._index.add_with_ids(*chunk[1:])
            self.last = chunk[0]

    def leads(
        self, points: np.ndarray, rows: int, size: int, among: np.ndarray | None
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each point, the pictures of its best rows, and their share of Eq. 1 above the last row's."""
        lists = int(np.ceil(self._index.nlist * min(1, np.sqrt(_READ_WHOLE / max(size, 1)))))
        options = faiss.SearchParametersIVF(nprobe=lists)
        if among is not None:
            options.sel = faiss.IDSelectorBitmap(among)
        with self._lock, _one_faiss_thread():
            scores, found = self._index.search(points, rows, params=options)
        leads = []
        for row_scores, row_ids in zip(scores, found, strict=True):
            seen, first = np.unique(row_ids[row_ids >= 0], return_index=True)
            leads.append(
                (seen, (row_scores[first] - row_scores[row_ids >= 0].min(initial=np.inf)) / len(points))
            )
        return leads

    def _stamp(self, db: Database) -> list[Any]:
        """Ties the file to its database, and to the newest picture in it."""
        newest = db.rows(self._NEWEST, self.last)
        return [_VERSION, db.meta("identity"), self._maker(db), *(newest[0] if newest else (0, None))]

    def _belongs(self, db: Database, stamp: list[Any]) -> bool:
        """A restored backup deals out ids again, to other pictures. Deleting a picture does no harm."""
        *owner, newest, digest = stamp
        dealt = db.value("SELECT seq FROM sqlite_sequence WHERE name = ?", self._TABLE) or 0
        found = dict(db.rows(self._NEWEST, newest)).get(newest)
        return owner == self._stamp(db)[:3] and dealt >= self.last and found in (digest, None)

    def save(self, db: Database) -> None:
        """A zip file, for its checksums."""
        header = {"last": self.last, "trained_on": self.trained_on, "stamp": self._stamp(db)}
        try:
            with (
                replacing(db.directory / self.FILE_NAME, 0o600) as file,
                zipfile.ZipFile(file, "w") as archive,
            ):
                archive.writestr("header.json", json.dumps(header))
                for name, array in self._arrays.items():
                    with archive.open(f"{name}.npy", "w") as entry:
                        np.save(entry, array, allow_pickle=False)
                with archive.open("index", "w", force_zip64=True) as entry, self._lock:
                    faiss.write_index(self._index, faiss.PyCallbackIOWriter(entry.write))
        except PermissionError as error:
            cause = "another program has it open, or it is read-only"
            raise StoreError(f"Cannot replace the search index in {db.directory}: {cause}.") from error
        except (OSError, RuntimeError) as error:
            raise StoreError(f"Cannot write the search index in {db.directory}; is the disk full?") from error

    @classmethod
    def load(cls, db: Database) -> Self | None:
        """None if the file is missing, damaged, or not this collection's."""
        try:
            with zipfile.ZipFile(db.directory / cls.FILE_NAME) as archive:
                header = json.loads(archive.read("header.json"))
                names = [name for name in archive.namelist() if name.endswith(".npy")]
                arrays = {
                    name[:-4]: np.load(io.BytesIO(archive.read(name)), allow_pickle=False) for name in names
                }
                with archive.open("index") as entry:
                    index = faiss.read_index(faiss.PyCallbackIOReader(entry.read))
                    entry.read()  # The checksum is compared at the end.
            loaded = cls(arrays, index, header["last"], header["trained_on"])
        except Exception:  # Damage can show as nearly any error, and the cure is the same.
            return None
        return loaded if loaded._belongs(db, header["stamp"]) else None


class RegionIndex(Index):
    """A row for each region, beside its picture's whole block."""

    FILE_NAME, _TABLE = "vectors.faiss", "pictures"
    _NEWEST = "SELECT id, digest FROM pictures WHERE id <= ? ORDER BY id DESC LIMIT 1"

    @classmethod
    def train(cls, db: Database, space: Space, size: int) -> Self:
        """An empty index that suits a collection of `size` pictures."""
        bags = space.embed(pictures.bags(db, db.preset, files.first_by_digest(db, _TRAINING_PICTURES)))
        axes = _axes(bags, space.balance())
        codes = width if (width := axes.shape[1]) <= _WIDTH // 2 + 16 else width // 2
        return cls(
            {"axes": axes, **space.arrays()}, _trained(_rows(bags, axes), codes, np.sqrt(size)), 0, size
        )

    @cached_property
    def space(self) -> Space:
        return Space.from_arrays(self._arrays)

    @staticmethod
    def _maker(db: Database) -> str:
        return db.preset.model_id

    def _next(self, db: Database) -> tuple[int, np.ndarray, np.ndarray] | None:
        sql = "SELECT picture FROM bags WHERE picture > ? AND preset = ? ORDER BY picture LIMIT ?"
        if not (ids := db.column(sql, self.last, db.preset.name, _CHUNK)):
            return None
        bags = self.space.embed(pictures.bags(db, db.preset, ids))
        return ids[-1], _rows(bags, self._arrays["axes"]), np.repeat(ids, bags.sizes)

    def queries(self, narrow: Space, points: Points) -> np.ndarray:
        return self.space.widened(narrow, points) / self.space.balance() ** 2 @ self._arrays["axes"]


class ThingIndex(Index):
    """This has a row for each of a picture's salient things. The shortlist is then ranked by them all."""

    FILE_NAME, _TABLE = "things.faiss", "things"
    _NEWEST = """SELECT things.id, digest FROM things JOIN pictures ON pictures.id = picture
                 WHERE things.id <= ? ORDER BY things.id DESC LIMIT 1"""

    @classmethod
    def train(cls, db: Database, size: int) -> Self:
        rows = _salient(db, things.sample(db, _TRAINING_DETAILED)).instances
        return cls({}, _trained(rows, CODED // 4, 2 * np.sqrt(size)), 0, size)

    @staticmethod
    def _maker(db: Database) -> str:
        return f"{db.preset.things_id} on fixed axes"

    def _next(self, db: Database) -> tuple[int, np.ndarray, np.ndarray] | None:
        if not (rows := things.since(db, self.last, _CHUNK)):
            return None
        found = _salient(db, ids := [picture for _, picture in rows])
        return rows[-1][0], found.instances, np.repeat(ids, found.sizes)

    def leads(
        self, points: np.ndarray, rows: int, size: int, among: np.ndarray | None
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        return super().leads(points[:, :CODED], rows, size, among)


def _salient(db: Database, ids: list[int]) -> Bags:
    stored = things.read(db, ids)
    kept = np.arange(len(stored.instances)) - stored.starts[stored.owner] < SALIENT
    return Bags.bare(thing_vectors(stored.instances[kept])[:, :CODED], np.minimum(stored.sizes, SALIENT))


class Indexes(NamedTuple):
    regions: RegionIndex
    things: ThingIndex | None

    def nearest(
        self, narrow: Space, points: Points, rows: int, size: int, among: np.ndarray | None = None
    ) -> np.ndarray:
        """The pictures of each point's best `rows` rows, by their approximate Eq. 1.

        size: how many pictures are in question; the more, the smaller the share of lists that is read.
        among: packed bits, lowest first, that say which picture ids may be returned.
        """
        leads = self.regions.leads(self.regions.queries(narrow, points), rows, size, among)
        if self.things and points.thing.size:
            leads += self.things.leads(points.thing[None], rows, _THINGS_EACH * size, among)
        # A picture that a point did not find scores no more than the last row that it did.
        ids, places = np.unique(np.concatenate([seen for seen, _ in leads]), return_inverse=True)
        return ids[
            np.argsort(-np.bincount(places, np.concatenate([lead for _, lead in leads])), kind="stable")
        ]
