"""A picture to everything that is stored of it."""

import os
import threading
from typing import TYPE_CHECKING

import cv2
import numpy as np

from cbir.core.errors import CbirError
from cbir.core.presets import Preset
from cbir.decoding.decode import Picture, encode_preview
from cbir.features import segment
from cbir.features.records import Description, put_neural, region_type, whole_type
from cbir.features.texture import region_features
from cbir.features.things import ThingFinder

if TYPE_CHECKING:
    from cbir.models.detector import Detector
    from cbir.models.encoder import Encoder

THUMBNAIL_SIDE = 256
_TEXTURE_SIDE = 128


def fingerprint(pixels: np.ndarray) -> bytes:
    """A 256-bit perceptual hash: the signs of the lowest frequencies."""
    grey = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (32, 32), interpolation=cv2.INTER_AREA)
    return np.packbits(cv2.dct(grey.astype(np.float32))[:16, :16] > 0).tobytes()


def histogram(pixels: np.ndarray) -> np.ndarray:
    """(512,) the square root of each 8 x 8 x 8 HSV bin's share, so of unit length."""
    hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL)
    counts = cv2.calcHist([hsv], [0, 1, 2], None, [8, 8, 8], [0, 256] * 3).ravel()
    return np.sqrt(counts / counts.sum())


class Describer:
    """Describes pictures under one preset. Safe to share between threads.

    The model loads when it is first needed. `threads` is per picture; 0 means every core.
    """

    def __init__(
        self, preset: Preset, threads: int = 1, model_dir: str | os.PathLike[str] | None = None
    ) -> None:
        self.preset, self._model_dir = preset, model_dir
        self._threads = threads
        self._encoder: Encoder | None = None
        self._detector: Detector | None = None
        self._lock = threading.RLock()

    @property
    def encoder(self) -> Encoder:
        from cbir.models.encoder import Encoder  # ONNX is slow to import, and `classic` needs none.

        with self._lock:
            self._encoder = self._encoder or Encoder(self.preset, self._threads, folder=self._model_dir)
            return self._encoder

    @property
    def detector(self) -> Detector:
        from cbir.models.detector import Detector

        with self._lock:
            self._detector = self._detector or Detector(self.encoder, self._threads, folder=self._model_dir)
            return self._detector

    @property
    def things(self) -> ThingFinder:
        return ThingFinder(self.encoder, self.detector)

    def __call__(self, picture: Picture) -> Description:
        whole, regions = self.bag(picture.pixels)
        return Description(
            picture.digest,
            picture.width,
            picture.height,
            fingerprint(picture.pixels),
            encode_preview(picture.pixels, THUMBNAIL_SIDE, quality=56),
            self.preset.name,
            whole.tobytes(),
            regions.tobytes(),
        )

    def bag(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The whole picture's record (1,), and its regions' (n_regions,)."""
        preset, grid = self.preset, self.preset.grid
        small = cv2.resize(pixels, (_TEXTURE_SIDE, _TEXTURE_SIDE), interpolation=cv2.INTER_AREA)
        if preset.model:
            pooled, patches = self.encoder.image(pixels)
            masks = segment.by_patches(patches, grid)
        else:
            masks = segment.by_colour(small, grid)
        whole, regions = np.zeros(1, whole_type(preset)), np.zeros(len(masks), region_type(preset))
        if preset.model:
            put_neural(whole, pooled[None])
            put_neural(regions, masks.astype(np.float32) @ patches)
        cells = masks.argmax(axis=0).reshape(grid, grid).astype(np.uint8)
        features = region_features(
            small, cv2.resize(cells, small.shape[:2], interpolation=cv2.INTER_NEAREST_EXACT)
        )
        regions["classic"], regions["mask"] = features, np.packbits(masks, axis=1)
        whole["classic"] = masks.mean(axis=1) @ features
        whole["histogram"] = np.rint(255 * histogram(small))
        return whole, regions


def device_of(preset: Preset) -> str:
    """For showing: "cpu", "gpu", or why the one asked for cannot be used."""
    if not preset.model:
        return "cpu"
    from cbir.models.runtime import best_precision, device

    try:
        if device() == "gpu":
            best_precision()
        return device()
    except CbirError as error:
        return str(error)
