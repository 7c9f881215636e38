"""One search: its marks, and the results and questions that follow from them."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cbir.boxes import Box, checked_box
from cbir.errors import InvalidInput
from cbir.images import Region, Source
from cbir.learning import feedback, questions
from cbir.learning.evidence import Evidence
from cbir.learning.space import EMPHASES
from cbir.ranking.corpus import Corpus
from cbir.ranking.examples import background, focus
from cbir.ranking.hits import Hit, Mark, marks_for
from cbir.ranking.ranker import Ranker
from cbir.ranking.threads import one_thread
from cbir.storage import pictures, searches
from cbir.storage.files import PathLike
from cbir.storage.searches import MarkRow, Verdict
from cbir.text import checked_count, checked_text

if TYPE_CHECKING:
    from cbir.collection import Collection


class Learned(NamedTuple):
    """What follows from one state of a search and of the collection. The lists are picture ids."""

    ranker: Ranker
    evidence: Evidence
    positives: list[int]
    negatives: list[int]


class Search:
    """Get one from `Collection.search` or `Collection.open_search`. Every change is stored at once."""

    def __init__(self, collection: "Collection", search_id: str) -> None:
        self.id = search_id
        self._collection, self._db, self._images = collection, collection.db, collection.images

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

    def add_example(self, image: Source, box: Iterable[float] | None = None) -> None:
        """A relevant mark whose box, if any, is also looked at closely, by a run of the model."""
        part, picture = checked_box(box), self._images.find(image)
        crop = self._images.crop(picture, part) if part else None
        searches.add_mark(self._db, self.id, MarkRow(picture, "example", part, crop))

    def mark(self, image: Source, relevant: bool = True, box: Iterable[float] | None = None) -> None:
        """Say whether a picture is wanted and, by a box, which part of it. The latest mark holds."""
        self._record(image, "yes" if relevant else "no", checked_box(box))

    def skip(self, image: Source) -> None:
        """Do not ask about this picture. It teaches nothing."""
        self._record(image, "skip")

    def unmark(self, image: Source) -> None:
        self._record(image, "cleared")

    def _record(self, image: Source, verdict: Verdict, box: Box | None = None) -> None:
        searches.add_mark(self._db, self.id, MarkRow(self._images.find(image), verdict, box))

    def undo(self) -> bool:
        """Take back the last change to the marks. False if there is none."""
        return searches.drop_last_mark(self._db, self.id)

    def delete(self) -> None:
        searches.delete(self._db, self.id)

    def marks(self) -> list[Mark]:
        """Examples, marks and skips, in the order the pictures were first marked."""
        with self._db.transaction(write=False):
            return marks_for(self._db, searches.marks(self._db, self.id))

    @one_thread
    def results(self, n: int = 20, within: PathLike | None = None) -> list[Hit]:
        """The best `n` files, marked ones and copies included."""
        ranker = self._learned().ranker
        return _best_first(ranker.hits(ranker.ranking(checked_count(n), within).ids[:n], within))[:n]

    @one_thread
    def unmarked(self, n: int = 20, within: PathLike | None = None) -> list[Hit]:
        """Every file of the best `n` pictures that have no yes or no."""
        ranker, _, positives, negatives = self._learned()
        marked = positives + negatives
        # Most of the negatives lie far down, so try without room for them first.
        for passed in (positives, marked):
            ids = ranker.ranking(checked_count(n) + len(passed), within).ids
            if (~np.isin(ids[: n + len(passed)], marked)).sum() >= n:
                break
        return _best_first(ranker.hits(ids[~np.isin(ids, marked)][:n], within))

    @one_thread
    def matches(self, within: PathLike | None = None) -> list[Hit]:
        """Every file that is marked relevant, or is unmarked and scores above 0; the best first."""
        ranker, _, positives, negatives = self._learned()
        ids = np.setdiff1d(np.union1d(ranker.above_zero(within), positives), negatives).astype(np.int64)
        return _best_first(ranker.hits(ids, within))

    @one_thread
    def likely_matches(self, within: PathLike | None = None) -> int:
        """About how many distinct pictures score above 0."""
        return self._learned().ranker.likely(within)

    def questions(self, n: int = 10, within: PathLike | None = None) -> list[Hit]:
        """The `n` pictures most worth marking, each with the part to look at. None is given twice."""
        ids, hits = self._ask(n, within)
        searches.add_asked(self._db, self.id, ids)
        return hits

    def peek_questions(self, n: int = 10, within: PathLike | None = None) -> list[Hit]:
        """As `questions`, but they may come again until they are marked or skipped."""
        return self._ask(n, within)[1]

    @one_thread
    def _ask(self, n: int, within: PathLike | None) -> tuple[np.ndarray, list[Hit]]:
        ranker, evidence, *_ = self._learned()
        done = [mark.picture for mark in searches.marks(self._db, self.id)] + searches.asked(
            self._db, self.id
        )
        ids, scores = ranker.candidates(done, checked_count(n), within)
        if not (n and len(ids)):
            return ids[:0], []
        ids = ids[questions.worth_asking(evidence, scores, n)]
        chosen = ids[questions.choose_questions(evidence, ranker.concept, ranker.corpus.bags(ids), n)]
        first_files: dict[str, Hit] = {}
        for hit in ranker.hits(chosen, within):
            first_files.setdefault(hit.picture, hit)
        return chosen, list(first_files.values())

    @one_thread
    def concept_regions(self, n: int = 4) -> list[tuple[str, Region]]:
        """The concept so far, as (picture, region) pairs: the best matching parts of the relevant marks."""
        ranker, evidence, positives, _ = self._learned()
        order = np.argsort(-ranker.concept.scores(evidence.positives), kind="stable")[:n]
        ids = [positives[i] for i in order]
        rows, parts = pictures.rows(self._db, ids), ranker.parts(ids, evidence.positives.take(order))
        return [(rows[picture].digest, part) for picture, part in zip(ids, parts, strict=True)]

    def _learned(self) -> Learned:
        corpus, row = self._collection.corpus, searches.get(self._db, self.id)
        marks = tuple(mark for mark in searches.marks(self._db, self.id) if mark.verdict != "skip")
        state = (corpus, row.text, row.emphasis, marks)
        return self._collection.learned.fetch(state, lambda: self._learn(*state))

    def _learn(self, corpus: Corpus, text: str | None, emphasis: str, marks: tuple[MarkRow, ...]) -> Learned:
        wanted = [mark for mark in marks if mark.verdict != "no"]
        if not (wanted or text):
            raise InvalidInput("A search needs words or at least one relevant example.")
        positives = [mark.picture for mark in wanted]
        negatives = [mark.picture for mark in marks if mark.verdict == "no"]
        evidence = Evidence(
            corpus.bags(positives),
            [focus(corpus, mark.picture, mark.box, mark.crop) for mark in wanted],
            corpus.bags(negatives),
            corpus.bags(background(corpus, positives + negatives)),
            corpus.space.text_point(self._collection.text_vector(text)) if text else None,
            emphasis,
        )
        concept = feedback.learn(corpus.space, evidence)
        if count := feedback.neighbours_wanted(evidence, corpus.size()):
            ids = corpus.rank(concept, count + len(marks)).ids
            neighbours = ids[~np.isin(ids, positives + negatives)][:count].tolist()
            others = corpus.bags(background(corpus, positives + negatives + neighbours))
            concept = feedback.learn(
                corpus.space, replace(evidence, background=others), corpus.bags(neighbours)
            )
        return Learned(Ranker(self._db, corpus, concept, 1 - evidence.boxed), evidence, positives, negatives)


def _best_first(hits: list[Hit]) -> list[Hit]:
    """Ties go by content, so that the order of indexing does not show."""
    return sorted(hits, key=lambda hit: (-hit.score, hit.picture))
