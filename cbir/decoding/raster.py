"""Reduce pictures that are read as arrays of samples, of any depth, a band at a time."""

import dataclasses
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cbir.decoding.frame import Frame, band_rows, frame_of, shrink
from cbir.decoding.sizes import Size
from cbir.decoding.tone import Levels, Survey, opacity_levels

# Deep samples are read twice, for their levels and then for the picture. Up to here they are kept instead.
_KEEP_BYTES = 80_000_000
MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
"""The usual meaning of so many channels."""

Convert = Callable[[NDArray], NDArray[np.uint8]]


@dataclass(frozen=True)
class Raster:
    """A picture's samples, not yet read."""

    bands: Callable[[], Iterator[NDArray]]  # Each is (rows, width, channels); spare channels come last.
    size: Size
    mode: str  # Pillow's name for the channels.
    dtype: np.dtype
    white: float | None = None  # When the file states it.
    convert: Convert | None = None  # From colours, as fractions of `white`, to sRGB.
    no_data: float | None = None

    @classmethod
    def of(cls, samples: NDArray, white: float | None = None, convert: Convert | None = None) -> Raster:
        """An array that had to be decoded whole."""
        height, width, channels = np.atleast_3d(samples).shape
        return cls(lambda: cut(samples), (width, height), MODES[channels], samples.dtype, white, convert)

    def reduce(self, target: Size) -> Frame:
        has_spare_channels = False

        def noted() -> Iterator[NDArray]:
            nonlocal has_spare_channels
            for band in self.bands():
                has_spare_channels = band.shape[2] > len(self.mode)
                yield band

        frame = dataclasses.replace(self, bands=noted)._reduce(target)
        # Signed and floating-point samples are measurements, such as heights, unless the file states a white.
        is_measured = frame.stretched and (self.dtype.kind != "u" or self.dtype.itemsize > 2)
        return dataclasses.replace(frame, partial=has_spare_channels or is_measured)

    def _reduce(self, target: Size) -> Frame:
        channels = len(self.mode)
        if self.dtype == np.uint8 and self.white in (None, 255) and not self.convert:
            return frame_of((self._image(band[..., :channels]) for band in self.bands()), self.size, target)
        hasher = hashlib.sha256(self.dtype.newbyteorder("<").str.encode())

        def images() -> Iterator[Image.Image]:
            for samples, pixels in self._rescaled():
                hasher.update(np.ascontiguousarray(samples, self.dtype.newbyteorder("<")).data)
                yield self._image(pixels)

        small = shrink(images(), self.size, target)
        transparent = self.mode[-1] in "Aa" and small.getchannel("A").getextrema() != (255, 255)
        return Frame(
            small, self.size, hasher.digest(), deep=True, stretched=not self.white, transparent=transparent
        )

    def _image(self, band: NDArray[np.uint8]) -> Image.Image:
        return Image.frombytes(self.mode, (band.shape[1], band.shape[0]), band.tobytes())

    def _rescaled(self) -> Iterator[tuple[NDArray, NDArray[np.uint8]]]:
        """Each band, and the same in 8 bits."""
        channels, colours = len(self.mode), len(self.mode.rstrip("Aa"))
        if self.white:
            raster, colour, alpha = self, Levels(0, self.white, self.no_data), Levels(0, self.white)
        else:
            raster, survey, top = self._kept(), Survey(self.size, self.dtype, self.no_data), 0.0
            for band in raster.bands():
                survey.add(band[..., :colours])
                top = max(top, float(band[..., colours:channels].max(initial=0)))
            colour, alpha = survey.levels(), opacity_levels(top, self.dtype)
        for band in raster.bands():
            samples = band[..., :colours]
            pixels = self.convert(colour.fractions(samples)) if self.convert else colour.apply(samples)
            yield band, np.dstack([pixels, alpha.apply(band[..., colours:channels])])

    def _kept(self) -> Raster:
        kept, held = [], 0
        if self.size[0] * self.size[1] * len(self.mode) * self.dtype.itemsize > _KEEP_BYTES:
            return self
        for band in self.bands():
            kept.append(band)
            if (held := held + band.nbytes) > _KEEP_BYTES:  # There are spare channels.
                return self
        return dataclasses.replace(self, bands=lambda: iter(kept))


def cut(samples: NDArray) -> Iterator[NDArray]:
    """Bands of an array that had to be decoded whole, so that at least its copies stay small."""
    height, width = samples.shape[:2]
    return (np.atleast_3d(samples[top:bottom]) for top, bottom in band_rows((width, height)))
