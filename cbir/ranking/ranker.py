"""A concept applied to a corpus: what searches and labels have in common."""

from functools import cached_property, lru_cache, partial

import numpy as np

from cbir.features.outline import Part
from cbir.learning.bags import Bags
from cbir.learning.mpdd import Concept
from cbir.ranking.corpus import NOTHING, Corpus, Ranking
from cbir.ranking.hits import Hit
from cbir.ranking.parts import matching_parts
from cbir.storage import attention, pictures, things
from cbir.storage.pictures import Ids

DEPTH = 60
_CHUNK = 100


class Lesson:
    """A concept, and the pictures that were marked yes and no to teach it.

    unpointed: the share of the yeses that came without a box. `ranker(corpus)` applies it.
    """

    def __init__(self, concept: Concept, yes: list[int], no: list[int], unpointed: float) -> None:
        self.concept, self.yes, self.no = concept, yes, no
        self.ranker = lru_cache(2)(partial(Ranker, concept, yes, no, unpointed))


class Ranker:
    """Results, questions and counts share one pass over the unmarked pictures."""

    def __init__(
        self, concept: Concept, yes: list[int], no: list[int], unpointed: float, corpus: Corpus
    ) -> None:
        self.corpus, self.concept, self._unpointed = corpus, concept, unpointed
        self.yes, self.marked = yes, yes + no
        self._ranked = 0, NOTHING

    @cached_property
    def yes_inside(self) -> np.ndarray:
        return self.corpus.among(self.yes)

    @cached_property
    def _unmarked_count(self) -> int:
        return self.corpus.size - len(self.corpus.among(self.marked))

    def unmarked(self, count: int, done: Ids = ()) -> Ranking:
        """At least the best `count` of the pictures that have no yes or no, and are not `done`."""
        depth, ranking = self._ranked
        if depth < count + len(done) and len(ranking.ids) < self._unmarked_count:
            depth = max(count + len(done), DEPTH)
            ranking = self.corpus.rank(self.concept, depth, self.marked)
            self._ranked = depth, ranking
            if things.is_wanted(self.corpus.db) and not self.corpus.is_detailed:
                attention.note(self.corpus.db, ranking.ids[:DEPTH].tolist())
        return ranking.without(done)

    def _scored(self, ids: Ids) -> Ranking:
        held = self.corpus.among(ids)
        return Ranking(held, self.corpus.bags.scores(self.concept, held))

    def best(self, count: int) -> Ranking:
        """The best `count`, marked or not."""
        return self.unmarked(count).joined(self._scored(self.marked)).best_first().take(slice(count))

    def matches(self, line: float = 0) -> np.ndarray:
        """The pictures marked yes, and the unmarked ones that score above the line."""
        count = self.likely(line) + DEPTH
        while len((ranking := self.unmarked(count)).ids) >= count and ranking.scores[count - 1] > line:
            count *= 2
        return np.append(self.yes_inside, ranking.ids[ranking.scores > line])

    @cached_property
    def _census(self) -> Ranking:
        return self.corpus.census(self.concept).without(self.marked)

    def likely(self, line: float = 0) -> int:
        """About how many matches there are. Past the shortlist, a sample stands for the rest."""
        scores = self.unmarked(DEPTH).scores
        found = int((scores > line).sum())
        if found >= DEPTH and len(scores) < self._unmarked_count and len(self._census.ids):
            found = max(found, round(self._unmarked_count * float((self._census.scores > line).mean())))
        return found + len(self.yes_inside)

    def candidates(self, count: int, done: Ids) -> Ranking:
        """What `count` questions may be chosen from, in no order.

        In a large corpus the line can lie far below any shortlist; a random sample reaches it.
        """
        ranking = self.unmarked(count, done)
        if len(self.unmarked(count).ids) == self._unmarked_count:
            return ranking
        return ranking.joined(self._census.without(done).without(ranking.ids))

    def hits(self, ids: np.ndarray) -> list[Hit]:
        """A hit for each file of the corpus that holds one of the pictures, in their order."""
        found, bags_of = [], self.corpus.bags if len(ids) <= _CHUNK else self.corpus.bags.passing
        for part in np.split(ids, range(_CHUNK, len(ids), _CHUNK)) if len(ids) else []:
            bags, holders, rows = (
                bags_of(part),
                self.corpus.holders(part),
                pictures.rows(self.corpus.db, part),
            )
            for picture, score, parts in zip(
                part.tolist(), self.concept.scores(bags).tolist(), self.parts(part, bags), strict=True
            ):
                _, digest, width, height, _ = rows[picture]
                boxes = [each.box for each in parts]
                for file in holders.get(picture, []):
                    found.append(Hit(file.path, score, boxes[0], boxes, digest, width, height, parts[0]))
        return found

    def parts(self, ids: Ids, bags: Bags) -> list[list[Part]]:
        """The parts of each picture that match, the best first."""
        return matching_parts(self.corpus.bags, self.concept, np.asarray(ids), bags, self._unpointed)
