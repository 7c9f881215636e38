"""Hits as CSV, JSON or a zip, each made piece by piece; or their files in a folder."""

import os
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import NamedTuple
from urllib.parse import quote

from cbir.core.errors import CbirError, InvalidInput
from cbir.core.paths import below_common_folder
from cbir.datasets.archives import Pipe
from cbir.datasets.json_list import json_list
from cbir.datasets.spreadsheets import csv_chunks
from cbir.ranking.hits import Hit
from cbir.storage import files, pictures
from cbir.storage.database import Database

_BLOCK = 1 << 20
_NOT_INCLUDED = "not-included.txt"


class Gathered(NamedTuple):
    """How many files a folder was given, and the paths of those that have gone or changed."""

    files: int
    missing: list[str]


def chunks(db: Database, hits: Sequence[Hit], form: str) -> Iterator[bytes]:
    return matches_zip(db, hits) if form == "zip" else (matches_csv if form == "csv" else matches_json)(hits)


def as_json(hit: Hit) -> dict[str, object]:
    return {"path": hit.path, "score": hit.score, "box": hit.box, "boxes": hit.boxes, "time": hit.time}


def matches_csv(hits: Iterable[Hit]) -> Iterator[bytes]:
    rows = ((hit.path, round(hit.score, 4), *hit.box) for hit in hits)
    return csv_chunks(["path", "score", "x0", "y0", "x1", "y1"], rows)


def matches_json(hits: Iterable[Hit]) -> Iterator[bytes]:
    yield from json_list(map(as_json, hits))
    yield b"\n"


def matches_zip(db: Database, hits: Sequence[Hit]) -> Iterator[bytes]:
    """The files, below their common folder. Any that has gone or changed is named in `not-included.txt`."""
    names, pipe, missing = _archive_names([hit.path for hit in hits]), Pipe(), []
    with zipfile.ZipFile(pipe, "w") as archive:
        for hit, name in zip(hits, names, strict=True):
            try:
                if not _is_as_indexed(db, hit):
                    raise FileNotFoundError
                info = zipfile.ZipInfo.from_file(hit.path, name, strict_timestamps=False)
                with open(hit.path, "rb") as source, archive.open(info, "w") as entry:
                    while block := source.read(_BLOCK):
                        entry.write(block)
                        yield pipe.drain()
            except OSError:
                missing.append(name)
        if missing:
            archive.writestr(_NOT_INCLUDED, _report(missing))
    yield pipe.drain()


def gather(db: Database, hits: Sequence[Hit], folder: Path, link: bool = False) -> Gathered:
    """Copy the files into a new or empty folder, or link to them from it, laid out as in a zip."""
    missing = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InvalidInput(f"{folder} is not empty; name a new folder.")
        for hit, name in zip(hits, _relative([hit.path for hit in hits]), strict=True):
            if not (_is_as_indexed(db, hit) and os.access(hit.path, os.R_OK)):
                missing.append(hit.path)
                continue
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (os.symlink if link else shutil.copy2)(hit.path, folder / name)
        if missing:
            (folder / _NOT_INCLUDED).write_bytes(os.fsencode(_report(missing)))
    except OSError as error:
        raise CbirError(f"Cannot fill {folder}: {error.strerror}.") from error
    return Gathered(len(hits) - len(missing), missing)


def _is_as_indexed(db: Database, hit: Hit) -> bool:
    """What lies at the path now may be something that was never indexed."""
    return files.picture_at(db, hit.path) == pictures.find(db, hit.picture)


def _report(missing: list[str]) -> str:
    return "Gone, changed or unreadable:\n" + "\n".join(missing)


def _relative(paths: list[str]) -> list[str]:
    return below_common_folder([PurePath(path) for path in paths])


def _archive_names(paths: list[str]) -> list[str]:
    """Zip names are Unicode, and Windows reads a backslash as a separator: such bytes become %XX."""
    return [
        "".join(
            quote(os.fsencode(char)) if char == "\\" or "\ud800" <= char <= "\udfff" else char
            for char in path
        )
        for path in _relative(paths)
    ]
