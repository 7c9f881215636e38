"""The folders that a collection follows, by their stored paths."""

import json
from collections.abc import Iterable

from cbir.storage.database import Database


def known(db: Database) -> dict[bytes, list[str]]:
    """Each folder's own exclude patterns. A folder comes before those below it."""
    found = db.rows("SELECT path, excludes FROM folders ORDER BY path")
    return {path: json.loads(patterns) for path, patterns in found}


def remember(db: Database, folders: Iterable[bytes], patterns: Iterable[str], reset: bool = False) -> None:
    """Follow the folders, with the patterns added to their own or, with `reset`, in place of them."""
    before, added = known(db), list(patterns)
    for folder in folders:
        wanted = sorted({*added, *(() if reset else before.get(folder, ()))})
        if wanted != before.get(folder):
            db.rows("INSERT OR REPLACE INTO folders VALUES (?, ?)", folder, json.dumps(wanted))


def forget(db: Database, folders: Iterable[bytes]) -> None:
    db.for_each("DELETE FROM folders WHERE path = ?", [(each,) for each in folders])
