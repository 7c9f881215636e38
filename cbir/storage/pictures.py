"""Pictures, with their bags and thumbnails."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from cbir.core.errors import NotFound
from cbir.core.presets import Preset
from cbir.features.records import Description, StoredBags, whole_type
from cbir.storage.database import IN_LIST, Database, as_list

Ids = Sequence[int] | np.ndarray


class PictureRow(NamedTuple):
    id: int
    digest: str
    width: int
    height: int
    fingerprint: bytes


def add(db: Database, description: Description) -> int:
    """Store a picture, or give a known one its bag under another preset. Returns its id."""
    with db.transaction():
        picture = find(db, description.digest)
        if picture is None:
            picture = db.value(
                "INSERT INTO pictures VALUES (NULL, ?, ?, ?, ?) RETURNING id",
                *(description.digest, description.width, description.height, description.fingerprint),
            )
            db.rows("INSERT INTO thumbnails VALUES (?, ?)", picture, description.thumbnail)
        add_bag(db, picture, description)
    return picture


def add_bag(db: Database, picture: int, description: Description) -> None:
    db.rows(
        "INSERT OR IGNORE INTO bags VALUES (?, ?, ?, ?)",
        *(picture, description.preset, description.whole, description.regions),
    )


def drop_fileless_bags(db: Database, digest: str) -> None:
    db.rows(
        """DELETE FROM bags WHERE picture = (SELECT id FROM pictures WHERE digest = ?)
           AND NOT EXISTS (SELECT 1 FROM files WHERE files.picture = bags.picture)""",
        digest,
    )


def keep_original(db: Database, picture: int, png: bytes) -> None:
    db.rows("INSERT OR IGNORE INTO originals VALUES (?, ?)", picture, png)


def find(db: Database, digest: str) -> int | None:
    return db.value("SELECT id FROM pictures WHERE digest = ?", digest)


def rows(db: Database, ids: Ids) -> dict[int, PictureRow]:
    found = db.rows(f"SELECT * FROM pictures WHERE id {IN_LIST}", as_list(ids))
    return {row[0]: PictureRow(*row) for row in found}


def by_digest(db: Database, digests: Iterable[str]) -> list[PictureRow]:
    """In the order asked for."""
    found = db.rows(
        "SELECT pictures.* FROM json_each(?) AS wanted CROSS JOIN pictures ON digest = wanted.value",
        json.dumps(list(digests)),
    )
    return [PictureRow(*row) for row in found]


def count(db: Database) -> int:
    return db.value("SELECT count(*) FROM pictures")


def is_empty(db: Database) -> bool:
    return not db.value("SELECT 1 FROM pictures LIMIT 1")


def thumbnail(db: Database, picture: int) -> bytes:
    return db.value("SELECT data FROM thumbnails WHERE picture = ?", picture)


def original(db: Database, picture: int) -> bytes | None:
    return db.value("SELECT data FROM originals WHERE picture = ?", picture)


def packed_bags(db: Database, preset: Preset, ids: Ids) -> list[tuple[bytes, bytes]]:
    """Return the bytes of each picture's whole block and regions, in the order asked for."""
    found = db.rows(
        "SELECT whole, regions FROM json_each(?) AS wanted "
        "CROSS JOIN bags ON picture = wanted.value AND preset = ?",
        *(as_list(ids), preset.name),
    )
    if len(found) != len(ids):
        raise NotFound("That picture has left the collection.")
    return found


def bags(db: Database, preset: Preset, ids: Ids) -> StoredBags:
    return StoredBags.of(preset, packed_bags(db, preset, ids))


def wholes(db: Database, ids: Ids) -> np.ndarray:
    """The same without their regions. A picture that has left is all zeros."""
    sql = "SELECT whole FROM json_each(?) AS wanted LEFT JOIN bags ON picture = wanted.value AND preset = ?"
    record = whole_type(preset := db.preset)
    found = db.column(sql, as_list(ids), preset.name)
    return np.frombuffer(b"".join(each or bytes(record.itemsize) for each in found), record)


def forget_unused(db: Database, ids: Ids) -> None:
    """Delete those of the pictures that no file or mark refers to."""
    db.rows(
        f"""DELETE FROM pictures WHERE id {IN_LIST}
            AND NOT EXISTS (SELECT 1 FROM files WHERE picture = pictures.id)
            AND NOT EXISTS (SELECT 1 FROM marks WHERE picture = pictures.id)
            AND NOT EXISTS (SELECT 1 FROM marks WHERE crop = pictures.id)""",
        as_list(ids),
    )
