"""One search: its marks, and the results and questions that follow from them."""

from collections.abc import Iterable

import numpy as np

from cbir.boxes import Box, checked_box
from cbir.errors import InvalidInput
from cbir.images import Source
from cbir.learning import questions
from cbir.learning.space import EMPHASES
from cbir.ranking.context import Context
from cbir.ranking.corpus import Corpus
from cbir.ranking.hits import Hit, Mark, marks_for
from cbir.ranking.ranker import Ranker
from cbir.ranking.scope import Scope, Within
from cbir.ranking.threads import one_thread
from cbir.searching.learning import Learner
from cbir.storage import marks, pictures, searches
from cbir.storage.marks import MarkRow, Verdict
from cbir.text import checked_count, checked_text
from cbir.vision.outline import Region


class Search:
    """Get one from `Collection.search` or `Collection.open_search`. Every change is stored at once."""

    def __init__(self, context: Context, learner: Learner, search_id: str) -> None:
        self.id = search_id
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

    def add_example(self, image: Source, box: Iterable[float] | None = None) -> None:
        """A relevant mark whose box, if any, is also looked at closely, by a run of the model."""
        self._record(image, "example", checked_box(box))

    def mark(self, image: Source, relevant: bool = True, box: Iterable[float] | None = None) -> None:
        """Say whether a picture is wanted and, by a box, which part of it. The latest mark holds."""
        self._record(image, "yes" if relevant else "no", checked_box(box))

    def skip(self, image: Source) -> None:
        """Do not ask about this picture. It teaches nothing."""
        self._record(image, "skip")

    def unmark(self, image: Source) -> None:
        self._record(image, "cleared")

    def _record(self, image: Source, verdict: Verdict, box: Box | None = None) -> None:
        picture = self._images.find(image)
        crop = self._images.crop(picture, box) if box and verdict == "example" else None
        with self._db.transaction():
            searches.use(self._db, self.id)
            marks.add(self._db, [(self.id, MarkRow(picture, verdict, (box,) if box else (), crop))])

    def undo(self) -> bool:
        """Take back the last change to the marks. False if there is none."""
        searches.use(self._db, self.id)
        return marks.undo(self._db, [self.id])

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
        """The best `n` files, marked ones and copies included."""
        ranker = self._ranker(within)
        return _best_first(ranker.hits(ranker.best(checked_count(n)).ids))[:n]

    @one_thread
    def unmarked(self, n: int = 20, within: Within = None) -> list[Hit]:
        """Every file of the best `n` pictures that have no yes or no."""
        ranker = self._ranker(within)
        return _best_first(ranker.hits(ranker.unmarked(checked_count(n)).ids[:n]))

    @one_thread
    def matches(self, within: Within = None) -> list[Hit]:
        """Every file that is marked relevant, or is unmarked and scores above 0; the best first."""
        ranker = self._ranker(within)
        return _best_first(ranker.hits(ranker.matches()))

    @one_thread
    def likely_matches(self, within: Within = None) -> int:
        """About how many distinct pictures match."""
        return self._ranker(within).likely()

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
        ids, scores = ranker.candidates(checked_count(n), done)
        if not (n and len(ids)):
            return ids[:0], []
        ids = ids[questions.worth_asking(evidence, scores, n)]
        chosen = ids[questions.choose_questions(evidence, ranker.concept, ranker.corpus.bags(ids), n)]
        first_files: dict[str, Hit] = {}
        for hit in ranker.hits(chosen):
            first_files.setdefault(hit.picture, hit)
        return chosen, list(first_files.values())

    @one_thread
    def concept_regions(self, n: int = 4) -> list[tuple[str, Region]]:
        """The concept so far, as (picture, region) pairs: the best matching parts of the relevant marks."""
        lesson, evidence = self._learner(self.id)
        ranker = lesson.ranker(self.corpus())
        order = np.argsort(-ranker.concept.scores(evidence.positives), kind="stable")[:n]
        ids = [lesson.yes[i] for i in order]
        rows, parts = pictures.rows(self._db, ids), ranker.parts(ids, evidence.positives.take(order))
        return [(rows[picture].digest, part) for picture, part in zip(ids, parts, strict=True)]


def _best_first(hits: list[Hit]) -> list[Hit]:
    """Ties go by content, so that the order of indexing does not show."""
    return sorted(hits, key=lambda hit: (-hit.score, hit.picture))
