"""Plain learners on cbir's own stored things, to show what its learner adds to its features."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from cbir import Collection
from cbir.core.boxes import Box
from cbir.core.overlaps import overlaps
from cbir.features.thing_records import WIDTH, ThingWeights, thing_boxes, thing_vectors
from cbir.ranking.embedder import chunks

_RANDOM, _RIVALS = 100, 4


class ThingPeer:
    """This fits a logistic regression to each yes's boxed thing and the likest things of the others.

    It uses only the `features`, scores a picture by its best thing, and marks its top results.
    """

    def __init__(self, collection: Collection, features: slice, query: str, box: Box | None) -> None:
        self._collection, self._features, self._asked = collection, features, {query}
        self._corpus, self._keys, self._noes = collection.corpus(), list[np.ndarray](), list[int]()
        self._point = np.zeros(WIDTH, np.float32)
        self.mark(query, True, box)

    def mark(self, path: str, relevant: bool, box: Box | None) -> None:
        picture = self._collection.images.find(path)
        if not relevant:
            self._noes.append(picture)
            return
        things = self._corpus.bags.stored([picture]).things.instances
        vectors = thing_vectors(things)
        fits = overlaps(np.array([box]), thing_boxes(things))[0] if box else vectors @ self._point
        self._keys.append(vectors[fits.argmax(), self._features])

    def _fit(self) -> None:
        others = self._corpus.bags.stored([*self._noes, *self._corpus.sample(_RANDOM)]).things
        usual = thing_vectors(others.instances[::20]).mean(axis=0)[self._features]
        self._point[self._features] = np.mean(self._keys, axis=0) - usual
        rows = others.strongest(ThingWeights(self._point[None])(others.instances)[:, 0], _RIVALS)
        answered, keys = others.owner[rows] < len(self._noes), len(self._keys)
        weights = np.where(answered, 0.7 / max(1, answered.sum()), 0.3 / (~answered).sum())
        model = LogisticRegression(alpha=1 / 30).fit(
            np.vstack([self._keys, thing_vectors(others.instances[rows])[:, self._features]]),
            np.repeat([1, 0], [keys, len(rows)]),
            np.concatenate([np.full(keys, 1 / keys), weights / weights.sum()]),
        )
        self._point[self._features] = model.coef_[0]

    def ranked(self, folder: Path) -> list[str]:
        self._fit()
        corpus, weights = self._collection.corpus(folder), ThingWeights(self._point[None])
        bags = (corpus.bags.stored(part).things for part in chunks(corpus.ids))
        scores = np.concatenate([each.max(weights(each.instances)[:, 0]) for each in bags])
        holders = corpus.holders(corpus.ids)
        return [file.path for each in corpus.ids[np.argsort(-scores)].tolist() for file in holders[each]]

    def ask(self, count: int, folder: Path) -> list[str]:
        paths = [path for path in self.ranked(folder) if path not in self._asked][:count]
        self._asked.update(paths)
        return paths
