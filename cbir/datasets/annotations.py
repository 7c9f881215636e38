"""The annotation formats share one model: a list of pictures, and the objects in each."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from cbir.core.boxes import Box

Size = tuple[float, float]
Point = tuple[float, float]
FRACTIONS = (1, 1)
"""A picture has this size when its shapes are given in fractions."""
Files = Iterator[tuple[str, bytes]]
"""A writer yields each file's path inside the data set, and its bytes."""


class Shape(NamedTuple):
    """An object's corners are x0, y0, x1, y1, or None if it has no box. Only a prediction has a score."""

    label: str
    corners: Sequence[float] | None
    score: float | None = None

    def box(self, size: Size) -> Box | None:
        """Return the box in fractions, cut to the picture, or None if nothing is left of it."""
        if self.corners is None:
            return None
        x0, y0, x1, y1 = (min(max(edge / size[i % 2], 0.0), 1.0) for i, edge in enumerate(self.corners))
        return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)) if x0 != x1 and y0 != y1 else None


@dataclass
class Annotated:
    """A picture's shapes are in units of `size` or, where a file gives none, in the picture's pixels."""

    name: str
    size: Size | None
    shapes: list[Shape] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    """The picture is known not to have these labels."""
    complete: list[str] = field(default_factory=list)
    """Every object of these labels is listed."""
    picture: str = ""
    """An export adds the picture's digest."""
    part: str = ""
    """This names the picture's split, such as "train" or "val", in a set that has splits."""
    tags: Sequence[str] = ()
    """The picture has these labels, and the file does not say where."""
    exported: Sequence[str] = ()
    """The picture had answers for these labels when it was exported, whatever was edited since."""
    folders: Sequence[Path] = ()
    """A reader expects `name` to start from one of these, the likeliest first."""
    paired: bool = False
    """The annotation file is named after the picture, so the picture's extension is not certain."""
    alias: str = ""
    """A paired file may hold another name for its picture, which is tried second."""
    upright: bool = False
    """The tool is known to draw on the upright picture, even where it declares the size as stored."""
    unvisited: bool = False
    """The set lists the picture, but nothing shows that anyone looked at it."""
    vocabulary: tuple[str, ...] = ()
    """The picture's file declares these labels, so it says nothing of another file's."""

    @property
    def boxed(self) -> list[str]:
        """List the labels for which a person gave a shape."""
        return list(dict.fromkeys(shape.label for shape in self.shapes if shape.score is None))


class DataSet(NamedTuple):
    """A reader's `notes` say what it left out."""

    labels: list[str]
    pictures: list[Annotated]
    notes: Sequence[str] = ()

    @property
    def parts(self) -> list[str]:
        return sorted({each.part for each in self.pictures}) or [""]


def joined(sets: Sequence[DataSet]) -> DataSet:
    return DataSet(
        list(dict.fromkeys(label for each in sets for label in each.labels)),
        [picture for each in sets for picture in each.pictures],
        [note for each in sets for note in each.notes],
    )


def numbers(values: Iterable[Any]) -> list[float]:
    found = [float(value) for value in values]
    if not all(map(math.isfinite, found)):
        raise ValueError(f"{found} are not all finite")
    return found


def text(value: object) -> str:
    """Return a name that a document gives as a string or a number, and refuse any other value."""
    if not isinstance(value, str | int | float):
        raise ValueError(f"it has {'nothing' if value is None else 'a list or an object'} in place of a name")
    return str(value)


def declared_size(width: object, height: object) -> Size | None:
    """Return None for the zeros that some tools write when they could not measure a picture."""
    across, down = numbers([width or 0, height or 0])
    return (across, down) if across > 0 and down > 0 else None


def score_of(score: Any, source: object = None) -> float | None:
    """Return a shape's score if it is a prediction. A person accepts one by making its source `answer`."""
    if source == "answer" or (score in (None, "") and source != "prediction"):
        return None
    return float(score or 0)


def bounds(points: Iterable[Iterable[Any]]) -> list[float]:
    """Return the corners of the smallest box that holds some (x, y) points."""
    across, down = zip(*map(numbers, points), strict=True)
    return [min(across), min(down), max(across), max(down)]


def centred(x: float, y: float, width: float, height: float) -> list[float]:
    """Return the corners of a box that is given by its centre and size."""
    return [x - width / 2, y - height / 2, x + width / 2, y + height / 2]


def rotated(corners: Sequence[float], degrees: float, pivot: Point | None = None) -> list[float]:
    """Return the bounds of a box that is turned clockwise about a pivot, which is its centre by default."""
    if not degrees:
        return list(corners)
    x0, y0, x1, y1 = corners
    origin = complex(*pivot) if pivot else complex(x0 + x1, y0 + y1) / 2
    turn = complex(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))
    points = [origin + (complex(x, y) - origin) * turn for x in (x0, x1) for y in (y0, y1)]
    return bounds((point.real, point.imag) for point in points)


def ellipse(x: float, y: float, across: float, down: float, degrees: float = 0) -> list[float]:
    """Return the bounds of an ellipse that is given by its centre, its two radii and its rotation."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return centred(x, y, 2 * math.hypot(across * cos, down * sin), 2 * math.hypot(across * sin, down * cos))


def pixels(value: float) -> float:
    """Round off the noise of having been a fraction, and make a whole number an integer."""
    rounded = round(value, 4)
    return int(rounded) if rounded == int(rounded) else rounded
