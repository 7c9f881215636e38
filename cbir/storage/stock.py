"""The searchable files, with what tells copies apart and ranks them."""

import os
from typing import NamedTuple

from cbir.storage.database import IN_LIST, Database, as_list
from cbir.storage.files import Filter
from cbir.storage.pictures import Ids

_TAG = "(SELECT value FROM tags WHERE fact = facts.id AND field = '{}')"


class Stocked(NamedTuple):
    """This is a file with its first picture. `size` is in bytes, and `content` hashes them.

    An `outdated` file was last read by an older cbir.
    """

    path: str
    id: int
    picture: str
    width: int
    height: int
    size: int
    mtime_ns: int
    content: bytes
    is_video: bool
    taken: str | None
    camera: str | None
    taken_from: str | None
    outdated: bool

    @property
    def area(self) -> int:
        return self.width * self.height


def stills(db: Database, only: Filter) -> list[int]:
    where, parameters = only.sql()
    return db.column(f"SELECT picture FROM searchable WHERE time IS NULL AND {where}", *parameters)


def repeated_or_videos(db: Database) -> list[int]:
    """Return the pictures that several files hold, or that a video begins with."""
    sql = "SELECT picture FROM searchable WHERE frame = 0 GROUP BY picture HAVING count(*) > 1 OR count(time)"
    return db.column(sql)


def holding(db: Database, ids: Ids, only: Filter) -> list[Stocked]:
    where, parameters = only.sql(by_picture=True)
    found = db.rows(
        f"""SELECT path, picture, digest, width, height, size, mtime_ns, content, time IS NOT NULL, taken,
                   {_TAG.format("camera")}, taken_from, outdated
            FROM files JOIN pictures ON pictures.id = picture LEFT JOIN facts ON file = path
            WHERE present AND frame = 0 AND picture {IN_LIST} AND {where}""",
        *(as_list(ids), *parameters),
    )
    return [Stocked(os.fsdecode(path), *rest) for path, *rest in found]


def successive(db: Database, seconds: int) -> list[tuple[int, int]]:
    """Pairs of pictures that one camera took one after the other, within so many seconds."""
    return db.rows(
        f"""SELECT picture, before FROM (
                SELECT picture, lag(picture) OVER roll AS before,
                       strftime('%s', taken) - strftime('%s', lag(taken) OVER roll) AS gap
                FROM facts CROSS JOIN searchable ON path = file WHERE length(taken) > 16 AND time IS NULL
                WINDOW roll AS (PARTITION BY {_TAG.format("camera")}, {_TAG.format("kind")}
                                ORDER BY taken, name)
            ) WHERE gap <= ?""",
        seconds,
    )


def namesakes(db: Database) -> list[tuple[int, int]]:
    """Pairs of a RAW file's picture and that of a file named like it, in the same folder."""
    return db.rows(
        """WITH raws AS (
               SELECT picture, rtrim(file, replace(file, '.', '')) AS stem
               FROM tags JOIN facts ON facts.id = fact CROSS JOIN searchable ON path = file
               WHERE field = 'kind' AND key = 'raw')
           SELECT raws.picture, other.picture FROM raws CROSS JOIN searchable AS other
           ON path > CAST(stem AS BLOB) AND path < CAST(stem || '~' AS BLOB) WHERE time IS NULL"""
    )
