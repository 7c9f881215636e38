"""Feeds jobs to an executor, a bounded number at a time, and commits what comes back."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any

from cbir.storage.database import Database
from indexer.control import Control
from indexer.jobs import Executor, Job, Outcome
from indexer.progress import Meter

Store = Callable[[Job, Outcome], Job | None]
"""Records an outcome, inside a transaction. It returns another job if the picture needs more work."""

_COMMIT_SECONDS = 1.0
_COMMIT_COUNT = 500
_POLL_SECONDS = 0.1


class Pipeline:
    """Outcomes wait in memory and go in together, so the database is nearly always free for marks."""

    def __init__(self, db: Database, executor: Executor, store: Store, meter: Meter) -> None:
        self._db, self._executor, self._store, self._meter = db, executor, store, meter
        self._flying: dict[Future[Any], Job] = {}
        self._landed: SimpleQueue[Future[Any]] = SimpleQueue()
        self._unsaved: list[tuple[Job, Outcome]] = []
        self._again: deque[Job] = deque()
        self._committed = time.monotonic()

    def run(self, jobs: Iterator[Job], control: Control) -> None:
        try:
            while self._top_up(jobs) or self._unsaved:
                control.check()
                if self._flying:
                    self._collect()
                if self._is_commit_due():
                    self._commit()
        finally:
            self._commit()

    def _top_up(self, jobs: Iterator[Job]) -> bool:
        """Returns whether anything is in flight."""
        for _ in range(self._executor.capacity() - len(self._flying)):
            job = self._again.popleft() if self._again else next(jobs, None)
            if job is None:
                break
            future = self._executor.submit(job)
            self._flying[future] = job
            future.add_done_callback(self._landed.put)
        return bool(self._flying)

    def _collect(self) -> None:
        try:
            future = self._landed.get(timeout=_POLL_SECONDS)
        except Empty:
            return
        self._unsaved.append((self._flying.pop(future), self._executor.result(future)))

    def _is_commit_due(self) -> bool:
        late = time.monotonic() - self._committed >= _COMMIT_SECONDS
        return late or not self._flying or len(self._unsaved) >= _COMMIT_COUNT

    def _commit(self) -> None:
        batch, self._unsaved, again = self._unsaved, [], []
        if batch:
            with self._db.transaction():
                again = [more for job, outcome in batch if (more := self._store(job, outcome))]
        self._again += again
        self._committed = time.monotonic()
        self._meter.advance(len(batch) - len(again))
