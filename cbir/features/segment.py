"""Cuts a picture into regions: a SOM, then speck removal, then merging."""

from functools import cache

import cv2
import numpy as np

from cbir.features.som import BatchSom

_PASSES = 8


@cache
def _blur(grid: int, sigma: float) -> np.ndarray:
    """(cells, cells): multiplying by it smooths values that lie on a square grid."""
    line = np.exp(-((np.arange(grid)[:, None] - np.arange(grid)) ** 2) / (2 * sigma**2))
    line /= line.sum(axis=1, keepdims=True)
    return np.kron(line, line).astype(np.float32)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)


def cluster(features: np.ndarray, side: int) -> np.ndarray:
    """(cells, d) to the (cells,) winning units of a side x side map."""
    som = BatchSom(side, features.shape[1])
    som.start_on_principal_plane(features)
    som.train_vectorised(features, _PASSES)
    return som.winners(features)


def remove_specks(labels: np.ndarray) -> np.ndarray:
    """Give each cell of (h, w) the label that is commonest around it; its own wins ties."""
    members = (labels[..., None] == np.arange(labels.max() + 1)).astype(np.float32)
    votes = cv2.blur(members, (3, 3)).reshape(members.shape)
    return (votes + 0.17 * members).argmax(axis=2)


def merge(labels: np.ndarray, features: np.ndarray, smallest: int, alike: float) -> np.ndarray:
    """Join regions of under `smallest` cells, and pairs with means closer than `alike`, to their nearest.

    labels: (cells,). features: (cells, d). Returns (n_regions, cells) bool, the largest first.
    """
    masks = labels == np.unique(labels)[:, None]
    sums = masks.astype(np.float32) @ features
    while len(masks) > 1:
        sizes = masks.sum(axis=1)
        means = sums / sizes[:, None]
        lengths = (means**2).sum(axis=1)
        apart = lengths[:, None] + lengths - 2 * means @ means.T
        np.fill_diagonal(apart, np.inf)
        source = sizes.argmin() if sizes.min() < smallest else apart.min(axis=1).argmin()
        target = apart[source].argmin()
        if sizes[source] >= smallest and apart[source, target] >= alike**2:
            break
        masks[target] |= masks[source]
        sums[target] += sums[source]
        masks, sums = np.delete(masks, source, axis=0), np.delete(sums, source, axis=0)
    return masks[np.argsort(-masks.sum(axis=1), kind="stable")]


def by_colour(pixels: np.ndarray, grid: int) -> np.ndarray:
    """(h, w, 3) uint8 to (n_regions, grid x grid) masks."""
    small = cv2.resize(pixels, (grid, grid), interpolation=cv2.INTER_AREA)
    colours = small.reshape(-1, 3).astype(np.float32) / 255
    labels = remove_specks(cluster(colours, 3).reshape(grid, grid))
    return merge(labels.ravel(), colours, smallest=grid * grid // 50, alike=0.1)


def by_patches(patches: np.ndarray, grid: int) -> np.ndarray:
    """A model's (grid x grid, d) patch features to (n_regions, grid x grid) masks."""
    features = _unit(patches)
    features = _unit(_blur(grid, 0.6) @ _unit(features - features.mean(axis=0)))
    labels = remove_specks(cluster(features, 4).reshape(grid, grid))
    return merge(labels.ravel(), features, smallest=2, alike=0.4)
