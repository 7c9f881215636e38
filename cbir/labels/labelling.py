"""Labelling a collection: several concepts at once, learned from answers to chosen questions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from cbir.core.moments import time_of
from cbir.core.text import checked_count
from cbir.images import Source
from cbir.labels.answers import Answers
from cbir.labels.asking import next_question
from cbir.labels.detecting import Detection, boxed_hits, corrected, detect
from cbir.labels.model import LabelModel, Models, Progress
from cbir.ranking.context import Context
from cbir.ranking.corpus import Corpus
from cbir.ranking.hits import Hit, Mark, marks_for
from cbir.ranking.scope import Scope, Within
from cbir.ranking.threads import one_thread
from cbir.storage import files


@dataclass(frozen=True)
class Question(Hit):
    """Is `label` in this picture? `boxes` propose where."""

    label: str


@dataclass(frozen=True)
class Doubt(Mark):
    """An answer. `doubt`, from 0 to 1, is how strongly the label's other answers speak against it."""

    label: str
    doubt: float


class Labelling(Answers):
    """Get one from `Collection.labelling`. Every change is stored at once."""

    def __init__(self, context: Context, models: Models, names: Iterable[str] | None) -> None:
        super().__init__(context, names)
        self._kept = models

    def _models(self) -> dict[str, LabelModel]:
        ids = self._ids()
        return dict(zip(ids, self._kept.of(self._context, ids), strict=True)) if ids else {}

    def _taught(self) -> dict[str, LabelModel]:
        return {name: model for name, model in self._models().items() if model.taught}

    def _model(self, label: str) -> LabelModel:
        return self._kept.of(self._context, {self.spelling(label): self._id(label)})[0]

    @one_thread
    def question(self, within: Within = None, label: str | None = None) -> Question | None:
        """The question most worth answering; the same one until it is answered or skipped.

        With `label`, about that one only. None when there is nothing left to ask.
        """
        only, models = label and self.spelling(label), self._models()
        if not models:
            return None
        corpus, names = self._context.corpus(within), sorted(models)
        chosen = next_question([models[name] for name in names], corpus, names.index(only) if only else None)
        if not chosen:
            return None
        hits = list(boxed_hits(models[names[chosen[1]]], corpus, np.array([chosen[0]])))
        return Question(**vars(hits[0]), label=names[chosen[1]]) if hits else self.question(within, label)

    @one_thread
    def predictions(self, label: str, n: int = 20, within: Within = None) -> list[Hit]:
        """The `n` files most likely to have a label, among those with no yes or no for it."""
        if not (model := self._model(label)).taught:
            return []
        corpus = self._context.corpus(within)
        ids = model.lesson.ranker(corpus).unmarked(checked_count(n)).ids[:n]
        return list(islice(boxed_hits(model, corpus, ids), n))

    def predicted(self, label: str, within: Within = None) -> Iterator[Hit]:
        """Every file that is predicted to have a label and has no yes or no for it, the likeliest first."""
        corpus, model = self._context.corpus(within), self._model(label)
        ids = self.having(label, corpus)
        return boxed_hits(model, corpus, ids[~np.isin(ids, model.lesson.yes)])

    @one_thread
    def having(self, label: str, corpus: Corpus) -> np.ndarray:
        """The pictures that have a label, by answer or else by prediction."""
        model = self._model(label)
        return model.lesson.ranker(corpus).matches() if model.taught else np.zeros(0, np.int64)

    @one_thread
    def progress(self, within: Within = None) -> list[Progress]:
        if not (self.labels and files.count_pictures(self._db)):
            said = {name: [each.verdict for each in self.answers(name)] for name in self.labels}
            return [Progress(name, *map(said[name].count, ("yes", "no", "skip"))) for name in said]
        corpus, report = self._context.corpus(within), []
        for name, model in self._models().items():
            progress = model.progress(corpus)._replace(label=name)
            if within in (None, Scope()):  # Answers on uploads, and on files that have gone, count too.
                yes, no = len(model.lesson.yes), len(model.lesson.no)
                progress = progress._replace(yes=yes, no=no, skipped=len(model.asked) - yes - no)
            report.append(progress)
        return report

    def scores(self, within: Within = None) -> dict[str, dict[str, float]]:
        """Every file's score for every label; above 0 means yes. An answer decides the sign."""
        if not (models := self._models()):
            return {}
        corpus = self._context.corpus(within)
        found: dict[str, list[float]] = {}
        for ids, bags in corpus.scan():
            holders = corpus.holders(ids)
            scores = np.column_stack([model.scores(ids, bags) for model in models.values()])
            for picture, row in zip(ids.tolist(), scores.tolist(), strict=True):
                for file in holders.get(picture, []):
                    # A video has the best of its frames' scores.
                    found[file.path] = list(map(max, found.get(file.path, row), row, strict=False))
        return {path: dict(zip(models, row, strict=True)) for path, row in found.items()}

    @one_thread
    def detections(self, within: Within = None, threshold: float = 0.0) -> dict[str, list[Detection]]:
        """Every file's objects that score above the threshold, the best first. Answers decide where given."""
        if not files.count_pictures(self._db):
            return {}
        corpus, models = self._context.corpus(within), self._taught()
        found: dict[str, list[Detection]] = {}
        said = {(row.picture, name): row for name, model in models.items() for row in model.answers}
        for ids, bags in corpus.scan():
            holders = corpus.holders(ids)
            for picture, seen in zip(ids.tolist(), detect(models, corpus, ids, bags, threshold), strict=True):
                answers = {name: said[picture, name] for name in models if (picture, name) in said}
                kept = [each for each in corrected(seen, answers) if each.score > threshold]
                for file in holders.get(picture, []):
                    timed = (each._replace(time=time_of(file.path)) for each in kept)
                    found.setdefault(file.path, []).extend(timed)
        return {path: sorted(seen, key=lambda each: -each.score) for path, seen in found.items()}

    @one_thread
    def proposals(self, image: Source) -> list[Detection]:
        """The objects that one picture is predicted to show, whatever was said of it."""
        ids, corpus = np.array([self._context.images.find(image)]), self._context.corpus()
        return detect(self._taught(), corpus, ids, corpus.bags(ids), 0)[0]

    @one_thread
    def doubts(self, n: int = 20, within: Within = None, label: str | None = None) -> list[Doubt]:
        """The `n` answers most likely to be wrong, the most doubtful first."""
        models = {self.spelling(label): self._model(label)} if label else self._models()
        if not models:
            return []
        corpus = self._context.corpus(within)
        found = []
        for name, model in sorted(models.items()):
            inside = set(corpus.among(model.asked).tolist())
            found += [(doubt, name, row) for doubt, row in model.doubts(corpus) if row.picture in inside]
        found = sorted(found, key=lambda each: -each[0])[: checked_count(n)]
        said = marks_for(self._db, [row for *_, row in found], corpus)
        return [
            Doubt(**vars(mark), label=name, doubt=doubt)
            for (doubt, name, _), mark in zip(found, said, strict=True)
        ]
