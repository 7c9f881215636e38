"""Searches to compare with. They use the preset's model on the whole image, or on it and its tiles."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from benchmarks.data import WORK, Dataset
from cbir import Collection
from cbir.core.boxes import Box
from cbir.core.overlaps import overlaps
from cbir.core.vectors import unit
from cbir.decoding.decode import decode
from cbir.features.describe import histogram
from cbir.features.records import neural
from cbir.learning.selection import select_varied
from cbir.models.encoder import Encoder
from cbir.storage import files, pictures

Scorer = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""(positives, negatives, all vectors) to a score for each of all."""

VIEWS = np.array([(0, 0, 1, 1), *((x, y, x + 0.5, y + 0.5) for y in (0, 0.25, 0.5) for x in (0, 0.25, 0.5))])
"""The whole image, then tiles of half its size that overlap by half, as in SeeSaw."""
_FEW_MARKS, _NEIGHBOURS = 8, 10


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


def fitted_logistic(
    positives: np.ndarray, negatives: np.ndarray, vectors: np.ndarray
) -> tuple[np.ndarray, float]:
    """With 100 random vectors as weak negatives, weighted as the product weighs them."""
    groups = [
        positives,
        negatives,
        vectors[np.random.default_rng(0).choice(len(vectors), 100, replace=False)],
    ]
    counts = [len(group) for group in groups]
    weights = np.repeat(np.array([1, 0.7, 0.3 if len(negatives) else 1]) / np.maximum(counts, 1), counts)
    model = LogisticRegression(alpha=0.01).fit(np.vstack(groups), np.repeat([1, 0, 0], counts), weights)
    return model.coef_[0].astype(vectors.dtype), float(model.intercept_[0])


def logistic(positives: np.ndarray, negatives: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    weights, bias = fitted_logistic(positives, negatives, vectors)
    return vectors @ weights + bias


def tile_vectors(encoder: Encoder, path: str) -> np.ndarray:
    """(9, width). With the whole image that is ten runs of the model; cbir's two passes cost about eight."""
    doubled = np.asarray(Image.open(path).convert("RGB").resize((448, 448), Image.Resampling.BICUBIC))
    return np.array([encoder.image(doubled[y:y1, x:x1])[0] for x, y, x1, y1 in (VIEWS[1:] * 448).astype(int)])


class Vectors:
    """(images, views, width) for a data set, and a way to make a vector for a crop."""

    def __init__(self, dataset: Dataset, collection: Collection, tiled: bool = False) -> None:
        """Colour histograms under `classic`. Else the model's pooled output, in the indexer's precision."""
        self.paths = sorted(str(path) for folder in (dataset.pool, dataset.test) for path in folder.iterdir())
        self.row, preset = {path: i for i, path in enumerate(self.paths)}, collection.preset
        if preset.model:
            encoder = Encoder(preset)
            self.describe: Callable[[np.ndarray], np.ndarray] = lambda pixels: encoder.image(pixels)[0]
            ids = [files.picture_at(collection.db, path) for path in self.paths]
            vectors = neural(pictures.bags(collection.db, preset, ids).whole)[:, None]
        else:
            self.describe, vectors = (
                histogram,
                np.array([[histogram(decode(path).pixels)] for path in self.paths]),
            )
        if tiled:
            if not (kept := WORK / f"{dataset.folder.name}-{preset.name}-tiles.npy").exists():
                with ThreadPoolExecutor(cpu_count()) as pool:
                    np.save(kept, list(pool.map(lambda path: tile_vectors(encoder, path), self.paths)))
            vectors = np.hstack([vectors, np.load(kept)])
        self.plain = unit(vectors)
        self.mean = self.plain.mean(axis=(0, 1))
        self.centred = unit(self.plain - self.mean)


class Peer:
    """One search, which scores an image by its best view.

    The logistic peer has the product's tricks: it centres its vectors, describes the query's box by itself,
    takes its best results as positives while marks are few, and asks about varied uncertain images. The
    others mark their top results.
    """

    def __init__(self, vectors: Vectors, scorer: Scorer, query: str, box: Box | None = None) -> None:
        self._vectors, self._scorer, self._asked, self._marks = vectors, scorer, {query}, 0
        self._all = vectors.centred if scorer is logistic else vectors.plain
        self._marked: dict[bool, list[np.ndarray]] = {True: [], False: []}
        self._scores = np.zeros(self._all.shape[:2])
        self.mark(query, True, box)
        if box and scorer is logistic:
            self._marked[True].append(
                unit(unit(vectors.describe(decode(query).crop(box).pixels)) - vectors.mean)
            )

    def mark(self, path: str, relevant: bool, box: Box | None) -> None:
        """A no is about every view. A yes is about the one that fits its box, or else that scored best."""
        row = self._vectors.row[path]
        fits = overlaps(np.array([box]), VIEWS)[0, : self._all.shape[1]] if box else self._scores[row]
        self._marked[relevant] += [self._all[row, fits.argmax()]] if relevant else list(self._all[row])
        self._marks += 1

    def _scored(self, folder: Path) -> tuple[np.ndarray, np.ndarray]:
        flat = self._all.reshape(-1, self._all.shape[2])
        positives, negatives = (np.reshape(self._marked[each], (-1, flat.shape[1])) for each in (True, False))
        scores = self._scorer(positives, negatives, flat).reshape(len(self._all), -1)
        if self._scorer is logistic and self._marks < _FEW_MARKS:
            best = np.argsort(-scores.max(axis=1))[: _NEIGHBOURS + 1]
            trusted = np.vstack([positives.repeat(4, axis=0), self._all[best, scores[best].argmax(axis=1)]])
            scores = logistic(trusted, negatives, flat).reshape(len(self._all), -1)
        self._scores = scores
        rows = np.array([i for i, path in enumerate(self._vectors.paths) if path.startswith(str(folder))])
        return rows, scores.max(axis=1)[rows]

    def ranked(self, folder: Path) -> list[str]:
        rows, scores = self._scored(folder)
        return [self._vectors.paths[row] for row in rows[np.argsort(-scores)]]

    def ask(self, count: int, folder: Path) -> list[str]:
        rows, scores = self._scored(folder)
        free = np.array([self._vectors.paths[row] not in self._asked for row in rows])
        rows, scores = rows[free], scores[free]
        if self._scorer is logistic:
            marked = np.array(self._marked[True] + self._marked[False])
            picks = select_varied(np.abs(scores), self._all[rows, 0], marked, count)
        else:
            picks = np.argsort(-scores)[:count]
        paths = [self._vectors.paths[row] for row in rows[picks]]
        self._asked.update(paths)
        return paths


class TopPeer(Peer):
    """The logistic peer, marking its top results: better where matches are rare."""

    def ask(self, count: int, folder: Path) -> list[str]:
        paths = [path for path in self.ranked(folder) if path not in self._asked][:count]
        self._asked.update(paths)
        return paths
