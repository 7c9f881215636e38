"""Labels, and what a person has said of them. Nothing here learns."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple, Protocol

import numpy as np

from cbir.core.boxes import Box, checked_box
from cbir.core.errors import InvalidInput, NotFound
from cbir.core.overlaps import overlaps
from cbir.core.text import checked_text
from cbir.images import Source
from cbir.ranking.context import Context
from cbir.ranking.hits import Mark, marks_for
from cbir.ranking.scope import Scope, Within
from cbir.storage import labels, marks
from cbir.storage.marks import MarkRow, Verdict

Boxes = Iterable[Iterable[float]]
_SAME_THING = 0.5


class _Search(Protocol):
    id: str


class Said(NamedTuple):
    """An answer to give. Where `boxes` or `complete` is None, a yes keeps what it had."""

    image: Source
    label: str
    verdict: Verdict = "yes"
    boxes: Boxes | None = None
    complete: bool | None = None


class Step(NamedTuple):
    """One action, in words fit to show; how many answers it gave; and the first few, each with its label."""

    text: str
    size: int
    answers: list[tuple[str, Mark]]


class Answers:
    def __init__(self, context: Context, names: Iterable[str] | None) -> None:
        self._context, self._db = context, context.db
        self._chosen: list[int] | None = None
        if names is not None:
            self._chosen = []
            self.add(*([names] if isinstance(names, str) else names))

    @property
    def labels(self) -> list[str]:
        return list(self._ids())

    def _ids(self) -> dict[str, int]:
        known = labels.by_name(self._db)
        if self._chosen is None:
            return known
        names = {label: name for name, label in known.items()}
        return {names[label]: label for label in self._chosen if label in names}

    def _id(self, name: str) -> int:
        label = labels.find(self._db, checked_text(name, "A label"))
        if label is None or (self._chosen is not None and label not in self._chosen):
            raise NotFound(f"There is no label {name!r}.")
        return label

    def spelling(self, label: str) -> str:
        """A label's name as it is stored: case and Unicode form do not tell labels apart."""
        return {each: name for name, each in self._ids().items()}[self._id(label)]

    def version(self) -> Hashable:
        """Changes whenever the labels or their answers do."""
        return tuple((*each, marks.version(self._db, each[1])) for each in self._ids().items())

    def add(self, *names: str) -> None:
        """Make the labels, unless they exist, and work on them too."""
        ids = labels.add(self._db, [checked_text(name, "A label") for name in names])
        if self._chosen is not None:
            self._chosen += ids

    def rename(self, label: str, name: str) -> None:
        labels.rename(self._db, self._id(label), checked_text(name, "A label"))

    def delete(self, label: str) -> None:
        """Its answers go with it."""
        labels.delete(self._db, self._id(label))

    def answer(
        self,
        image: Source,
        label: str,
        relevant: bool = True,
        box: Iterable[float] | None = None,
        boxes: Boxes | None = None,
        complete: bool | None = None,
    ) -> None:
        """Say whether a picture has a label, and where; asked or not. The latest answer holds.

        A yes with neither `box` nor `boxes` keeps those last given. `complete` says that there are no others.
        """
        given = boxes if box is None else [box, *(() if boxes is None else boxes)]
        self.answer_all([Said(image, label, "yes" if relevant else "no", given, complete)])

    def skip(self, image: Source, label: str) -> None:
        """Do not ask this again. It teaches nothing."""
        self.answer_all([Said(image, label, "skip")])

    def clear(self, image: Source, label: str) -> None:
        """Withdraw an answer, so that the prediction holds again."""
        self.answer_all([Said(image, label, "cleared")])

    def answer_all(self, answers: Iterable[Said], complete: Iterable[Source] = ()) -> None:
        """Give any number of answers, and then mark pictures as `complete`, in one step."""
        find = self._context.images.find
        checked = [(self._id(each.label), _checked(each.boxes), find(each.image), each) for each in answers]
        finished = list(map(find, complete))
        with self._db.transaction():
            rows = {
                (label, picture): self._row(label, picture, said.verdict, boxes, said.complete)
                for label, boxes, picture, said in checked
            }
            for label in self._ids().values() if finished else []:
                for picture in finished:
                    held = rows.get((label, picture)) or marks.latest(self._db, label, picture)
                    if (row := _completed(picture, held)) != held:
                        rows[label, picture] = row
            action = "Marking as complete" if finished else None
            marks.add(self._db, [(label, row) for (label, _), row in rows.items()], action)

    def _row(
        self, label: int, picture: int, verdict: Verdict, boxes: tuple[Box, ...] | None, complete: bool | None
    ) -> MarkRow:
        if verdict != "yes":
            return MarkRow(picture, verdict)
        held = marks.latest(self._db, label, picture)
        if boxes is None:
            boxes = held.boxes if held and held.relevant else marks.last_boxes(self._db, label, picture)
        if complete is None:
            complete = bool(held and held.complete)
        return MarkRow(picture, verdict, boxes, complete=complete and bool(boxes))

    def complete(self, image: Source) -> None:
        """Say that a picture shows nothing more: no other label, and no other box of those that it has."""
        self.answer_all([], [image])

    def add_from_search(self, search: _Search, name: str) -> None:
        """A search's marks become answers for a label, which is made if need be. Its boxes all stay."""
        with self._db.transaction():
            said = [mark for mark in marks.current(self._db, search.id) if mark.verdict != "skip"]
            if not any(mark.relevant for mark in said):
                raise InvalidInput(
                    "Mark at least one result as relevant first: a label learns from pictures."
                )
            self.add(name)
            label = self._id(name)
            held = {row.picture: row for row in marks.current(self._db, label)}
            rows = [_merged(held.get(mark.picture), mark) for mark in said]
            new = [(label, row) for row in rows if row != held.get(row.picture)]
            marks.add(self._db, new, "Using a search as a label")

    def answers(self, label: str, within: Within = None) -> list[Mark]:
        """What a person said: yes, no and skip, in the order the pictures were first answered."""
        corpus = None if within in (None, Scope()) else self._context.corpus(within)
        with self._db.transaction(write=False):
            return marks_for(self._db, marks.current(self._db, self._id(label)), corpus)

    def answer_to(self, image: Source, label: str) -> Mark:
        """What was said of one picture. Where nothing was, the verdict is "cleared"."""
        picture = self._context.images.find(image)
        row = marks.latest(self._db, self._id(label), picture)
        return marks_for(self._db, [row or MarkRow(picture, "cleared")])[0]

    def last_boxes(self, image: Source, label: str) -> tuple[Box, ...]:
        """The boxes that a yes would bring back, where the answer is not one now."""
        return marks.last_boxes(self._db, self._id(label), self._context.images.find(image))

    def undo(self) -> bool:
        """Take back the last step: an answer, several given at once, or an import. False if there is none."""
        return marks.undo(self._db, list(self._ids().values()))

    def redo(self) -> bool:
        return marks.undo(self._db, list(self._ids().values()), redo=True)

    def next_step(self, redo: bool = False, shown: int = 500) -> Step | None:
        """What `undo` would take back or, with `redo`, put back."""
        with self._db.transaction(write=False):
            names = {label: name for name, label in self._ids().items()}
            if not (step := marks.next_step(self._db, list(names), redo)):
                return None
            about = [names[int(label)] for label, _ in step.marks]
            found = marks_for(self._db, [row for _, row in step.marks[:shown]])
        text = _words(step.action, about, step.marks[0][1].verdict)
        return Step(text, len(about), list(zip(about, found, strict=False)))


def _completed(picture: int, held: MarkRow | None) -> MarkRow:
    """An answer, once its picture is known to show nothing more. A yes with no box cannot list them all."""
    return held._replace(complete=bool(held.boxes)) if held and held.relevant else MarkRow(picture, "no")


def _checked(boxes: Boxes | None) -> tuple[Box, ...] | None:
    return None if boxes is None else tuple(dict.fromkeys(filter(None, map(checked_box, boxes))))


def _merged(held: MarkRow | None, mark: MarkRow) -> MarkRow:
    if not (held and held.boxes):
        return MarkRow(mark.picture, "yes", mark.boxes) if mark.relevant else MarkRow(mark.picture, "no")
    others = [
        box
        for box in mark.boxes
        if mark.relevant and overlaps(np.array([box]), np.array(held.boxes)).max() < _SAME_THING
    ]
    return held._replace(boxes=(*held.boxes, *others))


def _words(action: str | None, about: list[str], verdict: str) -> str:
    """about: each answer's label."""
    count = f"{len(about):,} answer{'s' * (len(about) != 1)}"
    if action:
        return f"{action} ({count})"
    if len(about) == 1:
        return f"{'Clearing' if verdict == 'cleared' else verdict.capitalize()} for “{about[0]}”"
    return f"{count} for “{about[0]}”" if len(set(about)) == 1 else count
