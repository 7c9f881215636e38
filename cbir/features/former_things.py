"""Reads the things that format 2 stored. They serve until the next detail pass replaces them."""

from functools import cache

import numpy as np

from cbir.core.vectors import unit
from cbir.features.thing_records import cues, packed, thing_boxes

_THING = np.dtype([("box", "<u2", (4,)), ("objectness", "<f2"), ("codes", "u1", (896,))])
"""`codes` has 512, 768 and 512 rotated values of four bits: first the low nibbles, and then the high."""


@cache
def _rotation(width: int) -> np.ndarray:
    steps = np.arange(width)
    signs = np.where(steps**3 % 1009 % 2, 1, -1)
    cosines = np.cos(np.pi / width * np.outer(steps + 0.5, steps + 0.5)) * np.sqrt(2 / width)
    return (signs[:, None] * cosines).astype(np.float32)


def converted(records: bytes, shape: float) -> bytes:
    """Return today's records for those of a picture that is `shape` times as wide as tall."""
    things = np.frombuffer(records, _THING)
    levels = np.hstack([things["codes"] & 15, things["codes"] >> 4]) - np.float32(7.5)
    blocks = [unit(block @ _rotation(block.shape[1]).T) for block in np.split(levels, [512, 1280], axis=1)]
    boxes, objectness = thing_boxes(things), things["objectness"].astype(np.float32) / 2
    signs = cues(boxes, shape, objectness, np.ones(len(things)))
    return packed(boxes, signs, [*blocks, np.zeros_like(blocks[1])]).tobytes()
