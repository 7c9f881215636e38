"""Rescale deep and floating-point samples to 8 bits, where the file does not say which value is white.

The levels are a continuous function of the bulk of the samples. So frames of one series are equally
bright, and a few hot pixels change nothing.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cbir.decoding.sizes import Size

# Sensors put this many bits in a wider file and rarely say so.
_FULL_SCALES = [2.0**bits - 1 for bits in (1, 2, 4, 6, 8, 10, 12, 14, 16, 20, 24, 32, 64)]
_FILLED = 0.75  # Samples that reach this share of a full scale are taken to be on it.
_FAR_FROM_ZERO = (0.6, 0.8)  # As the lowest goes between these shares of the highest, black rises to it.
# Maps and scientific files mark missing data with these, or with the largest float.
_NO_DATA, _HUGE = (-9999, -32768), 1e30
_OUTLIERS, _MARGIN = 0.001, 0.05
_SURVEYED_PIXELS = 300_000


@dataclass(frozen=True)
class Levels:
    """The sample values that become 0 and 255."""

    black: float
    white: float
    no_data: float | None = None

    def fractions(self, samples: NDArray) -> NDArray:
        """Map samples linearly, black to 0 and white to 1."""
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = np.subtract(samples, self.black, dtype=np.result_type(samples.dtype, np.float32))
            scaled /= (self.white - self.black) or 1.0
            if self.no_data is not None:
                scaled[samples == self.no_data] = 0
        return scaled

    def apply(self, samples: NDArray) -> NDArray[np.uint8]:
        return to_bytes(self.fractions(samples))


def to_bytes(fractions: NDArray) -> NDArray[np.uint8]:
    """Clips `fractions` in place. NaN becomes black, since fmax and fmin pass over it."""
    np.fmin(np.fmax(fractions, 0, out=fractions), 1, out=fractions)
    return np.rint(fractions * 255).astype(np.uint8)


def opacity_levels(highest: float, dtype: np.dtype) -> Levels:
    if dtype.kind == "f":
        return Levels(0, max(1, highest))
    return Levels(0, next(scale for scale in _FULL_SCALES if scale >= max(highest, 255)))


class Survey:
    """What the colour samples of a picture, seen band by band, say about its levels.

    The channels share theirs, which keeps the hue.
    """

    def __init__(self, size: Size, dtype: np.dtype, no_data: float | None = None) -> None:
        self._dtype, self._no_data = dtype, no_data
        self._step = -(-size[0] * size[1] // _SURVEYED_PIXELS)
        self._top = 0
        self._rows: list[NDArray] = []
        self._highest = -np.inf
        # Whether every value is an 8-bit one, repeated in each byte (times 257) or in the top one (256).
        self._repeated = self._shifted = dtype.kind == "u" and no_data is None

    def add(self, band: NDArray) -> None:
        self._rows.append(band[-self._top % self._step :: self._step].copy())
        self._top += len(band)
        self._highest = max(self._highest, float(band.max(where=self._valid(band), initial=0)))
        self._repeated = self._repeated and not (band % (np.iinfo(band.dtype).max // 255)).any()
        self._shifted = self._shifted and not (band & (256 ** (band.itemsize - 1) - 1)).any()

    def _valid(self, samples: NDArray) -> NDArray[np.bool_]:
        with np.errstate(over="ignore"):
            valid = np.abs(samples) < np.float32(_HUGE) if self._dtype.kind == "f" else np.True_
            for mark in (self._no_data, *(_NO_DATA if self._dtype.kind != "u" else ())):
                valid = valid if mark is None else valid & (samples != mark)
        return np.broadcast_to(valid, samples.shape)

    def levels(self) -> Levels:
        # A dark copy of an 8-bit picture has the range of 12-bit data; only its steps tell them apart.
        if self._repeated:
            return Levels(0, np.iinfo(self._dtype).max)
        if self._shifted:
            return Levels(0, 255 * 256 ** (self._dtype.itemsize - 1))
        rows = np.concatenate(self._rows)
        values = rows[self._valid(rows)].astype(np.float64)
        if not values.size:
            return Levels(0, 1, self._no_data)
        low, high = _bulk(values)
        if self._highest > 2 * high - low and _is_background(values.clip(low, high), rows.shape[2]):
            high = self._highest  # The outliers are the picture: stars, or cells in a dark field.
        whole = bool((values == np.rint(values)).all())
        if self._dtype.kind == "f" and low >= 0 and 1 / 256 <= high <= 1:
            return Levels(0, 1, self._no_data)
        counts = (self._dtype.kind == "u" and self._no_data is None) or (whole and low >= 0 and high < 256)
        return Levels(*(_of_counts(low, high) if counts else (low, high)), self._no_data)


def _bulk(values: NDArray) -> tuple[float, float]:
    """The extremes, leaving out the few values that lie well beyond the rest."""
    low, high = np.quantile(values, [_OUTLIERS, 1 - _OUTLIERS], method="nearest")
    margin = _MARGIN * (high - low)
    near = values[(values >= low - margin) & (values <= high + margin)]
    return float(near.min()), float(near.max())


def _is_background(values: NDArray, channels: int) -> bool:
    """Whether values are constant or mere noise: neighbours then differ as much as any two do."""
    steps = np.abs(values[channels:] - values[:-channels]).sum()
    return bool(steps >= np.abs(values - np.median(values)).sum())


def _of_counts(low: float, high: float) -> tuple[float, float]:
    """Zero is black and a full scale is white, unless the values sit far above zero, as temperatures do."""
    edges = [edge for scale in _FULL_SCALES for edge in (_FILLED * scale, scale)]
    white = float(np.interp(high, edges, np.repeat(_FULL_SCALES, 2)))
    lifted = float(np.interp(low / high, _FAR_FROM_ZERO, (0, 1))) if low < high else 0
    return lifted * low, white + lifted * (high - white)
