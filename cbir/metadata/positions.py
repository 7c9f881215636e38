"""Reads latitudes and longitudes in the forms that files hold. One that is in doubt is left out."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

_NUMBER = r"\d{1,20}(?:\.\d*)?(?:/\d{1,20})?"
_GAP = r"(?:deg|[\s,:°º'\"\u2032\u2033])"
_ANGLE = re.compile(
    rf"(?P<before>[NSEW])?\s*(?P<sign>[-+]?)(?P<parts>{_NUMBER}(?:{_GAP}+{_NUMBER}){{0,2}}){_GAP}*"
    r"(?P<after>[NSEW][a-z]*)?",
    re.IGNORECASE,
)
_DECIMAL_COMMA = re.compile(r"(?<![\d.,])(\d+),(\d{3,})(?![\d.,/])")
_ISO_6709 = re.compile(r"\s*([+-]\d{1,6}(?:\.\d+)?)([+-]\d{1,7}(?:\.\d+)?)(?![\d.])")


class Position(NamedTuple):
    north: float
    east: float

    def time_zone(self) -> str:
        """Return the IANA name of the time zone whose borders hold this point. The seas have zones too."""
        from tzfpy import get_tzs

        return next(iter(get_tzs(self.east, self.north)), "UTC")


def checked(north: object, east: object) -> Position | None:
    """Make a position of signed degrees. A receiver that has no fix writes zeros."""
    if not (isinstance(north, int | float) and isinstance(east, int | float)):
        return None
    return Position(north, east) if abs(north) <= 90 and abs(east) <= 180 and (north or east) else None


def degrees(parts: Sequence[float], side: str, sides: str) -> float | None:
    """Add up degrees, minutes and seconds. `side` must start with one of `sides`, which is "NS" or "EW"."""
    side = side.strip().upper()[:1] or (sides[1] if parts and parts[0] < 0 else "?")
    if side not in sides or not 0 < len(parts) <= 3 or not all(abs(part) <= 60 for part in parts[1:]):
        return None
    total = sum(abs(part) / 60**i for i, part in enumerate(parts))
    return -total if side == sides[1] or parts[0] < 0 else total


def written_degrees(text: str, side: str, sides: str, is_signed: bool) -> float | None:
    """Read an angle such as 33,55.49S, -33.92, 33/1 55/1 2964/100 or 33° 55' 29.6" S.

    `side` is a hemisphere that is stated apart from it. With none in either place, only a plain decimal
    that `is_signed` is taken for north or east.
    """
    if not (found := _ANGLE.fullmatch(_DECIMAL_COMMA.sub(r"\1.\2", text.strip()[:100]))):
        return None
    fractions = [part.partition("/") for part in re.findall(_NUMBER, found["parts"])]
    if any(bottom and not int(bottom) and float(top) for top, _, bottom in fractions):
        return None
    parts = [float(top) / (int(bottom or 1) or 1) for top, _, bottom in fractions]
    # A writer that loses the sign puts N or E after the number, so a side stated apart outranks those.
    stated = [each.upper()[0] for each in (found["before"], found["after"], side.strip()) if each]
    if set(stated) - set(sides):
        return None
    if found["sign"] == "-" or sides[1] in stated:
        return degrees(parts, sides[1], sides)
    return (
        degrees(parts, sides[0], sides)
        if stated or found["sign"] or (is_signed and len(parts) == 1)
        else None
    )


def iso_6709(text: str) -> Position | None:
    """Read a video's position. The count of digits before a point tells degrees from minutes and seconds."""
    if not (found := _ISO_6709.match(text)):
        return None
    angles = []
    for angle, width, sides in zip(found.groups(), (2, 3), ("NS", "EW"), strict=True):
        digits = len(angle[1:].partition(".")[0])
        if digits > width and (digits - width) % 2:
            return None
        cuts = [0, *range(width, digits, 2), None]
        parts = [float(angle[1:][start:end]) for start, end in pairwise(cuts)]
        angles.append(degrees(parts, sides[angle[0] == "-"], sides))
    return checked(*angles)
