"""Rescale deep and floating-point samples to 8 bits, clipping none."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

# Sensors put this many bits in a wider file and rarely say so.
_DEPTHS = (8, 10, 12, 14, 16, 20, 24, 32, 64)
# Maps and scientific files mark missing data with the largest float.
_NO_DATA = 1e30


@dataclass(frozen=True)
class Levels:
    """The sample values that become 0 and 255."""

    black: float
    white: float

    def apply(self, samples: NDArray) -> NDArray[np.uint8]:
        """Map samples linearly to 8 bits. NaN becomes black."""
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = np.subtract(samples, self.black, dtype=np.result_type(samples.dtype, np.float32))
            scaled /= (self.white - self.black) or 1.0
            scaled *= 255
        # Only NaN, infinity and the no-data mark lie outside; fmax and fmin pass over NaN.
        return np.rint(np.fmin(np.fmax(scaled, 0, out=scaled), 255, out=scaled)).astype(np.uint8)


@dataclass
class Survey:
    """What the samples of a picture, seen band by band, say about its levels."""

    low: float = np.inf
    high: float = -np.inf
    whole: bool = True  # Every value is a whole number.
    repeated: bool = True  # Every value is an 8-bit one, repeated in each byte (times 257).
    shifted: bool = True  # Every value is an 8-bit one, in the top byte (times 256).

    def add(self, samples: NDArray) -> None:
        if samples.dtype.kind == "f":
            samples = samples[np.abs(samples) < np.float32(_NO_DATA)]
            self.whole = self.whole and bool((samples == np.rint(samples)).all())
        elif samples.dtype.kind == "u":
            unit = 256 ** (samples.itemsize - 1)
            self.repeated = self.repeated and not (samples % (np.iinfo(samples.dtype).max // 255)).any()
            self.shifted = self.shifted and not (samples & (unit - 1)).any()
        if samples.size:
            self.low = min(self.low, float(samples.min()))
            self.high = max(self.high, float(samples.max()))

    def levels(self, dtype: np.dtype) -> Levels:
        if self.low > self.high:
            return Levels(0, 1)
        if self.low < 0:
            return Levels(self.low, self.high)
        return self._float_levels() if dtype.kind == "f" else self._integer_levels(dtype)

    def _integer_levels(self, dtype: np.dtype) -> Levels:
        # A dark copy of an 8-bit picture has the range of 12-bit data; only its steps tell them apart.
        if dtype.kind == "u" and self.repeated:
            return Levels(0, np.iinfo(dtype).max)
        if dtype.kind == "u" and self.shifted:
            return Levels(0, 255 * 256 ** (dtype.itemsize - 1))
        return Levels(0, min(self._full_scale(), np.iinfo(dtype).max))

    def _float_levels(self) -> Levels:
        if 1 / 256 <= self.high <= 1:
            return Levels(0, 1)
        if self.whole and self.high < 2**16:
            return Levels(0, self._full_scale())
        # Zero stays black, unless the values sit far above it, as heights or temperatures do.
        return Levels(self.low if self.high / 2 < self.low < self.high else 0, self.high)

    def _full_scale(self) -> float:
        return next(2.0**bits - 1 for bits in _DEPTHS if self.high <= 2.0**bits - 1)


def find_levels(bands: Iterable[NDArray], colours: int) -> tuple[Levels, Levels]:
    """Levels for the first `colours` channels of (rows, width, channels) bands, and for the alpha after.

    The colour channels share theirs, which keeps the hue.
    """
    colour, alpha, dtype = Survey(), Survey(), np.dtype(np.uint8)
    for band in bands:
        dtype = band.dtype
        colour.add(band[..., :colours])
        alpha.add(band[..., colours : colours + 1])
    return colour.levels(dtype), alpha.levels(dtype)
