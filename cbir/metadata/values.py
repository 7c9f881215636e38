"""Facts as they are stored and compared."""

import os
import re
import unicodedata
from datetime import date
from typing import NamedTuple

from cbir.core.errors import InvalidInput
from cbir.core.text import folded
from cbir.decoding.signatures import RAW_EXTENSIONS

KINDS = ("photo", "raw", "video")
PLACE_LEVELS = ("spot", "town", "region", "country")
_PERIOD = re.compile(r"([0-9]{4})(?:-([0-9]{1,2})(?:-([0-9]{1,2}))?)?")
_WITHOUT_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "\u2019": "'"})


class Facts(NamedTuple):
    """`taken` is the camera's local time, as much of 2017-06-01T12:30:00 as is known.

    `places` are (level, name) pairs, the narrowest first. A rating of -1 means rejected.
    """

    kind: str = "photo"
    taken: str | None = None
    camera: str | None = None
    rating: int | None = None
    caption: str | None = None
    keywords: tuple[str, ...] = ()
    places: tuple[tuple[str, str], ...] = ()


def kind_of(path: str, is_video: bool) -> str:
    return "video" if is_video else "raw" if os.path.splitext(path)[1].lower() in RAW_EXTENSIONS else "photo"


def key(level: str, name: str) -> str:
    """What is compared of a name. Places are often typed without their accents."""
    name = " ".join(folded(name).split())
    if level not in (*PLACE_LEVELS, "place"):
        return name
    return "".join(char for char in name if not unicodedata.combining(char)).translate(_WITHOUT_STROKES)


def checked_period(text: str) -> str:
    """A year, a month or a day; or two with `..` between them, of which either may be left out."""
    ends = [_checked_date(end.strip()) for end in text.split("..", 1)]
    if not any(ends) or (ends[-1] and ends[0][: len(ends[-1])] > ends[-1]):
        raise InvalidInput("A period runs from an earlier date to a later one, such as 2017-06-01..2018.")
    return "..".join(ends)


def _checked_date(text: str) -> str:
    if not text:
        return text
    try:
        if not (found := _PERIOD.fullmatch(text)):
            raise ValueError
        day = date(*(int(part or 1) for part in found.groups()))
    except ValueError:
        raise InvalidInput("A date is such as 2017, 2017-06, 2017-06-01 or 2017-06-01..2018.") from None
    return day.isoformat()[: 1 + 3 * (found.lastindex or 1)]


def bounds(period: str) -> tuple[str, str]:
    """The texts that its times sort between."""
    ends = period.split("..")
    return ends[0], ends[-1] + "~"
