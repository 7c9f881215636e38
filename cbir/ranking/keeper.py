"""Keeps a Corpus in step with the database, which another process may be writing."""

import contextlib
import threading
from collections.abc import Callable

from cbir.errors import NotFound, StoreError
from cbir.learning.space import Space
from cbir.presets import Preset
from cbir.ranking import corpus
from cbir.ranking.corpus import Corpus, IndexedCorpus, SmallCorpus
from cbir.ranking.embedder import Embedder
from cbir.ranking.threads import one_thread
from cbir.storage import files, pictures, vectors
from cbir.storage.database import Database
from cbir.storage.vectors import VectorIndex

_FITTED_ON = 1000
_RETRAIN_GROWTH = 3


def _fit_space(db: Database, preset: Preset) -> Space:
    with db.transaction(write=False):
        return Space.fit(pictures.bags(db, preset, files.first_by_digest(db, _FITTED_ON)))


def _trained_index(db: Database, preset: Preset) -> VectorIndex:
    return VectorIndex.train(db, preset, _fit_space(db, preset), files.count_pictures(db))


def update_index(db: Database) -> None:
    """Bring the faiss file up to date, and have open collections fit their space again.

    The indexer calls this when a run that changed something ends.
    """
    size, preset = files.count_pictures(db), db.preset
    if size > corpus.EXACT_LIMIT:
        kept = VectorIndex.load(db, preset)
        suits = kept and kept.trained_on / _RETRAIN_GROWTH < size < kept.trained_on * _RETRAIN_GROWTH
        index = kept if kept and suits else _trained_index(db, preset)
        if index.catch_up(db):
            index.save(db)
        if suits:
            return
    else:
        (db.directory / vectors.FILE_NAME).unlink(missing_ok=True)
    with db.transaction():
        db.touch()
        db.set_meta(fitted=db.generation)


class CorpusKeeper:
    """While a run is under way, new pictures join the old space: fitting it anew would stall every click."""

    def __init__(self, db: Database, on_change: Callable[[], None]) -> None:
        self._db, self._on_change = db, on_change
        self._lock = threading.Lock()
        self._corpus: Corpus | None = None
        self._index: VectorIndex | None = None
        self._generation = -1
        self._fitted: object = None

    def current(self) -> Corpus:
        with self._lock:
            generation = self._db.generation
            if self._corpus is None or generation != self._generation:
                self._on_change()
                self._corpus, self._generation = self._refreshed(), generation
            return self._corpus

    @one_thread
    def _refreshed(self) -> Corpus:
        db, preset = self._db, self._db.preset
        db.check_current()
        size = files.count_pictures(db, at_most=corpus.EXACT_LIMIT + 1)
        if not size:
            raise NotFound("The collection has no pictures; add some with `cbir index FOLDER`.")
        large = size > corpus.EXACT_LIMIT
        fitted = (preset, db.meta("fitted"), large, min(size, _FITTED_ON).bit_length())
        if self._corpus and fitted == self._fitted:
            embedder = self._corpus.bags
        else:
            self._corpus = self._index = None
            self._index = self._opened_index(preset) if large else None
            embedder = Embedder(db, preset, self._index.space if self._index else _fit_space(db, preset))
            self._fitted = fitted
        if not self._index:
            return SmallCorpus(embedder)
        self._index.catch_up(db)
        return IndexedCorpus(embedder, self._index)

    def _opened_index(self, preset: Preset) -> VectorIndex:
        index = VectorIndex.load(self._db, preset)
        if index is None:
            index = _trained_index(self._db, preset)
            index.catch_up(self._db)
            # A full disk should not stop a search; the next indexing run will report it.
            with contextlib.suppress(StoreError):
                index.save(self._db)
        return index
