"""Works out what a table of answers says of a collection's pictures."""

import os
from collections import defaultdict
from pathlib import Path

from cbir.core.errors import InvalidInput, NotFound
from cbir.datasets.annotations import Annotated
from cbir.datasets.changes import Stated, Statements, same_boxes
from cbir.datasets.finding import Finder, picture_at
from cbir.datasets.label_csv import Row, Table, on_line
from cbir.storage import identities, labels
from cbir.storage.database import Database


def from_table(db: Database, table: Table, base: Path, told: Statements, finder: Finder | None) -> None:
    """Add a table to `told`. The rows for a picture and label are its whole answer.

    An exported row that was edited to be about something else no longer says what it did. Paths start from
    `base`; a table that has been taken away from its pictures also needs a `finder`.
    """
    groups: dict[tuple[str, int], dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in table.rows:
        with on_line(row.line):
            told.predictions += row.predicted
            key = None
            if row.label and not row.predicted:
                if not (picture := _picture(db, base, row, finder)):
                    told.ignored.append(f"{row.path}: it is not the picture that was exported")
                    continue
                key = told.label(row.label), picture
                groups[key][row.path].append(row)
                if row.relevant is not None and not _refuses(row):
                    told.pictures.add(picture)
            if (was := _exported_as(db, told, row)) and was != key:
                groups[was][row.path].append(row._replace(relevant=None))
    for key, by_file in groups.items():
        stated = _stated(table, list(by_file.values()))
        if stated.relevant is None:
            told.partial.add(key)
        if told.said.setdefault(key, stated) != stated:
            with on_line(next(iter(by_file.values()))[0].line):
                raise InvalidInput("Another table gives that picture and label another answer.")
    told.lists_refusals = table.has_boxes
    if table.other_columns:
        told.ignored.append(f"the columns {', '.join(table.other_columns)}")


def _picture(db: Database, base: Path, row: Row, finder: Finder | None) -> int | None:
    """Find a row's picture by its path or, if that is as it was exported, by its digest.

    Return None if the exported picture is unknown and another has taken its place.
    """
    digest = row.origin.picture if row.origin and row.origin.same_path else ""
    if digest and (picture := identities.named(db, digest)):
        return picture
    if picture := picture_at(db, base, row.path):
        return None if digest else picture
    if finder:
        try:
            return finder.one(Annotated(row.path, None, picture=digest, folders=[base])).picture
        except NotFound as error:
            raise NotFound(f"{row.path.strip()!r} is not found: {error}.") from error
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
        alike = same_boxes(first.boxes or (), other.boxes or ()) and same_boxes(first.refused, other.refused)
        if first.relevant != other.relevant or not alike:
            with on_line(rows[0].line):
                raise InvalidInput(f"Its file is a copy of line {exported[0][0].line}'s, so edit both alike.")
    return stated


def _refuses(row: Row) -> bool:
    return row.relevant is False and row.box is not None


def _joined(table: Table, given: list[Row]) -> Stated:
    refused = tuple(dict.fromkeys(row.box for row in given if row.box and _refuses(row)))
    exported = table.has_boxes and any(row.origin for row in given)
    if not (rows := [row for row in given if row.relevant is not None and not _refuses(row)]):
        if refused and all(row.complete for row in given):  # Every box that the picture had is refused.
            return Stated(False, None, True, refused, exported)
        return Stated(None, refused=refused, exported=exported)
    for row in rows:
        clash = (
            next((each for each in given if _refuses(each) and each.box == row.box), None)
            if refused
            else None
        )
        if clash or row.relevant != rows[0].relevant:
            first, last = sorted([(clash or rows[0]).line, row.line])
            with on_line(last):
                raise InvalidInput(f"It contradicts line {first}, which is about the same picture and label.")
    boxes = tuple(dict.fromkeys(row.box for row in rows if row.box))
    complete: bool | None = all(row.complete for row in rows) if table.has_complete else None
    if not rows[0].relevant:  # Only an export can say that a no may have been about a box.
        complete = rows[0].complete if rows[0].origin else True
    return Stated(rows[0].relevant, boxes if table.has_boxes else None, complete, refused, exported)
