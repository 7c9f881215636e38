"""Reduce pictures that are read as arrays of samples, of any depth, a band at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cbir.reading.frame import Size, band_rows, fit, shrink
from cbir.reading.tone import Levels, find_levels

# Deep samples are read twice, for their levels and then for the picture. Up to here they are kept instead.
_KEEP_SAMPLES = 40_000_000


@dataclass(frozen=True)
class Raster:
    """A picture's samples, not yet read."""

    bands: Callable[[], Iterator[NDArray]]  # Each is (rows, width, channels); spare channels come last.
    size: Size
    mode: str  # Pillow's name for the channels.
    deep: bool
    white: int | None = None  # When the file states it.

    def reduce(self, max_side: int) -> Image.Image:
        images = (
            Image.frombytes(self.mode, (band.shape[1], band.shape[0]), band.tobytes())
            for band in self._eight_bit_bands()
        )
        return shrink(images, self.size, fit(self.size, max_side))

    def _eight_bit_bands(self) -> Iterator[NDArray[np.uint8]]:
        channels = len(self.mode)
        if not self.deep:
            yield from (band[..., :channels] for band in self.bands())
            return
        colours = len(self.mode.rstrip("Aa"))
        kept = list(self.bands()) if self.size[0] * self.size[1] * channels <= _KEEP_SAMPLES else None
        if self.white:
            colour = alpha = Levels(0, self.white)
        else:
            colour, alpha = find_levels(kept or self.bands(), colours)
        for band in kept or self.bands():
            yield np.dstack([colour.apply(band[..., :colours]), alpha.apply(band[..., colours:channels])])


def cut(samples: NDArray) -> Iterator[NDArray]:
    """Bands of an array that had to be decoded whole, so that at least its copies stay small."""
    height, width = samples.shape[:2]
    return (np.atleast_3d(samples[top:bottom]) for top, bottom in band_rows((width, height)))
