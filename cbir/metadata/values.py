"""Facts as they are stored and compared."""

import os
import unicodedata
from typing import NamedTuple

from cbir.core.text import folded
from cbir.decoding.signatures import RAW_EXTENSIONS

KINDS = ("photo", "raw", "video")
PLACE_LEVELS = ("spot", "town", "region", "country")
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "\u2019": "'", "-": " ", ",": " ", ".": ""}
)


class Facts(NamedTuple):
    """These are what a file, its sidecars and its name say of it.

    `taken` is the local time where it was taken, as much of 2017-06-01T12:30:00 as is known. `taken_from` is
    exif, xmp, iptc, video, sidecar, takeout or name. `is_utc` is true if nothing told the time zone.
    `places` are (level, name) pairs, the narrowest first. A rating of -1 means rejected.
    """

    kind: str = "photo"
    taken: str | None = None
    camera: str | None = None
    rating: int | None = None
    caption: str | None = None
    keywords: tuple[str, ...] = ()
    places: tuple[tuple[str, str], ...] = ()
    taken_from: str | None = None
    is_utc: bool = False


class Place(NamedTuple):
    """A place is told from its namesakes by the wider ones that it lies `within`, as (level, name) pairs."""

    level: str
    name: str
    within: tuple[tuple[str, str], ...]


class Known(NamedTuple):
    """This is what a gazetteer adds to a place: its other names, and those that may follow it after a comma.

    Countries and the largest cities are `famous`.
    """

    names: tuple[str, ...] = ()
    qualifiers: tuple[str, ...] = ()
    famous: bool = False


def places_of(facts: Facts) -> list[Place]:
    depth = PLACE_LEVELS.index
    return [
        Place(level, name, tuple(each for each in facts.places if depth(each[0]) > depth(level)))
        for level, name in facts.places
    ]


def kind_of(path: str, is_video: bool) -> str:
    return "video" if is_video else "raw" if os.path.splitext(path)[1].lower() in RAW_EXTENSIONS else "photo"


def key(level: str, name: str) -> str:
    """Return what is compared of a name. Places are often typed without their accents and punctuation."""
    name = folded(name)
    if level == "place" or level in PLACE_LEVELS:
        name = name if name.isascii() else "".join(char for char in name if not unicodedata.combining(char))
        name = name.translate(_PLAIN)
    return " ".join(name.split())
