"""The results and questions that follow from a search's marks."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cbir.concepts.answers import Boxes, checked_boxes
from cbir.core.boxes import Box
from cbir.core.errors import InvalidInput
from cbir.core.text import checked_count
from cbir.features.outline import Part, Thing
from cbir.images import Source
from cbir.ranking.context import Context
from cbir.ranking.hits import Hit
from cbir.ranking.ranker import Ranker
from cbir.ranking.scope import Within
from cbir.ranking.threads import one_thread
from cbir.searching import settling
from cbir.searching.asking import questions_for
from cbir.searching.learning import Learner
from cbir.searching.marking import Marking
from cbir.searching.order import Order, Place
from cbir.storage import concepts, marks, pictures

_SHOWN_FROM = 30


class Search(Marking):
    """Get one from `Collection.search` or `Collection.open_search`. Every change is stored at once."""

    def __init__(self, context: Context, learner: Learner, order: Order, search_id: str) -> None:
        super().__init__(context, order, search_id)
        self._learner = learner

    @property
    def top(self) -> int | None:
        """How many pictures match, if the line was moved to take so many."""
        return concepts.get(self._db, self.concept_id).top

    @one_thread
    def line(self, within: Within = None) -> float:
        """Unmarked pictures that score above it are matches. It starts at 0."""
        row = concepts.get(self._db, self.concept_id)
        return row.line if row.top is None else self._order.line_under_top(self._ranker(within), row.top)

    def move_line(self, score: float = 0) -> None:
        concepts.update(self._db, self.concept_id, line=_checked_line(score), top=None)

    def take_top(self, n: int) -> None:
        """Keep the line where `n` pictures match, counting those marked yes, however the scores change."""
        concepts.update(self._db, self.concept_id, line=0, top=checked_count(n))

    @one_thread
    def take_through(self, image: Source, within: Within = None) -> None:
        """Take the top, down to this picture."""
        self.take_top(self._order.count_through(self._ranker(within), self._images.find(image)))

    def _ranker(self, within: Within) -> Ranker:
        return self._learner(self.concept_id)[0].ranker(self.corpus(within))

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
        boxes = {
            mark.picture: mark.boxes for mark in marks.current(self._db, self.concept_id) if mark.relevant
        }
        return self._hits(ranker, scores, boxes)

    @one_thread
    def count_matches(self, within: Within = None) -> tuple[int, int]:
        """How many pictures and files `matches` would give, without the cost of their boxes."""
        ranker = self._ranker(within)
        holders = ranker.corpus.holders(ids := list(self._order.matches(ranker, self.line(within))))
        shown = {file.path: picture for picture in ids[::-1] for file in holders.get(picture, [])}
        return len(set(shown.values())), len(shown)

    @one_thread
    def chosen(
        self, images: Mapping[Source, Boxes | None], within: Within = None, copies: bool = False
    ) -> list[Hit]:
        """Every file of some pictures, with the boxes given for them, if any; the best first."""
        boxes = {self._images.find(image): checked_boxes(given) or () for image, given in images.items()}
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
        said = [mark for mark in marks.current(self._db, self.concept_id) if mark.verdict != "skip"]
        if not settling.can_tell(said):
            return False
        before = self._learner(self.concept_id, settling.RECENT)[0].ranker(self.corpus(within))
        now, top = self._ranker(within), self.top
        line = self.line(within)
        earlier = line if top is None else self._order.line_under_top(before, top)
        return settling.is_settled(before, earlier, now, line)

    def questions(self, n: int = 10, within: Within = None) -> list[Hit]:
        """The `n` pictures most worth marking, each with the part to look at. None is given twice."""
        ids, hits = self._ask(n, within)
        concepts.add_asked(self._db, self.concept_id, ids)
        return hits

    def peek_questions(self, n: int = 10, within: Within = None) -> list[Hit]:
        """As `questions`, but they may come again until they are marked or skipped."""
        return self._ask(n, within)[1]

    @one_thread
    def _ask(self, n: int, within: Within) -> tuple[np.ndarray, list[Hit]]:
        lesson, evidence = self._learner(self.concept_id)
        ranker = lesson.ranker(self.corpus(within))
        skipped = [
            mark.picture for mark in marks.current(self._db, self.concept_id) if mark.verdict == "skip"
        ]
        done = np.setdiff1d(skipped + concepts.asked(self._db, self.concept_id), lesson.yes + lesson.no)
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
        lesson, corpus = self._learner(self.concept_id)[0], self._context.corpus()
        latest = lesson.yes[-max(n, _SHOWN_FROM) :]
        ids = [latest[i] for i in np.argsort(-corpus.bags.scores(lesson.concept, latest), kind="stable")[:n]]
        rows, parts = pictures.rows(self._db, ids), lesson.ranker(self.corpus()).parts(ids, corpus.bags(ids))
        return [(rows[picture].digest, part[0]) for picture, part in zip(ids, parts, strict=True)]


def _checked_line(line: float) -> float:
    if not math.isfinite(line):
        raise InvalidInput("The line is a score, such as 0 or 0.25.")
    return float(line)


def _best_first(hits: list[Hit]) -> list[Hit]:
    """Ties go by size and then content, so that the order of indexing does not show. A file comes once."""
    first: dict[str, Hit] = {}
    for hit in sorted(hits, key=lambda hit: (-hit.score, -hit.width * hit.height, hit.picture)):
        first.setdefault(hit.path, hit)
    return list(first.values())
