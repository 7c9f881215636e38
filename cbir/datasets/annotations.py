"""What COCO, YOLO and Pascal VOC have in common: pictures, and the objects in each."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cbir.core.boxes import Box
from cbir.core.errors import InvalidInput

Size = tuple[float, float]
FRACTIONS = (1, 1)
"""The size of a picture whose shapes are in fractions."""
Files = Iterator[tuple[str, bytes]]
"""What a writer makes: each file's path inside the data set, and its bytes."""


class Shape(NamedTuple):
    """An object. corners: x0, y0, x1, y1; None for a crowd. A prediction has a score."""

    label: str
    corners: Sequence[float] | None
    score: float | None = None

    def box(self, size: Size) -> Box | None:
        """In fractions, and cut to the picture. None if nothing is left."""
        if self.corners is None:
            return None
        x0, y0, x1, y1 = (min(max(edge / size[i % 2], 0.0), 1.0) for i, edge in enumerate(self.corners))
        return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)) if x0 != x1 and y0 != y1 else None


@dataclass
class Annotated:
    """A picture. Its shapes are in units of `size`; where a file gives none, in the picture's pixels.

    absent: the labels that it is known not to have. complete: those of which every object is listed.
    picture: its digest, which an export adds. part: "train", "val", or "" in a set that is not split.
    places: from a reader, where its file may be.
    """

    name: str
    size: Size | None
    shapes: list[Shape] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    complete: list[str] = field(default_factory=list)
    picture: str = ""
    part: str = ""
    places: list[Path] = field(default_factory=list)


class DataSet(NamedTuple):
    labels: list[str]
    pictures: list[Annotated]

    @property
    def parts(self) -> list[str]:
        return sorted({each.part for each in self.pictures}) or [""]


def numbers(values: Iterable[object]) -> list[float]:
    found = [float(str(value)) for value in values]
    if not all(map(math.isfinite, found)):
        raise ValueError(f"{found} are not all finite")
    return found


def declared_size(width: object, height: object) -> Size | None:
    """Some tools write 0 for a picture that they could not measure."""
    across, down = numbers([width or 0, height or 0])
    return (across, down) if across > 0 and down > 0 else None


def pixels(value: float) -> float:
    """Without the noise of having been a fraction. A whole number is written as one."""
    rounded = round(value, 4)
    return int(rounded) if rounded == int(rounded) else rounded


def hidden(path: Path) -> bool:
    """Such as the `._` files that macOS leaves on other systems' disks."""
    return path.name.startswith(".") or path.parent.name.startswith(".")


@contextmanager
def reading(where: object, form: str) -> Iterator[None]:
    """Words whatever is wrong with a file, or with a place in one."""
    try:
        yield
    except InvalidInput:
        raise
    except OSError as error:
        raise InvalidInput(f"Cannot read {where}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{where} is not UTF-8 text; save it as that.") from error
    except KeyError as error:
        raise InvalidInput(f"{where} is not {form}: it lacks {error}.") from error
    except (ValueError, TypeError, AttributeError, LookupError, SyntaxError) as error:
        raise InvalidInput(f"{where} is not {form}: {error}.") from error
