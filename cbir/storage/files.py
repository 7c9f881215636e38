"""Questions about the indexed files. The indexer is their only writer."""

import os
import unicodedata
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NamedTuple

from cbir.core.errors import InvalidInput
from cbir.core.moments import at, time_of
from cbir.core.paths import true_case
from cbir.core.text import folded
from cbir.metadata.periods import bounds
from cbir.metadata.values import PLACE_LEVELS, key
from cbir.storage import places
from cbir.storage.database import IN_LIST, Database, as_list

if TYPE_CHECKING:  # Comparing a folder with the collection needs no NumPy.
    from cbir.storage.pictures import Ids

PathLike = str | os.PathLike[str]
Stamp = tuple[int, int, int]
UNDER = "path >= ? AND path < ?"
"""SQL for the files below a folder; `key_bounds` gives its two parameters."""
NAMED_LIKE = "path >= ?1 AND path < ?3 AND (path = ?1 OR path >= ?2)"
"""SQL for the files that have a stem, with any suffixes; `named_like` gives its parameters."""
HAS_FILE = "EXISTS (SELECT 1 FROM searchable WHERE picture = pictures.id)"
TAGGED = ("place", "keyword", "camera", "kind")
_LARGEST = 2**63 - 1


class FileRow(NamedTuple):
    """The path of a video's frame is a `Moment`."""

    id: int
    path: str
    picture: int


class Skipped(NamedTuple):
    path: str
    reason: str


class Filter(NamedTuple):
    """Which searchable files count. `folder` is a path as stored, and `among` an `as_list` of pictures.

    The rest are as in a Scope.
    """

    folder: bytes | None = None
    among: str | None = None
    taken: str | None = None
    place: str | None = None
    keyword: str | None = None
    camera: str | None = None
    kind: str | None = None
    name: str | None = None

    def sql(self, by_picture: bool = False) -> tuple[str, tuple[Any, ...]]:
        """A condition and its parameters. `by_picture` suits rows found by picture."""
        tests: list[tuple[str, tuple[Any, ...]]] = []
        if self.taken:
            tests.append(("taken BETWEEN ? AND ?", bounds(self.taken)))
        if self.name:
            tests.append(("instr(name, ?)", (name_key(self.name),)))
        for field in TAGGED:
            if value := getattr(self, field):
                tagged = f"{fields_of(field)} AND {'instr(key, ?)' if field == 'camera' else 'key = ?'}"
                wanted = key(field, value)
                if field == "place":
                    tagged, wanted = f"tags.place IN ({places.NAMED})", places.readings(value)
                one = f"EXISTS (SELECT 1 FROM tags WHERE fact = facts.id AND {tagged})"
                every = f"facts.id IN (SELECT fact FROM tags WHERE {tagged})"
                tests.append((one if by_picture else every, (wanted,)))
        if tests:
            where, parameters = _all_of(tests)
            one = f"EXISTS (SELECT 1 FROM facts WHERE file = path AND {where})"
            tests = [(one if by_picture else f"path IN (SELECT file FROM facts WHERE {where})", parameters)]
        if self.among is not None:
            tests.append((f"+picture {IN_LIST}", (self.among,)))
        if self.folder is not None:
            tests.append((UNDER.replace("path", "+path") if by_picture else UNDER, key_bounds(self.folder)))
        return _all_of(tests)


def fields_of(by: str) -> str:
    """SQL for the tags that a filter looks at."""
    if by not in TAGGED:
        raise InvalidInput(f"Files are counted by taken, {', '.join(TAGGED)}.")
    return f"field IN ({', '.join(map(repr, PLACE_LEVELS if by == 'place' else [by]))})"


def _all_of(tests: list[tuple[str, tuple[Any, ...]]]) -> tuple[str, tuple[Any, ...]]:
    return " AND ".join(sql for sql, _ in tests) or "1", tuple(each for _, values in tests for each in values)


ALL = Filter()


def folder_key(folder: PathLike) -> bytes:
    """A folder's path as stored: absolute, with links resolved."""
    return os.fsencode(os.path.realpath(os.path.expanduser(folder)))


def file_key(path: PathLike) -> bytes:
    """A file's path as stored. A link to a file keeps its own name."""
    folder, name = os.path.split(path)
    return os.path.join(folder_key(folder), os.fsencode(name))


def stamp(status: os.stat_result) -> Stamp:
    """Size, mtime and ctime. No tool can restore a ctime, so it shows edits that keep the other two.

    The inode is left out because FAT and network drives deal out new ones at every mount. A date
    such as Windows's year 1601 is wrapped to fit SQLite's integers.
    """
    return status.st_size, status.st_mtime_ns & _LARGEST, status.st_ctime_ns & _LARGEST


def key_bounds(folder: bytes) -> tuple[bytes, bytes]:
    """The range of stored paths that lie below a folder."""
    prefix = os.path.join(folder, b"")
    return prefix, prefix[:-1] + bytes([prefix[-1] + 1])


def named_like(stem: bytes) -> tuple[bytes, bytes, bytes]:
    return stem, stem + b".", stem + b"/"


def name_key(name: str) -> str:
    return folded(os.fsencode(name).decode(errors="replace"))


def any_below(db: Database, folder: bytes) -> bool:
    return bool(db.value(f"SELECT 1 FROM searchable WHERE {UNDER} LIMIT 1", *key_bounds(folder)))


def stored_folder(db: Database, folder: PathLike) -> bytes:
    """Return the key of a folder that may be stored in another case or Unicode form than it was typed in."""
    found, typed = b"", folder_key(folder)
    if any_below(db, typed):
        return typed
    for name in PurePath(true_case(os.fsdecode(typed))).parts:
        forms = [name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)]
        keys = [os.path.join(found, os.fsencode(form)) for form in forms]
        found = keys[0] if name.isascii() else next((each for each in keys if any_below(db, each)), keys[0])
    return found


def count(db: Database) -> int:
    return db.value("SELECT coalesce(sum(files), 0) FROM directory_totals")


def count_pictures(db: Database) -> int:
    """Distinct searchable pictures."""
    return db.meta("pictures")


def searchable_among(db: Database, pictures: Ids) -> list[int]:
    return db.column(f"SELECT picture FROM searchable WHERE picture {IN_LIST}", as_list(pictures))


def count_skipped(db: Database) -> int:
    return db.value("SELECT count(*) FROM files WHERE reason IS NOT NULL")


def skipped(db: Database) -> list[Skipped]:
    found = db.rows("SELECT path, reason FROM files WHERE reason IS NOT NULL ORDER BY path")
    return [Skipped(os.fsdecode(path), reason) for path, reason in found]


def holding(db: Database, pictures: Ids, only: Filter = ALL) -> dict[int, list[FileRow]]:
    """The searchable files that hold each picture, by path. Pictures with none are left out."""
    found: dict[int, list[FileRow]] = {}
    where, parameters = only.sql(by_picture=True)
    for file, path, picture, time in db.rows(
        f"SELECT id, path, picture, min(time) FROM searchable WHERE picture {IN_LIST} AND {where} "
        "GROUP BY +path, picture ORDER BY +path",
        *(as_list(pictures), *parameters),
    ):
        found.setdefault(picture, []).append(FileRow(file, at(os.fsdecode(path), time), picture))
    return found


def contents(db: Database, ids: Ids) -> dict[int, bytes]:
    """Return the hash of each file's bytes, by the id of its row."""
    return dict(db.rows(f"SELECT id, content FROM files WHERE id {IN_LIST}", as_list(ids)))


def pictures(db: Database, only: Filter = ALL) -> list[int]:
    """With repeats, where files are copies."""
    where, parameters = only.sql()
    return db.column(f"SELECT picture FROM searchable WHERE {where}", *parameters)


def first_by_digest(db: Database, limit: int, ids: Ids | None = None) -> list[int]:
    """A random sample of the searchable pictures (or of `ids`), whatever order they were indexed in."""
    if ids is not None:
        return db.column(
            f"SELECT id FROM pictures WHERE id {IN_LIST} ORDER BY digest LIMIT ?", as_list(ids), limit
        )
    return db.column(f"SELECT id FROM pictures WHERE {HAS_FILE} ORDER BY digest LIMIT ?", limit)


def picture_at(db: Database, path: PathLike) -> int | None:
    """The picture indexed for a path, unless the file has changed since. It may be out of reach."""
    sql = (
        "SELECT picture, size, mtime_ns FROM files WHERE path = ?1 AND iif(?2 IS NULL, frame = 0, time = ?2)"
    )
    for picture, size, mtime in db.rows(sql, stored := file_key(path), time_of(path)):
        try:
            now = os.stat(stored)
        except OSError:
            return picture
        if stamp(now)[:2] == (size, mtime):
            return picture
    return None
