"""A thing's shape, as histograms of oriented gradients. They tell a 30 from an 80, which the models blur."""

import cv2
import numpy as np

_SIDE, _CELLS, _BINS = 32, 8, 8
_centres = (np.arange(_SIDE) + 0.5) * _CELLS / _SIDE - 0.5
_POOL = (1 - np.abs(_centres - np.arange(_CELLS)[:, None])).clip(0).astype(np.float32)
_NEAR = (1 - np.abs(np.arange(_CELLS) - np.arange(_CELLS)[:, None]) / 2).clip(0).astype(np.float32)
_NEAR /= _NEAR.sum(axis=1, keepdims=True)


def _crop(grey: np.ndarray, box: np.ndarray) -> np.ndarray:
    """A small box is cut between pixels: half a pixel is much of it."""
    x0, y0, x1, y1 = (box * np.tile(grey.shape[::-1], 2)).tolist()
    size = max(2, round(x1 - x0)), max(2, round(y1 - y0))
    crop = cv2.getRectSubPix(grey, size, ((x0 + x1 - 1) / 2, (y0 + y1 - 1) / 2))
    return cv2.resize(
        crop, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA if size[0] > _SIDE else cv2.INTER_CUBIC
    )


def gradient_histograms(pixels: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(h, w, 3) uint8 and (n, 4) fractions to (n, 512), whatever each crop's brightness and contrast."""
    grey = cv2.transform(pixels, np.full((1, 3), 1 / 3))
    crops = np.sqrt(np.array([_crop(grey, box) for box in boxes], np.float32) + 4)
    down, across = np.gradient(crops / (crops.std(axis=(1, 2), keepdims=True) + 0.2), axis=(1, 2))
    turn = np.arctan2(down, across)[:, None] * np.float32(_BINS / 2 / np.pi)
    apart = np.abs(turn - np.arange(-_BINS // 2, _BINS // 2, dtype=np.float32)[:, None, None])
    votes = np.hypot(down, across)[:, None] * (1 - np.minimum(apart, _BINS - apart)).clip(0)
    cells = _POOL @ votes @ _POOL.T
    energy = np.square(cells).sum(axis=1, keepdims=True)
    local = _NEAR @ energy @ _NEAR.T + 0.02 * energy.mean(axis=(2, 3), keepdims=True) + 1e-6
    histograms = np.sqrt(cells / np.sqrt(local)).reshape(len(boxes), -1)
    return histograms - histograms.mean(axis=1, keepdims=True)
