"""Whether one picture is another, cropped, mirrored, turned or brightened, by laying it on the other."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

COMPARED_SIDE = 1200
_SKETCH_SIDE, _LIKE_SKETCH, _SAME_SKETCH = 32, 0.93, 0.995
_POINTS, _FEWEST_POINTS, _RATIO = 400, 8, 0.8
_REFINED_SIDE = 480
_INSIDE, _LEAST_SHARE = 0.75, 0.15
"""How much of one must lie in the other, and how much of the other that must be."""
# In grey levels. Resampling errs a little at every edge, and a changed figure a lot in one place.
_FLOOR, _CEILING, _MOST_UNEXPLAINED, _FLATTEST = 16, 36, 0.2, 4
_SAME_SCENE, _LIKE_EDIT = 0.7, 0.8


def grey(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


class View:
    """A grey thumbnail. Placings are 3 x 3 matrices from one's pixels to another's."""

    def __init__(self, grey: np.ndarray) -> None:
        self.grey = grey

    @cached_property
    def mirrored(self) -> View:
        return View(np.ascontiguousarray(self.grey[:, ::-1]))

    @cached_property
    def sketch(self) -> np.ndarray:
        small = cv2.resize(self.grey, (_SKETCH_SIDE, _SKETCH_SIDE), interpolation=cv2.INTER_AREA) / 1.0
        small -= small.mean()
        return small / max(float(np.linalg.norm(small)), 1e-6)

    @cached_property
    def points(self) -> tuple[np.ndarray, np.ndarray | None]:
        finder = cv2.ORB.create(_POINTS, 1.2, 6, edgeThreshold=15, patchSize=23, fastThreshold=7)
        found, described = (
            finder.detectAndCompute(self.grey, None) if min(self.grey.shape) > 40 else ((), None)
        )
        return np.array([each.pt for each in found], np.float32), described


def placing(one: View, other: View) -> np.ndarray | None:
    """Where the first lies on the second, if they show one scene."""
    flip = np.array([[-1, 0, one.grey.shape[1] - 1], [0, 1, 0], [0, 0, 1]])

    def best(place: Callable[[View, View], tuple[float, np.ndarray]]) -> tuple[float, np.ndarray]:
        (fit, plain), (mirrored_fit, mirrored) = place(one, other), place(one.mirrored, other)
        return (fit, plain) if fit >= mirrored_fit else (mirrored_fit, mirrored @ flip)

    fit, placed = best(_as_a_whole)
    if fit < _SAME_SKETCH and (closer := best(_by_points))[0]:
        return closer[1]
    return placed if fit else None


def _scaling(shape: tuple[int, ...], to: tuple[int, ...]) -> np.ndarray:
    x, y = to[1] / shape[1], to[0] / shape[0]
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def _as_a_whole(one: View, other: View) -> tuple[float, np.ndarray]:
    """By quarter turns, which needs no detail."""
    best, turn, (height, width) = (0.0, np.eye(3)), np.eye(3), one.grey.shape
    for quarters in range(4):
        fit = float(np.vdot(np.rot90(one.sketch, quarters), other.sketch))
        if (
            fit > max(best[0], _LIKE_SKETCH)
            and abs(height / width * other.grey.shape[1] / other.grey.shape[0] - 1) < 0.02
        ):
            best = fit, _scaling((height, width), other.grey.shape) @ turn
        turn, height, width = np.array([[0, 1, 0], [-1, 0, width - 1], [0, 0, 1]]) @ turn, width, height
    return best


def _by_points(one: View, other: View) -> tuple[float, np.ndarray]:
    (places, described), (other_places, others) = one.points, other.points
    if described is not None and others is not None and len(others) > 1:
        nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(described, others, 2)
        pairs = {
            best.trainIdx: best.queryIdx
            for best, second in nearest
            if best.distance < _RATIO * second.distance
        }
        if len(pairs) >= _FEWEST_POINTS:
            found, agree = cv2.estimateAffinePartial2D(
                places[list(pairs.values())], other_places[list(pairs)]
            )
            if found is not None and agree.sum() >= _FEWEST_POINTS and 0.2 < np.hypot(*found[0, :2]) < 5:
                return float(agree.sum()), np.vstack([found, (0, 0, 1)])
    return 0.0, np.eye(3)


def coverage(one: View, other: View, placed: np.ndarray) -> float:
    """Return the share of the second picture that the first covers, given their `placing`."""
    return float(_laid(one.grey, placed, other.grey.shape)[1].mean())


def may_be_edit(one: View, other: View, placed: np.ndarray) -> bool:
    """By their thumbnails, which saves reading the files of two things before one background."""
    laid, inside = _laid(_soft(one.grey), placed, other.grey.shape)
    if not inside.any():
        return False
    a, b = laid[inside > 0], _soft(other.grey)[inside > 0]
    return bool(np.mean((a - a.mean()) * (b - b.mean())) > _LIKE_EDIT * a.std() * b.std())


class Overlay(NamedTuple):
    """is_edit: where they overlap, they differ only in tone. is_retake: one scene, framed much the same.

    has_moved: the second is not the first's very frame.
    """

    is_edit: bool
    is_retake: bool
    has_moved: bool


def overlay(one: np.ndarray, other: np.ndarray, views: tuple[View, View], placed: np.ndarray) -> Overlay:
    """Compare two RGB pictures, given the `placing` of their thumbnails."""
    placed = _scaling(views[1].grey.shape, other.shape) @ placed @ _scaling(one.shape, views[0].grey.shape)
    if abs(np.linalg.det(placed)) > 1:  # The comparison is made among the coarser pixels.
        one, other, placed = other, one, np.linalg.inv(placed)
    whole = _scaling(one.shape, other.shape)
    small = _reduced(one, np.sqrt(abs(np.linalg.det(placed))))
    placed = _refined(grey(small), grey(other), placed @ _scaling(small.shape, one.shape))
    laid, inside = _laid(small, placed, other.shape)
    shares = sorted([inside.sum() / small[..., 0].size, inside.mean()])
    inside = _interior(inside)
    if shares[1] < _INSIDE or shares[0] < _LEAST_SHARE or inside.sum() < 400:
        return Overlay(False, False, True)
    a, b = (_soft(grey(each))[inside] for each in (laid, other))
    if min(a.std(), b.std()) < _FLATTEST:
        return Overlay(False, False, True)
    # Either may be the one whose highlights were clipped.
    ways = [(laid, other, b), (other, laid, a)]
    toned = [(grey(_toned(x, y, inside)), aim) for x, y, aim in ways]
    toned += [(_toned(grey(x), grey(y), inside), aim) for x, y, aim in ways]  # For a change of colour.
    change = np.abs(min((_soft(each)[inside] - aim for each, aim in toned), key=np.std))
    allowed = min(_FLOOR + 1.5 * np.percentile(change[::3], 99.5), _CEILING)
    is_edit = change.max() <= allowed and change.mean() <= _MOST_UNEXPLAINED * min(a.std(), b.std())
    corners = np.array([[0, one.shape[1], 0], [0, 0, one.shape[0]], [1, 1, 1]])
    moved = np.abs((placed @ _scaling(one.shape, small.shape) - whole) @ corners).max()
    is_retake = moved < 0.25 * max(other.shape) and np.corrcoef(a, b)[0, 1] > _SAME_SCENE
    return Overlay(bool(is_edit), bool(is_retake), bool(moved > 0.5))


def _reduced(pixels: np.ndarray, scale: float) -> np.ndarray:
    size = [max(1, round(side * min(1, scale))) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _laid(pixels: np.ndarray, placed: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    size, area = shape[1::-1], np.ones(pixels.shape[:2], np.uint8)
    laid = cv2.warpAffine(pixels, placed[:2], size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    return laid, cv2.warpAffine(area, placed[:2], size, flags=cv2.INTER_NEAREST)


def _interior(inside: np.ndarray) -> np.ndarray:
    return cv2.erode(inside, np.ones((7, 7), np.uint8), borderValue=(0,)).astype(bool)


def _refined(one: np.ndarray, other: np.ndarray, placed: np.ndarray) -> np.ndarray:
    """To a fraction of a pixel."""
    for side in (_REFINED_SIDE // 4, _REFINED_SIDE):
        a, b = (_reduced(each, side / max(other.shape)) for each in (one, other))
        down, up = _scaling(one.shape, a.shape), _scaling(b.shape, other.shape)
        back = (down @ np.linalg.inv(placed) @ up)[:2].astype(np.float32)
        # Beyond the other's edge, a tilted copy is black.
        within = _interior(_interior(np.ones_like(a)).view(np.uint8)).view(np.uint8)
        with suppress(cv2.error, np.linalg.LinAlgError):  # It did not converge.
            until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-4)
            found = cv2.findTransformECC(b, a, back, cv2.MOTION_AFFINE, until, within, 5)[1]
            placed = up @ np.linalg.inv(np.vstack([found, (0, 0, 1)])) @ down
    return placed


def _soft(grey: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.2)


def _toned(one: np.ndarray, other: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The first, with the second's histogram in each channel."""
    if one.ndim == 3:
        return np.dstack([_toned(one[..., i], other[..., i], inside) for i in range(3)])
    own, wanted = (np.bincount(each[inside], minlength=256) for each in (one, other))
    curve = np.searchsorted(wanted.cumsum(), own.cumsum() - own / 2)
    return curve.astype(np.uint8)[one]
