"""Files and folders in the order that a person pages through them."""

import os
from typing import Any, NamedTuple

from cbir.storage import files
from cbir.storage.database import IN_LIST, Database, as_list

_JOINED = "digest, width, height FROM searchable JOIN pictures ON pictures.id = picture"


class Entry(NamedTuple):
    """A file, and the picture in it."""

    path: str
    picture: str
    width: int
    height: int


class Folder(NamedTuple):
    """`images` counts the files below it at any depth; `cover` is one of their pictures."""

    path: str
    images: int
    cover: str


def _entries(db: Database, sql: str, *parameters: Any) -> list[Entry]:
    return [Entry(os.fsdecode(path), *rest) for path, *rest in db.rows(sql, *parameters)]


def folder(db: Database, path: bytes) -> Folder | None:
    """None if it holds no picture."""
    for images, cover in db.rows(
        f"SELECT images, digest FROM (SELECT count(*) AS images, min(picture) AS cover FROM searchable "
        f"WHERE {files.UNDER}) JOIN pictures ON id = cover",
        *files.key_bounds(path),
    ):
        return Folder(os.fsdecode(path), images, cover)
    return None


def subfolders(db: Database, path: bytes) -> list[Folder]:
    low, high = files.key_bounds(path)
    found = db.rows(
        """SELECT name, images, digest FROM (
               SELECT substr(rest, 1, instr(rest, ?1) - 1) AS name, count(*) AS images, min(picture) AS cover
               FROM (SELECT substr(path, ?2) AS rest, picture FROM searchable WHERE path >= ?3 AND path < ?4)
               WHERE instr(rest, ?1) GROUP BY name
           ) JOIN pictures ON id = cover ORDER BY name""",
        *(os.fsencode(os.sep), len(low) + 1, low, high),
    )
    return [Folder(os.fsdecode(low + name), *rest) for name, *rest in found]


def below(db: Database, path: bytes, after: bytes, n: int) -> list[Entry]:
    """The next `n` files below a folder, by path."""
    low, high = files.key_bounds(path)
    sql = f"SELECT path, {_JOINED} WHERE path > ? AND path < ? ORDER BY path LIMIT ?"
    return _entries(db, sql, max(low, after), high, n)


def holding(db: Database, picture: int) -> list[Entry]:
    return _entries(db, f"SELECT path, {_JOINED} WHERE picture = ? ORDER BY +path", picture)


def one_file_each(db: Database, ids: list[int]) -> list[Entry]:
    found = db.rows(
        f"SELECT picture, min(path), {_JOINED} WHERE picture {IN_LIST} GROUP BY picture", as_list(ids)
    )
    entries = {picture: Entry(os.fsdecode(path), *rest) for picture, path, *rest in found}
    return [entries[picture] for picture in ids if picture in entries]
