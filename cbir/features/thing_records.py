"""A thing, in the form in which it is stored and scored.

Its features lie along fixed axes that come with the program. So they mean the same in every collection,
and a model that was fitted to them never has to be fitted again.
"""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path

import numpy as np

from cbir.core.overlaps import sides
from cbir.core.products import product
from cbir.core.vectors import unit
from cbir.learning.bags import Bags
from cbir.models.nouns import Words

AXES_FILE = Path(__file__).with_name("thing_axes.npz")
"""scripts/write_thing_axes.py makes this file."""
WIDTHS = {"detector": 112, "patches": 176, "shape": 192, "surround": 32}
"""These are the kinds of feature, each with the number of axes that are kept of it."""
CODED = sum(WIDTHS.values())
BLOCKS = [slice(end - n, end) for end, n in zip(accumulate(WIDTHS.values()), WIDTHS.values(), strict=True)]
CUES = ("objectness", "agreement", "size", "size squared", "aspect", "aspect squared")
WIDTH = CODED + len(CUES)
CUE_BLOCK, OBJECTNESS, SIZE = (
    slice(CODED, WIDTH),
    CODED + CUES.index("objectness"),
    CODED + CUES.index("size"),
)
THING = np.dtype([("box", "<u2", (4,)), ("cues", "i1", (len(CUES),)), ("codes", "u1", (CODED // 4,))])
"""`codes` has two bits for each axis: the first quarter in the bytes' lowest bits, and so on."""
SALIENT = 48
"""A picture's things are stored by falling salience. So many can be clicked on, and are put in faiss."""

_BOX_UNIT, _CUE_UNIT = 50_000, 20
_STEPS = np.repeat(0.996 / np.sqrt([*WIDTHS.values()]), [*WIDTHS.values()]).astype(np.float32)
"""Four even levels suit a normal distribution best when they lie 0.996 standard deviations apart."""
_SHIFTS = np.arange(0, 8, 2, dtype=np.uint8)
_PART = 3000
_WEIGHT_LIMIT = 63
"""Weights keep to seven bits, so that x86 without VNNI cannot overflow its sums of two products."""


@cache
def _axes() -> list[np.ndarray]:
    """Return a (1 + width, d) array for each kind of feature: its mean, and then its partly whitened axes."""
    with np.load(AXES_FILE) as arrays:
        return [arrays[name].astype(np.float32) for name in WIDTHS]


def usual_vector() -> np.ndarray:
    """Return the detector's mean vector over the proposals of everyday photographs."""
    return _axes()[0][0]


def cues(boxes: np.ndarray, shape: float, objectness: np.ndarray, agreement: np.ndarray) -> np.ndarray:
    """Return the (n, 6) CUES of boxes in a picture that is `shape` times as wide as tall.

    The constants bring each cue to about a z-score among the proposals of everyday photographs.
    """
    width, height = sides(boxes).clip(1e-3).T
    size, aspect = (np.log(width * height) + 5) / 2.5, np.log(shape * width / height) / 0.7
    return np.column_stack(
        [(objectness + 5) / 1.5, np.log(agreement.clip(1)), size, size**2 / 2, aspect, aspect**2 / 2]
    )


def packed(boxes: np.ndarray, cues: np.ndarray, blocks: Sequence[np.ndarray]) -> np.ndarray:
    """Make (n,) records from (n, 4) boxes, their z-scores for CUES, and an (n, d) array for each block."""
    along = [unit((block - axes[0]) @ axes[1:].T) for block, axes in zip(blocks, _axes(), strict=True)]
    levels = (np.floor(np.hstack(along) / _STEPS) + 2).clip(0, 3).astype(np.uint8)
    things = np.zeros(len(boxes), THING)
    things["box"], things["cues"] = np.rint(boxes * _BOX_UNIT), np.rint(cues * _CUE_UNIT).clip(-127, 127)
    things["codes"] = (levels.reshape(len(boxes), 4, CODED // 4) << _SHIFTS[:, None]).sum(axis=1)
    return things


def thing_bags(records: Sequence[bytes]) -> Bags:
    """Lay out the stored bytes of some pictures as bags of THING."""
    sizes = np.array([len(each) // THING.itemsize for each in records], np.intp)
    return Bags.bare(np.frombuffer(b"".join(records), THING), sizes)


def thing_boxes(things: np.ndarray) -> np.ndarray:
    """Return the (n, 4) boxes of some records, as fractions of their pictures."""
    return things["box"] / _BOX_UNIT


def thing_vectors(things: np.ndarray) -> np.ndarray:
    """Return the (n, WIDTH) features of some records. Each block is of about unit length."""
    levels = (things["codes"][:, None] >> _SHIFTS[:, None] & 3).reshape(len(things), CODED)
    return np.hstack([(levels - np.float32(1.5)) * _STEPS, things["cues"] / np.float32(_CUE_UNIT)])


class ThingWeights:
    """Call it with (n,) records for their (n, k) products with some points, without unpacking them."""

    def __init__(self, points: np.ndarray) -> None:
        weights = points[:, :CODED] * _STEPS
        self._scales = (np.abs(weights).max(axis=1, initial=1e-20) / _WEIGHT_LIMIT).astype(np.float32)
        self._weights = (
            np.rint(weights.T / self._scales).astype(np.int8, order="C").reshape(4, CODED // 4, -1)
        )
        self._shifts = -1.5 * self._scales * self._weights.sum(axis=1, dtype=np.float32)
        self._cues = (points[:, CODED:].T / _CUE_UNIT).astype(np.float32)

    def __call__(self, things: np.ndarray) -> np.ndarray:
        total = things["cues"] @ self._cues
        for start in range(0, len(things), _PART):
            codes = things["codes"][start : start + _PART].copy()
            for weights, shifts, bits in zip(self._weights, self._shifts, _SHIFTS.tolist(), strict=True):
                total[start : start + _PART] += product(
                    codes & (3 << bits), weights, self._scales / (1 << bits), shifts
                )
        return total


@cache
def _text_maps() -> list[np.ndarray]:
    """Return the maps from a text's vector to the point that scores the stored block as that vector would."""
    return [np.linalg.solve(axes[1:] @ axes[1:].T, axes[1:]).T for axes in _axes()[:2]]


def word_points(words: Words) -> np.ndarray:
    """Return (..., WIDTH) points that score things as the two models' own text vectors do."""
    points = np.zeros((*words.detector.shape[:-1], WIDTH), np.float32)
    texts = words.detector, words.encoder[..., 1, :]
    for text, mapping, block in zip(texts, _text_maps(), BLOCKS, strict=False):
        points[..., block] = unit(text @ mapping)
    return points
