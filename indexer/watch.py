"""Indexes folders, then follows their changes."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace

import watchfiles

from cbir.storage.database import Database
from cbir.storage.files import PathLike, folder_key
from cbir.storage.location import collection_directory
from indexer import folders as followed
from indexer.control import Control, Stopped
from indexer.excludes import is_clutter
from indexer.folders import Folders
from indexer.lock import sole_writer
from indexer.progress import OnProgress
from indexer.run import index_folders, update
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
    model_dir: PathLike | None = None,
    cluster: str | None = None,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
    on_summary: Callable[[Summary], object] = lambda summary: None,
    stop: threading.Event | None = None,
) -> Summary:
    """Do as `index_folders` does, and again at every change until `stop` is set.

    Between runs the collection is free for other indexers. `on_summary` hears of the first run and of
    each that changes something; the last of these is returned.
    """
    named, stop = followed.keys(folders), stop or threading.Event()
    summary = index_folders(
        [os.fsdecode(each) for each in named],
        collection,
        preset=preset,
        excludes=excludes,
        reset_excludes=reset_excludes,
        model_dir=model_dir,
        cluster=cluster,
        workers=workers,
        on_progress=on_progress,
        stop=stop,
    )
    on_summary(summary)
    control = Control(model_dir, cluster, workers, on_progress, stop)
    with closing(Database(collection_directory(collection))) as db, suppress(Stopped):
        for changed in _changes(db, named, stop):
            with sole_writer(db, control):
                update(db, followed.within(db, changed), control, latest := Summary())
            if counted(db, latest) != replace(summary, described=0, reused=0, removed=0):
                on_summary(summary := latest)
            control.meter(WATCHING)
    return summary


def _changes(db: Database, named: list[bytes], stop: threading.Event) -> Iterator[list[bytes]]:
    """Yield the folders that may have changed. A new watcher starts when one comes, goes or is replaced."""

    def places() -> dict[bytes, tuple[int, int] | None]:
        return {root: _identity(root) for root in followed.within(db, named)}

    collection = folder_key(db.directory)
    while not stop.is_set():
        watched, due = places(), 0.0
        for paths in _events([root for root in watched if watched[root]], stop):
            if places() != watched:
                break
            changed = [root for root in watched if any(_concerns(root, path, collection) for path in paths)]
            # Due at first too, for what changed before the watcher began.
            if rescan := time.monotonic() >= due:
                changed = list(watched)
            if changed:
                yield changed
            if rescan:
                due = time.monotonic() + RESCAN_SECONDS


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
    began = False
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
            began = True
            yield [os.fsencode(name) for _, name in batch]
    if not began and not stop.wait(_UNWATCHABLE_SECONDS):
        yield []
