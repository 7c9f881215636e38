"""Keeps each concept's model in step with its answers. A model is fitted once, and then stored."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from threading import Lock, RLock

import numpy as np
from cachetools import LRUCache

from cbir.concepts import fitting
from cbir.concepts.context import Context
from cbir.concepts.fitting import Evidence, Fit
from cbir.concepts.ranker import Ranker
from cbir.concepts.results import Results, Walk
from cbir.concepts.sample import RANDOM
from cbir.learning.calibration import precision_and_recall, probability, reliability
from cbir.ranking.corpus import Corpus
from cbir.ranking.scorer import Scorer
from cbir.ranking.threads import one_thread
from cbir.storage import captions, concepts, fits, marks, pictures, things
from cbir.storage.concepts import ConceptRow
from cbir.storage.marks import MarkRow

LEAST_DETAILED = 30
"""So many pictures, or half of a smaller collection, must have things before unusual ones can be told."""
_VERSION = 1
"""Raise this when fitting changes, so that stored models are fitted again."""
_KEPT, _RECENT = 2000, 64


class Model:
    """This is a concept at one moment: what was said, and what follows from it."""

    def __init__(
        self, context: Context, corpus: Corpus, row: ConceptRow, said: Sequence[MarkRow], store: bool
    ) -> None:
        self.row, self.said, self._context, self._corpus, self._store = row, said, context, corpus, store
        self.answers = {each.picture: each for each in said if each.verdict != "skip" or each.refused}
        self.yes = [each.picture for each in said if each.relevant]
        self.is_taught = bool(self.yes or row.words)
        self._rankers, self.results = lru_cache(2)(self._ranker), lru_cache(2)(self._results)

    @cached_property
    def _evidence(self) -> tuple[Evidence, bytes]:
        """Return what the model depends on, and a hash of it that ignores the order of the answers."""
        db, preset = self._context.db, self._corpus.preset
        digests = {each.id: each.digest for each in pictures.rows(db, list(self.answers)).values()}
        rows = (
            each._replace(verdict="open") if each.verdict == "skip" else each
            for each in self.answers.values()
        )
        told = Evidence(
            self.row.words, self.row.emphasis, tuple(sorted(rows, key=lambda each: digests[each.picture]))
        )
        state = (
            _VERSION,
            preset.name,
            preset.things_id,
            told,
            len(things.detailed_among(db, list(self.answers))),
        )
        return told, hashlib.sha256(repr(state).encode()).digest()

    def _fitted(self, by_things: bool) -> Fit:
        told, stamp = self._evidence

        def work() -> Fit:
            return fitting.fit(self._context.images, self._corpus, told, by_things)

        if not self._store:
            return work()
        return Fit.from_arrays(
            fits.kept(self._context.db, self.row.id, by_things, stamp, lambda: work().arrays())
        )

    @cached_property
    @one_thread
    def fit(self) -> Fit:
        corpus = self._corpus
        detailed = len(corpus.detailed_sample(RANDOM)) >= max(1, min(LEAST_DETAILED, corpus.size / 2))
        found = self._fitted(by_things := detailed and self.is_taught and self.row.emphasis == "subject")
        if by_things and not corpus.is_detailed:
            return found._replace(scorer=replace(found.scorer, fallback=self._fitted(False).scorer))
        return found

    @property
    def scorer(self) -> Scorer:
        return self.fit.scorer

    @cached_property
    def captioned(self) -> list[int]:
        """Return the pictures whose captions have the words. They lead until a yes shows what is meant."""
        return captions.matching(self._context.db, self.row.words) if self.row.words and not self.yes else []

    @property
    def predicts(self) -> bool:
        """Tell whether there is anything to go by: a yes, words that a model reads, or their captions."""
        return bool(self.yes or self.captioned or (self.row.words and self._corpus.preset.reads_text))

    def estimates(self, results: Results) -> tuple[float, float]:
        """Estimate the precision and recall of some results. In a large corpus, a sample stands for them."""
        ranker = results.ranker
        factor = reliability(self.fit.held_out, np.isin(self.fit.pictures, self.yes))
        yes, scores = len(ranker.yes_inside), factor * (ranker.census.scores - results.line)
        no = ranker.corpus.size - ranker.unmarked_count - yes
        return precision_and_recall(yes, no, scores, ranker.unmarked_count)

    def doubts(self, corpus: Corpus) -> list[tuple[float, MarkRow]]:
        """Return each yes and no with the probability of the other answer, by a model not told of it."""
        if len(self.yes) < 2:
            return []
        ids = corpus.among(
            [each for each, row in self.answers.items() if row.relevant or row.verdict == "no"]
        )
        scores = dict(zip(ids.tolist(), corpus.scores(self.scorer, ids).tolist(), strict=True))
        scores |= dict(zip(self.fit.pictures.tolist(), self.fit.held_out.tolist(), strict=True))
        rows = [self.answers[each] for each in ids.tolist()]
        against = np.array([scores[row.picture] * (-1 if row.relevant else 1) for row in rows])
        return list(zip(probability(against).tolist(), rows, strict=True))

    def _ranker(self, corpus: Corpus) -> tuple[Ranker, Walk]:
        examples = [each.picture for each in self.said if each.verdict == "example"]
        copies = self._context.duplicates.versions(examples) if examples else []
        leading = [*self.captioned, *examples, *copies]
        return Ranker(self.scorer, self.answers, leading, corpus), Walk(Lock(), [], set())

    def _results(self, corpus: Corpus, line: float, top: int | None) -> Results:
        return Results(*self._rankers(corpus), self._context.duplicates.groups, line, top)


class Models:
    """A collection's searches and labels share this. An answer refits only its own concept."""

    def __init__(self, context: Context) -> None:
        self._context, self._lock = context, RLock()
        self.clear()

    def clear(self) -> None:
        self._current: LRUCache[int, tuple[Hashable, Model]] = LRUCache(_KEPT)
        self._recent: LRUCache[Hashable, Model] = LRUCache(_RECENT)

    def of(self, concept: int, earlier: int = 0) -> Model:
        """Return a concept's model as it is, or as it was so many answers earlier."""
        db, corpus = self._context.db, self._context.corpus()
        with self._lock, db.transaction(write=False):
            row = concepts.get(db, concept)
            setting = concept, corpus, row.words, row.emphasis
            state = setting, marks.version(db, concept)
            if not earlier and (kept := self._current.get(concept)) and kept[0] == state:
                return kept[1]
            said = marks.current(db, concept)
            told = tuple(each for each in said if each.verdict != "skip")[: -earlier or None]
            if earlier:
                return self._recent.setdefault(
                    (setting, told), Model(self._context, corpus, row, told, False)
                )
            model = self._recent[setting, told] = Model(self._context, corpus, row, said, True)
            self._current[concept] = state, model
            return model

    def results(self, concept: int, corpus: Corpus, earlier: int = 0) -> Results:
        """Apply a concept's model and its line to some pictures."""
        row = concepts.get(self._context.db, concept)
        return self.of(concept, earlier).results(corpus, row.line, row.top)
