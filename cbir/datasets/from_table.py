"""What a CSV says of a collection's pictures."""

import os
from collections import defaultdict

from cbir.core.errors import InvalidInput, NotFound
from cbir.datasets.changes import Stated, Statements, same_boxes
from cbir.datasets.finding import picture_at
from cbir.datasets.label_csv import Row, Table, on_line
from cbir.storage import identities, labels
from cbir.storage.database import Database


def from_table(db: Database, table: Table, base: str) -> Statements:
    """The rows for a picture and label are its whole answer. An exported row that was edited to be about
    something else no longer says what it did.
    """
    told = Statements()
    groups: dict[tuple[str, int], dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in table.rows:
        with on_line(row.line):
            told.predictions += row.predicted
            key = None
            if row.label and not row.predicted:
                key = told.label(row.label), _picture(db, base, row)
                groups[key][row.path].append(row)
                if row.relevant is not None:
                    told.pictures.add(key[1])
            if (was := _exported_as(db, told, row)) and was != key:
                groups[was][row.path].append(row._replace(relevant=None))
    for key, by_file in groups.items():
        told.said[key] = _stated(table, list(by_file.values()))
    if table.other_columns:
        told.ignored.append(f"the columns {', '.join(table.other_columns)}")
    return told


def _picture(db: Database, base: str, row: Row) -> int:
    """By its path; for an exported path whose file has since moved or changed, by its digest."""
    if picture := picture_at(db, base, row.path):
        return picture
    if row.origin and row.origin.same_path and (picture := identities.named(db, row.origin.picture)):
        return picture
    raise NotFound(
        f"{os.path.join(base, row.path.strip())!r} is not an indexed picture; "
        "index it, or check the path and --root."
    )


def _exported_as(db: Database, told: Statements, row: Row) -> tuple[str, int] | None:
    if row.origin and row.origin.label and labels.find(db, row.origin.label):
        picture = identities.named(db, row.origin.picture)
        return (told.label(row.origin.label), picture) if picture else None
    return None


def _stated(table: Table, by_file: list[list[Row]]) -> Stated:
    """Copies are one picture. An export repeats its rows for each, and an edit of only one is not clear."""
    stated = _joined(table, [row for rows in by_file for row in rows])
    exported = [rows for rows in by_file if all(row.origin and row.origin.same_path for row in rows)]
    for rows in exported[1:]:
        first, other = _joined(table, exported[0]), _joined(table, rows)
        if first.relevant != other.relevant or not same_boxes(first.boxes or (), other.boxes or ()):
            with on_line(rows[0].line):
                raise InvalidInput(f"Its file is a copy of line {exported[0][0].line}'s, so edit both alike.")
    return stated


def _joined(table: Table, rows: list[Row]) -> Stated:
    if not (rows := [row for row in rows if row.relevant is not None]):
        return Stated(None)
    for row in rows:
        if row.relevant != rows[0].relevant:
            with on_line(row.line):
                raise InvalidInput(
                    f"It contradicts line {rows[0].line}, which is about the same picture and label."
                )
    boxes = tuple(dict.fromkeys(row.box for row in rows if row.box and row.relevant))
    complete = all(row.complete for row in rows)
    return Stated(
        rows[0].relevant, boxes if table.has_boxes else None, complete if table.has_complete else None
    )
