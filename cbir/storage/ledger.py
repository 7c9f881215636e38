"""The `files` table as the indexer keeps it, in the states that 1-schema.sql describes."""

import time
from collections.abc import Iterator, Sequence
from itertools import chain

from cbir.storage.database import IN_LIST, Database, as_list
from cbir.storage.files import NAMED_LIKE, UNDER, Stamp, key_bounds, named_like

KEEP_GONE_DAYS = 90
_CHUNK = 1000
_ROWS = (
    "SELECT path, iif(outdated, -1, size), mtime_ns, ctime_ns, present, gone_at FROM files WHERE frame = 0"
)
_SAME_SIZE = "FROM files WHERE size = ? AND picture IS NOT NULL"

Row = tuple[bytes, int, int, int, int, float | None]
"""path, size, mtime_ns, ctime_ns, present, gone_at."""
Shown = Sequence[tuple[float | None, int]]
"""A file's pictures, each with its time: one with None, or a video's frames."""


def rows_at(db: Database, path: bytes) -> Iterator[Row]:
    """A file's row, or those below a folder."""
    return chain(db.rows(f"{_ROWS} AND path = ?", path), rows_below(db, path))


def rows_below(db: Database, folder: bytes) -> Iterator[Row]:
    """In path order. An outdated row has a size that no file has."""
    start, end = key_bounds(folder)
    while page := db.rows(
        f"{_ROWS} AND {UNDER} ORDER BY path LIMIT {_CHUNK}",
        *(start, end),
    ):
        yield from page
        start = page[-1][0] + b"\0"


def contents_of_size(db: Database, size: int, limit: int) -> list[bytes]:
    return db.column(f"SELECT content {_SAME_SIZE} AND frame = 0 LIMIT ?", size, limit)


def shown_by(db: Database, size: int, content: bytes | None, outdated: bool = False) -> Shown:
    """Return what today's decoders made of some bytes or, with `outdated`, what older ones did.

    Each frame is looked up by itself, so that the number of copies does not matter.
    """
    sql = f"SELECT time, picture {_SAME_SIZE} AND frame = ? AND content = ? AND outdated = ? LIMIT 1"
    shown: list[tuple[float | None, int]] = []
    while found := db.rows(sql, size, len(shown), content, outdated):
        shown += found
    return shown


def picture_at(db: Database, path: bytes) -> int | None:
    return db.value("SELECT picture FROM files WHERE path = ? AND frame = 0", path)


def present_named_like(db: Database, stem: bytes) -> list[tuple[bytes, Stamp]]:
    sql = f"SELECT path, size, mtime_ns, ctime_ns FROM files WHERE {NAMED_LIKE} AND present AND frame = 0"
    return [(row[0], row[1:]) for row in db.rows(sql, *named_like(stem))]


def content_at(db: Database, path: bytes) -> bytes | None:
    return db.value("SELECT content FROM files WHERE path = ?", path)


class Queue:
    """Files that wait to be read, in a temporary table so that memory stays flat."""

    def __init__(self, db: Database) -> None:
        self._db, self._length = db, 0
        db.rows("DROP TABLE IF EXISTS temp.queue")
        db.rows("CREATE TEMP TABLE queue (path UNIQUE, size, mtime_ns, ctime_ns)")

    def append(self, path: bytes, stamp: Stamp) -> None:
        sql = "INSERT OR IGNORE INTO temp.queue VALUES (?, ?, ?, ?) RETURNING 1"
        self._length += len(self._db.rows(sql, path, *stamp))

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
    shown: Shown = (),
    reason: str | None = None,
) -> None:
    """Record what a file is. It is not read again until it changes."""
    sql = "SELECT time, picture, present FROM files WHERE path = ? AND picture IS NOT NULL ORDER BY frame"
    before = db.rows(sql, path)
    if before and [row[:2] for row in before] != list(shown):
        retire(db, path)
    db.for_each(
        """INSERT INTO files (path, size, mtime_ns, ctime_ns, content, reason, frame, time, picture)
           VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)
           ON CONFLICT (path, frame) DO UPDATE SET size = ?2, mtime_ns = ?3, ctime_ns = ?4, content = ?5,
               reason = ?6, time = ?8, picture = ?9, present = 1, gone_at = NULL, outdated = 0""",
        [(path, *stamp, content, reason, i, *each) for i, each in enumerate(shown or [(None, None)])],
    )
    if shown and before != [(*each, 1) for each in shown]:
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
           ON CONFLICT (path, frame) DO UPDATE SET reason = ?2, present = 0, gone_at = NULL""",
        *(path, reason),
    )


def mark_gone(db: Database, path: bytes) -> bool:
    """Returns whether the file was searchable."""
    hidden = _hide(db, path)
    db.rows("DELETE FROM files WHERE path = ? AND picture IS NULL", path)
    db.rows("UPDATE files SET reason = NULL, gone_at = ? WHERE path = ?", time.time(), path)
    return hidden


def forget_skipped(db: Database, folder: bytes) -> None:
    """For a folder that is away. If it returns, they are tried again."""
    sql = (
        f"DELETE FROM files INDEXED BY files_skipped WHERE reason IS NOT NULL AND picture IS NULL AND {UNDER}"
    )
    db.rows(sql, *key_bounds(folder))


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
            pictures.forget_unused(db, [picture for picture in _delete(db, chunk) if picture])


def _delete(db: Database, ids: list[int]) -> list[int | None]:
    """Some rows, and the rest of any video's among them. Returns each one's picture."""
    frames = db.column(
        f"""WITH video AS (SELECT DISTINCT path, size, content FROM files WHERE id {IN_LIST} AND time >= 0)
            SELECT id FROM video CROSS JOIN files USING (path)
            UNION SELECT id FROM files
            WHERE path IS NULL AND (size, content) IN (SELECT size, content FROM video WHERE path IS NULL)""",
        as_list(ids),
    )
    return db.column(f"DELETE FROM files WHERE id {IN_LIST} RETURNING picture", as_list(ids + frames))


def expire(db: Database) -> None:
    _forget(db, "gone_at < ?", time.time() - KEEP_GONE_DAYS * 86400)


def forget_gone(db: Database, ids: list[int]) -> None:
    """Delete the rows of files that held these pictures and are no longer searchable."""
    _forget(db, f"picture {IN_LIST} AND NOT present", as_list(ids))


def remove_some_below(db: Database, folder: bytes) -> list[int | None]:
    """Delete a chunk of the rows below a folder. Returns each one's picture."""
    return _delete(db, db.column(f"SELECT id FROM files WHERE {UNDER} LIMIT {_CHUNK}", *key_bounds(folder)))
