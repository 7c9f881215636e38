"""The paper's region features: mean colour and co-occurrence texture."""

import cv2
import numpy as np

LEVELS = 16
DISTANCES = (1, 2, 4)
FEATURES = 3 + 4 * len(DISTANCES)


def cooccurrence(levels: np.ndarray, regions: np.ndarray, distance: int) -> np.ndarray:
    """Symmetric, normalised co-occurrence matrices of pixels `distance` apart, across and down.

    levels: (h, w) grey levels below LEVELS. regions: (h, w) region numbers from 0.
    Returns (n_regions, LEVELS, LEVELS). Only pairs that lie in one region count.
    """
    count = int(regions.max()) + 1
    first = (regions.astype(np.intp) * LEVELS + levels) * LEVELS
    totals = np.zeros(count * LEVELS * LEVELS)
    for near, far in ((np.s_[:, :-distance], np.s_[:, distance:]), (np.s_[:-distance], np.s_[distance:])):
        pairs = (first[near] + levels[far])[regions[near] == regions[far]]
        totals += np.bincount(pairs, minlength=len(totals))
    matrices = totals.reshape(count, LEVELS, LEVELS)
    matrices = matrices + matrices.transpose(0, 2, 1)
    # A region too thin to hold a pair is taken to be smooth.
    matrices[~matrices.any(axis=(1, 2)), 0, 0] = 1
    return matrices / matrices.sum(axis=(1, 2), keepdims=True)


def statistics(matrices: np.ndarray) -> np.ndarray:
    """Contrast, energy, entropy and correlation: (n, LEVELS, LEVELS) to (n, 4)."""
    level = np.arange(LEVELS)
    contrast = (matrices * (level[:, None] - level) ** 2).sum(axis=(1, 2))
    energy = np.sqrt((matrices**2).sum(axis=(1, 2)))
    entropy = -(matrices * np.log(np.where(matrices > 0, matrices, 1))).sum(axis=(1, 2))
    marginal = matrices.sum(axis=1)
    variance = marginal @ level**2 - (marginal @ level) ** 2
    # In a symmetric matrix, contrast = 2 x (variance - covariance).
    correlation = 1 - contrast / (2 * np.maximum(variance, 1e-12))
    return np.stack([contrast, energy, entropy, correlation], axis=1)


def region_features(pixels: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """Mean R, G, B in 0..1, then the four statistics at each of DISTANCES.

    pixels: (h, w, 3) uint8. regions: (h, w) region numbers from 0. Returns (n_regions, FEATURES).
    """
    flat = regions.ravel().astype(np.intp)
    sums = np.stack([np.bincount(flat, pixels[..., channel].ravel()) for channel in range(3)], axis=1)
    colour = sums / (255 * np.maximum(np.bincount(flat), 1)[:, None])
    levels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) // (256 // LEVELS)
    texture = [statistics(cooccurrence(levels, regions, distance)) for distance in DISTANCES]
    return np.hstack([colour, *texture]).astype(np.float32)
