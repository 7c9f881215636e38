"""Tells from their pixels which of two copies was made from the other.

Resizing and JPEG compression can be repeated. So a copy can be predicted from its source, down to the errors
that its encoder made, while a source holds detail that cannot be predicted from its copy.
"""

import io
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from cbir.decoding.decode import decode_stored
from cbir.decoding.frame import Frame
from cbir.decoding.orientation import turned
from cbir.duplicates import evidence

FULL_SIDE = 10_000
_WINDOW, _BLOCK = 384, 16
_KERNELS = [Image.Resampling[name] for name in ("NEAREST", "BOX", "BILINEAR", "BICUBIC", "LANCZOS")]
_UNDONE_BY = {6: 8, 8: 6}
"""Every other EXIF orientation is undone by itself."""
_ROUNDING = 0.25
"""Rounding to 8 bits, in colour and then in grey, causes about this mean squared error."""
_REPEATED, _REPEATED_EXACTLY = 0.65, 0.35
"""At most this share of the error is left unexplained in a resized copy, and in one of the same size."""

_Window = tuple[int, int, int, int]


class Fit(NamedTuple):
    """These mean squared errors say how well another file predicts a file's pixels.

    `error` is that of the prediction, and `error_saved` that of the prediction once the file's own encoder
    has compressed it. `noise` is the error that this encoder makes on such a picture.
    """

    error: float
    error_saved: float
    noise: float

    @property
    def is_within_noise(self) -> bool:
        """The file holds nothing but the other's content and its own encoder's errors."""
        return self.error <= 1.5 * self.noise + _ROUNDING

    @property
    def unexplained(self) -> float:
        """This share of the error is left after compressing the prediction. A copy has little left."""
        return self.error_saved / max(self.error, _ROUNDING)

    def is_traced(self, share: float) -> bool:
        """The other file repeats this one's compression errors, which only a later file can do."""
        return self.error + _ROUNDING < share * self.noise


class Pixels:
    """Holds a file's grey pixels as they are stored. `is_lossy` says whether its format discards detail."""

    def __init__(self, frame: Frame, is_lossy: bool) -> None:
        self._grey, self._orientation = frame.image.convert("L"), frame.orientation
        self._steps = frame.quantisation if frame.image.size == frame.size else None
        self.area, self.is_deep, self.is_lossy = frame.size[0] * frame.size[1], frame.deep, is_lossy
        self.is_jpeg = self._steps is not None

    def fit(self, source: Pixels) -> Fit:
        own, predicted = self._crop(self._window), self._predicted(source)
        # A conversion of the colours shifts the brightness of whole areas.
        shifted = predicted + cv2.GaussianBlur(own - predicted, (0, 0), 8)
        predicted = min(predicted, shifted, key=lambda each: _error(own, self._saved(each)))
        off_grid = np.roll(predicted, (3, 4), (0, 1))
        return Fit(
            _error(own, predicted),
            _error(own, self._saved(predicted)),
            _error(off_grid, self._saved(off_grid)),
        )

    @cached_property
    def _window(self) -> _Window:
        """Only the busiest part of a large picture is compared. It starts at the corner of a JPEG block."""
        width, height = self._grey.size
        side = max(_WINDOW, max(width, height) // 8) // _BLOCK * _BLOCK
        across, down = min(side, width), min(side, height)
        windows = [
            (left, top, left + across, top + down)
            for left in range(0, width - across + 1, side)
            for top in range(0, height - down + 1, side)
        ]
        return max(windows, key=lambda each: float(np.abs(np.diff(self._crop(each)[::4])).sum()))

    def _crop(self, window: _Window) -> np.ndarray:
        return np.asarray(self._grey.crop(window), np.float32)

    def _saved(self, pixels: np.ndarray) -> np.ndarray:
        """Return what this file's encoder makes of some pixels. Only JPEG's can be repeated."""
        image = Image.fromarray(np.rint(pixels).clip(0, 255).astype(np.uint8))
        if self._steps:
            image.save(out := io.BytesIO(), "JPEG", qtables=[list(self._steps)])
            image = Image.open(out)
        return np.asarray(image, np.float32)

    def _predicted(self, source: Pixels) -> np.ndarray:
        """Resample the source to the window, with the least-squares mix of the usual kernels."""
        undone = _UNDONE_BY.get(self._orientation, self._orientation)
        image = turned(turned(source._grey, source._orientation), undone)
        if image.size == self._grey.size:
            return np.asarray(image.crop(self._window), np.float32)
        own, (width, height), (left, top, right, bottom) = (
            self._crop(self._window),
            self._grey.size,
            self._window,
        )
        across, down = (lambda x: x * image.width / width), (lambda y: y * image.height / height)
        box, size = (across(left), down(top), across(right), down(bottom)), (right - left, bottom - top)
        resampled = [image.resize(size, kernel, box) for kernel in _KERNELS]
        # OpenCV and browsers interpolate without filtering first.
        resampled.append(image.transform(size, Image.Transform.EXTENT, box, Image.Resampling.BILINEAR))
        basis = [np.ones_like(own), *(np.asarray(each, np.float32) for each in resampled)]
        # Some programs drop an odd row or column, which moves the others by a fraction of a pixel.
        for axis, places in enumerate(np.indices(own.shape)):
            slope = cv2.Sobel(basis[-2], -1, axis, 1 - axis)
            basis += [slope, slope * places / own.shape[axis]]
        columns = np.stack([each.ravel() for each in basis], axis=1, dtype=float)
        weights = np.linalg.lstsq(columns.T @ columns, columns.T @ own.ravel())[0]
        return (columns @ weights).reshape(own.shape).astype(np.float32)


def stored_pixels(path: str) -> Pixels:
    return Pixels(decode_stored(path, FULL_SIDE), evidence.is_lossy(path))


def _error(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.square(one - other).mean())


def is_resaved(one: Pixels, other: Pixels) -> bool:
    """Return whether saving one of two pictures again gives the other, which two exposures never do."""
    return min(one.fit(other).unexplained, other.fit(one).unexplained) < _REPEATED_EXACTLY


def source_of(one: Pixels, other: Pixels) -> Pixels | None:
    """Return the copy that is nearer to the original, or None if their pixels do not show which."""
    if one.area != other.area:
        return _of_two_sizes(*sorted((one, other), key=lambda each: each.area))
    ways = [(one, one.fit(other), other), (other, other.fit(one), one)]
    (_, first, _), (_, second, _) = ways
    if max(first.error, second.error) < 2 * _ROUNDING:
        # No lossy encoder keeps pixels so well, unless they are its own. So the coarser file came first.
        coarse = [
            own for own, fit, _ in ways if own.is_lossy and (not own.is_jpeg or fit.noise > 2 * _ROUNDING)
        ]
        if len(found := coarse or [each for each in (one, other) if each.is_deep]) == 1:
            return found[0]
    for own, fit, _ in ways:
        if fit.is_traced(0.35) and fit.noise > 1.5 * min(first.noise, second.noise):
            return own
    for own, fit, rival in ways:
        is_reproduced = (
            fit.unexplained < _REPEATED_EXACTLY if own.is_jpeg else not rival.is_lossy and fit.error > 4
        )
        if own.is_lossy and is_reproduced and fit.error > max(0.35 * fit.noise, _ROUNDING):
            return rival
    return None


def _of_two_sizes(small: Pixels, large: Pixels) -> Pixels | None:
    reduced, enlarged = small.fit(large), large.fit(small)
    if reduced.is_traced(0.6):
        return small
    if not enlarged.is_within_noise:
        # The noise of lossy formats other than JPEG is unknown, and may pass for detail.
        is_sure = reduced.is_within_noise and (large.is_jpeg or not large.is_lossy)
        return large if is_sure or enlarged.error > 2.5 * reduced.error else None
    if not large.is_lossy:
        return small
    if not reduced.is_within_noise:
        return small if not small.is_lossy or enlarged.unexplained < _REPEATED else None
    # Either could have been made from the other. The copy is the one whose making is repeated better.
    least, most = sorted((enlarged.unexplained, reduced.unexplained))
    if small.is_jpeg and least < min(_REPEATED, most - 0.2):
        return small if least == enlarged.unexplained else large
    return None
