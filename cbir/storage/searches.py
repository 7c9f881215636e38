"""Searches. What was said in them is in `marks`."""

import secrets
import time
from typing import TYPE_CHECKING, Literal, NamedTuple

from cbir.core.errors import NotFound
from cbir.storage.database import Database

if TYPE_CHECKING:
    from cbir.storage.pictures import Ids

KEEP_UNNAMED_DAYS = 30


class SearchRow(NamedTuple):
    id: str
    name: str | None
    text: str | None
    emphasis: str
    scope: str
    line: float
    top: int | None


def create(db: Database, text: str | None) -> str:
    expire(db)
    search = secrets.token_hex(6)
    db.rows("INSERT INTO searches (id, text, used) VALUES (?, ?, ?)", search, text, time.time())
    return search


def get(db: Database, search: str) -> SearchRow:
    for row in db.rows(
        "SELECT id, name, text, emphasis, scope, line, top FROM searches WHERE id = ?", search
    ):
        return SearchRow(*row)
    raise NotFound("There is no such search; it may have been deleted.")


def ids(db: Database, named: bool, limit: int) -> list[str]:
    """The latest used first."""
    return db.column(
        "SELECT id FROM searches WHERE (name IS NOT NULL) = ? ORDER BY used DESC LIMIT ?", named, limit
    )


def update(
    db: Database, search: str, column: Literal["name", "emphasis", "scope"], value: str | None
) -> None:
    with db.transaction():
        use(db, search)
        db.rows(f"UPDATE searches SET {column} = ? WHERE id = ?", value, search)


def move_line(db: Database, search: str, line: float, top: int | None) -> None:
    with db.transaction():
        use(db, search)
        db.rows("UPDATE searches SET line = ?, top = ? WHERE id = ?", line, top, search)


def use(db: Database, search: str) -> None:
    get(db, search)
    db.rows("UPDATE searches SET used = ? WHERE id = ?", time.time(), search)


def delete(db: Database, search: str) -> None:
    from cbir.storage import marks  # Loads NumPy, which an unchanged indexing run does without.

    with db.transaction():
        marks.delete(db, search)
        db.rows("DELETE FROM searches WHERE id = ?", search)


def expire(db: Database) -> None:
    """Delete the unnamed searches that have long been unused, with their uploads."""
    with db.transaction():
        stale = db.column(
            "SELECT id FROM searches WHERE name IS NULL AND max(used, ?) < ?",
            *(db.meta("searches_kept_from") or 0, time.time() - KEEP_UNNAMED_DAYS * 86400),
        )
        for search in stale:
            delete(db, search)


def asked(db: Database, search: str) -> list[int]:
    return db.column("SELECT picture FROM asked WHERE search = ?", search)


def add_asked(db: Database, search: str, ids: Ids) -> None:
    with db.transaction():
        use(db, search)
        db.for_each("INSERT OR IGNORE INTO asked VALUES (?, ?)", [(search, int(each)) for each in ids])
