"""What a person is looking at, for a detail pass in any process. A plain file, so no click waits."""

import contextlib
import os
import time
from collections.abc import Iterable

from cbir.storage.database import Database

_FILE_NAME = "attention"


def note(db: Database, ids: Iterable[int]) -> None:
    with (
        contextlib.suppress(OSError),
        open(db.directory / _FILE_NAME, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file,
    ):
        file.write(" ".join(map(str, ids)))


def pictures(db: Database) -> list[int]:
    """The leaders of the latest ranking."""
    with contextlib.suppress(OSError, ValueError):
        return [int(each) for each in (db.directory / _FILE_NAME).read_text().split()]
    return []


def seconds_ago(db: Database) -> float:
    with contextlib.suppress(OSError):
        return time.time() - (db.directory / _FILE_NAME).stat().st_mtime
    return float("inf")
