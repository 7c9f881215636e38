"""A thing, in the form it is stored in."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from cbir.core.products import product

BLOCKS = {"detector": 512, "patches": 768, "shape": 512}
"""The kinds of feature: the detector's own vector, the preset's patches under the box, and its gradients."""
_HALF = sum(BLOCKS.values()) // 2
_CUTS = np.cumsum(list(BLOCKS.values()))[:-1]
THING = np.dtype([("box", "<u2", (4,)), ("objectness", "<f2"), ("codes", "u1", (_HALF,))])
"""`codes` holds the `mixed` blocks at four bits a value: first the low nibbles, then the high."""
_BOX_UNIT = 50_000
_STEP = 0.335
"""Of a standard deviation: the best for 16 even steps over a normal distribution."""


class StoredThings(NamedTuple):
    """records: (sum of sizes,) of THING, picture after picture. sizes: (n,), 0 where not detailed."""

    records: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, packed: Sequence[bytes]) -> Self:
        sizes = np.array([len(each) // THING.itemsize for each in packed], np.intp)
        return cls(np.frombuffer(b"".join(packed), THING), sizes)


class Words(NamedTuple):
    """What two models make of words. encoder: (..., 2, 768) as from `Encoder.text`. detector: (..., 512)."""

    encoder: np.ndarray
    detector: np.ndarray


@cache
def _rotation(width: int) -> np.ndarray:
    """Signs that depend on no random generator, then a cosine transform."""
    steps = np.arange(width)
    signs = np.where(steps**3 % 1009 % 2, 1, -1)
    cosines = np.cos(np.pi / width * np.outer(steps + 0.5, steps + 0.5)) * np.sqrt(2 / width)
    return (signs[:, None] * cosines).astype(np.float32)


def mixed(vectors: np.ndarray) -> np.ndarray:
    """(..., d) turned so that no axis holds outliers, which four bits could not."""
    return vectors @ _rotation(vectors.shape[-1])


def _levels(vectors: np.ndarray) -> np.ndarray:
    turned = mixed(vectors)
    step = _STEP * np.sqrt(np.square(turned).mean(axis=1, keepdims=True)) + 1e-12
    return (np.floor(turned / step) + 8).clip(0, 15).astype(np.uint8)


def packed(boxes: np.ndarray, objectness: np.ndarray, blocks: Sequence[np.ndarray]) -> np.ndarray:
    """(n,) of THING. blocks: an (n, d) for each of BLOCKS; only their directions are kept."""
    things, levels = np.zeros(len(boxes), THING), np.hstack([_levels(block) for block in blocks])
    things["box"], things["objectness"] = np.rint(boxes * _BOX_UNIT), objectness
    things["codes"] = levels[:, :_HALF] | levels[:, _HALF:] << 4
    return things


def levels(things: np.ndarray) -> list[np.ndarray]:
    """An (n, d) uint8 for each block, from 0 to 15. Less 7.5, a row is a `mixed` vector."""
    low, high = things["codes"] & 15, things["codes"] >> 4
    first, second = _CUTS[0], _CUTS[1] - _HALF
    return [low[:, :first], np.hstack([low[:, first:], high[:, :second]]), high[:, second:]]


def level_scores(things: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(n, k): the `levels`, side by side, times (d, k) int8."""
    ones, codes = np.ones(weights.shape[1], np.float32), things["codes"]
    return product(codes & 15, weights[:_HALF], ones, 0 * ones) + product(
        codes >> 4, weights[_HALF:], ones, 0 * ones
    )


def unpacked(things: np.ndarray) -> list[np.ndarray]:
    """The blocks as `packed` takes them."""
    return [(block - np.float32(7.5)) @ _rotation(block.shape[1]).T for block in levels(things)]


def thing_boxes(things: np.ndarray) -> np.ndarray:
    """(n, 4) fractions."""
    return things["box"] / _BOX_UNIT
