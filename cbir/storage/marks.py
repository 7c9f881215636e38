"""The log of answers. Each row holds all that is known of one picture for one concept, after one step."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

from cbir.core.boxes import Box, boxes_from_json, boxes_to_json, largest
from cbir.storage import pictures
from cbir.storage.database import IN_LIST, Database, as_list

Verdict = Literal["example", "yes", "no", "open", "skip", "cleared"]
"""This is what is known of a picture. "open" means that only some of its boxes were refused."""


class MarkRow(NamedTuple):
    """`boxes` are instances of the concept, and `refused` are boxes that are not.

    A yes is `complete` when its boxes are all there are. An `unsure` no comes from an older format, and may
    have been about a box. `crop` is the part of an example inside its box, as a picture of its own.
    """

    picture: int
    verdict: Verdict
    boxes: tuple[Box, ...] = ()
    crop: int | None = None
    complete: bool = False
    refused: tuple[Box, ...] = ()
    unsure: bool = False

    @property
    def box(self) -> Box | None:
        return largest(self.boxes)

    @property
    def relevant(self) -> bool:
        return self.verdict in ("example", "yes")

    @property
    def settled(self) -> bool:
        """A picture is settled when every instance in it is boxed, or it is known to have none."""
        return self.complete if self.relevant else self.verdict == "no" and not self.unsure


class Step(NamedTuple):
    """One action added these rows, each with its concept. No other step ever has the same `id`."""

    id: int
    action: str | None
    marks: list[tuple[int, MarkRow]]


_COLUMNS = ", ".join(MarkRow._fields)
_OF_PICTURE = "marks INDEXED BY marks_by_picture WHERE concept = ? AND picture = ? AND undone = 0"


def _row(values: Sequence[Any]) -> MarkRow:
    picture, verdict, boxes, crop, complete, refused, unsure = values
    return MarkRow(
        picture, verdict, boxes_from_json(boxes), crop, bool(complete), boxes_from_json(refused), bool(unsure)
    )


def _values(mark: MarkRow) -> list[Any]:
    return [boxes_to_json(value) if isinstance(value, tuple) else value for value in mark]


def _insert(db: Database, rows: Iterable[Sequence[Any]]) -> None:
    """Each row is a concept, a step, an action, whether it is undone, and then the values of a mark."""
    blanks = ", ?" * len(MarkRow._fields)
    db.for_each(
        f"INSERT INTO marks (concept, step, action, undone, {_COLUMNS}) VALUES (?, ?, ?, ?{blanks})", rows
    )


def add(db: Database, marks: Sequence[tuple[int, MarkRow]], action: str | None = None) -> None:
    """Add rows, each with its concept, as one step. What those concepts had undone cannot then be redone."""
    with db.transaction():
        step = 1 + (db.value("SELECT seq FROM sqlite_sequence WHERE name = 'marks'") or 0)
        _insert(db, ((concept, step, action, False, *_values(mark)) for concept, mark in marks))
        _delete(db, f"concept {IN_LIST} AND undone = 1", as_list({concept for concept, _ in marks}))


def current(db: Database, concept: int) -> list[MarkRow]:
    """Return each picture's latest mark, in the order the pictures were first marked."""
    return list(db.until_changed(_current, concept))


def _current(db: Database, concept: int) -> list[MarkRow]:
    found = db.rows(f"SELECT {_COLUMNS} FROM marks WHERE concept = ? AND undone = 0 ORDER BY id", concept)
    return [_row(row) for row in {row[0]: row for row in found}.values() if row[1] != "cleared"]


def latest(db: Database, concept: int, picture: int) -> MarkRow | None:
    found = db.rows(f"SELECT {_COLUMNS} FROM {_OF_PICTURE} ORDER BY id DESC LIMIT 1", concept, picture)
    return _row(found[0]) if found and found[0][1] != "cleared" else None


def last_boxes(db: Database, concept: int, picture: int) -> tuple[Box, ...]:
    """Return the boxes last given with a yes on a picture, whatever has been said of it since."""
    sql = f"SELECT boxes FROM {_OF_PICTURE} AND boxes != '[]' ORDER BY id DESC LIMIT 1"
    return boxes_from_json(db.value(sql, concept, picture) or "[]")


def version(db: Database, concept: int) -> tuple[int, int | None]:
    """Return the number of a concept's rows and the last one's id, which change whenever its marks do."""
    return db.rows("SELECT count(*), max(id) FROM marks WHERE concept = ? AND undone = 0", concept)[0]


def _next_step(redo: bool) -> str:
    """Return SQL for the rows that undo, or redo, acts on. Its parameter is a list of concepts."""
    rows = f"concept IN (SELECT value FROM json_each(?1)) AND undone = {int(redo)}"
    return f"{rows} AND step = (SELECT {'min' if redo else 'max'}(step) FROM marks WHERE {rows})"


def next_step(db: Database, concepts: Iterable[int], redo: bool = False) -> Step | None:
    """Return what `undo` would take back or, with `redo`, put back."""
    sql = f"SELECT step, action, concept, {_COLUMNS} FROM marks WHERE {_next_step(redo)} ORDER BY id"
    found = db.rows(sql, as_list(concepts))
    return Step(found[0][0], found[0][1], [(row[2], _row(row[3:])) for row in found]) if found else None


def undo(db: Database, concepts: Iterable[int], redo: bool = False) -> bool:
    """Take back the concepts' last step or, with `redo`, put it back. Return False if there is none."""
    sql = f"UPDATE marks SET undone = NOT undone WHERE {_next_step(redo)} RETURNING id"
    return bool(db.rows(sql, as_list(concepts)))


def any_on(db: Database, picture: int) -> bool:
    return bool(db.value("SELECT 1 FROM marks WHERE picture = ? LIMIT 1", picture))


def copy(db: Database, old: int, new: int, moved: Callable[[Box], Box]) -> None:
    """Say of `new`, in the same steps, what was said of `old` since the same concept last spoke of `new`."""
    found = db.rows(
        f"""SELECT concept, step, action, undone, {_COLUMNS} FROM marks AS said
            WHERE picture = ? AND NOT EXISTS (SELECT 1 FROM marks INDEXED BY marks_by_picture
                WHERE picture = ? AND step >= said.step AND concept = said.concept)
            ORDER BY id""",
        *(old, new),
    )

    def on_new(mark: MarkRow) -> MarkRow:
        boxes, refused = (tuple(map(moved, each)) for each in (mark.boxes, mark.refused))
        return mark._replace(picture=new, boxes=boxes, refused=refused)

    _insert(db, [(*row[:4], *_values(on_new(_row(row[4:])))) for row in found])


def delete(db: Database, concept: int) -> None:
    _delete(db, "concept = ?", concept)


def forget(db: Database, ids: Iterable[int]) -> None:
    """Delete all that was said of some pictures."""
    _delete(db, f"picture {IN_LIST}", as_list(ids))


def _delete(db: Database, where: str, *parameters: object) -> None:
    """Uploaded examples and crops that nothing else uses go too."""
    with db.transaction():
        used = db.rows(f"DELETE FROM marks WHERE {where} RETURNING picture, crop", *parameters)
        pictures.forget_unused(db, [picture for row in used for picture in row if picture])
