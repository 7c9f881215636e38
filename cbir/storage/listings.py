"""Files and folders in the order that a person pages through them."""

import os
from typing import Any, NamedTuple

from cbir.core.moments import at as moment
from cbir.core.moments import time_of
from cbir.storage import files
from cbir.storage.database import IN_LIST, Database, as_list

_JOINED = "time, digest, width, height FROM searchable JOIN pictures ON pictures.id = picture"


class Entry(NamedTuple):
    """A file, and the picture in it."""

    path: str
    picture: str
    width: int
    height: int

    @property
    def time(self) -> float | None:
        return time_of(self.path)


class Folder(NamedTuple):
    """`images` counts the files below it at any depth; `cover` is one of their pictures."""

    path: str
    images: int
    cover: str


def _entries(db: Database, sql: str, *parameters: Any) -> list[Entry]:
    return [Entry(moment(os.fsdecode(path), time), *rest) for path, time, *rest in db.rows(sql, *parameters)]


def _counted(db: Database, path: bytes, images: int) -> Folder:
    cover = db.value(
        f"SELECT digest FROM searchable CROSS JOIN pictures ON pictures.id = picture WHERE {files.UNDER} "
        "ORDER BY path, frame LIMIT 1",
        *files.key_bounds(path),
    )
    return Folder(os.fsdecode(path), images, cover)


def folder(db: Database, path: bytes) -> Folder | None:
    """None if it holds no picture."""
    with db.transaction(write=False):
        images = db.value(
            f"SELECT sum(files) FROM directory_totals WHERE {files.UNDER}", *files.key_bounds(path)
        )
        return _counted(db, path, images) if images else None


def subfolders(db: Database, path: bytes) -> list[Folder]:
    low, high = files.key_bounds(path)
    with db.transaction(write=False):
        found = db.rows(
            """SELECT substr(rest, 1, instr(rest, ?1) - 1) AS name, sum(files)
               FROM (SELECT substr(path, ?2) AS rest, files FROM directory_totals
                     WHERE path >= ?3 AND path < ?4)
               WHERE instr(rest, ?1) GROUP BY name""",
            *(os.fsencode(os.sep), len(low) + 1, low, high),
        )
        return [_counted(db, low + name, images) for name, images in found]


def names_in(db: Database, path: bytes) -> list[str]:
    """The files that lie directly in a folder."""
    low, high = files.key_bounds(path)
    found = db.column(
        f"SELECT name FROM (SELECT substr(path, ?) AS name FROM searchable WHERE {files.UNDER} "
        "AND frame = 0) WHERE NOT instr(name, ?)",
        *(len(low) + 1, low, high, os.fsencode(os.sep)),
    )
    return [os.fsdecode(name) for name in found]


def at(db: Database, paths: list[str]) -> list[Entry]:
    """In the order asked for."""
    sql = f"SELECT path, {_JOINED} WHERE path = ? AND frame = 0"
    return [entry for path in paths for entry in _entries(db, sql, os.fsencode(path))]


def holding(db: Database, picture: int) -> list[Entry]:
    return _entries(db, f"SELECT path, {_JOINED} WHERE picture = ? GROUP BY +path", picture)


def frames(db: Database, path: str) -> list[Entry]:
    """Those that are kept of a video."""
    return _entries(
        db, f"SELECT path, {_JOINED} WHERE path = ? AND time >= 0 ORDER BY frame", os.fsencode(path)
    )


def sample(db: Database, n: int, after: str = "") -> list[int]:
    """Pictures in a fixed random order. Of a video, only its first."""
    first = "EXISTS (SELECT 1 FROM searchable WHERE picture = pictures.id AND frame = 0)"
    return db.column(
        f"SELECT id FROM pictures WHERE digest > ? AND {first} ORDER BY digest LIMIT ?", after, n
    )


def one_file_each(db: Database, ids: list[int]) -> list[Entry]:
    found = db.rows(
        f"SELECT picture, min(path), {_JOINED} WHERE picture {IN_LIST} GROUP BY picture", as_list(ids)
    )
    entries = {picture: Entry(moment(os.fsdecode(path), time), *rest) for picture, path, time, *rest in found}
    return [entries[picture] for picture in ids if picture in entries]
