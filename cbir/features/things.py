"""The detail pass turns a picture's pixels into its things, each with a tight box."""

import math
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from cbir.core.boxes import Box
from cbir.core.overlaps import overlaps, sides
from cbir.core.vectors import standardised, unit
from cbir.decoding.decode import Picture
from cbir.features.gradients import gradient_histograms
from cbir.features.outline import coverage
from cbir.features.thing_records import THING, cues, packed, usual_vector

if TYPE_CHECKING:
    from cbir.models.detector import Detector, Proposals
    from cbir.models.encoder import Encoder

THINGS = 260
"""A picture keeps so many things, which is what fits in its 64 KB, and each of its tiles adds a fifth."""
_SIDE = 2048
"""A view's longer side is decoded at up to so many pixels."""
_TILE_SIDE = 3000
_MOST_TILES = 12
_TILE_OVERLAP = 0.06
_SAME_THING = 0.7
_ODDNESS = 1.5
"""Oddness counts so many times as much as objectness, which favours what has an everyday look."""
_CLOSE_UP = 20
"""A view of a person's box is at most so many times as wide as the box."""
_WHOLE = Box(0, 0, 1, 1)


def _tiling(width: int, height: int) -> tuple[int, int]:
    side = min(_TILE_SIDE, max(_SIDE / 2, 2 * min(width, height)))
    while math.prod(counts := [max(1, round(length / side)) for length in (width, height)]) > _MOST_TILES:
        side *= 1.05
    return counts[0], counts[1]


def views(width: int, height: int) -> list[Box]:
    """Return what the models look at: the whole picture and, if it is very large or long, its tiles."""
    across, down = _tiling(width, height)

    def spans(count: int) -> list[tuple[float, float]]:
        edges = [((i - _TILE_OVERLAP) / count, (i + 1 + _TILE_OVERLAP) / count) for i in range(count)]
        return [(max(0, low), min(1, high)) for low, high in edges]

    tiles = [Box(x0, y0, x1, y1) for y0, y1 in spans(down) for x0, x1 in spans(across)]
    return [_WHOLE, *tiles] if len(tiles) > 1 else [_WHOLE]


def side_needed(width: int, height: int) -> int:
    """Return the longer side to decode a picture at. Halving is what a JPEG does quickly."""
    longest, most = max(width, height), min(4, max(_tiling(width, height))) * _SIDE
    return math.ceil(longest / 2 ** max(0, math.ceil(math.log2(longest / most))))


def _within(view: Box, boxes: np.ndarray) -> np.ndarray:
    """Convert (n, 4) fractions of the picture to fractions of a view."""
    return (boxes - np.tile(view[:2], 2)) / np.tile(np.subtract(view[2:], view[:2]), 2)


def _beyond(view: Box, boxes: np.ndarray) -> np.ndarray:
    return boxes * np.tile(np.subtract(view[2:], view[:2]), 2) + np.tile(view[:2], 2)


def _holds(view: Box, boxes: np.ndarray) -> bool:
    return bool((np.abs(_within(view, boxes) - 0.5) <= 0.5).all())


def _salience(view: Box, found: Proposals) -> np.ndarray:
    """Rate each proposal by its objectness, and by how unlike a usual proposal it is.

    One that a tile cuts through gets -inf, since it is whole in another view.
    """
    cut = ((np.abs(found.boxes - _WHOLE) < 0.01) & np.not_equal(view, _WHOLE)).any(axis=1)
    salience = standardised(found.objectness) - _ODDNESS * standardised(found.vectors @ usual_vector())
    return np.where(cut | (sides(found.boxes).min(axis=1) < 1e-3), -np.inf, salience)


def _distinct(boxes: np.ndarray, salience: np.ndarray, most: int) -> np.ndarray:
    """Return the rows of the `most` salient boxes, without those that nearly repeat a more salient one."""
    left, kept = salience.astype(float), list[int]()
    while len(kept) < most and left[best := int(left.argmax())] > -np.inf:
        kept.append(best)
        left[overlaps(boxes[best, None], boxes)[0] > _SAME_THING] = left[best] = -np.inf
    return np.array(kept, np.intp)


class ThingFinder:
    """Call it with a picture that was decoded at `side_needed`, for an array of THING, the salient first."""

    def __init__(self, encoder: Encoder, detector: Detector) -> None:
        self._encoder, self._detector = encoder, detector

    def __call__(self, picture: Picture) -> np.ndarray:
        seen = views(picture.width, picture.height)
        found = [self._detector.propose(picture.crop(view).pixels) for view in seen]
        boxes = np.vstack([_beyond(view, each.boxes) for view, each in zip(seen, found, strict=True)])
        salience = np.concatenate(list(map(_salience, seen, found, strict=True)))
        kept = _distinct(boxes, salience, THINGS + THINGS // 5 * (len(seen) - 1))
        things, start = np.zeros(len(kept), THING), 0
        for view, each in zip(seen, found, strict=True):
            if (here := (start <= kept) & (kept < start + len(each.boxes))).any():
                things[here] = self._describe(picture, view, boxes[kept[here]], each, kept[here] - start)
            start += len(each.boxes)
        return things

    def pointed(self, picture: Picture, box: Box) -> np.ndarray:
        """Return the one record of a person's box. One that is too small to be found is looked at closer."""
        boxes = np.array([box])
        view = [view for view in views(picture.width, picture.height) if _holds(view, boxes)][-1]
        zoom = min(1, _CLOSE_UP * max(*sides(_within(view, boxes))[0], 0.004))
        lengths = zoom * np.subtract(view[2:], view[:2])
        corner = np.clip((boxes[0, :2] + boxes[0, 2:] - lengths) / 2, 0, 1 - lengths)
        view = view if zoom == 1 else Box(*corner.tolist(), *(corner + lengths).tolist())
        found = self._detector.propose(picture.crop(view).pixels)
        fit = overlaps(_within(view, boxes), found.boxes) + 0.05 * found.objectness
        return self._describe(picture, view, boxes, found, fit.argmax(axis=1))

    def _describe(
        self, picture: Picture, view: Box, boxes: np.ndarray, found: Proposals, chosen: np.ndarray
    ) -> np.ndarray:
        agreement = (overlaps(found.boxes[chosen], found.boxes) ** 4).sum(axis=1)
        signs = cues(boxes, picture.width / picture.height, found.objectness[chosen], agreement)
        return packed(boxes, signs, self.blocks(picture, view, boxes, found.vectors[chosen]))

    def blocks(self, picture: Picture, view: Box, boxes: np.ndarray, vectors: np.ndarray) -> list[np.ndarray]:
        """Return each kind of feature, in full, for boxes in a view whose detector's vectors are given."""
        patches, inner = self._patches(picture.crop(view).pixels), _within(view, boxes)
        margins = np.maximum(sides(inner) / 4, 1 / len(patches))
        inside, wider = (
            coverage(each, len(patches)) for each in (inner, inner + np.hstack([-margins, margins]))
        )
        under, around = (
            unit(shares.reshape(len(boxes), -1) @ patches.reshape(-1, patches.shape[2]))
            for shares in (inside, wider - inside)
        )
        return [vectors, under, unit(gradient_histograms(picture.pixels, boxes)), under - around]

    def _patches(self, pixels: np.ndarray) -> np.ndarray:
        """Return (28, 28, 768) patches from four quarters, since the model is poor at other sizes."""
        doubled = np.asarray(Image.fromarray(pixels).resize((448, 448), Image.Resampling.BICUBIC))
        quarters = [
            self._encoder.image(part)[1] for half in np.vsplit(doubled, 2) for part in np.hsplit(half, 2)
        ]
        return np.reshape(quarters, (2, 2, 14, 14, -1)).swapaxes(1, 2).reshape(28, 28, -1)
