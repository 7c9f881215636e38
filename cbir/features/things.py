"""The detail pass: a picture's pixels to its things, each with a tight box."""

import math
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from cbir.core.boxes import Box
from cbir.core.overlaps import areas, overlaps, suppressed
from cbir.decoding.decode import Picture
from cbir.features.gradients import gradient_histograms
from cbir.features.outline import coverage
from cbir.features.thing_records import THING, packed, unpacked

if TYPE_CHECKING:
    from cbir.models.detector import Detector, Proposals
    from cbir.models.encoder import Encoder

THINGS = 40
_THINGS_PER_TILE = 8
_SIDE = 2048
"""A view's longer side is decoded at up to so many pixels."""
_TILE_SIDE = 3000
_MOST_TILES = 12
_TILE_OVERLAP = 0.06
_SAME_THING = 0.6
_SMALL = 0.004
"""The detector is unsure of all that fills less of its view, so such boxes get a bonus."""
_CLOSE_UP = 20
"""A view of a person's box is at most so many times as wide as the box."""
_WHOLE = Box(0, 0, 1, 1)


def _tiling(width: int, height: int) -> tuple[int, int]:
    side = min(_TILE_SIDE, max(_SIDE / 2, 2 * min(width, height)))
    while math.prod(counts := [max(1, round(length / side)) for length in (width, height)]) > _MOST_TILES:
        side *= 1.05
    return counts[0], counts[1]


def views(width: int, height: int) -> list[Box]:
    """What the models look at: the whole picture and, if it is very large or long, overlapping tiles."""
    across, down = _tiling(width, height)

    def spans(count: int) -> list[tuple[float, float]]:
        edges = [((i - _TILE_OVERLAP) / count, (i + 1 + _TILE_OVERLAP) / count) for i in range(count)]
        return [(max(0, low), min(1, high)) for low, high in edges]

    tiles = [Box(x0, y0, x1, y1) for y0, y1 in spans(down) for x0, x1 in spans(across)]
    return [_WHOLE, *tiles] if len(tiles) > 1 else [_WHOLE]


def side_needed(width: int, height: int) -> int:
    """The longer side to decode at. Halving is what a JPEG does quickly."""
    longest, most = max(width, height), min(4, max(_tiling(width, height))) * _SIDE
    return math.ceil(longest / 2 ** max(0, math.ceil(math.log2(longest / most))))


def _within(view: Box, boxes: np.ndarray) -> np.ndarray:
    """(n, 4) fractions of the picture to fractions of a view."""
    return (boxes - np.tile(view[:2], 2)) / np.tile(np.subtract(view[2:], view[:2]), 2)


def _beyond(view: Box, boxes: np.ndarray) -> np.ndarray:
    return boxes * np.tile(np.subtract(view[2:], view[:2]), 2) + np.tile(view[:2], 2)


def _merit(view: Box, found: Proposals) -> np.ndarray:
    """A thing that a tile cuts through is whole in another view."""
    cut = ((np.abs(found.boxes - _WHOLE) < 0.01) & np.not_equal(view, _WHOLE)).any(axis=1)
    area = areas(found.boxes)
    merit = found.objectness + 0.6 * np.log(_SMALL / area.clip(_SMALL / 50, _SMALL))
    return np.where(cut | (area < 1e-5), -np.inf, merit)


def reshaped(thing: np.ndarray, picture: Picture, box: Box) -> np.ndarray:
    """(1,) a stored thing with a person's box that it nearly fits, and a blend of their shapes."""
    detector, patches, shape = unpacked(thing)
    boxes = np.array([box])
    own = gradient_histograms(picture.pixels, boxes)
    shape = shape / np.linalg.norm(shape) + own / (np.linalg.norm(own) + 1e-9)
    return packed(boxes, thing["objectness"], [detector, patches, shape])


class ThingFinder:
    """Its pictures are decoded at `side_needed`, and it returns arrays of `THING`."""

    def __init__(self, encoder: Encoder, detector: Detector) -> None:
        self._encoder, self._detector = encoder, detector

    def __call__(self, picture: Picture) -> np.ndarray:
        """The likeliest things first."""
        seen = views(picture.width, picture.height)
        found = [self._detector.propose(picture.crop(view).pixels) for view in seen]
        boxes = np.vstack([_beyond(view, each.boxes) for view, each in zip(seen, found, strict=True)])
        merit = np.concatenate(list(map(_merit, seen, found, strict=False)))
        kept = suppressed(boxes, merit, _SAME_THING, THINGS + _THINGS_PER_TILE * (len(seen) - 1))
        things, start = np.zeros(len(kept), THING), 0
        for view, each in zip(seen, found, strict=True):
            if (here := (start <= kept) & (kept < start + len(each.boxes))).any():
                things[here] = self._describe(picture, view, boxes[kept[here]], each, kept[here] - start)
            start += len(each.boxes)
        return things

    def pointed(self, picture: Picture, box: Box) -> np.ndarray:
        """(1,) a person's box. One too small for the detector to find is looked at from closer."""
        boxes = np.array([box])
        view = [view for view in views(picture.width, picture.height) if _holds(view, boxes)][-1]
        zoom = min(1, _CLOSE_UP * max(*(_within(view, boxes)[0, 2:] - _within(view, boxes)[0, :2]), 0.004))
        sides = zoom * np.subtract(view[2:], view[:2])
        corner = np.clip((boxes[0, :2] + boxes[0, 2:] - sides) / 2, 0, 1 - sides)
        view = view if zoom == 1 else Box(*corner.tolist(), *(corner + sides).tolist())
        found = self._detector.propose(picture.crop(view).pixels)
        fit = overlaps(_within(view, boxes), found.boxes) + 0.025 * found.objectness
        return self._describe(picture, view, boxes, found, fit.argmax(axis=1))

    def _describe(
        self, picture: Picture, view: Box, boxes: np.ndarray, found: Proposals, chosen: np.ndarray
    ) -> np.ndarray:
        patches = self._patches(picture.crop(view).pixels)
        shares = np.array(
            [coverage(Box(*box), len(patches)).ravel() for box in _within(view, boxes)], np.float32
        )
        under = shares @ patches.reshape(shares.shape[1], -1)
        shape = gradient_histograms(picture.pixels, boxes)
        return packed(boxes, found.objectness[chosen], [found.vectors[chosen], under, shape])

    def _patches(self, pixels: np.ndarray) -> np.ndarray:
        """(28, 28, 768) the preset's model on four quarters: it is poor at any size but its own."""
        doubled = np.asarray(Image.fromarray(pixels).resize((448, 448), Image.Resampling.BICUBIC))
        quarters = [
            self._encoder.image(part)[1] for half in np.vsplit(doubled, 2) for part in np.hsplit(half, 2)
        ]
        return np.reshape(quarters, (2, 2, 14, 14, -1)).swapaxes(1, 2).reshape(28, 28, -1)


def _holds(view: Box, boxes: np.ndarray) -> bool:
    return bool((np.abs(_within(view, boxes) - 0.5) <= 0.5).all())
