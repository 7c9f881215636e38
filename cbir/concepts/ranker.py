"""Applies a concept's model to a corpus, and lets what a person said overrule it."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from cbir.concepts.answers import apart_from
from cbir.features.outline import Thing
from cbir.ranking.corpus import NOTHING, Corpus, Ranking
from cbir.ranking.embedder import chunks
from cbir.ranking.scorer import Objects, Scorer, Stored
from cbir.storage import attention, things
from cbir.storage.marks import MarkRow
from cbir.storage.pictures import Ids

DEPTH = 60
"""A ranking goes at least so deep, which serves a first page, its questions and its count."""
_ANSWERED = 1.0
"""An answer puts a picture at least so far on its side of 0."""
_LEAD = 5.0
"""A picture that is asked for outright, as an example or by its caption, gains this much."""
_RUNNERS_UP = -5.0
"""Where a box was refused, the next best is looked for down to this score."""


class Ranker:
    """Results, questions and counts share one pass over the pictures that have no yes or no."""

    def __init__(
        self, scorer: Scorer, answers: Mapping[int, MarkRow], leading: Sequence[int], corpus: Corpus
    ) -> None:
        self.scorer, self.answers, self.corpus, self._leading = scorer, answers, corpus, set(leading)
        self.yes = [each for each, row in answers.items() if row.relevant]
        self.no = [each for each, row in answers.items() if row.verdict == "no"]
        self.marked = self.yes + self.no
        self._refused = [each for each, row in answers.items() if row.refused]
        self._overruled = list({*self._refused, *leading})
        self._has_complete = any(row.complete for row in answers.values())
        self._ranked = 0, NOTHING

    def seen(self, stored: Stored, threshold: float) -> list[Objects]:
        """Return the objects that the model sees in some pictures, whatever was said of those.

        Only a complete picture teaches a neighbour from a stray box, so until then boxes may not overlap.
        """
        found = self.scorer.objects(stored, threshold, self.corpus.preset.grid)
        return found if self._has_complete else [each.apart() for each in found]

    def objects(self, ids: Ids, threshold: float) -> list[Objects]:
        """Return each picture's best object, those that a person boxed, and any above the threshold."""
        found = []
        for part in chunks(ids):
            rows = [self.answers.get(each, MarkRow(each, "cleared")) for each in part.tolist()]
            least = min(threshold, _RUNNERS_UP) if any(row.refused for row in rows) else threshold
            seen = self.seen(self.corpus.bags.stored(part, len(ids) <= DEPTH), least)
            found += [self._corrected(each, row, threshold) for each, row in zip(seen, rows, strict=True)]
        return found

    def _corrected(self, seen: Objects, row: MarkRow, threshold: float) -> Objects:
        if (
            row.verdict == "cleared"
            and row.picture not in self._leading
            and min(seen.scores[1:], default=np.inf) > threshold
        ):
            return seen
        scores = dict(zip(seen.boxes, seen.scores, strict=True))
        left = apart_from(seen.boxes, row.refused)
        if row.verdict == "no" or not (left or row.relevant):
            return Objects(seen.boxes[:1], [min(seen.scores[0], -_ANSWERED)], seen.part)
        best = scores[(left := left or (seen.boxes[0],))[0]]
        if row.picture in self._leading:
            best = max(best, 0) + _LEAD
        elif row.relevant:
            best = max(best, _ANSWERED)
        sure = row.boxes or left[:1]
        # A region is only a guess at one object, so it adds nothing to a person's own box.
        is_all = row.complete or not isinstance(seen.part, Thing)
        others = () if is_all else [box for box in apart_from(left, sure) if scores[box] > threshold]
        part = seen.part if sure[0] == seen.boxes[0] else Thing(sure[0])
        return Objects([*sure, *others], [best] * len(sure) + [scores[box] for box in others], part)

    def scores(self, ids: Ids) -> np.ndarray:
        """Return the score of each picture, which is that of its best object."""
        scores = self.corpus.scores(self.scorer, wanted := np.asarray(ids, np.int64))
        scores = np.where(np.isin(wanted, list(self._leading)), scores.clip(0) + _LEAD, scores)
        scores = np.where(np.isin(wanted, self.yes), np.maximum(scores, _ANSWERED), scores)
        scores = np.where(np.isin(wanted, self.no), np.minimum(scores, -_ANSWERED), scores)
        special = np.isin(wanted, self._refused)
        scores[special] = [each.scores[0] for each in self.objects(wanted[special], np.inf)]
        return scores

    def _scored(self, ids: Ids) -> Ranking:
        return Ranking(held := self.corpus.among(ids), self.scores(held))

    @cached_property
    def yes_inside(self) -> np.ndarray:
        return self.corpus.among(self.yes)

    @cached_property
    def unmarked_count(self) -> int:
        return self.corpus.size - len(self.corpus.among(self.marked))

    @cached_property
    def _exceptions(self) -> Ranking:
        return self._scored(np.setdiff1d(self._overruled, self.marked).astype(np.int64))

    def unmarked(self, count: int, done: Ids = ()) -> Ranking:
        """Return at least the best `count` of the pictures that have no yes or no, and are not `done`."""
        depth, ranking = self._ranked
        if depth < count + len(done) and len(ranking.ids) < self.unmarked_count:
            depth = max(count + len(done), DEPTH)
            ranking = self.corpus.rank(self.scorer, depth, self.marked + self._overruled)
            ranking = ranking.joined(self._exceptions).best_first()
            self._ranked = depth, ranking
            if things.is_wanted(self.corpus.db) and not self.corpus.is_detailed:
                attention.note(self.corpus.db, ranking.ids[:DEPTH].tolist())
        return ranking.without(done)

    def best(self, count: int) -> Ranking:
        """Return the best `count` pictures, marked or not."""
        return self.unmarked(count).joined(self._scored(self.marked)).best_first().take(slice(count))

    def above(self, line: float) -> Ranking:
        """Return the unmarked pictures that score above a line."""
        count = self.likely(line) + DEPTH
        while len((ranking := self.unmarked(count)).ids) >= count and ranking.scores[count - 1] > line:
            count *= 2
        return ranking.take(ranking.scores > line)

    @cached_property
    def census(self) -> Ranking:
        """Return the scores of the unmarked pictures or, in a large corpus, those of a sample."""
        return self.corpus.census(self.scorer).without(self.marked + self._overruled)

    def likely(self, line: float) -> int:
        """Estimate how many pictures match. Past the shortlist, a sample stands for the rest."""
        scores = self.unmarked(DEPTH).scores
        found = int((scores > line).sum())
        if found >= DEPTH and len(scores) < self.unmarked_count and len(self.census.ids):
            found = max(found, round(self.unmarked_count * float((self.census.scores > line).mean())))
        return found + len(self.yes_inside)

    def candidates(self, count: int, done: Ids) -> Ranking:
        """Return, in no order, what `count` questions may be chosen from.

        In a large corpus the line can lie far below any shortlist, and a random sample reaches it.
        """
        ranking = self.unmarked(count, done)
        if len(self.unmarked(count).ids) == self.unmarked_count:
            return ranking
        return ranking.joined(self.census.without(done).without(ranking.ids))
