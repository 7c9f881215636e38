"""Indexes folders, then follows their changes."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from queue import Empty, SimpleQueue

import watchfiles

from cbir.storage.database import Database
from cbir.storage.files import PathLike, folder_key
from indexer import folders as followed
from indexer.control import Control, Stopped
from indexer.detail import add_detail
from indexer.excludes import is_clutter
from indexer.folders import Folders
from indexer.lock import sole_writer
from indexer.progress import OnProgress
from indexer.run import opened, quick_pass, update
from indexer.summary import Summary, counted

WATCHING = "Watching for changes"
"""The stage between runs."""
RESCAN_SECONDS = 600
"""Network drives, and the targets of links, send no events; they are found by looking this often."""
_UNWATCHABLE_SECONDS = 60
_TICK_MS = 500


def watch_folders(
    folders: Folders = (),
    collection: PathLike | None = None,
    *,
    preset: str | None = None,
    excludes: Iterable[str] = (),
    reset_excludes: bool = False,
    detail: bool | None = None,
    model_dir: PathLike | None = None,
    cluster: str | None = None,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
    on_summary: Callable[[Summary], object] = lambda summary: None,
    stop: threading.Event | None = None,
) -> Summary:
    """Do as `index_folders` does, and again at every change until `stop` is set.

    The detail pass runs between changes. `on_summary` hears of the first run and of
    each that changes something; the last of these is returned.
    """
    named, stop = followed.keys(folders), stop or threading.Event()
    control, summary = Control(model_dir, cluster, workers, on_progress, stop), Summary()

    def report(latest: Summary) -> None:
        nonlocal summary
        # Placeholders and aliases are found again by every scan, so they are no news.
        standing = replace(counted(db, latest), placeholders=0, aliases={})
        if standing != Summary(
            summary.images, summary.skipped, unreachable=summary.unreachable, no_detail=summary.no_detail
        ):
            on_summary(summary := latest)

    with suppress(Stopped), opened(named, collection, preset, control, first := summary) as db:
        quick_pass(db, named, excludes, reset_excludes, detail, control, summary)
        on_summary(summary := counted(db, replace(first, stopped=False)))
        with _watching(db, named) as changes:
            while not stop.is_set():
                add_detail(db, control, latest := Summary(unreachable=summary.unreachable), changes.empty)
                report(latest)
                control.meter(WATCHING)
                changed = _next(changes, control)
                with sole_writer(db, control):
                    latest = Summary(no_detail=summary.no_detail)
                    update(db, followed.within(db, named), control, latest, changed)
                report(latest)
    return summary


@contextmanager
def _watching(db: Database, named: list[bytes]) -> Iterator[SimpleQueue[list[bytes] | Exception]]:
    """In a thread, so that a change is seen in the middle of a detail pass."""
    changes, done = SimpleQueue[list[bytes] | Exception](), threading.Event()

    def watch() -> None:
        try:
            for changed in _changes(db, named, done):
                changes.put(changed)
        except Exception as error:
            changes.put(error)

    (thread := threading.Thread(target=watch, name="watching", daemon=True)).start()
    try:
        yield changes
    finally:
        done.set()
        thread.join()


def _next(changes: SimpleQueue[list[bytes] | Exception], control: Control) -> list[bytes]:
    """Wait for a change, and take all that have come."""
    paths: list[bytes] = []
    while not (paths and changes.empty()):
        control.check()
        with suppress(Empty):
            if isinstance(change := changes.get(timeout=_TICK_MS / 1000), Exception):
                raise change
            paths += change
    return paths


def _changes(db: Database, named: list[bytes], stop: threading.Event) -> Iterator[list[bytes]]:
    """Yield the paths that may have changed. A new watcher starts when one comes, goes or is replaced."""

    def places() -> dict[bytes, tuple[int, int] | None]:
        return {root: _identity(root) for root in followed.within(db, named)}

    collection = folder_key(db.directory)
    pause = 0.0
    while not stop.wait(pause):
        watched, due = places(), 0.0
        # One that fails at once, again and again, is tried less and less often.
        pause = min(2 * pause + 0.5, _UNWATCHABLE_SECONDS)
        for paths in _events([root for root in watched if watched[root]], stop):
            pause = 0.0
            if places() != watched:
                break
            changed = [path for path in paths if any(_concerns(root, path, collection) for root in watched)]
            # Due at first too, for what changed before the watcher began.
            if rescan := time.monotonic() >= due:
                changed = list(watched)
            if changed:
                yield changed
            if rescan:
                due = time.monotonic() + RESCAN_SECONDS
        if pause and not stop.is_set():
            yield list(watched)


def _identity(folder: bytes) -> tuple[int, int] | None:
    with suppress(OSError):
        status = os.stat(folder)
        return status.st_dev, status.st_ino
    return None


def _concerns(root: bytes, path: bytes, collection: bytes) -> bool:
    if not followed.contains(root, path) or followed.contains(collection, path):
        return False
    return not any(map(is_clutter, path[len(root) :].split(os.fsencode(os.sep))))


def _events(roots: list[bytes], stop: threading.Event) -> Iterator[list[bytes]]:
    """Yield the paths that changed, or none, about twice a second. Ends when the watcher fails."""
    # It fails at a name that is not UTF-8, and at the system's limit on watches.
    with suppress(OSError, RuntimeError, ValueError):
        for batch in watchfiles.watch(
            *map(os.fsdecode, roots),
            watch_filter=None,
            stop_event=stop,
            step=200,
            rust_timeout=_TICK_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            yield [os.fsencode(name) for _, name in batch]
