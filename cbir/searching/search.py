"""One search: its marks, and the results and questions that follow from them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cbir.boxes import Box, checked_box, largest
from cbir.errors import InvalidInput
from cbir.images import Source
from cbir.learning.space import EMPHASES
from cbir.ranking.context import Context
from cbir.ranking.corpus import Corpus
from cbir.ranking.hits import Hit, Mark, marks_for
from cbir.ranking.ranker import Ranker
from cbir.ranking.scope import Scope, Within
from cbir.ranking.threads import one_thread
from cbir.searching import settling
from cbir.searching.asking import questions_for
from cbir.searching.learning import Learner
from cbir.searching.order import Order, Place
from cbir.searching.steps import Step, next_step
from cbir.storage import marks, pictures, searches
from cbir.storage.marks import MarkRow, Verdict
from cbir.text import checked_count, checked_text
from cbir.vision.outline import Part, Thing

Boxes = Iterable[Iterable[float]]
_SHOWN_FROM = 30


class Said(NamedTuple):
    """A mark to make. Where `boxes` is None, a yes keeps those last given."""

    image: Source
    verdict: Verdict = "yes"
    boxes: Boxes | None = None


class Search:
    """Get one from `Collection.search` or `Collection.open_search`. Every change is stored at once."""

    def __init__(self, context: Context, learner: Learner, order: Order, search_id: str) -> None:
        self.id, self._order = search_id, order
        self._context, self._learner, self._db, self._images = context, learner, context.db, context.images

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

    @property
    def top(self) -> int | None:
        """How many pictures match, if the line was moved to take so many."""
        return searches.get(self._db, self.id).top

    @one_thread
    def line(self, within: Within = None) -> float:
        """Unmarked pictures that score above it are matches. It starts at 0."""
        row = searches.get(self._db, self.id)
        return row.line if row.top is None else self._order.line_under_top(self._ranker(within), row.top)

    def move_line(self, score: float = 0) -> None:
        searches.move_line(self._db, self.id, _checked_line(score), None)

    def take_top(self, n: int) -> None:
        """Keep the line where `n` pictures match, counting those marked yes, however the scores change."""
        searches.move_line(self._db, self.id, 0, checked_count(n))

    @one_thread
    def take_through(self, image: Source, within: Within = None) -> None:
        """Take the top, down to this picture."""
        self.take_top(self._order.count_through(self._ranker(within), self._images.find(image)))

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
        boxes, picture, verdict = _checked_boxes(said.boxes), self._images.find(said.image), said.verdict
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

    def _ranker(self, within: Within) -> Ranker:
        return self._learner(self.id)[0].ranker(self.corpus(within))

    @one_thread
    def results(self, n: int = 20, within: Within = None) -> list[Hit]:
        """The best `n` files, marked ones and copies included. A video comes once, at its best frame."""
        ranker, depth = self._ranker(within), checked_count(n)
        while True:
            best = ranker.best(depth)
            shared = self._order.shared_scores(ranker, best.without(ranker.marked))
            hits = self._hits(ranker, {**dict.fromkeys(best.ids.tolist()), **shared}, {})
            if len(hits) >= n or len(best.ids) < depth:
                return hits[:n]
            depth *= 4  # Some were frames of one video.

    @one_thread
    def unmarked(self, n: int = 20, within: Within = None) -> list[Hit]:
        """Every file of the best `n` pictures that have no yes or no."""
        ranker = self._ranker(within)
        return _best_first(ranker.hits(ranker.unmarked(checked_count(n)).ids[:n]))

    @one_thread
    def places(self, n: int, within: Within = None) -> tuple[Ranker, list[Place]]:
        """The best `n` unmarked pictures with their near copies, and the ranker that scored them."""
        ranker = self._ranker(within)
        return ranker, self._order.places(ranker, n)

    @one_thread
    def originals(self, hits: list[Hit], within: Within = None) -> list[Hit]:
        """The same parts, each on its picture's largest unmarked copy, and no copy twice."""
        ranker, ids = (
            self._ranker(within),
            [row.id for row in pictures.by_digest(self._db, (hit.picture for hit in hits))],
        )
        placed = self._order.placed(ranker, ids)
        found: dict[int, Hit] = {}
        for picture, hit in zip(ids, hits, strict=True):
            lead = placed[picture][0]
            for own in [hit] if lead == picture else ranker.hits(np.array([lead]))[:1]:
                found.setdefault(
                    lead, replace(hit, path=own.path, picture=own.picture, width=own.width, height=own.height)
                )
        return list(found.values())

    @one_thread
    def matches(self, within: Within = None, line: float | None = None) -> list[Hit]:
        """Every file that is marked relevant, or is unmarked and scores above the line; the best first.

        Near copies share the best of their scores, and a picture marked with boxes has those.
        """
        ranker = self._ranker(within)
        scores = self._order.matches(ranker, self.line(within) if line is None else _checked_line(line))
        boxes = {mark.picture: mark.boxes for mark in marks.current(self._db, self.id) if mark.relevant}
        return self._hits(ranker, scores, boxes)

    @one_thread
    def chosen(
        self, images: Mapping[Source, Boxes | None], within: Within = None, copies: bool = False
    ) -> list[Hit]:
        """Every file of some pictures, with the boxes given for them, if any; the best first."""
        boxes = {self._images.find(image): _checked_boxes(given) for image, given in images.items()}
        groups = self._order.copies(list(boxes)) if copies else {}
        boxes = {
            copy: boxes.get(copy, own)
            for picture, own in boxes.items()
            for copy in groups.get(picture, [picture])
        }
        return self._hits(self._ranker(within), dict.fromkeys(boxes), boxes)

    def _hits(
        self, ranker: Ranker, scores: dict[int, float | None], boxes: dict[int, tuple[Box, ...]]
    ) -> list[Hit]:
        """With these scores and boxes, where there are any, in place of the ranker's."""
        ids, hits = {row.digest: row.id for row in pictures.rows(self._db, list(scores)).values()}, []
        for hit in ranker.hits(np.array(list(scores), np.int64)):
            if (score := scores[ids[hit.picture]]) is not None:
                hit = replace(hit, score=score)
            own = boxes.get(ids[hit.picture])
            hits.append(replace(hit, box=own[0], boxes=list(own)) if own else hit)
        return _best_first(hits)

    @one_thread
    def likely_matches(self, within: Within = None) -> int:
        """About how many distinct pictures match. Once the line has been moved, exactly how many."""
        ranker, line = self._ranker(within), self.line(within)
        return len(self._order.matches(ranker, line)) if line else ranker.likely()

    @one_thread
    def settled(self, within: Within = None) -> bool:
        """Whether the last few answers have hardly changed the matches, so that more are not worth giving."""
        said = [mark for mark in marks.current(self._db, self.id) if mark.verdict != "skip"]
        if len(said) < settling.FEWEST or not any(mark.relevant for mark in said[: -settling.RECENT]):
            return False
        before = self._learner(self.id, settling.RECENT)[0].ranker(self.corpus(within))
        now, top = self._ranker(within), self.top
        line = self.line(within)
        earlier = line if top is None else self._order.line_under_top(before, top)
        return settling.is_settled(before, earlier, now, line)

    def questions(self, n: int = 10, within: Within = None) -> list[Hit]:
        """The `n` pictures most worth marking, each with the part to look at. None is given twice."""
        ids, hits = self._ask(n, within)
        searches.add_asked(self._db, self.id, ids)
        return hits

    def peek_questions(self, n: int = 10, within: Within = None) -> list[Hit]:
        """As `questions`, but they may come again until they are marked or skipped."""
        return self._ask(n, within)[1]

    @one_thread
    def _ask(self, n: int, within: Within) -> tuple[np.ndarray, list[Hit]]:
        lesson, evidence = self._learner(self.id)
        ranker = lesson.ranker(self.corpus(within))
        skipped = [mark.picture for mark in marks.current(self._db, self.id) if mark.verdict == "skip"]
        done = np.setdiff1d(skipped + searches.asked(self._db, self.id), lesson.yes + lesson.no)
        chosen = questions_for(ranker, evidence, checked_count(n), done.tolist())
        ids, hits = np.array(list(chosen), np.int64), dict[str, Hit]()
        boxes = {row.digest: chosen[row.id] for row in pictures.rows(self._db, ids).values()}
        for hit in ranker.hits(ids):
            box = boxes[hit.picture]
            hits.setdefault(
                hit.picture, replace(hit, box=box, boxes=[box], region=Thing(box)) if box else hit
            )
        return ids, list(hits.values())

    @one_thread
    def concept_regions(self, n: int = 4) -> list[tuple[str, Part]]:
        """The concept so far, as (picture, region) pairs: the best matching parts of the latest yeses."""
        lesson, corpus = self._learner(self.id)[0], self._context.corpus()
        latest = lesson.yes[-max(n, _SHOWN_FROM) :]
        ids = [latest[i] for i in np.argsort(-corpus.bags.scores(lesson.concept, latest), kind="stable")[:n]]
        rows, parts = pictures.rows(self._db, ids), lesson.ranker(self.corpus()).parts(ids, corpus.bags(ids))
        return [(rows[picture].digest, part[0]) for picture, part in zip(ids, parts, strict=True)]


def _checked_line(line: float) -> float:
    if not math.isfinite(line):
        raise InvalidInput("The line is a score, such as 0 or 0.25.")
    return float(line)


def _checked_boxes(boxes: Boxes | None) -> tuple[Box, ...]:
    return () if boxes is None else tuple(filter(None, map(checked_box, boxes)))


def _best_first(hits: list[Hit]) -> list[Hit]:
    """Ties go by size and then content, so that the order of indexing does not show. A file comes once."""
    first: dict[str, Hit] = {}
    for hit in sorted(hits, key=lambda hit: (-hit.score, -hit.width * hit.height, hit.picture)):
        first.setdefault(hit.path, hit)
    return list(first.values())
