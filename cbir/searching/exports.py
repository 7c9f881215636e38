"""A search's matches as CSV, JSON or a zip of their files. Each is made piece by piece."""

import io
import os
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import quote

from cbir.formats.json_list import json_list
from cbir.formats.spreadsheets import csv_chunks
from cbir.ranking.hits import Hit
from cbir.storage import files, pictures
from cbir.storage.database import Database

_BLOCK = 1 << 20


def matches_csv(hits: Iterable[Hit]) -> Iterator[bytes]:
    rows = ((hit.path, round(hit.score, 4), *hit.box) for hit in hits)
    return csv_chunks(["path", "score", "x0", "y0", "x1", "y1"], rows)


def matches_json(hits: Iterable[Hit]) -> Iterator[bytes]:
    yield from json_list({"path": hit.path, "score": hit.score, "box": hit.box} for hit in hits)
    yield b"\n"


def matches_zip(db: Database, hits: Sequence[Hit]) -> Iterator[bytes]:
    """The files, below their common folder. Any that has gone or changed is named in `not-included.txt`."""
    names, pipe, missing = _archive_names([hit.path for hit in hits]), _Pipe(), []
    with zipfile.ZipFile(pipe, "w") as archive:
        for hit, name in zip(hits, names, strict=True):
            try:
                # What lies at the path now may be something that was never indexed.
                if files.picture_at(db, hit.path) != pictures.find(db, hit.picture):
                    raise FileNotFoundError
                info = zipfile.ZipInfo.from_file(hit.path, name, strict_timestamps=False)
                with open(hit.path, "rb") as source, archive.open(info, "w") as entry:
                    while block := source.read(_BLOCK):
                        entry.write(block)
                        yield pipe.drain()
            except OSError:
                missing.append(name)
        if missing:
            archive.writestr("not-included.txt", "Gone, changed or unreadable:\n" + "\n".join(missing))
    yield pipe.drain()


def _archive_names(paths: list[str]) -> list[str]:
    """Zip names are Unicode, and Windows reads a backslash as a separator: such bytes become %XX."""
    base = os.path.commonpath([os.path.dirname(path) for path in paths]) if paths else ""
    return [
        "".join(
            quote(os.fsencode(char)) if char == "\\" or "\ud800" <= char <= "\udfff" else char
            for char in os.path.relpath(path, base).replace(os.sep, "/")
        )
        for path in paths
    ]


class _Pipe(io.RawIOBase):
    """It cannot seek, so zipfile writes each entry's sizes after it and never goes back."""

    def __init__(self) -> None:
        self._held = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._held += data
        return len(data)

    def drain(self) -> bytes:
        held, self._held = self._held, bytearray()
        return bytes(held)
