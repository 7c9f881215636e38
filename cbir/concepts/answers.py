"""Giving answers and taking them back, for searches and labels alike.

An answer is about some boxes or about a picture, and means no more than that:

    yes to boxes        They are instances, so the picture has at least one.
    no to boxes         They are not instances. Nothing follows for the picture.
    yes to the picture  It has at least one instance.
    no to the picture   It has none.
    complete            The confirmed boxes are all that it has.
"""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from cbir.concepts.context import Context
from cbir.core.boxes import Box, checked_box
from cbir.core.errors import InvalidInput, Outdated
from cbir.core.overlaps import overlaps
from cbir.ranking.hits import Mark, marks_for
from cbir.storage import concepts, marks
from cbir.storage.database import Database
from cbir.storage.marks import MarkRow, Verdict

Boxes = Iterable[Iterable[float]]

SAME_OBJECT = 0.5
"""Two boxes whose IoU is above this are taken to be round one object."""
_WORDS = {"example": "Example", "yes": "Yes", "no": "No", "skip": "Skip", "cleared": "Clearing"}
_REFUSAL, _COMPLETE = "No to a box", "Complete"


class Answer(NamedTuple):
    """A person says this of a picture. A yes with no `boxes` keeps its last; a no is about its `boxes`."""

    concept: int
    picture: int
    verdict: Verdict
    boxes: tuple[Box, ...] | None = None
    complete: bool | None = None


class Step(NamedTuple):
    """One action gave `size` answers, and `text` describes it in words fit to show.

    `answers` are the first few, each with its label, which is empty for a search.
    """

    id: int
    text: str
    size: int
    answers: list[tuple[str, Mark]]

    @property
    def first(self) -> Mark:
        return self.answers[0][1]


def verdict_of(relevant: bool) -> Verdict:
    """Refuse anything but a bool, since the text "no" is true and None is false."""
    if not isinstance(relevant, bool | np.bool_):
        raise InvalidInput(f"`relevant` is True or False, not {relevant!r}.")
    return "yes" if relevant else "no"


def checked_verdict(verdict: Verdict) -> Verdict:
    if verdict not in _WORDS:
        raise InvalidInput(f"A verdict is one of {', '.join(_WORDS)}, not {verdict!r}.")
    return verdict


def checked_boxes(boxes: Boxes | None) -> tuple[Box, ...] | None:
    return None if boxes is None else tuple(dict.fromkeys(filter(None, map(checked_box, boxes))))


def apart_from(boxes: Sequence[Box], others: Sequence[Box]) -> tuple[Box, ...]:
    """Return those of the boxes that are not round the same object as any of the others."""
    if not (boxes and others):
        return tuple(boxes)
    fits = overlaps(np.array(boxes), np.array(others)).max(axis=1)
    return tuple(box for box, fit in zip(boxes, fits, strict=True) if fit <= SAME_OBJECT)


def give(
    context: Context,
    answers: Sequence[Answer],
    completed: Sequence[tuple[int, int]] = (),
    check: Callable[[], object] = lambda: None,
) -> None:
    """Store some answers as one step. They apply in order, so several may be about one picture.

    Each (concept, picture) in `completed` is then said to show nothing more. `check` runs last, and undoes
    everything if it raises an error.
    """
    db, crop = context.db, cache(context.images.crop)
    if any(answer.boxes for answer in answers):
        _rows(
            db, answers, crop
        )  # Cropping an example runs a model, which must not keep other writers waiting.
    with db.transaction():
        rows = _rows(db, answers, crop)
        for concept, picture in completed:
            held = rows.get((concept, picture)) or marks.latest(db, concept, picture)
            if (row := _completed(picture, held)) != held:
                rows[concept, picture] = row
        action = "Marking as complete" if completed else _action(answers)
        marks.add(db, [(concept, row) for (concept, _), row in rows.items()], action)
        check()


def _rows(
    db: Database, answers: Sequence[Answer], crop: Callable[[int, Box], int]
) -> dict[tuple[int, int], MarkRow]:
    """Work out what holds of each concept and picture after the answers."""
    rows: dict[tuple[int, int], MarkRow] = {}
    for answer in answers:
        key = answer.concept, answer.picture
        held = rows.get(key) or marks.latest(db, *key) or MarkRow(answer.picture, "cleared")
        row = _updated(db, held, answer)
        if row.verdict != "example" or not row.box:
            row = row._replace(crop=None)
        elif not row.crop or row.box != held.box:
            row = row._replace(crop=crop(row.picture, row.box))
        rows[key] = row
    return rows


def _updated(db: Database, held: MarkRow, answer: Answer) -> MarkRow:
    match answer.verdict:
        case "yes" | "example":
            return _confirmed(db, held, answer)
        case "no" if answer.boxes:
            return refusing(held, answer.boxes)
        case "skip":
            return held if _has_verdict(held) else held._replace(verdict="skip")
    return MarkRow(held.picture, answer.verdict)


def _has_verdict(row: MarkRow) -> bool:
    return row.relevant or row.verdict == "no"


def _confirmed(db: Database, held: MarkRow, answer: Answer) -> MarkRow:
    """A picture stays complete only while it loses no box, since that object may still be there."""
    boxes, complete = answer.boxes, answer.complete
    if boxes is None and held.relevant:
        boxes = held.boxes
    elif boxes is None:
        boxes = apart_from(marks.last_boxes(db, answer.concept, answer.picture), held.refused)
    if complete is None:
        complete = held.complete and not apart_from(held.boxes, boxes)
    verdict: Verdict = "example" if "example" in (held.verdict, answer.verdict) else "yes"
    refused = apart_from(held.refused, boxes)
    return MarkRow(held.picture, verdict, boxes, held.crop, complete and bool(boxes), refused)


def refusing(held: MarkRow, boxes: tuple[Box, ...]) -> MarkRow:
    """Return what holds after a no to some boxes. A yes that rested on those alone goes with them."""
    # Of two confirmed objects that overlap, only the nearer is meant.
    fits = overlaps(np.array(boxes), np.array(held.boxes)) if held.boxes else ()
    meant = {held.boxes[fit.argmax()] for fit in fits if fit.max() > SAME_OBJECT}
    left = tuple(box for box in held.boxes if box not in meant)
    refused = tuple(dict.fromkeys([*held.refused, *boxes]))
    if left or (_has_verdict(held) and not held.boxes):
        return held._replace(boxes=left, refused=refused)
    return MarkRow(held.picture, "open", refused=refused)


def _completed(picture: int, held: MarkRow | None) -> MarkRow:
    """Return what holds once a picture is known to show nothing more. A yes with no box stays unsettled."""
    return held._replace(complete=bool(held.boxes)) if held and held.relevant else MarkRow(picture, "no")


def _action(answers: Sequence[Answer]) -> str | None:
    """Name a step if the verdicts of its rows would not tell what was said."""
    if all(each.verdict == "no" and each.boxes for each in answers):
        return _REFUSAL
    if any(each.complete and each.verdict == "yes" for each in answers):
        return _COMPLETE
    return _WORDS["skip"] if all(each.verdict == "skip" for each in answers) else None


def adopt(db: Database, search: int, label: int, matches: Iterable[int] = ()) -> int:
    """Give a label a search's answers, and a yes for each match that then has no verdict, as one step.

    A label that has no answers and no description becomes the search in all but its scope, and so finds the
    same. Any other keeps its verdicts and boxes. Return how many answers were added or changed.
    """
    with db.transaction():
        source, target = concepts.get(db, search), concepts.get(db, label)
        held = {row.picture: row for row in marks.current(db, label)}
        if not held and target.words in (None, target.label):
            concepts.update(
                db, label, words=source.words, emphasis=source.emphasis, line=source.line, top=source.top
            )
        rows = held | {row.picture: _merged(held.get(row.picture), row) for row in marks.current(db, search)}
        for picture in matches:
            if not _has_verdict(row := rows.get(picture, MarkRow(picture, "cleared"))):
                rows[picture] = row._replace(verdict="yes")
        new = [(label, row) for picture, row in rows.items() if row != held.get(picture)]
        marks.add(db, new, "Using a search as a label")
    return len(new)


def _merged(held: MarkRow | None, other: MarkRow) -> MarkRow:
    """Add to what is held of a picture all of another answer that does not contradict it."""
    if held is None:
        return other
    if held.verdict == "no":
        return held._replace(unsure=held.unsure and not (other.verdict == "no" and other.settled))
    boxes = held.boxes + apart_from(other.boxes, held.boxes + held.refused)
    refused = held.refused + apart_from(other.refused, held.refused + boxes)
    return (held if held.relevant or other.verdict == "skip" else other)._replace(
        boxes=boxes, refused=refused
    )


def next_step(db: Database, labels: dict[int, str], redo: bool, shown: int) -> Step | None:
    """Describe what `undo` would do among some concepts, each of which is given with its label or ""."""
    with db.transaction(write=False):
        if not (step := marks.next_step(db, labels, redo)):
            return None
        found = marks_for(db, [row for _, row in step.marks[: max(1, shown)]])
    about = [labels[concept] for concept, _ in step.marks]
    return Step(step.id, _text(step, set(about), found[0]), len(about), list(zip(about, found, strict=False)))


def _text(step: marks.Step, labels: set[str], first: Mark) -> str:
    rows = [row for _, row in step.marks]
    if step.action not in (None, _REFUSAL, _COMPLETE, *_WORDS.values()):
        return f"{step.action} ({len(rows):,} answer{'s' * (len(rows) != 1)})"
    words = [_WORDS["no" if row.verdict == "open" else row.verdict] for row in rows]
    alike = len(set(words)) == 1 or all(row.relevant for row in rows)
    what = step.action or (words[0] if alike else "Answers")
    if len(labels) > 1:
        what += f" for {len(labels):,} labels"
    elif label := min(labels):
        what += f" for “{label}”"
    if (count := len({row.picture for row in rows})) > 1:
        return f"{what} on {count:,} pictures"
    return f"{what} on {os.path.basename(first.path or first.last_path or 'your picture')}"


def undo(db: Database, among: Iterable[int], redo: bool, step: int | None) -> bool:
    """Take back some concepts' last step or, with `redo`, put it back. Return False if there is none.

    If `step` is the id of the step that the person was shown, any other is refused. 0 stands for none.
    """
    among = list(among)
    with db.transaction():
        if step is not None and getattr(marks.next_step(db, among, redo), "id", 0) != step:
            raise Outdated(
                f"The answers have changed since, so nothing was {'redone' if redo else 'undone'}."
            )
        return marks.undo(db, among, redo)
