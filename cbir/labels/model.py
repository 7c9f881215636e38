"""What has been learned of a label. It depends on the label's answers, and not on their order."""

from collections.abc import Hashable
from functools import lru_cache
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from scipy.special import expit

from cbir.learning.bags import Bags
from cbir.learning.labels import FOLDS, fit_label
from cbir.learning.mimlal import NO_KEY
from cbir.ranking import examples
from cbir.ranking.context import Context
from cbir.ranking.corpus import Corpus
from cbir.ranking.ranker import Lesson
from cbir.ranking.threads import one_thread
from cbir.storage import marks, pictures
from cbir.storage.marks import MarkRow

_MOST_ANSWERS = 500
"""Of each kind teach a label: an import may bring any number."""
_KEPT = 2000


class Progress(NamedTuple):
    """A label's answers, and about how many pictures have it, by answer or else by prediction.

    precision: about what share of those are right. recall: about what share they are of all that have it.
    Both are 0 while nothing is found.
    """

    label: str
    yes: int
    no: int
    skipped: int
    predicted: int = 0
    precision: float = 0
    recall: float = 0


class LabelModel:
    """hint: a point to start from while there is no yes, or None."""

    def __init__(self, corpus: Corpus, answers: list[MarkRow], hint: np.ndarray | None) -> None:
        digests = {
            each: row.digest for each, row in pictures.rows(corpus.db, [a.picture for a in answers]).items()
        }
        self.answers = sorted(answers, key=lambda row: digests[row.picture])
        self.asked = np.array([row.picture for row in self.answers], np.int64)
        yes, no = ([row for row in self.answers if row.verdict == verdict] for verdict in ("yes", "no"))
        self.taught = bool(yes)
        used = yes[:_MOST_ANSWERS] + no[:_MOST_ANSWERS]
        weak = examples.background(corpus, [row.picture for row in yes + no]).tolist()
        ids = [row.picture for row in used] + weak
        values = np.array([1 if row.relevant else -1 for row in used] + [0] * len(weak))
        keys = [
            examples.focus(corpus.bags, row.picture, row.box).shares.argmax() if row.box else NO_KEY
            for row in used
        ]
        fit = fit_label(
            corpus.bags(ids), values, np.array(keys + [NO_KEY] * len(weak)), np.arange(len(ids)) % FOLDS, hint
        )
        self._held_out = dict(zip(ids, fit.held_out.tolist(), strict=True))
        unpointed = 1 - sum(bool(row.boxes) for row in yes) / max(1, len(yes))
        self.lesson = Lesson(
            fit.concept, [row.picture for row in yes], [row.picture for row in no], unpointed
        )
        self.census = lru_cache(2)(lambda corpus: corpus.census(fit.concept))
        self.progress = lru_cache(2)(self._progress)

    def scores(self, ids: np.ndarray, bags: Bags) -> np.ndarray:
        return self.decided(ids, self.lesson.concept.scores(bags))

    def decided(self, ids: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """An answer puts a picture at least 1 on its side. With no yes, all are below 0."""
        if not self.taught:
            scores = -np.logaddexp(0, -scores) - 1e-3
        scores = np.where(np.isin(ids, self.lesson.yes), np.maximum(scores, 1), scores)
        return np.where(np.isin(ids, self.lesson.no), np.minimum(scores, -1), scores)

    def _progress(self, corpus: Corpus) -> Progress:
        """Nameless. In a large corpus, a sample stands for the unanswered pictures."""
        yes, no, asked = (len(corpus.among(ids)) for ids in (self.lesson.yes, self.lesson.no, self.asked))
        scores = self.census(corpus).without(self.lesson.yes + self.lesson.no).scores
        each = self.taught * (corpus.size - yes - no) / max(1, len(scores))
        predicted = yes + each * int((scores > 0).sum())
        right, missed = (each * float(expit(3 * scores[side]).sum()) for side in (scores > 0, scores <= 0))
        shares = ((yes + right) / predicted, (yes + right) / (yes + right + missed)) if predicted else (0, 0)
        return Progress(
            "", yes, no, asked - yes - no, round(predicted), *(round(share, 3) for share in shares)
        )

    def doubts(self, corpus: Corpus) -> list[tuple[float, MarkRow]]:
        """Each yes and no, with the chance that a model which was not told it gives the other answer."""
        rows = [row for row in self.answers if row.verdict != "skip" and self.taught]
        unused = [row.picture for row in rows if row.picture not in self._held_out]
        scores = self._held_out | dict(
            zip(unused, self.lesson.concept.scores(corpus.bags(unused)).tolist(), strict=True)
        )
        return [
            (float(expit(-scores[row.picture] if row.relevant else scores[row.picture])), row) for row in rows
        ]


class Models:
    """Each label's latest model, which a collection's labellings share. An answer refits only its own."""

    def __init__(self) -> None:
        self._kept: LRUCache[int, tuple[Hashable, LabelModel]] = LRUCache(_KEPT)
        self._lock = Lock()

    @one_thread
    def of(self, context: Context, labels: dict[str, int]) -> list[LabelModel]:
        corpus = context.corpus()
        setting = corpus.bags, examples.background(corpus, []).tobytes()
        with self._lock:
            return [self._model(context, corpus, setting, name, label) for name, label in labels.items()]

    def _model(
        self, context: Context, corpus: Corpus, setting: Hashable, name: str, label: int
    ) -> LabelModel:
        with context.db.transaction(write=False):
            state = setting, name, marks.version(context.db, label)
            if (kept := self._kept.get(label)) and kept[0] == state:
                return kept[1]
            answers, hint = marks.current(context.db, label), None
            if corpus.preset.reads_text and not any(row.relevant for row in answers):
                hint = corpus.space.text_point(context.images.text_vector(name))
            model = LabelModel(corpus, answers, hint)
        self._kept[label] = state, model
        return model
