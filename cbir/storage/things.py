"""What the detail pass has found. Things from other models than this cbir's count as none."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cbir.core.boxes import Box, boxes_to_json
from cbir.storage.database import IN_LIST, Database, as_list

if TYPE_CHECKING:  # A run that has nothing to do needs no NumPy.
    from cbir.learning.bags import Bags
    from cbir.storage.pictures import Ids

_PAGE = 200
_IS_FORMER = "things.id <= (SELECT value FROM meta WHERE key = 'former_things')"
_LACKING = f"NOT EXISTS (SELECT 1 FROM things WHERE things.picture = pictures.id AND NOT {_IS_FORMER})"
_UNREAD = "SELECT picture FROM things WHERE length(records) = 0"

Undetailed = tuple[int, int, int]
"""A picture, its width and its height."""


def is_wanted(db: Database) -> bool:
    return db.preset.finds_things and db.meta("detail") != 0


def _are_current(db: Database) -> bool:
    return db.meta("things") == db.preset.things_id


def drop_stale(db: Database) -> None:
    if not _are_current(db):
        with db.transaction():
            db.rows("DELETE FROM things")
            db.rows("DELETE FROM pointed")
            db.set_meta(things=db.preset.things_id)


def queue_former(db: Database) -> int:
    """Have the detail pass look again at the pictures whose things are of format 2. Return their number."""
    if count := db.value(f"SELECT count(*) FROM things WHERE {_IS_FORMER}"):
        db.rows(
            f"""INSERT OR IGNORE INTO undetailed SELECT digest
                FROM things JOIN searchable USING (picture) JOIN pictures ON pictures.id = picture
                WHERE {_IS_FORMER}"""
        )
    return count


def add(db: Database, picture: int, records: bytes) -> None:
    """Store a picture's things in place of any of format 2, unless it has left meanwhile."""
    db.rows(f"DELETE FROM things WHERE picture = ? AND {_IS_FORMER}", picture)
    db.rows("INSERT OR IGNORE INTO things SELECT NULL, id, ? FROM pictures WHERE id = ?", records, picture)


def latest(db: Database) -> int:
    """Grows as pictures are detailed. 0 means that none is."""
    return (_are_current(db) and db.value("SELECT max(id) FROM things")) or 0


def since(db: Database, last: int, limit: int = -1) -> list[tuple[int, int]]:
    """The later rows' ids and pictures."""
    return db.rows("SELECT id, picture FROM things WHERE id > ? ORDER BY id LIMIT ?", last, limit)


def detailed_among(db: Database, ids: Ids) -> list[int]:
    sql = f"SELECT picture FROM things WHERE picture {IN_LIST} AND picture NOT IN ({_UNREAD})"
    return db.column(sql, as_list(ids)) if _are_current(db) else []


def count(db: Database, at_most: int = -1) -> int:
    sql = f"SELECT count(*) FROM (SELECT 1 FROM things WHERE picture NOT IN ({_UNREAD}) LIMIT ?)"
    return db.value(sql, at_most) if _are_current(db) else 0


def count_files(db: Database) -> int:
    """Searchable files whose picture is detailed."""
    sql = "SELECT count(*) FROM searchable JOIN things USING (picture) WHERE frame = 0"
    return (_are_current(db) and db.value(sql)) or 0


def are_complete(db: Database) -> bool:
    unread = f"SELECT 1 FROM searchable WHERE picture IN ({_UNREAD})"
    return not db.value(f"SELECT EXISTS (SELECT 1 FROM undetailed) OR EXISTS ({unread})")


def sample(db: Database, limit: int) -> list[int]:
    """Detailed pictures at random, whatever order they were detailed in."""
    sql = """SELECT pictures.id FROM pictures CROSS JOIN things ON picture = pictures.id
             WHERE length(records) ORDER BY digest LIMIT ?"""
    return db.column(sql, limit) if latest(db) else []


def count_lacking(db: Database) -> int:
    return db.value("SELECT count(*) FROM undetailed")


def lacking(db: Database) -> Iterator[Undetailed]:
    """In the order of the digests, so that the samples which learners draw are detailed first."""
    sql = "SELECT id, width, height, digest FROM undetailed CROSS JOIN pictures USING (digest)"
    last = ""
    while page := db.rows(f"{sql} WHERE digest > ? ORDER BY digest LIMIT ?", last, _PAGE):
        yield from (row[:3] for row in page)
        last = page[-1][3]


def lacking_among(db: Database, ids: Ids) -> list[Undetailed]:
    """In the order given."""
    wanted = "json_each(?) AS wanted CROSS JOIN pictures ON pictures.id = wanted.value"
    return db.rows(f"SELECT pictures.id, width, height FROM {wanted} WHERE {_LACKING}", as_list(ids))


def packed(db: Database, ids: Ids) -> list[bytes]:
    """Return each picture's records, in the order asked for. One that is not detailed has none."""
    from cbir.features.former_things import converted

    found = db.rows(
        f"""SELECT records,
                iif({_IS_FORMER}, (SELECT 1.0 * width / height FROM pictures WHERE id = picture), 0)
            FROM json_each(?) AS wanted LEFT JOIN things ON picture = wanted.value AND ?""",
        *(as_list(ids), _are_current(db)),
    )
    return [converted(records, shape) if records and shape else records or b"" for records, shape in found]


def read(db: Database, ids: Ids) -> Bags:
    from cbir.features.thing_records import thing_bags

    return thing_bags(packed(db, ids))


def pointed(db: Database, picture: int, box: Box | None) -> bytes | None:
    return db.value("SELECT records FROM pointed WHERE picture = ? AND boxes = ?", picture, _key(box))


def keep_pointed(db: Database, picture: int, box: Box | None, records: bytes) -> None:
    sql = "INSERT OR IGNORE INTO pointed SELECT id, ?, ? FROM pictures WHERE id = ?"
    db.rows(sql, _key(box), records, picture)


def _key(box: Box | None) -> str:
    return boxes_to_json((box,) if box else ())
