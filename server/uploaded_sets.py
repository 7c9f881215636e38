"""Keeps the files of imports that are being uploaded and tried out."""

import secrets
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cbir.core.errors import NotFound
from cbir.datasets.unpacking import Unpacked

MAX_SETS = 4


class UploadedSets:
    """Each set has a temporary folder until it is dropped, newer ones push it out, or the server stops."""

    def __init__(self) -> None:
        self._sets: dict[str, tuple[tempfile.TemporaryDirectory[str], Unpacked]] = {}
        # Reading a large set takes gigabytes of memory, so only one is worked on at a time.
        self._lock = threading.RLock()

    def start(self) -> str:
        with self._lock:
            if len(self._sets) == MAX_SETS:
                self.drop(next(iter(self._sets)))
            folder, key = tempfile.TemporaryDirectory(prefix="cbir-import-"), secrets.token_hex(12)
            self._sets[key] = folder, Unpacked(Path(folder.name))
            return key

    @contextmanager
    def using(self, key: str) -> Iterator[Unpacked]:
        with self._lock:
            if key not in self._sets:
                raise NotFound("Those files are no longer on the server; choose them again.")
            yield self._sets[key][1]

    def drop(self, key: str) -> None:
        with self._lock:
            if found := self._sets.pop(key, None):
                found[0].cleanup()
