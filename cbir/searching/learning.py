"""From a search's words and marks to its concept."""

from dataclasses import replace
from functools import lru_cache

from cbir.errors import InvalidInput
from cbir.learning import feedback
from cbir.learning.evidence import Evidence
from cbir.ranking.context import Context
from cbir.ranking.corpus import Corpus
from cbir.ranking.examples import background, focus
from cbir.ranking.ranker import Lesson
from cbir.storage import marks, searches
from cbir.storage.marks import MarkRow


class Learner:
    """Keeps what follows from the latest states of a collection's searches."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._learned = lru_cache(16)(self._learn)

    def __call__(self, search: str, earlier: int = 0) -> tuple[Lesson, Evidence]:
        """As it is, or as it was so many answers earlier."""
        db = self._context.db
        corpus, row = self._context.corpus(), searches.get(db, search)
        said = tuple(mark for mark in marks.current(db, search) if mark.verdict != "skip")
        return self._learned(corpus, row.text, row.emphasis, said[: len(said) - earlier])

    def clear(self) -> None:
        self._learned.cache_clear()

    def _learn(
        self, corpus: Corpus, text: str | None, emphasis: str, said: tuple[MarkRow, ...]
    ) -> tuple[Lesson, Evidence]:
        wanted = [mark for mark in said if mark.relevant]
        if not (wanted or text):
            raise InvalidInput("A search needs words or at least one relevant example.")
        positives = [mark.picture for mark in wanted]
        negatives = [mark.picture for mark in said if not mark.relevant]
        evidence = Evidence(
            corpus.bags(positives),
            [focus(corpus.bags, mark.picture, mark.box, mark.crop) for mark in wanted],
            corpus.bags(negatives),
            corpus.bags(background(corpus, positives + negatives)),
            corpus.space.text_point(self._context.images.text_vector(text)) if text else None,
            emphasis,
        )
        concept = feedback.learn(corpus.space, evidence)
        if count := feedback.neighbours_wanted(evidence, corpus.size):
            neighbours = corpus.rank(concept, count, positives + negatives).ids[:count].tolist()
            others = corpus.bags(background(corpus, positives + negatives + neighbours))
            concept = feedback.learn(
                corpus.space, replace(evidence, background=others), corpus.bags(neighbours)
            )
        return Lesson(concept, positives, negatives, 1 - evidence.boxed), evidence
