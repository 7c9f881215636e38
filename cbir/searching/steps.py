"""What undo and redo would do to a search, in words."""

import os
from typing import NamedTuple

from cbir.ranking.hits import Mark, marks_for
from cbir.storage import marks
from cbir.storage.database import Database

_WORDS = {"example": "Example", "yes": "Yes", "no": "No", "skip": "Skip", "cleared": "Clearing"}


class Step(NamedTuple):
    """One action: in words fit to show, how many marks it made, and the first of them.

    earliest: nothing was said before it.
    """

    text: str
    size: int
    first: Mark
    earliest: bool


def next_step(db: Database, search: str, redo: bool) -> Step | None:
    with db.transaction(write=False):
        if not (step := marks.next_step(db, [search], redo)):
            return None
        (first,), size = marks_for(db, [step.marks[0][1]]), len(step.marks)
        earliest = marks.version(db, search)[0] == (0 if redo else size)
    what = (
        f"{size:,} pictures"
        if size > 1
        else os.path.basename(first.path or first.last_path or "your picture")
    )
    alike = len({row.relevant or row.verdict for _, row in step.marks}) == 1
    return Step(f"{_WORDS[first.verdict] if alike else 'Marks'} on {what}", size, first, earliest)
