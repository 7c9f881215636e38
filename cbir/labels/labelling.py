"""Labelling a collection: several concepts at once, learned from answers to chosen questions."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Any, NamedTuple, Protocol

import numpy as np
from cachetools import LRUCache

from cbir.boxes import checked_box
from cbir.errors import InvalidInput, NotFound
from cbir.images import Source
from cbir.labels.model import LabelModel
from cbir.ranking.context import Context
from cbir.ranking.corpus import Corpus
from cbir.ranking.hits import Hit, Mark, marks_for
from cbir.ranking.scope import Scope, Within
from cbir.ranking.threads import one_thread
from cbir.storage import files, labels, marks
from cbir.storage.marks import MarkRow, Verdict
from cbir.text import checked_count, checked_text

_COUNTED = 5000


class _Search(Protocol):
    id: str


class Models:
    """The models that a collection's labellings share."""

    def __init__(self) -> None:
        self.kept: LRUCache[Any, LabelModel] = LRUCache(8)
        self.lock = Lock()


@dataclass(frozen=True)
class Question(Hit):
    """Is `label` in this picture? `box` and `region` propose where."""

    label: str


class Progress(NamedTuple):
    """A label's answers, and about how many pictures have it."""

    label: str
    yes: int
    no: int
    skipped: int
    predicted: int


class Labelling:
    """Get one from `Collection.labelling`. Every change is stored at once."""

    def __init__(self, context: Context, models: Models, names: Iterable[str] | None) -> None:
        self._context, self._models, self._db, self._images = context, models, context.db, context.images
        self._chosen: list[int] | None = None
        if names is not None:
            self._chosen = []
            self.add(*([names] if isinstance(names, str) else names))

    @property
    def labels(self) -> list[str]:
        return list(self._ids())

    def _ids(self) -> dict[str, int]:
        known = labels.by_name(self._db)
        if self._chosen is None:
            return known
        names = {label: name for name, label in known.items()}
        return {names[label]: label for label in self._chosen if label in names}

    def _id(self, name: str) -> int:
        label = labels.find(self._db, checked_text(name, "A label"))
        if label is None or label not in self._ids().values():
            raise NotFound(f"There is no label {name!r}.")
        return label

    def add(self, *names: str) -> None:
        """Make the labels, unless they exist, and work on them too."""
        ids = labels.add(self._db, [checked_text(name, "A label") for name in names])
        if self._chosen is not None:
            self._chosen += ids

    def add_from_search(self, search: _Search, name: str) -> None:
        """A search's marks become answers for a label, which is made if need be."""
        with self._db.transaction():
            said = [mark for mark in marks.current(self._db, search.id) if mark.verdict != "skip"]
            if not any(mark.relevant for mark in said):
                raise InvalidInput(
                    "Mark at least one result as relevant first: a label learns from pictures."
                )
            self.add(name)
            label = self._id(name)
            rows = [MarkRow(mark.picture, "yes" if mark.relevant else "no", mark.boxes) for mark in said]
            marks.add(self._db, [(label, row) for row in rows])

    def rename(self, label: str, name: str) -> None:
        labels.rename(self._db, self._id(label), checked_text(name, "A label"))

    def delete(self, label: str) -> None:
        """Its answers go with it."""
        labels.delete(self._db, self._id(label))

    def answer(
        self, image: Source, label: str, relevant: bool = True, box: Iterable[float] | None = None
    ) -> None:
        """Say whether a picture has a label, and where; asked or not. The latest answer holds."""
        self._record(image, label, "yes" if relevant else "no", box)

    def skip(self, image: Source, label: str) -> None:
        """Do not ask this again. It teaches nothing."""
        self._record(image, label, "skip")

    def clear(self, image: Source, label: str) -> None:
        """Withdraw an answer, so that the prediction holds again."""
        self._record(image, label, "cleared")

    def _record(self, image: Source, name: str, verdict: Verdict, box: Iterable[float] | None = None) -> None:
        label, part = self._id(name), checked_box(box)
        marks.add(self._db, [(label, MarkRow(self._images.find(image), verdict, (part,) if part else ()))])

    def undo(self) -> bool:
        """Take back the last answer. False if there is none."""
        return marks.undo(self._db, list(self._ids().values()))

    def answers(self, label: str, within: Within = None) -> list[Mark]:
        """What a person said: yes, no and skip, in the order the pictures were first answered."""
        corpus = None if within in (None, Scope()) else self._context.corpus(within)
        with self._db.transaction(write=False):
            return marks_for(self._db, marks.current(self._db, self._id(label)), corpus)

    @one_thread
    def _model(self, settled: bool = False) -> LabelModel:
        with self._models.lock:
            return self._kept_model(self._models.kept, settled)

    def _kept_model(self, kept: LRUCache[Any, LabelModel], settled: bool) -> LabelModel:
        """Each answer nudges the last model, which is quick. A settled one depends on the answers alone."""
        corpus = self._context.corpus()
        with self._db.transaction(write=False):
            ids = self._ids()
            family = (corpus.space, *ids.items())
            state = (family, self.version())
            model = kept.get(state)
            if model and model.corpus is corpus and (model.settled or not settled):
                kept[family] = model
                return model
            answers = [marks.current(self._db, label) for label in ids.values()]
        earlier = None if settled else kept.get(family)
        if earlier and not _few_more(earlier.answers, answers):
            earlier = None

        def hint(label: int) -> np.ndarray | None:
            if not corpus.preset.reads_text:
                return None
            return corpus.space.text_point(self._images.text_vector(list(ids)[label]))

        kept[family] = kept[state] = model = LabelModel(corpus, answers, hint, earlier)
        return model

    def _place(self, label: str) -> int:
        return list(self._ids().values()).index(self._id(label))

    @one_thread
    def question(self, within: Within = None, label: str | None = None) -> Question | None:
        """The question most worth answering; the same one until it is answered or skipped.

        With `label`, about that one only. None when there is nothing left to ask.
        """
        names, only = self.labels, None if label is None else self._place(label)
        if not names:
            return None
        corpus, model = self._context.corpus(within), self._model()
        if not (chosen := model.question(corpus, only)):
            return None
        picture, place = chosen
        hits = model.lesson(place).ranker(corpus).hits(np.array([picture]))
        return Question(**vars(hits[0]), label=names[place]) if hits else self.question(within, label)

    @one_thread
    def predictions(self, label: str, n: int = 20, within: Within = None) -> list[Hit]:
        """The `n` files most likely to have a label, among those with no yes or no for it."""
        place, model = self._place(label), self._model()
        if not model.taught[place]:
            return []
        ranker = model.lesson(place).ranker(self._context.corpus(within))
        return ranker.hits(ranker.unmarked(checked_count(n)).ids[:n])[:n]

    @one_thread
    def progress(self, within: Within = None) -> list[Progress]:
        names = self.labels
        if not (names and files.count_pictures(self._db, at_most=1)):
            return [Progress(name, *_counted(self.answers(name)), 0) for name in names]
        corpus, model, report = self._context.corpus(within), self._model(), []
        ids = corpus.sample(_COUNTED)
        predicted = (model.scores(ids, corpus.bags(ids)) > 0).sum(axis=0) * corpus.size / max(1, len(ids))
        for name, count in zip(names, predicted, strict=False):
            yes, no, skipped = _counted(self.answers(name, within))
            report.append(Progress(name, yes, no, skipped, max(yes, round(count))))
        return report

    def scores(self, within: Within = None) -> dict[str, dict[str, float]]:
        """Every file's score for every label; above 0 means yes. An answer decides the sign."""
        names = self.labels
        if not names:
            return {}
        corpus, model, found = self._context.corpus(within), self._model(settled=True), {}
        for ids, bags in corpus.scan():
            holders = corpus.holders(ids)
            for picture, row in zip(ids.tolist(), model.scores(ids, bags).tolist(), strict=True):
                for file in holders.get(picture, []):
                    found[file.path] = dict(zip(names, row, strict=False))
        return found

    def predicted(self, label: str, within: Within = None) -> Iterator[Hit]:
        """Every file that is predicted to have a label and has no yes or no for it, in no set order."""
        corpus, place, model = self._context.corpus(within), self._place(label), self._model(settled=True)
        if model.taught[place]:
            ranker, said = model.lesson(place).ranker(corpus), list(model.said[place])
            for ids, bags in corpus.scan():
                yield from ranker.hits(ids[(ranker.concept.scores(bags) > 0) & ~np.isin(ids, said)])

    @one_thread
    def having(self, label: str, corpus: Corpus) -> np.ndarray:
        """The pictures that have a label, by answer or else by prediction."""
        place, model = self._place(label), self._model(settled=True)
        return model.lesson(place).ranker(corpus).matches() if model.taught[place] else np.zeros(0, np.int64)

    def version(self) -> Hashable:
        """Changes whenever the labels or their answers do."""
        return tuple((*each, marks.version(self._db, each[1])) for each in self._ids().items())


def _counted(rows: list[Mark]) -> tuple[int, int, int]:
    verdicts = [row.verdict for row in rows]
    return verdicts.count("yes"), verdicts.count("no"), verdicts.count("skip")


def _few_more(before: Sequence[list[MarkRow]], after: Sequence[list[MarkRow]]) -> bool:
    """Whether a nudge will do: few answers have changed, and none of them is a label's first yes."""
    changed = 0
    for old, new in zip(before, after, strict=True):
        changed += len(set(old) ^ set(new))
        if any(row.verdict == "yes" for row in old) != any(row.verdict == "yes" for row in new):
            return False
    return changed <= 4
