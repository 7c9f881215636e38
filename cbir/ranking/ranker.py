"""A concept applied to a corpus: what searches and labels have in common."""

import math

import numpy as np

from cbir.images import Region
from cbir.learning.bags import Bags
from cbir.learning.mpdd import Concept
from cbir.ranking.corpus import Corpus, Ranking
from cbir.ranking.hits import Hit, hits_for
from cbir.recent import Recent
from cbir.records import unpacked_masks
from cbir.storage import files
from cbir.storage.database import Database
from cbir.storage.files import PathLike
from cbir.storage.pictures import Ids
from cbir.vision.outline import centrality

DEPTH = 60
_CHUNK = 100
_NEARLY = 0.7
_LEAN = 0.35


class Ranker:
    """unpointed: the share of the concept's examples that came without a box."""

    def __init__(self, db: Database, corpus: Corpus, concept: Concept, unpointed: float) -> None:
        self._db, self.corpus, self.concept, self._unpointed = db, corpus, concept, unpointed
        self._rankings: Recent[tuple[float, Ranking]] = Recent(2)
        self._surveys: Recent[Ranking] = Recent(2)

    def ranking(self, count: int, within: PathLike | None) -> Ranking:
        """At least the best `count`. Results, questions and the estimate share one pass."""
        key = files.bounds(within)
        kept = self._rankings.get(key)
        if kept is None or kept[0] < count:
            depth = max(count, DEPTH)
            ranking = self.corpus.rank(self.concept, depth, within)
            whole = len(ranking.ids) == self.corpus.size(within)
            kept = self._rankings.put(key, (math.inf if whole else depth, ranking))
        return kept[1]

    def above_zero(self, within: PathLike | None) -> np.ndarray:
        """Every picture that scores above 0."""
        count = self.likely(within) + DEPTH
        while len((ranking := self.ranking(count, within)).ids) >= count and ranking.scores[count - 1] > 0:
            count *= 2
        return ranking.ids[ranking.scores > 0]

    def _surveyed(self, within: PathLike | None) -> Ranking:
        """The census and its scores, in no order."""
        ids, bags = self.corpus.census(within)
        return self._surveys.fetch(files.bounds(within), lambda: Ranking(ids, self.concept.scores(bags)))

    def likely(self, within: PathLike | None) -> int:
        """About how many pictures score above 0. Past the shortlist, a sample stands for the rest."""
        scores = self.ranking(DEPTH, within).scores
        found, size = int((scores > 0).sum()), self.corpus.size(within)
        if len(scores) == size or found < DEPTH:
            return found
        return max(found, round(size * float((self._surveyed(within).scores > 0).mean())))

    def candidates(self, done: list[int], count: int, within: PathLike | None) -> Ranking:
        """Pictures, other than those done, that `count` questions may be chosen from; in no order.

        In a large collection the boundary can lie far below any shortlist; a random sample reaches it.
        """
        depth = DEPTH
        while True:
            ids, scores = self.ranking(depth, within)
            free = ~np.isin(ids, done)
            if free.sum() >= count or len(ids) < depth:
                break
            depth = max(2 * depth, len(done) + count)
        if len(ids) < self.corpus.size(within):
            sample = self._surveyed(within)
            extra = ~np.isin(sample.ids, ids) & ~np.isin(sample.ids, done)
            return Ranking(
                np.append(ids[free], sample.ids[extra]), np.append(scores[free], sample.scores[extra])
            )
        return Ranking(ids[free], scores[free])

    def hits(self, ids: np.ndarray, within: PathLike | None) -> list[Hit]:
        """A hit for each file below `within` that holds one of the pictures, in their order."""
        found = []
        for start in range(0, len(ids), _CHUNK):
            part = ids[start : start + _CHUNK]
            bags = self.corpus.bags(part)
            found += hits_for(self._db, part, self.concept.scores(bags), self.parts(part, bags), within)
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
