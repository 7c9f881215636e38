"""Labels, and what a person has said of them. Nothing here learns."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from typing import NamedTuple, Protocol

from cbir.concepts.answers import (
    Answer,
    Boxes,
    Step,
    adopt,
    checked_boxes,
    checked_verdict,
    give,
    next_step,
    undo,
    verdict_of,
)
from cbir.concepts.context import Context
from cbir.core.boxes import Box
from cbir.core.errors import InvalidInput, NotFound
from cbir.core.text import checked_text
from cbir.images import Source
from cbir.ranking.hits import Mark, marks_for
from cbir.ranking.scope import Scope, Within
from cbir.storage import concepts, labels, marks
from cbir.storage.marks import MarkRow, Verdict


class _Search(Protocol):
    concept_id: int


class Said(NamedTuple):
    """This is an answer to give. A yes with no `boxes` keeps its last; a no is about its `boxes`."""

    image: Source
    label: str
    verdict: Verdict = "yes"
    boxes: Boxes | None = None
    complete: bool | None = None


@dataclass(frozen=True)
class Unsettled:
    """A training set leaves this picture out, since it may show more of these `labels` than is boxed."""

    path: str
    labels: tuple[str, ...]
    picture: str
    width: int = field(repr=False)
    height: int = field(repr=False)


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
        """Return a label's name as it is stored: case and Unicode form do not tell labels apart."""
        return {each: name for name, each in self._ids().items()}[self._id(label)]

    def version(self) -> Hashable:
        """Return a value that changes whenever the labels or their answers do."""
        return tuple(
            (concepts.get(self._db, each), marks.version(self._db, each)) for each in self._ids().values()
        )

    def add(self, *names: str, describe: str | None = None) -> None:
        """Make the labels, unless they exist, and work on them too.

        A label learns from its name, or from the words in `describe` if they are given.
        """
        checked = [checked_text(name, "A label") for name in names]
        if describe is None:
            ids = labels.add(self._db, checked)
        else:
            words = checked_text(describe, "A description")
            self._context.images.check_reads_text()
            with self._db.transaction():
                for label in (ids := labels.add(self._db, checked)):
                    concepts.update(self._db, label, words=words)
        if self._chosen is not None:
            self._chosen += ids

    def description(self, label: str) -> str | None:
        """Return the words that a label learns from, unless they are just its name."""
        row = concepts.get(self._db, self._id(label))
        return None if row.words == row.label else row.words

    def rename(self, label: str, name: str) -> None:
        labels.rename(self._db, self._id(label), checked_text(name, "A label"))

    def delete(self, label: str) -> None:
        """Delete a label with its answers."""
        concepts.delete(self._db, self._id(label))

    def answer(
        self,
        image: Source,
        label: str,
        relevant: bool = True,
        box: Iterable[float] | None = None,
        boxes: Boxes | None = None,
        complete: bool | None = None,
    ) -> None:
        """Say whether a picture has a label, and where; asked or not.

        A yes replaces the boxes or, if it has none, keeps those last given. `complete` says that there are no
        others. A no with boxes is about those boxes only, and one without says that the picture has none.
        """
        given = boxes if box is None else [box, *(() if boxes is None else boxes)]
        self.answer_all([Said(image, label, verdict_of(relevant), given, complete)])

    def skip(self, image: Source, label: str) -> None:
        """Do not ask this again. That teaches nothing, and a yes or a no that it has stays."""
        self.answer_all([Said(image, label, "skip")])

    def clear(self, image: Source, label: str) -> None:
        """Withdraw an answer, so that the prediction holds again."""
        self.answer_all([Said(image, label, "cleared")])

    def answer_all(self, answers: Iterable[Said], complete: Iterable[Source] = ()) -> None:
        """Give any number of answers, and then mark pictures as `complete`, in one step."""
        find, id_of = self._context.images.find, cache(self._id)
        checked = [
            (
                id_of(said.label),
                said.image,
                checked_verdict(said.verdict),
                checked_boxes(said.boxes),
                said.complete,
            )
            for said in answers
        ]
        given = [Answer(each[0], find(each[1]), *each[2:]) for each in checked]
        completed = list(product(self._ids().values(), map(find, complete)))
        give(self._context, given, completed)

    def complete(self, image: Source) -> None:
        """Say that a picture shows nothing more: no other label, and no other box of those that it has."""
        self.answer_all([], [image])

    def add_from_search(self, search: _Search, name: str, matches: Iterable[Source] = ()) -> int:
        """Give a label, which is made if need be, a search's marks and a yes for each of the `matches`.

        A new label finds what the search did, and an older one keeps its verdicts and boxes. This is one
        step, and the result is the number of its answers.
        """
        pictures = list(map(self._context.images.find, matches))
        with self._db.transaction():
            said = marks.current(self._db, search.concept_id)
            words = concepts.get(self._db, search.concept_id).words
            if not (words or pictures or any(mark.relevant for mark in said)):
                raise InvalidInput("Mark at least one result as relevant first: a label needs an example.")
            self.add(name)
            return adopt(self._db, search.concept_id, self._id(name), pictures)

    def answers(self, label: str, within: Within = None) -> list[Mark]:
        """List what a person said, in the order the pictures were first answered."""
        corpus = None if within in (None, Scope()) else self._context.corpus(within)
        with self._db.transaction(write=False):
            return list(
                map(_as_answer, marks_for(self._db, marks.current(self._db, self._id(label)), corpus))
            )

    def boxed_labels(self) -> list[str]:
        """List the labels that have a box anywhere. The others are taken to describe whole pictures."""
        ids = self._ids()
        return [name for name in ids if any(row.boxes for row in marks.current(self._db, ids[name]))]

    def unsettled(self, within: Within = None) -> list[Unsettled]:
        """List the answered pictures that a training set would leave out, by path.

        A picture is settled for a label when all its boxes are confirmed, or it has a no. Labels without
        any box do not count, unless no label has one yet.
        """
        needed = self.boxed_labels() or self.labels
        said = {label: self.answers(label, within) for label in self.labels}
        settled = {(mark.picture, label) for label in needed for mark in said[label] if mark.settled}
        answered = {mark.picture: mark for each in said.values() for mark in each if mark.verdict != "skip"}
        found = [
            Unsettled(mark.path, lacking, picture, mark.width, mark.height)
            for picture, mark in answered.items()
            if mark.path and (lacking := tuple(label for label in needed if (picture, label) not in settled))
        ]
        return sorted(found, key=lambda each: each.path)

    def answer_to(self, image: Source, label: str) -> Mark:
        """Return what was said of one picture. Where nothing was, the verdict is "cleared"."""
        concept, picture = self._id(label), self._context.images.look_up(image)
        if not isinstance(picture, int):
            size = picture.width, picture.height
            return Mark(picture.digest, None, "cleared", None, (), *size, False, None, (), False)
        row = marks.latest(self._db, concept, picture) or MarkRow(picture, "cleared")
        return _as_answer(marks_for(self._db, [row])[0])

    def last_boxes(self, image: Source, label: str) -> tuple[Box, ...]:
        """Return the boxes that a yes would bring back, where the answer is not one now."""
        concept, picture = self._id(label), self._context.images.known(image)
        return marks.last_boxes(self._db, concept, picture) if picture else ()

    def undo(self, step: int | None = None) -> bool:
        """Take back the last step, or return False if there is none. Given a step's id, refuse any other."""
        return undo(self._db, self._ids().values(), False, step)

    def redo(self, step: int | None = None) -> bool:
        return undo(self._db, self._ids().values(), True, step)

    def next_step(self, redo: bool = False, shown: int = 500) -> Step | None:
        """Describe what `undo` would take back or, with `redo`, put back: an answer, a batch or an import."""
        step = next_step(self._db, {label: name for name, label in self._ids().items()}, redo, shown)
        return step and step._replace(answers=[(label, _as_answer(mark)) for label, mark in step.answers])


def _as_answer(mark: Mark) -> Mark:
    """A label lists the examples that it took from a search as plain yeses."""
    return replace(mark, verdict="yes") if mark.verdict == "example" else mark
