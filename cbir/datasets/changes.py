"""Makes the answers agree with what a file says, and reports the difference."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cbir.core.boxes import Box
from cbir.core.text import checked_text, folded
from cbir.storage import files, labels, marks
from cbir.storage.database import Database
from cbir.storage.marks import MarkRow

_ROUNDING = 1e-5
"""A corner that has moved less than this, as files and spreadsheets round it, has not moved."""


class Imported(NamedTuple):
    """`answers` counts those that were added, changed or withdrawn, and `boxes` all that the file gave.

    predictions: rows left out as predictions. ignored: what else was left out, in words.
    unlisted: earlier answers to these labels that the file does not mention.
    """

    labels: list[str]
    answers: int
    unchanged: int
    predictions: int
    added: int
    changed: int
    withdrawn: int
    boxes: int
    unlisted: int
    ignored: list[str]


class Stated(NamedTuple):
    """relevant: None for no answer. boxes, complete: None where the file does not say."""

    relevant: bool | None
    boxes: tuple[Box, ...] | None = None
    complete: bool | None = None


@dataclass
class Statements:
    """What a file says. `said` is by label and picture; `pictures` are all that it lists.

    classes: a picture is a no for the labels that it is not listed under, unless a person said otherwise.
    partial: the labels and pictures where it admits to more than it boxes, such as a crowd.
    """

    said: dict[tuple[str, int], Stated] = field(default_factory=dict)
    pictures: set[int] = field(default_factory=set)
    partial: set[tuple[str, int]] = field(default_factory=set)
    classes: bool = False
    predictions: int = 0
    ignored: list[str] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)

    def label(self, name: str) -> str:
        """Its first spelling in the file."""
        name = checked_text(name, "A label")
        return self.names.setdefault(folded(name).rstrip("."), name)


def apply(
    db: Database, told: Statements, action: str, complete: bool, replace: bool, dry_run: bool
) -> Imported:
    """As one step. complete: the file lists all that its pictures show. replace: it lists all the answers."""
    names, unchanged, unlisted = list(told.names.values()), 0, 0
    changes: list[tuple[str, MarkRow | None, MarkRow]] = []
    by_label: dict[str, dict[int, Stated]] = {name: {} for name in names}
    for (name, picture), stated in told.said.items():
        by_label[name][picture] = stated
    with db.transaction(write=not dry_run):
        for name, said in by_label.items():
            label = labels.find(db, name)
            held = {row.picture: row for row in (marks.current(db, label) if label else [])}
            rows = _wanted(told, name, said, held, complete, replace)
            others = [
                picture for picture, row in held.items() if picture not in rows and row.verdict != "skip"
            ]
            # An uploaded example has no file, so no file could list it.
            others = sorted(set(files.searchable_among(db, others)))
            unlisted += len(others)
            rows |= dict.fromkeys(others if replace else [])
            for picture, row in rows.items():
                if row == held.get(picture):
                    unchanged += row is not None
                else:
                    changes.append((name, held.get(picture), row or MarkRow(picture, "cleared")))
        if not dry_run:
            ids = dict(zip(names, labels.add(db, names), strict=True))
            marks.add(db, [(ids[name], row) for name, _, row in changes], action)
    added = sum(before is None for _, before, _ in changes)
    withdrawn = sum(after.verdict == "cleared" for _, _, after in changes)
    counts = added, len(changes) - added - withdrawn, withdrawn
    boxes = sum(len(each.boxes or ()) for each in told.said.values())
    return Imported(names, len(changes), unchanged, told.predictions, *counts, boxes, unlisted, told.ignored)


def _wanted(
    told: Statements,
    name: str,
    said: dict[int, Stated],
    held: dict[int, MarkRow],
    complete: bool,
    replace: bool,
) -> dict[int, MarkRow | None]:
    """One label's answers, as the file has them. None is no answer."""
    rows: dict[int, MarkRow | None] = {}
    for picture in dict.fromkeys([*said, *sorted(told.pictures)]):
        whole = complete and picture in told.pictures and (name, picture) not in told.partial
        stated, before = said.get(picture), held.get(picture)
        if stated and whole and stated.boxes:
            stated = stated._replace(complete=True)
        elif not stated and (whole or (told.classes and (replace or not (before and before.relevant)))):
            stated = Stated(False)
        if stated:
            rows[picture] = _row(picture, stated, before)
    return rows


def _row(picture: int, stated: Stated, held: MarkRow | None) -> MarkRow | None:
    if not stated.relevant:
        return None if stated.relevant is None else MarkRow(picture, "no")
    before = held.boxes if held else ()
    boxes = before if stated.boxes is None or same_boxes(stated.boxes, before) else stated.boxes
    complete = (
        bool(held and held.complete and boxes == before) if stated.complete is None else stated.complete
    )
    return MarkRow(picture, "yes", boxes, complete=complete and bool(boxes))


def same_boxes(first: tuple[Box, ...], second: tuple[Box, ...]) -> bool:
    """In any order."""
    if len(first) != len(second) or not first:
        return len(first) == len(second)
    near = np.abs(np.array(first)[:, None] - np.array(second)).max(axis=2) < _ROUNDING
    return bool(near.any(axis=0).all() and near.any(axis=1).all())
