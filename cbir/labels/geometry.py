"""How boxes lie on one another."""

import numpy as np
from numpy.typing import ArrayLike


def overlaps(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """(n, m) the intersection over union of (n, 4) and (m, 4) boxes."""
    one, other = np.reshape(first, (-1, 1, 4)), np.reshape(second, (1, -1, 4))
    sides = np.minimum(one[..., 2:], other[..., 2:]) - np.maximum(one[..., :2], other[..., :2])
    shared = sides.clip(0).prod(axis=-1)
    areas = [(boxes[..., 2:] - boxes[..., :2]).prod(axis=-1) for boxes in (one, other)]
    return shared / np.maximum(areas[0] + areas[1] - shared, 1e-12)
