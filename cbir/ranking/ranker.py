"""A concept applied to a corpus: what searches and labels have in common."""

from functools import cached_property, lru_cache, partial

import numpy as np

from cbir.learning.bags import Bags
from cbir.learning.mpdd import Concept
from cbir.ranking.corpus import Corpus, Ranking
from cbir.ranking.hits import Hit
from cbir.records import unpacked_masks
from cbir.storage import pictures
from cbir.storage.pictures import Ids
from cbir.vision.outline import Region, centrality

DEPTH = 60
_CHUNK = 100
_NEARLY = 0.7
_LEAN = 0.35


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
        self._ranked = 0, Ranking(np.zeros(0, np.int64), np.zeros(0))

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
        return ranking.without(done)

    def _scored(self, ids: Ids) -> Ranking:
        held = self.corpus.among(ids)
        return Ranking(held, self.concept.scores(self.corpus.bags(held)))

    def best(self, count: int) -> Ranking:
        """The best `count`, marked or not."""
        return self.unmarked(count).joined(self._scored(self.marked)).best_first().take(slice(count))

    def matches(self, line: float = 0) -> np.ndarray:
        """The pictures marked yes, and the unmarked ones that score above the line."""
        count = self.likely(line) + DEPTH
        while len((ranking := self.unmarked(count)).ids) >= count and ranking.scores[count - 1] > line:
            count *= 2
        return np.append(self.corpus.among(self.yes), ranking.ids[ranking.scores > line])

    @cached_property
    def _census(self) -> Ranking:
        return self.corpus.census(self.concept).without(self.marked)

    def likely(self, line: float = 0) -> int:
        """About how many matches there are. Past the shortlist, a sample stands for the rest."""
        scores = self.unmarked(DEPTH).scores
        found = int((scores > line).sum())
        if found >= DEPTH and len(scores) < self._unmarked_count and len(self._census.ids):
            found = max(found, round(self._unmarked_count * float((self._census.scores > line).mean())))
        return found + len(self.corpus.among(self.yes))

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
        found = []
        for part in np.split(ids, range(_CHUNK, len(ids), _CHUNK)) if len(ids) else []:
            bags, holders, rows = (
                self.corpus.bags(part),
                self.corpus.holders(part),
                pictures.rows(self.corpus.db, part),
            )
            for picture, score, region in zip(
                part.tolist(), self.concept.scores(bags).tolist(), self.parts(part, bags), strict=True
            ):
                _, digest, width, height, _ = rows[picture]
                for file in holders.get(picture, []):
                    found.append(
                        Hit(file.path, score, region.box, [region.box], digest, width, height, region)
                    )
        return found

    def parts(self, ids: Ids, bags: Bags) -> list[Region]:
        """The part of each picture that matches: its best region, and those that score nearly as well."""
        regions = self.corpus.bags.stored(ids).regions
        masks = unpacked_masks(regions, self.corpus.preset.grid)
        scores = _spread(bags, self.concept.instance_scores(bags))
        if self._unpointed:
            # A model keeps what it knows of the whole picture in its plain patches, so the sky can outscore
            # the aeroplane. Until a box says otherwise, lean toward unusual, detailed and central regions.
            contrast, central = (
                np.sqrt(regions["classic"][:, 3], dtype=np.float32),
                centrality(masks) / masks.sum(axis=(1, 2)),
            )
            signs = np.column_stack([self.corpus.space.oddness(regions), contrast, central])
            scores = _spread(bags, scores + _LEAN * self._unpointed * _spread(bags, signs).sum(axis=1))
        chosen = scores >= _NEARLY
        return [
            Region(masks[rows][chosen[rows]].max(axis=0))
            for rows in map(slice, bags.starts, bags.starts + bags.sizes)
        ]


def _spread(bags: Bags, values: np.ndarray) -> np.ndarray:
    """Rescale (n_instances, ...) so that each bag's greatest is 1, and its least 0 if it differs."""
    best, worst = bags.max(values)[bags.owner], -bags.max(-values)[bags.owner]
    return 1 - (best - values) / np.maximum(best - worst, 1e-9)
