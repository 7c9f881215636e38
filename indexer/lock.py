"""One indexer at a time. The system frees the lock when its holder dies, however it dies."""

import os
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from filelock import FileLock, Timeout

from cbir.core.errors import StoreError
from cbir.storage.database import Database
from indexer.control import Control


@contextmanager
def sole_writer(db: Database, control: Control) -> Iterator[None]:
    """Wait for the collection, saying who holds it. Searching and marking need no lock."""
    if db.read_only:
        raise db.read_only_error()
    with _holding(db, control, "indexer"):
        yield


def sole_detailer(db: Database, control: Control) -> AbstractContextManager[None]:
    return _holding(db, control, "detailer")


@contextmanager
def _holding(db: Database, control: Control, role: str) -> Iterator[None]:
    lock = FileLock(db.directory / f"{role}.lock")
    while not _acquire(db, lock):
        control.meter(f"Waiting for {db.meta(role)}, which is indexing this collection")
        control.check()
    try:
        db.set_meta(**{role: f"process {os.getpid()} on {socket.gethostname()}"})
        yield
    finally:
        lock.release()


def _acquire(db: Database, lock: FileLock) -> bool:
    try:
        lock.acquire(timeout=0.5)
    except Timeout:
        return False
    except OSError as error:
        raise StoreError(f"Cannot write to the collection in {db.directory}: {error.strerror}.") from error
    return True
