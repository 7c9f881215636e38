"""Whether two pictures are one, resized or compressed again: first at a glance, then on their pixels."""

from typing import NamedTuple

import cv2
import numpy as np

SKETCH_SIDE = 48
COMPARED_SIDE = 1600
"""Enough to read the figures on a page."""

_MOST_SKETCH_CHANGE = 48
_MOST_MEAN_SKETCH_CHANGE = 6
# Compression errs a little at every edge: up to 12 grey levels in a photograph and 20 on a page of text, at
# JPEG quality 40. One changed digit differs by 45 or more, and only there.
_FLOOR, _CEILING = 14, 28
# Resizing can drop an odd row, which moves the rest by up to half a pixel. Compression moves nothing.
_MOST_RESIZED_SHIFT, _MOST_SHIFT = 0.6, 0.08
_CHANGE_PER_SHIFT = 110


class Difference(NamedTuple):
    """These are the greatest local difference of two pictures and its standard deviation, in grey levels."""

    worst: float
    spread: float


def sketch(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(pixels, (SKETCH_SIDE, SKETCH_SIDE), interpolation=cv2.INTER_AREA)


def at_a_glance(one: np.ndarray, other: np.ndarray) -> float | None:
    """How much two sketches differ, or None if it is too much for copies."""
    change = cv2.absdiff(one, other)
    worst, mean = float(change.max()), float(change.mean())
    return worst + mean if worst <= _MOST_SKETCH_CHANGE and mean <= _MOST_MEAN_SKETCH_CHANGE else None


def on_pixels(larger: np.ndarray, smaller: np.ndarray, resized: bool) -> Difference | None:
    """Return how two grey pictures differ, or None if it is too much for copies.

    `resized` says that their originals differ in size.
    """
    larger = cv2.resize(larger, smaller.shape[::-1], interpolation=cv2.INTER_AREA)
    change = cv2.GaussianBlur(larger.astype(np.float32) - smaller, (0, 0), 1)
    worst, most_shift = float(np.abs(change).max()), _MOST_RESIZED_SHIFT if resized else _MOST_SHIFT
    if worst > _CEILING + _CHANGE_PER_SHIFT * most_shift:
        return None
    shift = _shift(change - change.mean(), cv2.GaussianBlur(smaller.astype(np.float32), (0, 0), 1))
    allowed = min(_FLOOR + 1.5 * np.percentile(np.abs(change[::2, ::2]), 99.9), _CEILING)
    is_close = shift <= most_shift and worst <= allowed + _CHANGE_PER_SHIFT * shift
    return Difference(worst, float(change.std())) if is_close else None


def _shift(change: np.ndarray, picture: np.ndarray) -> float:
    """The displacement, in pixels, that best explains a change to a picture."""
    slopes = (cv2.Sobel(picture, -1, dx, 1 - dx, scale=1 / 8) for dx in (0, 1))
    return float(
        np.hypot(*(np.vdot(change, each) / (np.vdot(each, each) + 0.1 * each.size) for each in slopes))
    )
