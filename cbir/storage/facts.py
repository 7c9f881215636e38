"""The facts of the searchable files. Triggers on `files` say which are to be read, and drop the rest."""

import os
from collections.abc import Callable
from typing import NamedTuple

from cbir.metadata import takeout
from cbir.metadata.periods import bounds
from cbir.metadata.values import PLACE_LEVELS, Facts, Known, Place, key, places_of
from cbir.storage import captions, places
from cbir.storage.database import Database
from cbir.storage.files import ALL, NAMED_LIKE, Filter, fields_of, name_key, named_like


class Count(NamedTuple):
    value: str
    files: int


def count_unread(db: Database) -> int:
    return db.value("SELECT count(*) FROM unread")


def count_missing(db: Database) -> int:
    """Count the files that no filter can pass, because their facts have never been read."""
    return db.value("SELECT count(*) FROM unread WHERE file NOT IN (SELECT file FROM facts)")


def unread(db: Database, after: bytes, limit: int) -> list[tuple[bytes, bool]]:
    """Paths, each with whether it is a video's."""
    return db.rows(
        """SELECT file, time IS NOT NULL FROM unread CROSS JOIN files ON path = file AND frame = 0
           WHERE file > ? ORDER BY file LIMIT ?""",
        *(after, limit),
    )


def doubt_beside(db: Database, path: bytes) -> None:
    """Have the facts read again of the files that this one may be a sidecar of."""
    stem, suffix = os.path.splitext(path)
    sql = "INSERT OR IGNORE INTO unread SELECT path FROM searchable WHERE "
    if suffix.lower() == b".xmp":
        db.rows(sql + NAMED_LIKE, *named_like(stem))
    elif suffix == b".json":
        start = os.fsencode(takeout.start_of_names(os.fsdecode(path)))
        in_folder = "path >= ?1 AND path < ?2 AND NOT instr(substr(path, length(?1) + 1), ?3)"
        db.rows(sql + in_folder, start, start + b"\xff", os.fsencode(os.sep))


def put(
    db: Database,
    path: bytes,
    facts: Facts,
    final: bool = True,
    known: Callable[[Place], Known] = lambda _: Known(),
) -> None:
    """Store a file's facts. Those that are not `final` only fill a gap, and the file stays unread.

    `known` looks a place up in the gazetteer, and is called for those that are new to the collection.
    """
    old = of(db, path)
    if final:
        db.rows("DELETE FROM unread WHERE file = ?", path)
    if (old and not final) or (
        old == facts and not db.value("SELECT migrated FROM facts WHERE file = ?", path)
    ):
        return
    db.rows("DELETE FROM facts WHERE file = ?", path)
    fact = db.value(
        """INSERT INTO facts (file, name, taken, rating, caption, taken_from, is_utc)
           VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id""",
        *(path, name_key(os.path.basename(os.fsdecode(path))), facts.taken, facts.rating, facts.caption),
        *(facts.taken_from, facts.is_utc),
    )
    tags: list[tuple[str, str | None, int | None]] = [
        ("kind", facts.kind, None),
        ("camera", facts.camera, None),
    ]
    for place in places_of(facts):
        tags.append((place.level, place.name, places.put(db, place, known)))
    tags += [("keyword", word, None) for word in facts.keywords]
    rows = [(fact, field, key(field, value), value, place) for field, value, place in tags if value]
    db.for_each("INSERT INTO tags VALUES (?, ?, ?, ?, ?)", rows)
    captions.put(db, fact, facts)
    db.touch()


def of(db: Database, path: bytes) -> Facts | None:
    for fact, taken, rating, caption, taken_from, is_utc in db.rows(
        "SELECT id, taken, rating, caption, taken_from, is_utc FROM facts WHERE file = ?", path
    ):
        tags = db.rows("SELECT field, value FROM tags WHERE fact = ? ORDER BY rowid", fact)
        keywords = tuple(value for field, value in tags if field == "keyword")
        named = tuple(tag for tag in tags if tag[0] in PLACE_LEVELS)
        kind, camera = dict(tags).get("kind", "photo"), dict(tags).get("camera")
        return Facts(kind, taken, camera, rating, caption, keywords, named, taken_from, bool(is_utc))
    return None


def _passing(only: Filter) -> tuple[str, tuple[object, ...]]:
    """SQL for the rows of `facts` that pass a filter."""
    if only == ALL:
        return "1", ()
    where, parameters = only.sql()
    return f"file IN (SELECT path FROM searchable WHERE {where})", parameters


def counts(db: Database, by: str, only: Filter, limit: int = -1, containing: str = "") -> list[Count]:
    """The commonest places, keywords, cameras or kinds; or, by "taken", every month, the latest first.

    A file whose month is unknown counts under its year, or else under "".
    """
    where, parameters = _passing(only)
    if by == "taken" and only == ALL:
        found = db.rows("SELECT month, files FROM month_totals ORDER BY month DESC")
    elif by == "taken":
        month = "coalesce(substr(taken, 1, 7), '')"
        found = db.rows(
            f"SELECT {month}, count(*) FROM facts WHERE {where} GROUP BY 1 ORDER BY 1 DESC", *parameters
        )
    else:
        found = db.rows(
            f"""SELECT min(value), count(DISTINCT fact) AS files FROM tags
                WHERE {fields_of(by)} AND (instr(key, ?) OR place IN ({places.CONTAINING}))
                AND {"1" if only == ALL else f"fact IN (SELECT id FROM facts WHERE {where})"}
                GROUP BY key ORDER BY files DESC, key LIMIT ?""",
            *(*[key(by, containing)] * 2, *parameters, limit),
        )
    return list(map(Count._make, found))


def any_taken(db: Database, period: str) -> bool:
    return bool(db.value("SELECT 1 FROM facts WHERE taken BETWEEN ? AND ? LIMIT 1", *bounds(period)))


def spelling(db: Database, by: str, name: str) -> str | None:
    """A value as the collection has it, if it does."""
    return db.value(f"SELECT value FROM tags WHERE {fields_of(by)} AND key = ? LIMIT 1", key(by, name))


def latest_first(db: Database, only: Filter, after: bytes, limit: int) -> list[str]:
    """The paths that follow `after` in time, backwards. Those with no date come last."""
    passes, parameters = _passing(only)
    taken = db.value("SELECT taken FROM facts WHERE file = ?", after) if after else "~"
    found = db.column(
        f"SELECT file FROM facts WHERE (taken, file) < (?, ?) AND {passes} "
        "ORDER BY taken DESC, file DESC LIMIT ?",
        *(taken, after, *parameters, limit),
    )
    found += db.column(
        f"SELECT file FROM facts WHERE taken IS NULL AND file > ? AND {passes} ORDER BY file LIMIT ?",
        *(b"" if taken else after, *parameters, limit - len(found) if limit >= 0 else limit),
    )
    return list(map(os.fsdecode, found))
