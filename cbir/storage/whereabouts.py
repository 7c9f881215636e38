"""Where pictures used to be. Triggers on `files` keep the record."""

import os
from collections.abc import Iterable

from cbir.storage import ledger, pictures
from cbir.storage.database import IN_LIST, Database, as_list
from cbir.storage.files import HAS_FILE, UNDER, key_bounds
from cbir.storage.migrations import backups


def last_paths(db: Database, ids: Iterable[int]) -> dict[int, str]:
    """For those of the pictures that files once held, and none does now."""
    found = db.rows(
        f"""SELECT id, coalesce(
                (SELECT path FROM files WHERE picture = pictures.id AND path IS NOT NULL
                 ORDER BY gone_at IS NULL DESC, gone_at DESC),
                (SELECT path FROM former_paths WHERE picture = pictures.id ORDER BY id DESC))
            FROM pictures WHERE id {IN_LIST} AND NOT {HAS_FILE}""",
        as_list(ids),
    )
    return {picture: os.fsdecode(path) for picture, path in found if path}


def last_at(db: Database, path: bytes) -> int | None:
    """The picture that a path holds, or else the last that it held."""
    return ledger.picture_at(db, path) or db.value(
        "SELECT picture FROM former_paths WHERE path = ? ORDER BY id DESC LIMIT 1", path
    )


def once_below(db: Database, folder: bytes) -> list[int]:
    return db.column(f"SELECT DISTINCT picture FROM former_paths WHERE {UNDER}", *key_bounds(folder))


def forget_below(db: Database, folder: bytes, marked_too: bool) -> None:
    """Forget the paths below a folder. With `marked_too`, erase it from the migrations' backups too."""
    unmarked = "NOT EXISTS (SELECT 1 FROM marks WHERE marks.picture = former_paths.picture)"
    db.rows(f"DELETE FROM former_paths WHERE {UNDER} AND (? OR {unmarked})", *key_bounds(folder), marked_too)
    if marked_too:
        backups.erase(db.directory, os.fsdecode(folder), lambda picture: bool(pictures.rows(db, [picture])))


def unplaced(db: Database) -> set[int]:
    """Pictures with no path, past or present: examples from outside, and what format 1 kept for its marks."""
    sql = """SELECT id FROM pictures WHERE NOT EXISTS (SELECT 1 FROM files WHERE picture = pictures.id)
             AND NOT EXISTS (SELECT 1 FROM former_paths WHERE picture = pictures.id)
             AND EXISTS (SELECT 1 FROM marks WHERE picture = pictures.id)"""
    return set(db.column(sql))
