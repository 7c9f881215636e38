"""The one log behind a search's marks and a label's answers."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from cbir.core.boxes import Box, boxes_from_json, boxes_to_json, largest
from cbir.storage import pictures
from cbir.storage.database import IN_LIST, Database, as_list

Verdict = Literal["example", "yes", "no", "skip", "cleared"]
Owner = str | int
"""A search's id, or a label's."""
_COLUMNS = "picture, verdict, boxes, crop, complete"


class MarkRow(NamedTuple):
    picture: int
    verdict: Verdict
    boxes: tuple[Box, ...] = ()
    crop: int | None = None
    complete: bool = False

    @property
    def box(self) -> Box | None:
        return largest(self.boxes)

    @property
    def relevant(self) -> bool:
        return self.verdict in ("example", "yes")


class Step(NamedTuple):
    """What one action added to the log."""

    action: str | None
    marks: list[tuple[Owner, MarkRow]]


def _of(owners: Sequence[Owner]) -> str:
    """SQL that takes the owners, who are all of one kind, as its parameters."""
    column = "search" if owners and isinstance(owners[0], str) else "label"
    return f"{column} IN ({', '.join('?' * len(owners))})"


def _row(picture: int, verdict: Verdict, boxes: str, crop: int | None, complete: int) -> MarkRow:
    return MarkRow(picture, verdict, boxes_from_json(boxes), crop, bool(complete))


def add(db: Database, marks: Sequence[tuple[Owner, MarkRow]], action: str | None = None) -> None:
    """One step. What their owners had undone can no longer be redone."""
    owners = list({owner for owner, _ in marks})
    with db.transaction():
        step = db.value("SELECT coalesce(max(id), 0) + 1 FROM marks")
        db.for_each(
            "INSERT INTO marks (search, label, picture, verdict, boxes, crop, complete, step, action) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (
                    *((owner, None) if isinstance(owner, str) else (None, owner)),
                    *(mark.picture, mark.verdict, boxes_to_json(mark.boxes), mark.crop, mark.complete),
                    *(step, action),
                )
                for owner, mark in marks
            ),
        )
        _delete(db, f"{_of(owners)} AND undone = 1", *owners)


def current(db: Database, owner: Owner) -> list[MarkRow]:
    """Each picture's latest mark, in the order the pictures were first marked."""
    return list(db.until_changed(_current, owner))


def _current(db: Database, owner: Owner) -> list[MarkRow]:
    found = db.rows(
        f"SELECT {_COLUMNS} FROM marks WHERE {_of([owner])} AND undone = 0 ORDER BY id",
        owner,
    )
    return [_row(*row) for row in {row[0]: row for row in found}.values() if row[1] != "cleared"]


def latest(db: Database, owner: Owner, picture: int) -> MarkRow | None:
    found = db.rows(
        f"SELECT {_COLUMNS} FROM marks INDEXED BY marks_by_picture WHERE {_of([owner])} AND picture = ? "
        "AND undone = 0 ORDER BY id DESC LIMIT 1",
        *(owner, picture),
    )
    return _row(*found[0]) if found and found[0][1] != "cleared" else None


def last_boxes(db: Database, owner: Owner, picture: int) -> tuple[Box, ...]:
    """The boxes last given with a yes on a picture, whatever has been said of it since."""
    found = db.value(
        f"SELECT boxes FROM marks INDEXED BY marks_by_picture WHERE {_of([owner])} AND picture = ? "
        "AND undone = 0 AND verdict != 'no' AND boxes != '[]' ORDER BY id DESC LIMIT 1",
        *(owner, picture),
    )
    return boxes_from_json(found or "[]")


def version(db: Database, owner: Owner) -> tuple[int, int | None]:
    """Changes whenever the owner's marks do."""
    return db.rows(f"SELECT count(*), max(id) FROM marks WHERE {_of([owner])} AND undone = 0", owner)[0]


def _next_step(owners: Sequence[Owner], redo: bool) -> str:
    """SQL for the rows that undo, or redo, acts on. It takes the owners twice."""
    rows = f"{_of(owners)} AND undone = {int(redo)}"
    return f"{rows} AND step = (SELECT {'min' if redo else 'max'}(step) FROM marks WHERE {rows})"


def next_step(db: Database, owners: Sequence[Owner], redo: bool = False) -> Step | None:
    """What `undo` would take back or, with `redo`, put back."""
    found = db.rows(
        f"SELECT action, coalesce(search, label), {_COLUMNS} FROM marks "
        f"WHERE {_next_step(owners, redo)} ORDER BY id",
        *(*owners, *owners),
    )
    return Step(found[0][0], [(row[1], _row(*row[2:])) for row in found]) if found else None


def undo(db: Database, owners: Sequence[Owner], redo: bool = False) -> bool:
    """Take back the owners' last step or, with `redo`, put it back. False if there is none."""
    sql = f"UPDATE marks SET undone = NOT undone WHERE {_next_step(owners, redo)} RETURNING id"
    return bool(db.rows(sql, *owners, *owners))


def any_on(db: Database, picture: int) -> bool:
    return bool(db.value("SELECT 1 FROM marks WHERE picture = ? LIMIT 1", picture))


def copy(db: Database, old: int, new: int, moved: Callable[[Box], Box]) -> None:
    """Say of `new`, in the same steps, what was said of `old` since the same owner last spoke of `new`."""
    rest = db.column(
        "SELECT name FROM pragma_table_info('marks') WHERE name NOT IN ('id', 'picture', 'boxes')"
    )
    found = db.rows(
        f"""SELECT boxes, {", ".join(rest)} FROM marks AS said
            WHERE picture = ? AND NOT EXISTS (SELECT 1 FROM marks INDEXED BY marks_by_picture
                WHERE picture = ? AND step >= said.step AND search IS said.search AND label IS said.label)
            ORDER BY id""",
        *(old, new),
    )
    db.for_each(
        f"INSERT INTO marks (picture, boxes, {', '.join(rest)}) VALUES (?, ?{', ?' * len(rest)})",
        [(new, boxes_to_json(tuple(map(moved, boxes_from_json(row[0])))), *row[1:]) for row in found],
    )


def delete(db: Database, owner: Owner) -> None:
    _delete(db, _of([owner]), owner)


def forget(db: Database, ids: Iterable[int]) -> None:
    """Delete all that was said of some pictures."""
    _delete(db, f"picture {IN_LIST}", as_list(ids))


def _delete(db: Database, where: str, *parameters: object) -> None:
    """Uploaded examples and crops that nothing else uses go too."""
    with db.transaction():
        used = db.rows(f"DELETE FROM marks WHERE {where} RETURNING picture, crop", *parameters)
        pictures.forget_unused(db, [picture for row in used for picture in row if picture])
