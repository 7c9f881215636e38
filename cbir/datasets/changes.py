"""Makes the answers agree with what a file says, and reports the difference."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import takewhile
from math import sumprod
from typing import NamedTuple

from cbir.concepts.answers import apart_from, refusing
from cbir.core.boxes import Box
from cbir.core.errors import InvalidInput
from cbir.core.text import checked_text, folded
from cbir.datasets.documents import MAX_LABELS
from cbir.storage import files, labels, marks
from cbir.storage.database import Database
from cbir.storage.marks import MarkRow

MAX_ANSWERS = 20_000_000
_ROUNDING = 1e-5
"""A corner that has moved less than this, as files and spreadsheets round it, has not moved."""
_SLANT = (0.1031, 0.1783, 0.2957, 0.4229)
"""Boxes are sorted by these weights on their edges, which add up to 1 and keep a grid's boxes apart."""


class Imported(NamedTuple):
    """`answers` counts those that were added, changed or withdrawn, and `boxes` all that the file gave.

    `predictions` counts the rows left out as predictions, and `ignored` says what else was left out.
    `unlisted` counts the earlier answers to these labels that the file does not mention. `noes` counts the
    added and changed answers that are a no.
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
    noes: int = 0


class Stated(NamedTuple):
    """A file says this of one picture and label. `boxes` and `complete` are None where it is silent.

    A `relevant` of None withdraws the verdict, unless the file only adds `refused` boxes. The rows of an
    `exported` table are all that is known, so they list every refused box.
    """

    relevant: bool | None
    boxes: tuple[Box, ...] | None = None
    complete: bool | None = None
    refused: tuple[Box, ...] = ()
    exported: bool = False


@dataclass
class Statements:
    """This is all that a file says. `said` is by label and picture, and `pictures` are all that it lists.

    By its format's custom, the `implied` pictures show no more of its labels than it lists. `partial` holds
    the labels and pictures where it admits to more than it boxes, such as a crowd.
    """

    said: dict[tuple[str, int], Stated] = field(default_factory=dict)
    pictures: set[int] = field(default_factory=set)
    implied: set[int] = field(default_factory=set)
    partial: set[tuple[str, int]] = field(default_factory=set)
    lists_refusals: bool = False
    predictions: int = 0
    ignored: list[str] = field(default_factory=list)
    names: dict[str, str] = field(default_factory=dict)
    _spellings: dict[str, str] = field(default_factory=dict)

    def label(self, given: str) -> str:
        """Return a label as the file first spelt it."""
        if given not in self._spellings:
            name = checked_text(given, "A label")
            self._spellings[given] = self.names.setdefault(folded(name).rstrip("."), name)
            if len(self.names) > MAX_LABELS:
                raise InvalidInput(f"An import may have up to {MAX_LABELS:,} labels; split it.")
        return self._spellings[given]


def apply(
    db: Database, told: Statements, action: str, complete: bool | None, replace: bool, dry_run: bool
) -> Imported:
    """Store the differences as one step. The options are those of `import_labels`."""
    names, unchanged, unlisted, added = list(told.names.values()), 0, 0, 0
    settled = told.pictures if complete else told.implied if complete is None else set()
    if len(names) * len(settled) > MAX_ANSWERS:
        raise InvalidInput(
            f"Settling {len(names):,} labels in {len(settled):,} pictures is over the limit of "
            f"{MAX_ANSWERS:,} answers; split the set, or import it with --partial."
        )
    by_label: dict[str, dict[int, Stated]] = {name: {} for name in names}
    for (name, picture), stated in told.said.items():
        by_label[name][picture] = stated
    changes: list[tuple[int, MarkRow]] = []
    plain_no = cache(lambda picture: MarkRow(picture, "no"))  # Millions of answers can then share a row.
    with db.transaction(write=not dry_run):
        ids = [labels.find(db, name) or 0 for name in names] if dry_run else labels.add(db, names)
        for label, (name, said) in zip(ids, by_label.items(), strict=True):
            held = {row.picture: row for row in (marks.current(db, label) if label else [])}
            rows = {
                picture: _row(stated, held.get(picture) or MarkRow(picture, "cleared"))
                for picture, stated in _wanted(told, name, said, held, settled, bool(complete) or replace)
            }
            # An uploaded example has no file, so no file could list it.
            others = [each for each, row in held.items() if each not in rows and row.verdict != "skip"]
            others = [each for each in others if told.lists_refusals or held[each].verdict != "open"]
            others = sorted(set(files.searchable_among(db, others)))
            unlisted += len(others)
            for picture in others if replace else []:
                rows[picture] = _row(Stated(None, exported=told.lists_refusals), held[picture])
            for picture, row in rows.items():
                if row == held.get(picture):
                    unchanged += 1
                elif picture in held or row.verdict != "cleared":
                    added += picture not in held
                    changes.append((label, plain_no(picture) if row == plain_no(picture) else row))
        if not dry_run:
            marks.add(db, changes, action)
    withdrawn, noes = (sum(row.verdict == verdict for _, row in changes) for verdict in ("cleared", "no"))
    counts = added, len(changes) - added - withdrawn, withdrawn
    boxes = sum(len(each.boxes or ()) for each in told.said.values())
    return Imported(
        names, len(changes), unchanged, told.predictions, *counts, boxes, unlisted, told.ignored, noes
    )


def _wanted(
    told: Statements,
    name: str,
    said: dict[int, Stated],
    held: dict[int, MarkRow],
    settled: set[int],
    overrule: bool,
) -> Iterator[tuple[int, Stated]]:
    """Yield what the file says or implies of a label. Silence undoes a yes only if it may `overrule`."""
    no = Stated(False, complete=True)
    for picture in dict.fromkeys([*said, *sorted(settled)]):
        whole = picture in settled and (name, picture) not in told.partial
        if stated := said.get(picture):
            if whole and stated.relevant is None:
                stated = no
            yield picture, stated._replace(complete=True) if whole and stated.boxes else stated
        elif whole and (overrule or picture not in held or not held[picture].relevant):
            yield picture, no


def _row(stated: Stated, held: MarkRow) -> MarkRow:
    """Return what holds after a statement. Whatever the statement does not speak of stays as it is."""
    picture, refused = held.picture, held.refused
    if stated.exported:
        refused = refused if same_boxes(stated.refused, refused) else stated.refused
    elif stated.refused:
        refused += _missing(stated.refused, refused)
    if stated.relevant is None:
        if stated.refused and not stated.exported and held.verdict != "cleared":
            row = refusing(held, stated.refused)._replace(refused=refused)
            return row if row.box == held.box or not row.relevant else row._replace(verdict="yes", crop=None)
        if held.verdict == "skip" and refused:
            return held._replace(refused=refused)
        return MarkRow(picture, "open" if refused else "cleared", refused=refused)
    if not stated.relevant:
        unsure = held.unsure if stated.complete is None else not stated.complete
        return MarkRow(picture, "no", refused=refused, unsure=unsure)
    boxes = held.boxes if stated.boxes is None or same_boxes(stated.boxes, held.boxes) else stated.boxes
    if boxes != held.boxes and not stated.exported:
        refused = tuple(
            dict.fromkeys(apart_from(held.refused, boxes) + _missing(stated.refused, held.refused))
        )
    complete = (held.complete and boxes == held.boxes) if stated.complete is None else stated.complete
    # An example's crop belongs to its box, so with other boxes it becomes a plain yes.
    kept = held if held.relevant and boxes == held.boxes else MarkRow(picture, "yes", boxes)
    return kept._replace(complete=complete and bool(boxes), refused=refused)


def same_boxes(first: tuple[Box, ...], second: tuple[Box, ...]) -> bool:
    """Tell whether two lists hold the same boxes, in any order and but for rounding."""
    return len(first) == len(second) and not (_missing(first, second) or _missing(second, first))


def _missing(boxes: tuple[Box, ...], others: tuple[Box, ...]) -> tuple[Box, ...]:
    """Return the boxes that are not among the others, looking for each only among its neighbours."""
    ordered = sorted((sumprod(box, _SLANT), box) for box in others)

    def is_there(box: Box) -> bool:
        place = sumprod(box, _SLANT)
        onward = (ordered[i] for i in range(bisect_left(ordered, (place - _ROUNDING,)), len(ordered)))
        near = takewhile(lambda each: each[0] < place + _ROUNDING, onward)
        return any(all(abs(a - b) < _ROUNDING for a, b in zip(box, other, strict=True)) for _, other in near)

    return tuple(box for box in boxes if not is_there(box))
