"""Indexing, beside the requests."""

import logging
import signal
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import click

from cbir.collection import Collection
from cbir.core.errors import CbirError, ModelUnavailable
from indexer import display
from indexer.control import Control, Stopped
from indexer.detail import NOTICE
from indexer.executors import prepare_model
from indexer.progress import Progress
from indexer.run import Summary, index_folders, open_for_indexing
from indexer.stand_in import keep_preset, prepare_or_stand_in
from indexer.watch import WATCHING, watch_folders

_STOP_SECONDS = 10
_NOTICE_SECONDS = 2
_RETRY_SECONDS = 60


@dataclass(frozen=True)
class Job:
    """What to serve. With no folders and no `watch`, nothing is indexed."""

    folders: tuple[str, ...] = ()
    collection: str | None = None
    preset: str | None = None
    excludes: tuple[str, ...] = ()
    model_dir: str | None = None
    watch: bool = False
    detail: bool | None = None

    @property
    def needs_model(self) -> bool:
        """Searching by indexed pictures needs none, so only to serve does not insist on one."""
        return bool(self.folders or self.watch or self.preset or self.model_dir)

    def open(self) -> Collection:
        """Fails now, with one line, on a missing folder or collection, or a wrong `model_dir`."""
        if not self.needs_model:
            return Collection.open(self.collection)
        return Collection(open_for_indexing(self.folders, self.collection, self.preset, self.model_dir))


class Indexing:
    """Indexes in a thread while it is entered. `progress` is None when there is nothing to do."""

    def __init__(self, job: Job, collection: Collection, after_run: Callable[[], None]) -> None:
        self._job, self._collection, self._after_run = job, collection, after_run
        self._log = display.Log()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, name="indexing", daemon=True)
        self.progress: Progress | None = None
        self.error: str | None = None
        self.missing_model: str | None = None
        self.fatal: CbirError | None = None

    def __enter__(self) -> Self:
        if self._job.needs_model:
            self.progress = Progress("Looking for pictures")
            self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stop.set()
        if self._thread.is_alive():
            self._thread.join(_STOP_SECONDS)

    def _run(self) -> None:
        self._attempt()
        # What stopped a watcher, such as a full disk, may pass.
        while self._job.watch and not self._stop.wait(_RETRY_SECONDS):
            self._attempt()

    def _attempt(self) -> None:
        try:
            self._index()
        except Stopped:
            pass
        except CbirError as error:
            self.error, self.progress = str(error), None
            if isinstance(error, ModelUnavailable) and not len(self._collection):
                self._stop.wait(_NOTICE_SECONDS)  # So that an open page can show why.
                self.fatal = error
                if not self._stop.is_set():
                    signal.raise_signal(signal.SIGTERM)
            else:
                click.echo(f"Indexing stopped. {error}", err=True)
        except Exception:  # The pictures indexed so far can still be searched.
            self.error = "The server's log has the cause."
            logging.getLogger(__name__).exception("Indexing stopped")
        finally:
            self.progress = None

    def _index(self) -> None:
        job = self._job
        options: dict[str, Any] = {"model_dir": job.model_dir, "on_progress": self._note, "stop": self._stop}
        self._prepare_model(Control(**options))
        options |= {
            "excludes": job.excludes,
            "detail": None if self.missing_model and job.detail else job.detail,
        }
        if job.watch:
            watch_folders(job.folders, job.collection, on_summary=self._ran, **options)
        elif job.folders:
            self._ran(index_folders(job.folders, job.collection, **options))

    def _prepare_model(self, control: Control) -> None:
        """A preset that was asked for by name is never replaced by another."""
        db = self._collection.db
        if self._job.preset:
            keep_preset(db)
            prepare_model(db.preset, control)
            return
        self.missing_model = prepare_or_stand_in(db, control)
        if self.missing_model:
            click.echo(self.missing_model, err=True)

    def _note(self, progress: Progress) -> None:
        self.progress = None if progress.stage == WATCHING else progress
        if progress.unit or progress.stage.startswith(NOTICE):  # A download, or word of one.
            self._log(progress)

    def _ran(self, summary: Summary) -> None:
        if not summary.stopped:
            self.error = None
            display.report(summary)
            self._after_run()
