"""The directories below the indexed folders, as they were last seen. Each path ends in a separator."""

from collections.abc import Iterable
from typing import NamedTuple

from cbir.storage.database import Database
from cbir.storage.files import UNDER, key_bounds


class Seen(NamedTuple):
    inode: str  # Some are too large for SQLite's integers.
    is_mount: bool


def below(db: Database, folder: bytes) -> dict[bytes, Seen]:
    found = db.rows(f"SELECT path, inode, is_mount FROM directories WHERE {UNDER}", *key_bounds(folder))
    return {path: Seen(inode, bool(is_mount)) for path, inode, is_mount in found}


def with_inode(db: Database, inode: str) -> list[bytes]:
    return db.column("SELECT path FROM directories WHERE inode = ?", inode)


def update(db: Database, seen: dict[bytes, Seen], gone: Iterable[bytes]) -> None:
    with db.transaction():
        db.for_each("DELETE FROM directories WHERE path = ?", [(path,) for path in gone])
        db.for_each(
            "INSERT OR REPLACE INTO directories VALUES (?, ?, ?)",
            [(path, *each) for path, each in seen.items()],
        )
