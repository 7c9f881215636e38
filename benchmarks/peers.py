"""Whole-image searches to compare with. Each sees one vector an image, and no box unless it says so."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from benchmarks.data import WORK, Dataset
from cbir import Collection
from cbir.boxes import Box
from cbir.learning.selection import select_varied
from cbir.learning.space import unit
from cbir.models.encoder import Encoder
from cbir.models.precision import Precision
from cbir.presets import Preset
from cbir.reading.decode import decode
from cbir.records import neural
from cbir.storage import files, pictures
from cbir.vision.describe import histogram

Scorer = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""(positives, negatives, all vectors) to a score for each of all."""


def rocchio(positives: np.ndarray, negatives: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return vectors @ (2 * positives.mean(axis=0) - (negatives.mean(axis=0) if len(negatives) else 0))


def svm(
    positives: np.ndarray, negatives: np.ndarray, vectors: np.ndarray, kernel: str = "linear"
) -> np.ndarray:
    if not len(negatives):
        return rocchio(positives, negatives, vectors)
    wanted = np.arange(len(positives) + len(negatives)) < len(positives)
    model = SVC(kernel=kernel, C=10, class_weight="balanced").fit(np.vstack([positives, negatives]), wanted)
    return model.decision_function(vectors)


def logistic(positives: np.ndarray, negatives: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """With 100 random images as weak negatives, weighted as the product weighs them."""
    groups = [
        positives,
        negatives,
        vectors[np.random.default_rng(0).choice(len(vectors), 100, replace=False)],
    ]
    counts = [len(group) for group in groups]
    weights = np.repeat(np.array([1, 0.7, 0.3 if len(negatives) else 1]) / np.maximum(counts, 1), counts)
    model = LogisticRegression(C=100).fit(np.vstack(groups), np.repeat([1, 0, 0], counts), weights)
    return vectors @ model.coef_[0].astype(vectors.dtype) + model.intercept_[0]


class Vectors:
    """A vector for each image of a data set, and a way to make one for a crop."""

    def __init__(
        self, paths: list[str], vectors: np.ndarray, describe: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        self.paths, self.row = paths, {path: i for i, path in enumerate(paths)}
        self.plain, self._describe = unit(vectors), describe
        self.centred = unit(self.plain - self.plain.mean(axis=0))

    @classmethod
    def of(cls, dataset: Dataset, collection: Collection, fp32: bool) -> "Vectors":
        """Colour histograms under `classic`. Else the model's pooled output: in fp32, or as indexed."""
        paths = sorted(str(path) for folder in (dataset.pool, dataset.test) for path in folder.iterdir())
        preset: Preset = collection.preset
        if not preset.model:
            return cls(paths, np.array([histogram(decode(path).pixels) for path in paths]), histogram)
        encoder = Encoder(preset, precision=Precision.FLOAT if fp32 else None)

        def describe(pixels: np.ndarray) -> np.ndarray:
            return encoder.image(pixels)[0]

        if not fp32:
            ids = [files.picture_at(collection.db, path) for path in paths]
            return cls(paths, neural(pictures.bags(collection.db, preset, ids).whole), describe)
        kept = WORK / f"{dataset.folder.name}-{preset.name}-fp32.npy"
        if not kept.exists():
            with ThreadPoolExecutor(cpu_count()) as pool:
                np.save(kept, list(pool.map(lambda path: describe(decode(path).pixels), paths)))
        return cls(paths, np.load(kept), describe)

    def centred_crop(self, path: str, box: Box) -> np.ndarray:
        return unit(unit(self._describe(decode(path).crop(box).pixels)) - self.plain.mean(axis=0))


class Peer:
    """One search. The logistic peer centres its vectors and asks varied uncertain images.

    The others mark their top results.
    """

    def __init__(self, vectors: Vectors, scorer: Scorer, query: str, crop: Box | None = None) -> None:
        self._vectors, self._scorer, self._asked = vectors, scorer, {query}
        self._all = vectors.centred if scorer is logistic else vectors.plain
        self._marked = {
            True: [vectors.centred_crop(query, crop) if crop else self._all[vectors.row[query]]],
            False: [],
        }

    def mark(self, path: str, relevant: bool, box: Box | None) -> None:
        self._marked[relevant].append(self._all[self._vectors.row[path]])

    def _scored(self, folder: Path) -> tuple[np.ndarray, np.ndarray]:
        positives, negatives = (
            np.reshape(self._marked[each], (-1, self._all.shape[1])) for each in (True, False)
        )
        rows = np.array([i for i, path in enumerate(self._vectors.paths) if path.startswith(str(folder))])
        return rows, self._scorer(positives, negatives, self._all)[rows]

    def ranked(self, folder: Path) -> list[str]:
        rows, scores = self._scored(folder)
        return [self._vectors.paths[row] for row in rows[np.argsort(-scores)]]

    def ask(self, count: int, folder: Path) -> list[str]:
        rows, scores = self._scored(folder)
        free = np.array([self._vectors.paths[row] not in self._asked for row in rows])
        rows, scores = rows[free], scores[free]
        if self._scorer is logistic:
            marked = np.array(self._marked[True] + self._marked[False])
            picks = select_varied(np.abs(scores), self._all[rows], marked, count)
        else:
            picks = np.argsort(-scores)[:count]
        paths = [self._vectors.paths[row] for row in rows[picks]]
        self._asked.update(paths)
        return paths
