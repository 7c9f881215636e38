"""The bags of the three methods that Wang, Li and Zhang compare with, as that paper describes them.

Each function takes (SIDE, SIDE, 3) float32 pixels in 0..1 and returns (n_instances, d).
"""

from collections.abc import Sequence
from functools import cache
from itertools import product

import cv2
import numpy as np
from PIL import Image
from scipy import fft

from cbir.features.segment import cluster
from cbir.learning.bags import Bags

SIDE = 128
_SOM_GRID = 32
_FREQUENCIES = (0.05, 0.1, 0.2, 0.4)  # Cycles a pixel, an octave apart.
_ORIENTATIONS = 6

# (start, stop) in quarters of a side. The paper gives the windows' number, but not their layout.
_ALL, _HALVES, _MOST = [(0, 4)], [(0, 2), (1, 3), (2, 4)], [(0, 3), (1, 4)]
_WINDOWS = [*product(_ALL + _HALVES, repeat=2), *product(_MOST, repeat=2)]


def _shrunk(pixels: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)


def blobs_with_neighbours(pixels: np.ndarray) -> np.ndarray:
    """Maron and Ratan, (9, 15): a 2 x 2 blob's colour in an 8 x 8 picture, and its neighbours' less that."""
    small = _shrunk(pixels, 8)
    blobs = (small[:-1, :-1] + small[1:, :-1] + small[:-1, 1:] + small[1:, 1:]) / 4
    centre = blobs[2:5, 2:5]
    around = [blobs[:3, 2:5], blobs[4:, 2:5], blobs[2:5, :3], blobs[2:5, 4:]]
    return np.dstack([centre, *(each - centre for each in around)]).reshape(9, 15)


def grey_regions(pixels: np.ndarray) -> np.ndarray:
    """Yang and Lozano-Pérez, (40, 64): 20 overlapping windows and their mirror images, at 8 x 8."""
    grey, step = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), SIDE // 4
    windows = np.array(
        [_shrunk(grey[y0 * step : y1 * step, x0 * step : x1 * step], 8) for (y0, y1), (x0, x1) in _WINDOWS]
    )
    vectors = np.vstack([windows, windows[:, :, ::-1]]).reshape(-1, 64)
    # So normalised, the distance between two windows ranks as their correlation does.
    vectors -= vectors.mean(axis=1, keepdims=True)
    return vectors / np.maximum(vectors.std(axis=1, keepdims=True), 1e-3)


@cache
def _gabor_bank() -> np.ndarray:
    """(24, SIDE, SIDE) frequency responses, each about an octave wide."""
    v, u = np.meshgrid(fft.fftfreq(SIDE), fft.fftfreq(SIDE), indexing="ij")
    bank = [
        np.exp(-((u - f * np.cos(angle)) ** 2 + (v - f * np.sin(angle)) ** 2) / (2 * (0.28 * f) ** 2))
        for f, angle in product(_FREQUENCIES, np.arange(_ORIENTATIONS) * np.pi / _ORIENTATIONS)
    ]
    return np.array(bank, np.float32)


def colour_with_gabor(pixels: np.ndarray) -> np.ndarray:
    """Dai and Zhou, (4 at most, 27): mean colour and Gabor magnitudes in each region of a 2 x 2 SOM."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    magnitudes = np.abs(fft.ifft2(fft.fft2(grey - grey.mean()) * _gabor_bank()))
    cells = _shrunk(np.dstack([pixels, *magnitudes]), _SOM_GRID).reshape(_SOM_GRID**2, -1)
    regions = cluster(np.ascontiguousarray(cells[:, :3]), 2)
    return np.array([cells[regions == region].mean(axis=0) for region in np.unique(regions)])


RIVALS = {
    "Dai and Zhou": colour_with_gabor,
    "Maron and Ratan": blobs_with_neighbours,
    "Yang and Lozano-Pérez": grey_regions,
}


def _read(path: str) -> np.ndarray:
    with Image.open(path) as image:
        return _shrunk(np.asarray(image.convert("RGB")), SIDE).astype(np.float32) / 255


def rival_bags(paths: Sequence[str]) -> dict[str, Bags]:
    """Each rival's bags of these pictures."""
    described = [[describe(pixels) for describe in RIVALS.values()] for pixels in map(_read, paths)]
    return dict(zip(RIVALS, map(Bags.of, zip(*described, strict=True)), strict=True))
