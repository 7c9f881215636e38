"""The copy of what people said that is kept before a collection changes its format.

It is JSON Lines: each line is a row of the old format, with the name of its `table`. A row about a picture
also has that picture's `digest` and every path that it is known to have had.
"""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from cbir.core.atomic import replacing
from cbir.storage.access import FILE_NAME

_NAME = FILE_NAME + ".answers-{}.jsonl"
_SAID = ("searches", "labels", "concepts", "marks", "answers")
_PLACES = ("files", "former_paths")


def keep(connection: sqlite3.Connection, directory: Path, version: int) -> None:
    """Write the copy for a collection that is still in format `version`."""
    with replacing(directory / _NAME.format(version), 0o600) as file:
        file.writelines(map(_line, _rows(connection)))


def _rows(connection: sqlite3.Connection) -> Iterator[dict[str, Any]]:
    tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_schema")}
    places = " UNION ".join(
        f"SELECT path FROM {table} WHERE picture = ?1 AND path IS NOT NULL"
        for table in _PLACES
        if table in tables
    )
    for table in filter(tables.__contains__, _SAID):
        cursor = connection.execute(f"SELECT * FROM {table}")
        columns = [column for column, *_ in cursor.description]
        for values in cursor:
            row = {"table": table, **dict(zip(columns, values, strict=True))}
            if picture := row.get("picture"):
                found = connection.execute("SELECT digest FROM pictures WHERE id = ?", [picture])
                row["digest"] = found.fetchone()[0]
                row["paths"] = [os.fsdecode(path) for (path,) in connection.execute(places, [picture])]
            yield row


def _line(row: dict[str, Any]) -> bytes:
    return json.dumps(row).encode() + b"\n"


def erase(directory: Path, folder: str, is_kept: Callable[[int], bool]) -> None:
    """Take out of every copy the paths below a folder, and all rows about pictures that are not kept."""
    for path in directory.glob(_NAME.format("*")):
        with replacing(path) as new, path.open("rb") as old:
            for row in map(json.loads, old):
                if "picture" in row:
                    if not is_kept(row["picture"]):
                        continue
                    row["paths"] = [each for each in row["paths"] if not Path(each).is_relative_to(folder)]
                new.write(_line(row))
