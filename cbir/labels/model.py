"""What has been learned of a label. It depends on the label's answers, and not on their order."""

from collections.abc import Hashable
from functools import lru_cache
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from cbir.images import Images
from cbir.labels.teaching import teaching, told_of_things
from cbir.learning import odds
from cbir.learning.bags import Bags
from cbir.learning.detection import Detector, fit_detector
from cbir.learning.labels import MOST_BACKGROUND, Fit, fit_label, with_things
from cbir.learning.mimlal import NO_KEY
from cbir.ranking import examples
from cbir.ranking.context import Context
from cbir.ranking.corpus import Corpus
from cbir.ranking.ranker import Lesson
from cbir.ranking.threads import one_thread
from cbir.storage import marks, pictures, things
from cbir.storage.marks import MarkRow

_KEPT = 2000
_CHUNK = 250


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
    """`lesson` scores pictures. `detector` scores their things, once enough pictures have any."""

    def __init__(self, images: Images, corpus: Corpus, name: str, answers: list[MarkRow]) -> None:
        known = pictures.rows(corpus.db, [row.picture for row in answers])
        self.answers = sorted(answers, key=lambda row: known[row.picture].digest)
        self.asked = np.array([row.picture for row in self.answers], np.int64)
        yes = [row for row in self.answers if row.relevant]
        no = [row for row in self.answers if row.verdict == "no"]
        self.taught = bool(yes)
        taught = teaching(corpus, yes, no)
        self._ids = [row.picture for row, _ in taught]
        self._detailed = len(things.detailed_among(corpus.db, self._ids))
        fit, self.detector = _fitted(
            images, corpus, name, [row for row, _ in taught], np.array([n for _, n in taught])
        )
        self._held_out = dict(zip(self._ids, fit.held_out.tolist(), strict=True))
        unpointed = 1 - sum(bool(row.boxes) for row in yes) / max(1, len(yes))
        self.lesson = Lesson(
            fit.concept, [row.picture for row in yes], [row.picture for row in no], unpointed
        )
        self.census = lru_cache(2)(lambda corpus: corpus.census(fit.concept))
        self.progress = lru_cache(2)(self._progress)
        self.is_current = lru_cache(1)(self._is_current)

    def _is_current(self, corpus: Corpus) -> bool:
        """Until one of the pictures that it learned from is detailed."""
        return self._detailed == len(things.detailed_among(corpus.db, self._ids))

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
        unanswered = self.taught * (corpus.size - yes - no)
        predicted = yes + round(unanswered * int((scores > 0).sum()) / max(1, len(scores)))
        shares = (round(share, 3) for share in odds.precision_and_recall(yes, no, scores, unanswered))
        return Progress("", yes, no, asked - yes - no, predicted, *shares)

    def doubts(self, corpus: Corpus) -> list[tuple[float, MarkRow]]:
        """Each yes and no, with the chance of the other answer, by a model that was not told it."""
        if len(self.lesson.yes) < 2:
            return []
        rows = [row for row in self.answers if row.verdict not in ("skip", "open")]
        scores, unused = (
            dict(self._held_out),
            [row.picture for row in rows if row.picture not in self._held_out],
        )
        for start in range(0, len(unused), _CHUNK):
            part = unused[start : start + _CHUNK]
            scores.update(zip(part, self.lesson.concept.scores(corpus.bags(part)).tolist(), strict=True))
        chances = odds.chance(np.array([scores[row.picture] for row in rows], float)).tolist()
        return [(1 - each if row.relevant else each, row) for each, row in zip(chances, rows, strict=True)]


def _fitted(
    images: Images, corpus: Corpus, name: str, taught: list[MarkRow], counts: np.ndarray
) -> tuple[Fit, Detector | None]:
    bags, hint = corpus.bags([row.picture for row in taught]), None
    values = np.array([row.relevant - (row.verdict == "no") for row in taught])
    if corpus.preset.reads_text and values.max() < 1:
        hint = corpus.space.text_point(images.text_vector(name))
    fit = fit_label(bags, values, np.array([_key(corpus, row) for row in taught]), counts, hint)
    space, found = corpus.bags.thing_space, bags.things
    if (
        not space
        or found is None
        or np.count_nonzero(found.sizes) < min(examples.LEAST_DETAILED, len(bags) / 2)
    ):
        return fit, None
    told = told_of_things(images, corpus, taught, counts, found)
    if values.max() > 0 and not (told.keys.any() or told.unboxed.any()):
        return fit, None
    detector, best = fit_detector(told, space.word_points(images.words(name)), corpus.bags.nouns)
    return with_things(fit, detector, best, told, values, counts), detector


def _key(corpus: Corpus, row: MarkRow) -> int:
    return int(examples.focus(corpus.bags, row.picture, row.box).shares.argmax()) if row.box else NO_KEY


class Models:
    """Each label's latest model, which a collection's labellings share. An answer refits only its own."""

    def __init__(self) -> None:
        self._kept: LRUCache[int, tuple[Hashable, LabelModel]] = LRUCache(_KEPT)
        self._lock = Lock()

    def of(self, context: Context, labels: dict[str, int]) -> list[LabelModel]:
        import scipy.optimize  # noqa: F401  Before the limit on threads, so that it is covered.

        corpus = context.corpus()
        setting = corpus.bags, corpus.sample(MOST_BACKGROUND).tobytes()
        with one_thread, self._lock:
            return [self._model(context, corpus, setting, name, label) for name, label in labels.items()]

    def _model(
        self, context: Context, corpus: Corpus, setting: Hashable, name: str, label: int
    ) -> LabelModel:
        with context.db.transaction(write=False):
            state = setting, name, marks.version(context.db, label)
            if (kept := self._kept.get(label)) and kept[0] == state and kept[1].is_current(corpus):
                return kept[1]
            answers = marks.current(context.db, label)
        model = LabelModel(context.images, corpus, name, answers)
        self._kept[label] = state, model
        return model
