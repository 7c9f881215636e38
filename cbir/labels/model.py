"""What has been learned of some labels, from their answers."""

from collections.abc import Callable, Sequence

import numpy as np

from cbir.learning import selection
from cbir.learning.bags import Bags
from cbir.learning.labels import LabelLearner, choose_question
from cbir.learning.mimlal import NO_KEY
from cbir.ranking import examples
from cbir.ranking.corpus import Corpus
from cbir.ranking.ranker import Lesson
from cbir.storage.marks import MarkRow

_MOST_ANSWERS = 3000
"""About so many of the latest answers teach the model: an import may bring any number."""
_SAMPLE = 300
_NEAR_BOUNDARY = 15


class LabelModel:
    """A label is known here by its place in `answers`.

    earlier: a model of the same labels a few answers ago, to go on from. `settled` says there was none.
    hint: gives a point to start a label from while it has no relevant example, or None.
    """

    def __init__(
        self,
        corpus: Corpus,
        answers: Sequence[list[MarkRow]],
        hint: Callable[[int], np.ndarray | None],
        earlier: "LabelModel | None" = None,
    ) -> None:
        self.corpus, self.answers, self.settled = corpus, answers, earlier is None
        self.said = [
            {row.picture: row.verdict == "yes" for row in rows if row.verdict != "skip"} for rows in answers
        ]
        self.taught = np.array([any(said.values()) for said in self.said])
        hints = {
            label: point
            for label in np.flatnonzero(~self.taught).tolist()
            if (point := hint(label)) is not None
        }
        self._learner: LabelLearner = LabelLearner(
            *self._training_set(), hints, earlier._learner if earlier else None
        )
        self._lessons: dict[int, Lesson] = {}
        # Finding a label's unsure pictures takes a search, so it is done again only when its answers change.
        self._unsure: dict[tuple[int, Corpus], np.ndarray] = {}
        if earlier and earlier.corpus is corpus:
            self._unsure = {
                key: ids
                for key, ids in list(earlier._unsure.items())
                if earlier.answers[key[0]] == answers[key[0]]
            }

    def _training_set(self) -> tuple[Bags, np.ndarray, np.ndarray, np.ndarray]:
        most = max(20, _MOST_ANSWERS // (2 * len(self.answers)))
        used = [
            (label, row)
            for label, rows in enumerate(self.answers)
            for verdict in ("yes", "no")
            for row in [row for row in rows if row.verdict == verdict][-most:]
        ]
        weak = examples.background(self.corpus, []).tolist()
        place = {
            picture: i for i, picture in enumerate(dict.fromkeys(weak + [row.picture for _, row in used]))
        }
        values = np.zeros((len(place), len(self.answers)), np.int8)
        keys = np.full(values.shape, NO_KEY)
        for label, row in used:
            values[place[row.picture], label] = 1 if row.verdict == "yes" else -1
            if row.verdict == "yes" and row.box:
                keys[place[row.picture], label] = examples.focus(
                    self.corpus.bags, row.picture, row.box
                ).shares.argmax()
        return self.corpus.bags(list(place)), values, keys, np.arange(len(place)) < len(weak)

    def lesson(self, label: int) -> Lesson:
        if label not in self._lessons:
            yes = [row for row in self.answers[label] if row.relevant]
            no = [row.picture for row in self.answers[label] if row.verdict == "no"]
            unpointed = 1 - sum(bool(row.boxes) for row in yes) / max(1, len(yes))
            concept = self._learner.concept(label)
            self._lessons[label] = Lesson(concept, [row.picture for row in yes], no, unpointed)
        return self._lessons[label]

    def scores(self, ids: np.ndarray, bags: Bags) -> np.ndarray:
        """(n, labels). An answer puts a picture at least 1 on its side; with no example, all are below 0."""
        scores = self._learner.scores(bags)
        scores[:, ~self.taught] = -np.logaddexp(0, -scores[:, ~self.taught]) - 1e-3
        for column, said in zip(scores.T, self.said, strict=True):
            for i in np.flatnonzero(np.isin(ids, list(said))):
                column[i] = max(column[i], 1) if said[ids[i]] else min(column[i], -1)
        return scores

    def _unsure_of(self, label: int, corpus: Corpus) -> np.ndarray:
        key = (label, corpus)
        if key not in self._unsure:
            skipped = [row.picture for row in self.answers[label] if row.verdict == "skip"]
            ids, scores = self.lesson(label).ranker(corpus).unmarked(_NEAR_BOUNDARY, skipped)
            self._unsure[key] = ids[np.argsort(np.abs(scores), kind="stable")[:_NEAR_BOUNDARY]]
        return self._unsure[key]

    def question(self, corpus: Corpus, only: int | None) -> tuple[int, int] | None:
        """The (picture, label) to ask about, among a random sample and each label's least sure pictures."""
        unsure = [self._unsure_of(label, corpus) for label in range(len(self.answers))]
        ids = np.array(list(dict.fromkeys(np.concatenate([corpus.sample(_SAMPLE), *unsure]).tolist())))
        if not len(ids):
            return None
        asked = np.column_stack([np.isin(ids, [row.picture for row in rows]) for rows in self.answers])
        if only is not None:
            asked[:, np.arange(asked.shape[1]) != only] = True
        counts = np.array([len(rows) for rows in self.answers])
        scores = self.scores(ids, self.corpus.bags(ids))
        usual = selection.mean_label_count(np.zeros_like(asked[:_SAMPLE]), scores[:_SAMPLE])
        chosen = choose_question(scores, asked, usual, counts, self.taught)
        return (int(ids[chosen[0]]), chosen[1]) if chosen else None
