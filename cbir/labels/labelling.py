"""Labelling a collection: several concepts at once, learned from answers to chosen questions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cbir.boxes import checked_box
from cbir.errors import InvalidInput, NotFound
from cbir.images import Source
from cbir.labels.model import LabelModel
from cbir.ranking.hits import Hit, Mark, marks_for
from cbir.ranking.threads import one_thread
from cbir.storage import files, labels, pictures, searches
from cbir.storage.files import PathLike
from cbir.storage.labels import AnswerRow, Verdict
from cbir.text import checked_count, checked_text

if TYPE_CHECKING:
    from cbir.collection import Collection
    from cbir.searching.search import Search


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

    def __init__(self, collection: "Collection", names: Iterable[str] | None) -> None:
        self._collection, self._db, self._images = collection, collection.db, collection.images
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
        label = self._ids().get(checked_text(name, "A label"))
        if label is None:
            raise NotFound(f"There is no label {name!r}.")
        return label

    def add(self, *names: str) -> None:
        """Make the labels, unless they exist, and work on them too."""
        checked = [checked_text(name, "A label") for name in names]
        labels.add(self._db, checked)
        if self._chosen is not None:
            self._chosen += map(labels.by_name(self._db).__getitem__, checked)

    def add_from_search(self, search: "Search", name: str) -> None:
        """A search's marks become answers for a label, which is made if need be."""
        with self._db.transaction():
            marks = [mark for mark in searches.marks(self._db, search.id) if mark.verdict != "skip"]
            if all(mark.verdict == "no" for mark in marks):
                raise InvalidInput(
                    "Mark at least one result as relevant first: a label learns from pictures."
                )
            self.add(name)
            label = self._id(name)
            labels.add_answers(
                self._db,
                [
                    AnswerRow(label, mark.picture, "no" if mark.verdict == "no" else "yes", mark.box)
                    for mark in marks
                ],
            )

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
        labels.add_answers(self._db, [AnswerRow(label, self._images.find(image), verdict, part)])

    def undo(self) -> bool:
        """Take back the last answer. False if there is none."""
        return labels.drop_last_answer(self._db, self._ids().values())

    def answers(self, label: str) -> list[Mark]:
        """What a person said: yes, no and skip, in the order the pictures were first answered."""
        with self._db.transaction(write=False):
            return marks_for(self._db, labels.answers(self._db, self._id(label)))

    @one_thread
    def _model(self, settled: bool = False) -> LabelModel:
        """Each answer nudges the last model, which is quick. A settled one depends on the answers alone."""
        corpus, kept = self._collection.corpus, self._collection.label_models
        with self._db.transaction(write=False):
            ids = self._ids()
            family = (corpus.space, *ids.items())
            state = (family, *(labels.version(self._db, label) for label in ids.values()))
            model = kept.get(state)
            if model and model.corpus is corpus and (model.settled or not settled):
                return kept.put(family, model)
            answers = [labels.answers(self._db, label) for label in ids.values()]
        earlier = None if settled else kept.get(family)
        if earlier and not _few_more(earlier.answers, answers):
            earlier = None

        def hint(label: int) -> np.ndarray | None:
            if not corpus.preset.reads_text:
                return None
            return corpus.space.text_point(self._collection.text_vector(list(ids)[label]))

        return kept.put(family, kept.put(state, LabelModel(self._db, corpus, answers, hint, earlier)))

    def _place(self, label: str) -> int:
        return list(self._ids().values()).index(self._id(label))

    @one_thread
    def question(self, within: PathLike | None = None, label: str | None = None) -> Question | None:
        """The question most worth answering; the same one until it is answered or skipped.

        With `label`, about that one only. None when there is nothing left to ask.
        """
        names, only = self.labels, None if label is None else self._place(label)
        if not names or not (chosen := (model := self._model()).question(within, only)):
            return None
        picture, place = chosen
        hits = model.ranker(place).hits(np.array([picture]), within)
        return Question(**vars(hits[0]), label=names[place]) if hits else self.question(within, label)

    @one_thread
    def predictions(self, label: str, n: int = 20, within: PathLike | None = None) -> list[Hit]:
        """The `n` files most likely to have a label, among those with no yes or no for it."""
        place, model = self._place(label), self._model()
        if not model.taught[place]:
            return []
        ranker, said = model.ranker(place), list(model.said[place])
        ids = ranker.ranking(checked_count(n) + len(said), within).ids
        return ranker.hits(ids[~np.isin(ids, said)][:n], within)[:n]

    @one_thread
    def progress(self) -> list[Progress]:
        names = self.labels
        if not names:
            return []
        if not files.count_pictures(self._db, at_most=1):
            return [Progress(name, *_counted(labels.answers(self._db, self._id(name))), 0) for name in names]
        model = self._model()
        ids, bags = model.corpus.census()
        predicted = (model.scores(ids, bags) > 0).mean(axis=0) * model.corpus.size()
        report = []
        for name, rows, count in zip(names, model.answers, predicted, strict=False):
            yes, no, skipped = _counted(rows)
            report.append(Progress(name, yes, no, skipped, max(yes, round(count))))
        return report

    def scores(self, within: PathLike | None = None) -> dict[str, dict[str, float]]:
        """Every file's score for every label; above 0 means yes. An answer decides the sign."""
        names = self.labels
        if not names:
            return {}
        model, found = self._model(settled=True), {}
        for ids, bags in model.corpus.scan(within):
            holders = files.holding(self._db, ids, within)
            for picture, row in zip(ids.tolist(), model.scores(ids, bags).tolist(), strict=True):
                for file in holders.get(picture, []):
                    found[file.path] = dict(zip(names, row, strict=False))
        return found

    def predicted(self, label: str, within: PathLike | None = None) -> Iterator[Hit]:
        """Every file that is predicted to have a label and has no yes or no for it, in no set order."""
        place, model = self._place(label), self._model(settled=True)
        if model.taught[place]:
            ranker, said = model.ranker(place), list(model.said[place])
            for ids, bags in model.corpus.scan(within):
                yield from ranker.hits(ids[(ranker.concept.scores(bags) > 0) & ~np.isin(ids, said)], within)

    @one_thread
    def having(self, label: str, hits: Iterable[Hit]) -> list[Hit]:
        """Those of the hits that have a label, by answer or else by prediction."""
        place, model, hits = self._place(label), self._model(settled=True), list(hits)
        ids = np.array([pictures.find(self._db, hit.picture) for hit in hits], np.int64)
        scores = model.scores(ids, model.corpus.bags(ids))[:, place]
        return [hit for hit, score in zip(hits, scores, strict=True) if score > 0]


def _counted(rows: list[AnswerRow]) -> tuple[int, int, int]:
    verdicts = [row.verdict for row in rows]
    return verdicts.count("yes"), verdicts.count("no"), verdicts.count("skip")


def _few_more(before: Sequence[list[AnswerRow]], after: Sequence[list[AnswerRow]]) -> bool:
    """Whether a nudge will do: few answers have changed, and none of them is a label's first yes."""
    changed = 0
    for old, new in zip(before, after, strict=True):
        changed += len(set(old) ^ set(new))
        if any(row.verdict == "yes" for row in old) != any(row.verdict == "yes" for row in new):
            return False
    return changed <= 4
