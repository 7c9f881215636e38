"""How boxes overlap. They come as (..., n, 4) arrays of x0, y0, x1, y1."""

import numpy as np


def sides(boxes: np.ndarray) -> np.ndarray:
    return boxes[..., 2:] - boxes[..., :2]


def areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def shared_areas(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the (..., n, m) area that each of n boxes has in common with each of m."""
    a, b = first[..., :, None, :], second[..., None, :, :]
    across = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    down = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.maximum(across, 0) * np.maximum(down, 0)


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the (..., n, m) intersection over union (IoU) of each of n boxes with each of m."""
    shared = shared_areas(first, second)
    return shared / np.maximum(areas(first)[..., :, None] + areas(second)[..., None, :] - shared, 1e-12)
