"""What a search has been told: its words, settings and marks."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from cbir.core.boxes import Box, checked_box, largest
from cbir.core.errors import InvalidInput
from cbir.core.text import checked_text
from cbir.features.space import EMPHASES
from cbir.images import Source
from cbir.ranking.context import Context
from cbir.ranking.corpus import Corpus
from cbir.ranking.hits import Mark, marks_for
from cbir.ranking.scope import Scope, Within
from cbir.searching.order import Order
from cbir.searching.steps import Step, next_step
from cbir.storage import marks, pictures, searches
from cbir.storage.marks import MarkRow, Verdict

Boxes = Iterable[Iterable[float]]


class Said(NamedTuple):
    """A mark to make. Where `boxes` is None, a yes keeps those last given."""

    image: Source
    verdict: Verdict = "yes"
    boxes: Boxes | None = None


class Marking:
    def __init__(self, context: Context, order: Order, search_id: str) -> None:
        self.id, self._order = search_id, order
        self._context, self._db, self._images = context, context.db, context.images

    @property
    def name(self) -> str | None:
        return searches.get(self._db, self.id).name

    @name.setter
    def name(self, name: str | None) -> None:
        searches.update(self._db, self.id, "name", None if name is None else checked_text(name, "A name"))

    @property
    def text(self) -> str | None:
        return searches.get(self._db, self.id).text

    @property
    def emphasis(self) -> str:
        """What matters most: "subject", "colour" or "texture"."""
        return searches.get(self._db, self.id).emphasis

    @emphasis.setter
    def emphasis(self, emphasis: str) -> None:
        if emphasis not in EMPHASES:
            raise InvalidInput(f"The emphasis is one of {', '.join(EMPHASES)}.")
        searches.update(self._db, self.id, "emphasis", emphasis)

    @property
    def scope(self) -> Scope:
        """What the search is about wherever no `within` is given."""
        return Scope.from_json(searches.get(self._db, self.id).scope)

    @scope.setter
    def scope(self, within: Within) -> None:
        self._context.corpus(scope := Scope().given(within))
        searches.update(self._db, self.id, "scope", scope.to_json())

    def add_example(self, image: Source, box: Iterable[float] | None = None) -> None:
        """A relevant mark whose box, if any, is also looked at closely, by a run of the model."""
        self.mark_all([Said(image, "example", [] if box is None else [box])])

    def mark(self, image: Source, relevant: bool = True, box: Iterable[float] | None = None) -> None:
        """Say whether a picture is wanted and, by a box, which part of it. The latest mark holds."""
        self.mark_all([Said(image, "yes" if relevant else "no", None if box is None else [box])])

    def skip(self, image: Source) -> None:
        """Do not ask about this picture. It teaches nothing."""
        self.mark_all([Said(image, "skip")])

    def unmark(self, image: Source) -> None:
        self.mark_all([Said(image, "cleared")])

    def mark_all(self, said: Iterable[Said], copies: bool = False, keep_query: bool = False) -> None:
        """Make any number of marks: all or none, and undone as one.

        With `copies`, each reaches the picture's near copies too, but for any that was marked differently.
        With `keep_query`, marks that would leave nothing to search for are refused.
        """
        held = {mark.picture: mark for mark in marks.current(self._db, self.id)}
        rows = {row.picture: row for row in (self._row(each, held) for each in said)}
        if not rows:
            return
        groups = self._order.copies(list(rows)) if copies else {}
        verdicts = {picture: mark.verdict for picture, mark in held.items()}
        for row in [row for row in rows.values() if row.verdict != "example"]:
            for copy in groups.get(row.picture, []):
                if verdicts.get(copy) == verdicts.get(row.picture):
                    rows.setdefault(copy, row._replace(picture=copy))
        with self._db.transaction():
            searches.use(self._db, self.id)
            marks.add(self._db, [(self.id, row) for row in rows.values()])
            if keep_query and not (
                self.text or any(mark.relevant for mark in marks.current(self._db, self.id))
            ):
                raise InvalidInput(
                    "That is the only example, and a search needs one. Mark another yes first."
                )

    def _row(self, said: Said, held: dict[int, MarkRow]) -> MarkRow:
        boxes, picture, verdict = checked_boxes(said.boxes), self._images.find(said.image), said.verdict
        if verdict == "yes" and picture in held and held[picture].relevant:
            if said.boxes is None:
                return held[picture]
            verdict = held[picture].verdict  # Pointing at a part of an example leaves it an example.
        elif verdict == "yes" and said.boxes is None:
            boxes = marks.last_boxes(self._db, self.id, picture)
        box = largest(boxes)
        crop = self._images.crop(picture, box) if box and verdict == "example" else None
        return MarkRow(picture, verdict, boxes, crop)

    def undo(self) -> bool:
        """Take back the last change to the marks. False if there is none."""
        searches.use(self._db, self.id)
        return marks.undo(self._db, [self.id])

    def redo(self) -> bool:
        searches.use(self._db, self.id)
        return marks.undo(self._db, [self.id], redo=True)

    def next_step(self, redo: bool = False) -> Step | None:
        """What `undo` would take back or, with `redo`, put back."""
        return next_step(self._db, self.id, redo)

    def delete(self) -> None:
        searches.delete(self._db, self.id)

    def corpus(self, within: Within = None) -> Corpus:
        return self._context.corpus(self.scope.given(within))

    def marks(self, within: Within = None) -> list[Mark]:
        """Examples, marks and skips, in the order the pictures were first marked; all, or a scope's."""
        corpus = None if within in (None, Scope()) else self.corpus(within)
        with self._db.transaction(write=False):
            return marks_for(self._db, marks.current(self._db, self.id), corpus)

    def marks_on(self, images: Iterable[Source]) -> list[Mark]:
        """Those of the marks that are on some pictures."""
        wanted = set(map(self._images.find, images))
        return self._marks(lambda mark: mark.picture in wanted)

    def examples(self) -> list[Mark]:
        return self._marks(lambda mark: mark.verdict == "example")

    def _marks(self, keep: Callable[[MarkRow], bool]) -> list[Mark]:
        said = list(filter(keep, marks.current(self._db, self.id)))
        with self._db.transaction(write=False):
            known = pictures.rows(self._db, [mark.picture for mark in said])
            return marks_for(self._db, [mark for mark in said if mark.picture in known])

    def tally(self, within: Within = None) -> tuple[int, int]:
        """How many of `marks` are relevant, and how many are noes."""
        said = [mark for mark in marks.current(self._db, self.id) if mark.verdict != "skip"]
        if within not in (None, Scope()):
            inside = set(self.corpus(within).among([mark.picture for mark in said]).tolist())
            said = [mark for mark in said if mark.picture in inside]
        yes = sum(mark.relevant for mark in said)
        return yes, len(said) - yes


def checked_boxes(boxes: Boxes | None) -> tuple[Box, ...]:
    return () if boxes is None else tuple(filter(None, map(checked_box, boxes)))
