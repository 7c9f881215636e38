"""From a search's words and marks to its concept."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from cbir.core.errors import InvalidInput
from cbir.learning import feedback, keys, kinds, thing_feedback
from cbir.learning.bags import Bags
from cbir.learning.evidence import Evidence
from cbir.learning.mpdd import Concept
from cbir.ranking.context import Context
from cbir.ranking.corpus import Corpus
from cbir.ranking.examples import LEAST_DETAILED, background, focus, things_meant
from cbir.ranking.ranker import Lesson
from cbir.searching.calibration import calibrated, held_to_words
from cbir.storage import concepts, marks
from cbir.storage.marks import MarkRow


class Learner:
    """Keeps what follows from the latest states of a collection's searches."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._learned = lru_cache(16)(self._learn)

    def __call__(self, search: int, earlier: int = 0) -> tuple[Lesson, Evidence]:
        """As it is, or as it was so many answers earlier."""
        db = self._context.db
        corpus, row = self._context.corpus(), concepts.get(db, search)
        said = tuple(mark for mark in marks.current(db, search) if mark.verdict != "skip")
        return self._learned(corpus, row.words, row.emphasis, said[: len(said) - earlier])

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
            corpus.bags(positives, with_things=False),
            [focus(corpus.bags, mark.picture, mark.box, mark.crop) for mark in wanted],
            corpus.bags(negatives),
            corpus.bags(background(corpus, positives + negatives)),
            corpus.space.text_point(self._context.images.text_vector(text)) if text else None,
            emphasis,
        )
        close = self._with_things(corpus, evidence, said, text)
        share = kinds.share(close) if close else 0

        def concept_from(others: Bags, neighbours: Bags | None = None) -> Concept:
            if close:
                fine = thing_feedback.learn(corpus.space, replace(close, background=others), neighbours)
                if share == 1 and corpus.is_detailed:
                    return fine
            coarse = feedback.learn(
                corpus.space, replace(evidence, background=others).without_things(), neighbours
            )
            if not close:
                return coarse
            fine = fine.mixed(coarse, share) if share < 1 else fine
            return fine if corpus.is_detailed else thing_feedback.with_fallback(fine, coarse, others)

        concept = concept_from(evidence.background)
        if count := feedback.neighbours_wanted(evidence, corpus.size):
            neighbours = corpus.rank(concept, count, positives + negatives).ids[:count].tolist()
            others = corpus.bags(background(corpus, positives + negatives + neighbours))
            concept = concept_from(others, corpus.bags(neighbours))
        concept = calibrated(corpus, concept, positives, negatives)
        if text and not positives:
            concept = held_to_words(corpus, self._context.images, concept, text, negatives)
        return Lesson(concept, positives, negatives, 1 - evidence.boxed), close or evidence.without_things()

    def _with_things(
        self, corpus: Corpus, evidence: Evidence, said: tuple[MarkRow, ...], text: str | None
    ) -> Evidence | None:
        """The evidence with only the positives that are about things, if the search can go by things."""
        space, others, images = corpus.bags.thing_space, evidence.background.things, self._context.images
        if not space or others is None or evidence.emphasis != "subject":
            return None
        if np.count_nonzero(others.sizes) < min(LEAST_DETAILED, len(others) / 2):
            return None
        wanted, unwanted = ([mark for mark in said if mark.relevant == each] for each in (True, False))
        meant = {i: each for i, each in enumerate(things_meant(images, corpus.bags, wanted)) if each}
        if 2 * len(meant) < len(wanted):
            return None
        positives, merits = replace(evidence.positives.take(list(meant)), things=others.take([])), np.zeros(0)
        negatives = evidence.negatives
        if boxed := {
            i: mark._replace(boxes=mark.refused) for i, mark in enumerate(unwanted) if mark.verdict == "open"
        }:
            refused = np.split(negatives.of_things.rows, negatives.of_things.starts[1:])
            for i, each in zip(boxed, things_meant(images, corpus.bags, list(boxed.values())), strict=True):
                refused[i] = each.codes if each else refused[i]
            negatives = replace(negatives, things=Bags.of(refused))
        if meant:
            vectors, priors = zip(*meant.values(), strict=True)
            positives = replace(positives, things=Bags.of(vectors))
            rivals = (bags.detailed().of_things for bags in (negatives, evidence.background))
            merits = keys.merits(positives.of_things, np.concatenate(priors), *rivals)
        return replace(
            evidence,
            positives=positives,
            negatives=negatives,
            merits=merits,
            focuses=[evidence.focuses[i] for i in meant],
            thing_text=space.word_points(images.words(text)) if text else None,
            nouns=corpus.bags.nouns,
        )
