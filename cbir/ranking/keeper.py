"""Keeps a Corpus in step with the database, which another process may be writing."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial

from cbir.core.errors import NotFound, StoreError
from cbir.features.space import Space
from cbir.ranking import corpus
from cbir.ranking.corpus import Corpus, IndexedCorpus, SmallCorpus
from cbir.ranking.embedder import Embedder
from cbir.ranking.threads import one_thread
from cbir.storage import files, pictures, spaces, things
from cbir.storage.database import Database
from cbir.storage.vectors import Index, Indexes, RegionIndex, ThingIndex

_FITTED_ON = 1000
_THINGS_TRAINED_ON = 100
_RETRAIN_GROWTH = 3


@one_thread
def _fit_space(db: Database) -> Space:
    """Rounding depends on the number of threads, and a space must be the same wherever it is fitted."""
    sample = partial(files.first_by_digest, db, _FITTED_ON)

    def fit(ids: list[int]) -> spaces.Arrays:
        return Space.fit(pictures.bags(db, db.preset, ids)).arrays()

    return Space(**spaces.fitted(db, "regions", db.preset.model_id, sample, fit))


def _can_index_things(db: Database) -> bool:
    return things.count(db, _THINGS_TRAINED_ON) == _THINGS_TRAINED_ON


def _train_regions(db: Database) -> RegionIndex:
    return RegionIndex.train(db, _fit_space(db), files.count_pictures(db))


def _train_things(db: Database) -> ThingIndex:
    return ThingIndex.train(db, things.count(db))


def _updated[AnyIndex: Index](
    db: Database, kind: type[AnyIndex], train: Callable[[Database], AnyIndex], size: int
) -> bool:
    """Returns whether the index keeps its space."""
    kept = kind.load(db)
    suits = kept is not None and kept.trained_on / _RETRAIN_GROWTH < size < kept.trained_on * _RETRAIN_GROWTH
    index = kept if kept and suits else train(db)
    if index.catch_up(db):
        index.save(db)
    return suits


def update_index(db: Database) -> None:
    """Bring the faiss files up to date, and have open collections fit their spaces again.

    The indexer calls this when a run that changed something ends.
    """
    large = (size := files.count_pictures(db)) > corpus.EXACT_LIMIT
    if not large:
        (db.directory / RegionIndex.FILE_NAME).unlink(missing_ok=True)
        if size:
            _fit_space(db)  # It is stored, so that the first search need not fit it.
    same = large and _updated(db, RegionIndex, _train_regions, size)
    if large and _can_index_things(db):
        same &= _updated(db, ThingIndex, _train_things, things.count(db))
    else:
        (db.directory / ThingIndex.FILE_NAME).unlink(missing_ok=True)
    if large:
        spaces.forget(db)  # The faiss files have their own.
    if not same:
        with db.transaction():
            db.touch()
            db.set_meta(fitted=db.generation)


def _opened[AnyIndex: Index](
    db: Database, kind: type[AnyIndex], train: Callable[[Database], AnyIndex]
) -> AnyIndex:
    if (index := kind.load(db)) is None:
        (index := train(db)).catch_up(db)
        # A full disk should not stop a search; the next indexing run will report it.
        with suppress(StoreError):
            index.save(db)
    return index


def check_searchable(db: Database) -> None:
    db.check_current()
    if not files.count_pictures(db):
        raise NotFound("The collection has no pictures; add some with `cbir index FOLDER`.")


class CorpusKeeper:
    """While a run is under way, new pictures join the old space: fitting it anew would stall every click."""

    def __init__(self, db: Database, on_change: Callable[[], None]) -> None:
        self._db, self._on_change = db, on_change
        self._lock = threading.Lock()
        self._corpus: Corpus | None = None
        self._indexes: Indexes | None = None
        self._generation = self._latest_things = -1
        self._fitted: object = None

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Load the corpus in another thread meanwhile. A failure is left for `current` to raise."""
        with ThreadPoolExecutor(1, "loading") as pool:
            if self._corpus is None:
                pool.submit(self.current)
            yield

    def current(self) -> Corpus:
        with self._lock:
            state = self._db.generation, things.latest(self._db)
            if self._corpus is None or state != (self._generation, self._latest_things):
                self._on_change()
                self._corpus = self._refreshed()
                self._generation, self._latest_things = state
            return self._corpus

    @one_thread
    def _refreshed(self) -> Corpus:
        db = self._db
        check_searchable(db)
        large = (size := files.count_pictures(db)) > corpus.EXACT_LIMIT
        detailed = large and _can_index_things(db)
        fitted = db.preset, db.meta("fitted"), large, min(size, _FITTED_ON).bit_length(), detailed
        if self._corpus and fitted == self._fitted:
            embedder = self._corpus.bags
            embedder.forget([picture for _, picture in things.since(db, self._latest_things)])
        else:
            self._corpus = self._indexes = None
            embedder, self._fitted = self._fit(large, detailed), fitted
        if not self._indexes:
            return SmallCorpus(embedder)
        for index in filter(None, self._indexes):
            index.catch_up(db)
        return IndexedCorpus(embedder, self._indexes)

    def _fit(self, large: bool, detailed: bool) -> Embedder:
        db = self._db
        if not large:
            return Embedder(db, db.preset, _fit_space(db))
        found = _opened(db, ThingIndex, _train_things) if detailed else None
        self._indexes = Indexes(_opened(db, RegionIndex, _train_regions), found)
        return Embedder(db, db.preset, self._indexes.regions.space)
