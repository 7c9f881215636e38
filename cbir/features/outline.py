"""Where a region lies: its box and its outline, from a (grid, grid) bool mask."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from cbir.core.boxes import Box

_OUTLINE_SIDE = 96


@dataclass(frozen=True, eq=False)
class Region:
    """A part of a picture. To mark it, pass its `box`."""

    mask: np.ndarray

    @cached_property
    def box(self) -> Box:
        return box_of(self.mask)

    @cached_property
    def outline(self) -> list[list[tuple[float, float]]]:
        """Closed rings of (x, y) fractions, to be filled by the even-odd rule."""
        return outline_of(self.mask)


@dataclass(frozen=True)
class Thing:
    """A part that the detail pass found."""

    box: Box

    @property
    def outline(self) -> list[list[tuple[float, float]]]:
        x0, y0, x1, y1 = self.box
        return [[(x0, y0), (x1, y0), (x1, y1), (x0, y1)]]


Part = Region | Thing


def box_of(mask: np.ndarray) -> Box:
    """The box around the region's largest piece."""
    stats = cv2.connectedComponentsWithStats(mask.astype(np.uint8), connectivity=8)[2][1:]
    x, y, width, height = stats[stats[:, cv2.CC_STAT_AREA].argmax(), :4].tolist()
    return Box(*(round(edge / len(mask), 4) for edge in (x, y, x + width, y + height)))


def outline_of(mask: np.ndarray) -> list[list[tuple[float, float]]]:
    """Smooth closed rings of (x, y) fractions, to be filled by the even-odd rule. Specks are left out."""
    field = cv2.resize(mask.astype(np.float32), (_OUTLINE_SIDE,) * 2, interpolation=cv2.INTER_LINEAR)
    field = cv2.GaussianBlur(field, (0, 0), 0.4 * _OUTLINE_SIDE / len(mask))
    inside = (field > 0.5 * field.max()).astype(np.uint8)
    rings = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    largest = max(map(cv2.contourArea, rings))
    outlines = []
    for ring in rings:
        if cv2.contourArea(ring) >= 0.4 * largest:
            # A running mean takes the pixel steps out of the traced ring.
            closed = np.concatenate([ring[-2:], ring, ring[:2]]).reshape(-1, 1, 2).astype(np.float32)
            points = cv2.blur(closed, (1, 5))[2:-2] if len(ring) > 5 else closed
            points = cv2.approxPolyDP(points, 0.2, closed=True).reshape(-1, 2).astype(float)
            outlines.append([(x, y) for x, y in (points / (_OUTLINE_SIDE - 1)).round(3).tolist()])
    return outlines


def coverage(boxes: np.ndarray, grid: int) -> np.ndarray:
    """Return the (n, grid, grid) share of each cell that lies inside each of (n, 4) boxes."""
    cells, edges = np.arange(grid, dtype=np.float32), (boxes * grid).astype(np.float32)[:, :, None]
    across, down = (
        (np.minimum(edges[:, 2:], cells + 1) - np.maximum(edges[:, :2], cells)).clip(0).swapaxes(0, 1)
    )
    return down[:, :, None] * across[:, None]


def centrality(masks: np.ndarray) -> np.ndarray:
    """(n,) each region's area, with cells near the middle of the picture counting most."""
    line = np.exp(-(np.linspace(-1, 1, masks.shape[1]) ** 2) / 0.75)
    return masks.reshape(-1, line.size**2) @ np.outer(line, line).ravel()


def key_weights(masks: np.ndarray, box: Box) -> np.ndarray:
    """How much each of the (n, grid, grid) regions is what a box points at; they sum to 1.

    A region's own box, which is how a click on it is stored, names that region alone.
    """
    if (clicked := np.abs(np.subtract([box_of(mask) for mask in masks], box)).max(axis=1) < 2e-4).any():
        return clicked / clicked.sum()
    shared = (masks * coverage(np.array([box]), masks.shape[1])).sum(axis=(1, 2))
    shared = shared / shared.sum() if shared.any() else np.ones(len(masks))
    weights = shared**3 / masks.sum(axis=(1, 2)) ** 2
    return weights / weights.sum()
