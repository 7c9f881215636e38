"""Searches and labels are both concepts, and share one table. What was said of them is in `marks`."""

import time
from collections.abc import Iterable
from typing import NamedTuple, TypedDict, Unpack

from cbir.core.errors import NotFound
from cbir.storage.database import Database


class ConceptRow(NamedTuple):
    """A label has a `label`. A search has a public `key` and, once it is saved, a `name`.

    `words` are what the learner reads, and `scope` is a Scope as JSON. The pictures that score above `line`
    are the matches or, if `top` is set, so many in all.
    """

    id: int
    key: str | None
    label: str | None
    name: str | None
    words: str | None
    emphasis: str
    scope: str
    line: float
    top: int | None


class Changes(TypedDict, total=False):
    label: str
    name: str | None
    words: str | None
    emphasis: str
    scope: str
    line: float
    top: int | None


def get(db: Database, concept: int) -> ConceptRow:
    for row in db.rows(f"SELECT {', '.join(ConceptRow._fields)} FROM concepts WHERE id = ?", concept):
        return ConceptRow(*row)
    raise NotFound("There is no such search or label; it may have been deleted.")


def update(db: Database, concept: int, **changes: Unpack[Changes]) -> None:
    """Change some columns and note the time, which keeps an unnamed search from expiring."""
    values = {**changes, "used": time.time()}
    with db.transaction():
        get(db, concept)
        db.rows(f"UPDATE concepts SET {' = ?, '.join(values)} = ? WHERE id = ?", *values.values(), concept)


def delete(db: Database, concept: int) -> None:
    """Delete a concept with its answers, and the uploads that nothing else uses."""
    from cbir.storage import marks  # This loads NumPy, which an unchanged indexing run does without.

    with db.transaction():
        marks.delete(db, concept)
        db.rows("DELETE FROM concepts WHERE id = ?", concept)


def asked(db: Database, concept: int) -> list[int]:
    """Return the pictures that were handed out as questions."""
    return db.column("SELECT picture FROM asked WHERE concept = ?", concept)


def add_asked(db: Database, concept: int, pictures: Iterable[int]) -> None:
    with db.transaction():
        update(db, concept)
        db.for_each("INSERT OR IGNORE INTO asked VALUES (?, ?)", [(concept, int(each)) for each in pictures])
