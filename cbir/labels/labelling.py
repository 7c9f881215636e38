"""A label is a concept that has a name. This is the public face of several at once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cbir.concepts import questions
from cbir.concepts.answers import apart_from
from cbir.concepts.context import Context
from cbir.concepts.looking import look_at
from cbir.concepts.models import Models
from cbir.concepts.results import Results
from cbir.core.boxes import Box
from cbir.core.moments import time_of
from cbir.core.text import checked_count
from cbir.images import Source
from cbir.labels.answers import Answers
from cbir.ranking.corpus import Corpus
from cbir.ranking.hits import Hit, Mark, marks_for
from cbir.ranking.scope import Scope, Within
from cbir.ranking.threads import one_thread
from cbir.storage import files, marks


@dataclass(frozen=True)
class Question(Hit):
    """This asks whether `label` is in a picture, and its `boxes` propose where."""

    label: str


@dataclass(frozen=True)
class Doubt(Mark):
    """This is an answer. `doubt`, from 0 to 1, is how strongly the label's other answers speak against it."""

    label: str
    doubt: float


class Detection(NamedTuple):
    """This is one object. A score above 0 means that it is likely. `time` is in seconds into a video."""

    label: str
    box: Box
    score: float
    time: float | None = None


class Progress(NamedTuple):
    """This counts a label's answers, and estimates how many pictures have it by answer or prediction.

    `precision` is about what share of those are right, and `recall` what share they are of all that have it.
    """

    label: str
    yes: int
    no: int
    skipped: int
    predicted: int = 0
    precision: float = 0
    recall: float = 0


class Labelling(Answers):
    """Get one from `Collection.labelling`. Every change is stored at once."""

    def __init__(self, context: Context, models: Models, names: Iterable[str] | None) -> None:
        super().__init__(context, names)
        self._models = models

    def _some(self, label: str | None) -> dict[str, int]:
        return {self.spelling(label): self._id(label)} if label else self._ids()

    def _results(self, label: str, within: Within) -> Results:
        return self._models.results(self._id(label), self._context.corpus(within))

    def _all_results(self, within: Within) -> dict[str, Results]:
        """Return each label's results, which one pass over the pictures has scored."""
        if not ((ids := self._ids()) and files.count_pictures(self._db)):
            return {}
        corpus = self._context.corpus(within)
        corpus.score_ahead([self._models.of(each).scorer for each in ids.values()])
        return {name: self._models.results(each, corpus) for name, each in ids.items()}

    @one_thread
    def question(self, within: Within = None, label: str | None = None) -> Question | None:
        """Return the question most worth answering, which stays the same until it is answered or skipped.

        With `label`, it is about that one only. It is None when there is nothing left to ask.
        """
        if not (named := sorted(self._some(label).items())):
            return None
        corpus = self._context.corpus(within)

        def results(place: int) -> Results:
            return self._models.results(named[place][1], corpus)

        if not (chosen := questions.choose_label([self._models.of(each) for _, each in named], results)):
            return None
        place, picture, box = chosen
        hits = questions.as_hits(results(place), {picture: box})
        return Question(**vars(hits[0]), label=named[place][0]) if hits else self.question(within, label)

    @one_thread
    def predictions(self, label: str, n: int = 20, within: Within = None) -> list[Hit]:
        """Return the `n` files most likely to have a label, among those with no yes or no for it."""
        if not self._models.of(self._id(label)).predicts:
            return []
        results = self._results(label, within)
        return results.hits(results.ranker.unmarked(checked_count(n)).ids[:n])[:n]

    @one_thread
    def predicted(self, label: str, within: Within = None) -> Iterator[Hit]:
        """Return every file that is predicted to have a label and has no yes for it, the likeliest first."""
        results = self._results(label, within)
        yes = set(results.ranker.yes)
        return iter(
            results.hits({each: score for each, score in results.matches().items() if each not in yes})
        )

    @one_thread
    def having(self, label: str, corpus: Corpus) -> np.ndarray:
        """Return the pictures that have a label, by answer or else by prediction."""
        return np.array(list(self._models.results(self._id(label), corpus).matches()), np.int64)

    @one_thread
    def progress(self, within: Within = None) -> list[Progress]:
        """Without a scope, the answers on uploads and on files that have gone count too."""
        found, report = self._all_results(within), []
        for name, label in self._ids().items():
            said, results = marks.current(self._db, label), found.get(name)
            if results and within not in (None, Scope()):
                inside = set(results.corpus.among([row.picture for row in said]).tolist())
                said = [row for row in said if row.picture in inside]
            yes, skipped = sum(row.relevant for row in said), sum(row.verdict == "skip" for row in said)
            progress = Progress(name, yes, len(said) - yes - skipped, skipped)
            if results:
                precision, recall = (round(each, 3) for each in self._models.of(label).estimates(results))
                progress = progress._replace(predicted=results.count(), precision=precision, recall=recall)
            report.append(progress)
        return report

    @one_thread
    def scores(self, within: Within = None) -> dict[str, dict[str, float]]:
        """Return every file's score for every label. Above 0 means yes, and an answer decides the sign."""
        if not (found := self._all_results(within)):
            return {}
        corpus, best = self._context.corpus(within), dict[str, list[float]]()
        scores = np.column_stack([results.ranker.scores(corpus.ids) for results in found.values()])
        holders = corpus.holders(corpus.ids)
        for picture, row in zip(corpus.ids.tolist(), scores.tolist(), strict=True):
            for file in holders.get(picture, []):
                # A video has the best of its frames' scores.
                best[file.path] = list(map(max, best.get(file.path, row), row, strict=True))
        return {path: dict(zip(found, row, strict=True)) for path, row in best.items()}

    @one_thread
    def detections(self, within: Within = None, threshold: float | None = None) -> dict[str, list[Detection]]:
        """Return every file's objects, best first: those above the threshold, or else their label's line."""
        if not files.count_pictures(self._db):
            return {}
        corpus = self._context.corpus(within)
        found: dict[str, list[Detection]] = {
            file.path: [] for holders in corpus.holders(corpus.ids).values() for file in holders
        }
        for name, results in self._all_results(within).items():
            for hit in results.hits(results.matches(threshold), threshold):
                found.setdefault(hit.path, []).extend(
                    Detection(name, box, score, time_of(hit.path))
                    for box, score in zip(hit.boxes, hit.scores, strict=True)
                    if threshold is None or score > threshold
                )
        return {path: sorted(seen, key=lambda each: -each.score) for path, seen in found.items()}

    @one_thread
    def proposals(self, image: Source) -> list[Detection]:
        """Return the objects that any picture is predicted to show, but for the boxes that were refused."""
        corpus, picture = self._context.corpus(), self._context.images.known(image)
        results = {name: self._models.results(each, corpus) for name, each in self._ids().items()}
        by_things = any(each.ranker.scorer.uses_things for each in results.values())
        stored, found = look_at(self._context.images, corpus, image, by_things), []
        for name, each in results.items():
            seen = each.ranker.seen(stored, each.line)[0]
            kept = (
                apart_from(seen.boxes, row.refused)
                if (row := each.ranker.answers.get(picture or 0))
                else seen.boxes
            )
            pairs = zip(seen.boxes, seen.scores, strict=True)
            found += [
                Detection(name, box, score) for box, score in pairs if score > each.line and box in kept
            ]
        return sorted(found, key=lambda each: -each.score)

    @one_thread
    def doubts(self, n: int = 20, within: Within = None, label: str | None = None) -> list[Doubt]:
        """Return the `n` answers most likely to be wrong, the most doubtful first."""
        if not (named := self._some(label)):
            return []
        corpus = self._context.corpus(within)
        found = [
            (doubt, name, row)
            for name, each in sorted(named.items())
            for doubt, row in self._models.of(each).doubts(corpus)
        ]
        found = sorted(found, key=lambda each: -each[0])[: checked_count(n)]
        said = marks_for(self._db, [row for *_, row in found], corpus)
        return [
            Doubt(**vars(mark), label=name, doubt=doubt)
            for (doubt, name, _), mark in zip(found, said, strict=True)
        ]
