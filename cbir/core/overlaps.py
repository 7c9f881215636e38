"""How boxes overlap. They come as (n, 4) arrays of x0, y0, x1, y1."""

import numpy as np


def areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)


def shared_areas(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n, m)."""
    sides = np.minimum(first[:, None, 2:], second[:, 2:]) - np.maximum(first[:, None, :2], second[:, :2])
    return sides.clip(0).prod(axis=2)


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n, m) intersection over union."""
    shared = shared_areas(first, second)
    return shared / np.maximum(areas(first)[:, None] + areas(second) - shared, 1e-12)


def suppressed(boxes: np.ndarray, scores: np.ndarray, same: float, most: int) -> np.ndarray:
    """The best `most` boxes, without those that overlap a better one by over `same`, or score -inf."""
    left, kept = np.array(scores, float), list[int]()
    while len(kept) < most and left.max(initial=-np.inf) > -np.inf:
        kept.append(best := int(left.argmax()))
        left[overlaps(boxes[best, None], boxes)[0] > same] = left[best] = -np.inf
    return np.array(kept, np.intp)
