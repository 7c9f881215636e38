"""A search is a concept that has no name. This is its public face."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cbir.concepts import questions
from cbir.concepts.answers import Boxes, checked_boxes
from cbir.concepts.context import Context
from cbir.concepts.models import Model, Models
from cbir.concepts.results import Place, Results, best_first
from cbir.core.errors import InvalidInput, NotFound
from cbir.core.text import checked_count
from cbir.features.outline import Part
from cbir.images import Source
from cbir.ranking.hits import Hit
from cbir.ranking.scope import Scope, Within
from cbir.ranking.threads import one_thread
from cbir.searching import settling
from cbir.searching.marking import Marking
from cbir.storage import concepts, pictures

_SHOWN_FROM = 30


class Search(Marking):
    """Get one from `Collection.search` or `Collection.open_search`. Every change is stored at once."""

    def __init__(self, context: Context, models: Models, search_id: str) -> None:
        super().__init__(context, search_id)
        self._models = models

    def _model(self) -> Model:
        if not (model := self._models.of(self.concept_id)).is_taught:
            raise InvalidInput("A search needs words or at least one relevant example.")
        return model

    def _results(self, within: Within) -> Results:
        self._model()
        return self._models.results(self.concept_id, self.corpus(within))

    @property
    def top(self) -> int | None:
        """Return how many pictures match, if the line was moved to take so many."""
        return concepts.get(self._db, self.concept_id).top

    @one_thread
    def line(self, within: Within = None) -> float:
        """Return the score above which unmarked pictures are matches. It starts at 0."""
        row = concepts.get(self._db, self.concept_id)
        return row.line if row.top is None else self._results(within).line

    def move_line(self, score: float = 0) -> None:
        concepts.update(self._db, self.concept_id, line=_checked_line(score), top=None)

    def take_top(self, n: int) -> None:
        """Keep the line where `n` pictures match, counting those marked yes, however the scores change."""
        concepts.update(self._db, self.concept_id, line=0, top=checked_count(n))

    @one_thread
    def take_through(self, image: Source, within: Within = None) -> None:
        """Take the top results, down to this picture."""
        if (picture := self._images.known(image)) is None:
            raise NotFound("That picture is not in the collection.")
        self.take_top(self._results(within).count_through(picture))

    @one_thread
    def results(self, n: int = 20, within: Within = None) -> list[Hit]:
        """Return the best `n` files, marked ones and copies too. A video comes once, at its best frame."""
        results, depth = self._results(within), checked_count(n)
        while True:
            best = results.ranker.best(depth)
            shared = results.shared_scores(best.without(results.ranker.marked))
            hits = best_first(results.hits({**dict.fromkeys(best.ids.tolist()), **shared}))
            if len(hits) >= n or len(best.ids) < depth:
                return hits[:n]
            depth *= 4  # Some were frames of one video.

    @one_thread
    def unmarked(self, n: int = 20, within: Within = None) -> list[Hit]:
        """Return every file of the best `n` pictures that have no yes or no."""
        results = self._results(within)
        return best_first(results.hits(results.ranker.unmarked(checked_count(n)).ids[:n]))

    @one_thread
    def places(self, n: int, within: Within = None) -> tuple[Results, list[Place]]:
        """Return the results, and the best `n` unmarked pictures among them with their near copies."""
        results = self._results(within)
        return results, results.places(n)

    @one_thread
    def originals(self, hits: list[Hit], within: Within = None) -> list[Hit]:
        """Return the same parts, each on its picture's best unmarked copy, and no copy twice."""
        results, found = self._results(within), dict[int, Hit]()
        ids = [row.id for row in pictures.by_digest(self._db, (hit.picture for hit in hits))]
        placed = results.placed(ids)
        for picture, hit in zip(ids, hits, strict=True):
            lead = placed[picture][0]
            for own in [hit] if lead == picture else results.hits([lead])[:1]:
                moved = replace(hit, path=own.path, picture=own.picture, width=own.width, height=own.height)
                found.setdefault(lead, moved)
        return list(found.values())

    @one_thread
    def matches(self, within: Within = None, line: float | None = None) -> list[Hit]:
        """Return every file that is marked relevant, or is unmarked and scores above the line, best first."""
        results, line = self._results(within), None if line is None else _checked_line(line)
        return best_first(results.hits(results.matches(line), line))

    @one_thread
    def count_matches(self, within: Within = None) -> tuple[int, int]:
        """Count the pictures and the files that `matches` would give, without the cost of their boxes."""
        results = self._results(within)
        holders = results.corpus.holders(ids := list(results.matches()))
        shown = {file.path: picture for picture in ids[::-1] for file in holders.get(picture, [])}
        return len(set(shown.values())), len(shown)

    @one_thread
    def chosen(
        self, images: Mapping[Source, Boxes | None], within: Within = None, copies: bool = False
    ) -> list[Hit]:
        """Return every file of some pictures, the best first, with the boxes given for them, if any."""
        known = ((self._images.known(image), checked_boxes(given)) for image, given in images.items())
        boxes = {picture: given for picture, given in known if picture is not None}
        groups = self._context.duplicates.groups(list(boxes)) if copies else {}
        boxes = {
            copy: boxes.get(copy, own) for each, own in boxes.items() for copy in groups.get(each, [each])
        }
        given = {row.digest: boxes[row.id] for row in pictures.rows(self._db, list(boxes)).values()}
        return [
            replace(hit, box=own[0], boxes=list(own), scores=[hit.score] * len(own))
            if (own := given[hit.picture])
            else hit
            for hit in best_first(self._results(within).hits(list(boxes)))
        ]

    @one_thread
    def likely_matches(self, within: Within = None) -> int:
        """Estimate how many distinct pictures match. Once the line has been moved, the count is exact."""
        return self._results(within).count()

    @one_thread
    def settled(self, within: Within = None) -> bool:
        """Tell whether the last few answers have hardly changed the matches, so that no more are needed."""
        if not settling.can_tell(list(self._model().answers.values())):
            return False
        before = self._models.results(self.concept_id, self.corpus(within), settling.RECENT)
        return settling.is_settled(before, self._results(within))

    def questions(self, n: int = 10, within: Within = None) -> list[Hit]:
        """Return the `n` pictures most worth marking, each with the part to look at. None is given twice."""
        hits = self.peek_questions(n, within)
        asked = pictures.by_digest(self._db, (hit.picture for hit in hits))
        concepts.add_asked(self._db, self.concept_id, (row.id for row in asked))
        return hits

    @one_thread
    def peek_questions(self, n: int = 10, within: Within = None) -> list[Hit]:
        """Return what `questions` would. These may come again until they are marked or skipped."""
        results, asked = self._results(within), concepts.asked(self._db, self.concept_id)
        return questions.as_hits(results, questions.choose(self._model(), results, checked_count(n), asked))

    @one_thread
    def concept_regions(self, n: int = 4) -> list[tuple[str, Part]]:
        """Show the concept so far, as the pictures and best parts of the latest yeses that suit it most."""
        ranker = self._results(Scope()).ranker
        latest = ranker.yes[-max(n, _SHOWN_FROM) :]
        ids = [latest[i] for i in np.argsort(-ranker.scores(latest), kind="stable")[:n]]
        rows = pictures.rows(self._db, ids)
        return [
            (rows[each].digest, seen.part)
            for each, seen in zip(ids, ranker.objects(ids, np.inf), strict=True)
        ]


def _checked_line(line: float) -> float:
    if not math.isfinite(line):
        raise InvalidInput("The line is a score, such as 0 or 0.25.")
    return float(line)
