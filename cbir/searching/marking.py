"""What a search has been told: its words, settings and marks."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from cbir.concepts import answers
from cbir.concepts.answers import Answer, Boxes, Step, checked_boxes, checked_verdict, verdict_of
from cbir.concepts.context import Context
from cbir.core.errors import InvalidInput
from cbir.core.text import checked_text
from cbir.features.space import EMPHASES
from cbir.images import Source
from cbir.ranking.corpus import Corpus
from cbir.ranking.hits import Mark, marks_for
from cbir.ranking.scope import Scope, Within
from cbir.storage import concepts, marks, pictures, searches
from cbir.storage.marks import MarkRow, Verdict


class Said(NamedTuple):
    """This is a mark to make. A yes with no `boxes` keeps those last given, and a no is about its `boxes`."""

    image: Source
    verdict: Verdict = "yes"
    boxes: Boxes | None = None


class Marking:
    def __init__(self, context: Context, search_id: str) -> None:
        self.id = search_id
        self._context, self._db, self._images = context, context.db, context.images
        self.concept_id = searches.concept_of(self._db, search_id)

    @property
    def name(self) -> str | None:
        return concepts.get(self._db, self.concept_id).name

    @name.setter
    def name(self, name: str | None) -> None:
        concepts.update(
            self._db, self.concept_id, name=None if name is None else checked_text(name, "A name")
        )

    @property
    def text(self) -> str | None:
        return concepts.get(self._db, self.concept_id).words

    @property
    def emphasis(self) -> str:
        """What matters most: "subject", "colour" or "texture"."""
        return concepts.get(self._db, self.concept_id).emphasis

    @emphasis.setter
    def emphasis(self, emphasis: str) -> None:
        if emphasis not in EMPHASES:
            raise InvalidInput(f"The emphasis is one of {', '.join(EMPHASES)}.")
        concepts.update(self._db, self.concept_id, emphasis=emphasis)

    @property
    def scope(self) -> Scope:
        """What the search is about wherever no `within` is given."""
        return Scope.from_json(concepts.get(self._db, self.concept_id).scope)

    @scope.setter
    def scope(self, within: Within) -> None:
        self._context.corpus(scope := Scope().given(within))
        concepts.update(self._db, self.concept_id, scope=scope.to_json())

    def add_example(self, image: Source, box: Iterable[float] | None = None) -> None:
        """A relevant mark whose box, if any, is also looked at closely, by a run of the model."""
        self.mark_all([Said(image, "example", [] if box is None else [box])])

    def mark(self, image: Source, relevant: bool = True, box: Iterable[float] | None = None) -> None:
        """Say whether a picture is wanted or, given a box, whether that part of it is."""
        self.mark_all([Said(image, verdict_of(relevant), None if box is None else [box])])

    def skip(self, image: Source) -> None:
        """Do not ask about this picture. That teaches nothing, and a yes or a no that it has stays."""
        self.mark_all([Said(image, "skip")])

    def unmark(self, image: Source) -> None:
        self.mark_all([Said(image, "cleared")])

    def mark_all(self, said: Iterable[Said], copies: bool = False, keep_query: bool = False) -> None:
        """Make any number of marks: all or none, and undone as one.

        With `copies`, each reaches the picture's near copies too, but for any that was marked differently.
        With `keep_query`, marks that would leave nothing to search for are refused.
        """
        checked = [(image, checked_verdict(verdict), checked_boxes(boxes)) for image, verdict, boxes in said]
        given = [
            Answer(self.concept_id, self._images.find(image), verdict, boxes)
            for image, verdict, boxes in checked
        ]
        if copies:
            given += self._on_copies(given)
        concepts.update(self._db, self.concept_id)
        answers.give(self._context, given, check=self._check_query if keep_query else lambda: None)

    def _on_copies(self, given: list[Answer]) -> list[Answer]:
        named = {each.picture for each in given}
        groups = self._context.duplicates.groups(list(named)) if named else {}
        verdicts = {mark.picture: mark.verdict for mark in marks.current(self._db, self.concept_id)}
        return [
            each._replace(picture=copy)
            for each in given
            if each.verdict != "example"
            for copy in groups.get(each.picture, [])
            if copy not in named and verdicts.get(copy) == verdicts.get(each.picture)
        ]

    def _check_query(self) -> None:
        if not (self.text or any(mark.relevant for mark in marks.current(self._db, self.concept_id))):
            raise InvalidInput("That is the only example, and a search needs one. Mark another yes first.")

    def undo(self, step: int | None = None) -> bool:
        """Take back the last step, or return False if there is none. Given a step's id, refuse any other."""
        concepts.update(self._db, self.concept_id)
        return answers.undo(self._db, [self.concept_id], False, step)

    def redo(self, step: int | None = None) -> bool:
        concepts.update(self._db, self.concept_id)
        return answers.undo(self._db, [self.concept_id], True, step)

    def next_step(self, redo: bool = False, shown: int = 1) -> Step | None:
        """Describe what `undo` would take back or, with `redo`, put back."""
        return answers.next_step(self._db, {self.concept_id: ""}, redo, shown)

    def is_first(self, step: Step) -> bool:
        """Tell whether nothing was said before the step that `undo` would take back."""
        return marks.version(self._db, self.concept_id)[0] == step.size

    def delete(self) -> None:
        concepts.delete(self._db, self.concept_id)

    def corpus(self, within: Within = None) -> Corpus:
        return self._context.corpus(self.scope.given(within))

    def marks(self, within: Within = None) -> list[Mark]:
        """Examples, marks and skips, in the order the pictures were first marked; all, or a scope's."""
        corpus = None if within in (None, Scope()) else self.corpus(within)
        with self._db.transaction(write=False):
            return marks_for(self._db, marks.current(self._db, self.concept_id), corpus)

    def marks_on(self, images: Iterable[Source]) -> list[Mark]:
        """Those of the marks that are on some pictures."""
        wanted = set(map(self._images.known, images))
        return self._marks(lambda mark: mark.picture in wanted)

    def examples(self) -> list[Mark]:
        return self._marks(lambda mark: mark.verdict == "example")

    def _marks(self, keep: Callable[[MarkRow], bool]) -> list[Mark]:
        said = list(filter(keep, marks.current(self._db, self.concept_id)))
        with self._db.transaction(write=False):
            known = pictures.rows(self._db, [mark.picture for mark in said])
            return marks_for(self._db, [mark for mark in said if mark.picture in known])

    def tally(self, within: Within = None) -> tuple[int, int]:
        """Count the pictures that have a yes, and those that have only a no, to the picture or to a box."""
        said = [mark for mark in marks.current(self._db, self.concept_id) if mark.verdict != "skip"]
        if within not in (None, Scope()):
            inside = set(self.corpus(within).among([mark.picture for mark in said]).tolist())
            said = [mark for mark in said if mark.picture in inside]
        yes = sum(mark.relevant for mark in said)
        return yes, len(said) - yes
