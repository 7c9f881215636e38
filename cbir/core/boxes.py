"""Boxes, as fractions of the upright picture."""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from cbir.core.errors import InvalidInput


class Box(NamedTuple):
    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def area(self) -> float:
        return (self.x1 - self.x0) * (self.y1 - self.y0)


def largest(boxes: Iterable[Box]) -> Box | None:
    return max(boxes, key=lambda box: box.area, default=None)


def boxes_to_json(boxes: tuple[Box, ...]) -> str:
    return json.dumps(boxes)


@lru_cache(maxsize=2**14)
def boxes_from_json(text: str) -> tuple[Box, ...]:
    """Cached, since every click reads all of a search's marks."""
    return tuple(Box(*box) for box in json.loads(text))


def checked_box(values: Iterable[float | str] | None) -> Box | None:
    """Four numbers as a Box, or an error that says what a box is."""
    if values is None:
        return None
    try:
        box = Box(*map(float, values))
    except TypeError, ValueError:
        raise InvalidInput("A box is four numbers, X0,Y0,X1,Y1, such as 0.1,0.2,0.5,0.9.") from None
    if not (0 <= box.x0 < box.x1 <= 1 and 0 <= box.y0 < box.y1 <= 1):
        raise InvalidInput("A box is in fractions of the picture: 0 <= X0 < X1 <= 1 and 0 <= Y0 < Y1 <= 1.")
    return box
