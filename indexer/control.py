"""How the caller steers a run: where its work is done, who hears of it, and when it stops."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from cbir.models import download
from cbir.storage.files import PathLike
from indexer.progress import Meter, OnProgress


class Stopped(Exception):
    """The caller's `stop` was set. What had been committed stays."""


@dataclass(frozen=True)
class Control:
    model_dir: PathLike | None = None
    cluster: str | None = None
    workers: int | None = None
    on_progress: OnProgress | None = None
    stop: threading.Event | None = None

    def check(self) -> None:
        if self.stop and self.stop.is_set():
            raise Stopped

    def meter(self, stage: str, total: int = 0) -> Meter:
        """Begin a stage."""
        return Meter(self.on_progress, stage, total)

    @contextmanager
    def downloading(self) -> Iterator[None]:
        """Make a stage of any model download inside, which `stop` can end."""
        meter = cache(lambda name: Meter(self.on_progress, f"Downloading {name}", unit="MB"))

        def report(name: str, done: int, total: int) -> None:
            self.check()
            meter(name).reach(done // 10**6, -(-total // 10**6))

        with download.reporting(report):
            yield
