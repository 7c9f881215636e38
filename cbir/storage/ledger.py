"""The `files` table as the indexer keeps it, in the states that 1-schema.sql describes."""

import time
from collections.abc import Iterator

from cbir.storage.database import IN_LIST, Database, as_list
from cbir.storage.files import UNDER, Stamp, key_bounds

KEEP_GONE_DAYS = 90
_CHUNK = 1000
_SAME_SIZE = "FROM files WHERE size = ? AND picture IS NOT NULL"

Row = tuple[bytes, int, int, int, int, float | None]
"""path, size, mtime_ns, ctime_ns, present, gone_at."""


def rows_below(db: Database, folder: bytes) -> Iterator[Row]:
    """In path order. An outdated row has a size that no file has."""
    start, end = key_bounds(folder)
    while page := db.rows(
        "SELECT path, iif(outdated, -1, size), mtime_ns, ctime_ns, present, gone_at FROM files "
        f"WHERE {UNDER} ORDER BY path LIMIT {_CHUNK}",
        *(start, end),
    ):
        yield from page
        start = page[-1][0] + b"\0"


def contents_of_size(db: Database, size: int, limit: int) -> list[bytes]:
    return db.column(f"SELECT content {_SAME_SIZE} LIMIT ?", size, limit)


def picture_of_content(db: Database, size: int, content: bytes | None, outdated: bool = False) -> int | None:
    """What today's decoders made of some bytes or, with `outdated`, what older ones did."""
    return db.value(
        f"SELECT picture {_SAME_SIZE} AND content = ? AND outdated = ? LIMIT 1", size, content, outdated
    )


def picture_at(db: Database, path: bytes) -> int | None:
    return db.value("SELECT picture FROM files WHERE path = ?", path)


def content_at(db: Database, path: bytes) -> bytes | None:
    return db.value("SELECT content FROM files WHERE path = ?", path)


class Queue:
    """Files that wait to be read, in a temporary table so that memory stays flat."""

    def __init__(self, db: Database) -> None:
        self._db, self._length = db, 0
        db.rows("DROP TABLE IF EXISTS temp.queue")
        db.rows("CREATE TEMP TABLE queue (path, size, mtime_ns, ctime_ns)")

    def append(self, path: bytes, stamp: Stamp) -> None:
        self._db.rows("INSERT INTO temp.queue VALUES (?, ?, ?, ?)", path, *stamp)
        self._length += 1

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[tuple[bytes, Stamp]]:
        for start in range(0, self._length, _CHUNK):
            page = self._db.rows("SELECT * FROM temp.queue WHERE rowid > ? LIMIT ?", start, _CHUNK)
            yield from ((row[0], row[1:]) for row in page)


def settle(
    db: Database,
    path: bytes,
    stamp: Stamp,
    content: bytes | None = None,
    picture: int | None = None,
    reason: str | None = None,
) -> None:
    """Record what a file is. It is not read again until it changes."""
    before = db.rows("SELECT picture, present FROM files WHERE path = ? AND picture IS NOT NULL", path)
    if before and before[0][0] != picture:
        retire(db, path)
    db.rows(
        """INSERT INTO files (path, size, mtime_ns, ctime_ns, content, picture, reason)
           VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
           ON CONFLICT (path) DO UPDATE SET size = ?2, mtime_ns = ?3, ctime_ns = ?4, content = ?5,
               picture = ?6, reason = ?7, present = 1, gone_at = NULL, outdated = 0""",
        *(path, *stamp, content, picture, reason),
    )
    if picture is not None and before != [(picture, 1)]:
        db.touch()


def retire(db: Database, path: bytes) -> None:
    """Part a path from the picture that it no longer holds."""
    db.rows("UPDATE files SET path = NULL, present = 0, reason = NULL, gone_at = 0 WHERE path = ?", path)
    db.touch()


def postpone(db: Database, path: bytes, reason: str) -> None:
    """Record a failure that may pass. The next run tries the file again."""
    _hide(db, path)
    db.rows(
        """INSERT INTO files (path, size, mtime_ns, reason, present) VALUES (?1, -1, 0, ?2, 0)
           ON CONFLICT (path) DO UPDATE SET reason = ?2, present = 0, gone_at = NULL""",
        *(path, reason),
    )


def mark_gone(db: Database, path: bytes) -> bool:
    """Returns whether the file was searchable."""
    hidden = _hide(db, path)
    db.rows("DELETE FROM files WHERE path = ? AND picture IS NULL", path)
    db.rows("UPDATE files SET reason = NULL, gone_at = ? WHERE path = ?", time.time(), path)
    return hidden


def _hide(db: Database, path: bytes) -> bool:
    hidden = db.rows(
        "UPDATE files SET present = 0 WHERE path = ? AND present AND picture IS NOT NULL RETURNING id", path
    )
    if hidden:
        db.touch()
    return bool(hidden)


def revive(db: Database, path: bytes) -> None:
    """Bring back a file that has returned unchanged."""
    db.rows("UPDATE files SET present = 1, gone_at = NULL WHERE path = ?", path)
    db.touch()


def _forget(db: Database, where: str, *parameters: object) -> None:
    """Delete the rows that match, with the pictures that only they held, a chunk to a transaction."""
    while chunk := db.column(f"SELECT id FROM files WHERE {where} LIMIT {_CHUNK}", *parameters):
        from cbir.storage import pictures  # Loads NumPy, which an unchanged run does without.

        with db.transaction():
            held = db.column(f"DELETE FROM files WHERE id {IN_LIST} RETURNING picture", as_list(chunk))
            pictures.forget_unused(db, [picture for picture in held if picture])


def expire(db: Database) -> None:
    _forget(db, "gone_at < ?", time.time() - KEEP_GONE_DAYS * 86400)


def forget_gone(db: Database, ids: list[int]) -> None:
    """Delete the rows of files that held these pictures and are no longer searchable."""
    _forget(db, f"picture {IN_LIST} AND NOT present", as_list(ids))


def remove_some_below(db: Database, folder: bytes) -> list[int | None]:
    """Delete a chunk of the rows below a folder. Returns each one's picture."""
    sql = (
        f"DELETE FROM files WHERE id IN (SELECT id FROM files WHERE {UNDER} LIMIT {_CHUNK}) RETURNING picture"
    )
    return db.column(sql, *key_bounds(folder))
