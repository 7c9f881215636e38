"""Reads a file's facts. A sidecar outranks the file; within the file, EXIF outranks XMP, and XMP IPTC."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from cbir.core.errors import UnreadableImage
from cbir.core.text import MAX_LENGTH
from cbir.decoding.companions import sidecars
from cbir.decoding.metadata import blocks
from cbir.metadata import dates, sources, takeout, xmp_writing
from cbir.metadata.values import PLACE_LEVELS, Facts, key, kind_of

_LONGEST_CAPTION, _MOST_KEYWORDS, _LARGEST_SIDECAR = 2000, 500, 16_000_000
_CAMERAS_OWN_CAPTION = re.compile(r"(?i).*digital (still )?camera|sony dsc|default|dcim[\\/].*|\W*")

_Sources = list[tuple[str, sources.Said]]


def read_facts(path: str, is_video: bool = False) -> Facts:
    """Read what a file, its sidecars and its name say of it. Whatever is malformed is left out.

    Raises OSError if the file or a sidecar cannot be read.
    """
    said: _Sources = []
    for sidecar in sidecars(path):
        with open(sidecar, "rb") as file:
            said.append(("sidecar", sources.of_xmp(file.read(_LARGEST_SIDECAR))))
    said += [("takeout", sources.of_takeout(takeout.read(path))), *_embedded(path)[0]]

    places = [(level, name) for level in PLACE_LEVELS if (name := _first(said, _line, level))]
    # Degrees with no hemisphere may have lost their signs, so any other position comes before them.
    if position := next(filter(None, _values(said, "position") + _values(said, "bare position")), None):
        from cbir.metadata.places import named  # This loads NumPy and SciPy.

        places += named(*position)
    times = [
        dates.parsed(text, source)
        for name in ("taken", "made")
        for source, values in said
        for text in values.get(name, ())
    ]
    taken = dates.local_time(
        list(filter(None, [*times, dates.in_name(path)])),
        _first(said, dates.offset, "offset"),
        position,
        sum(_values(said, "seconds")),
    )
    keywords = (("keyword", word) for word in map(_line, _values(said, "keywords", "levels")) if word)
    caption = _first(said, _caption, "caption", "title")
    return Facts(
        kind_of(path, is_video),
        taken.time if taken else None,
        _camera(_first(said, _line, "make") or "", _first(said, _line, "model") or ""),
        _first(said, _rating, "rating"),
        caption and _line(caption, _LONGEST_CAPTION),
        tuple(word for _, word in _distinct(keywords))[:_MOST_KEYWORDS],
        _distinct(places),
        taken.source if taken else None,
        bool(taken and taken.is_utc),
    )


def embedded_description(path: str) -> bytes:
    """Return an XMP packet with the rating, the words and the credits that a file itself holds.

    A program that finds a sidecar may not look in the file, so a new sidecar starts from this packet.
    """
    said, packet = _embedded(path)
    rating = _first(said, _rating, "rating")
    texts = {
        "xmp:Rating": None if rating is None else str(rating),
        "dc:description": _first(said, _caption, "caption"),
        "dc:title": _first([each for each in said if each[0] != "xmp"], _caption, "title"),
        "dc:creator": _first(said, _line, "creator"),
        "dc:rights": _first(said, _line, "rights"),
    }
    packet = xmp_writing.descriptive_part(packet)
    packet = xmp_writing.with_defaults(packet, {name: [text] for name, text in texts.items() if text})
    keywords = filter(None, map(_line, _values(said, "keywords")))
    return xmp_writing.with_items(packet, "dc:subject", keywords)


def _embedded(path: str) -> tuple[_Sources, bytes]:
    """Return what a file's own metadata says, and its XMP packet."""
    with suppress(UnreadableImage), open(path, "rb") as file:
        found = blocks(file)
        return [
            ("exif", sources.of_exif(found)),
            ("xmp", sources.of_xmp(found.xmp)),
            ("iptc", sources.of_iptc(found.iptc)),
            ("video", sources.of_video(found.tags)),
        ], found.xmp
    return [], b""


def _values(said: _Sources, *names: str) -> list[Any]:
    return [value for _, values in said for name in names for value in values.get(name, ())]


def _first[T](said: _Sources, parse: Callable[[Any], T | None], *names: str) -> T | None:
    return next((value for value in map(parse, _values(said, *names)) if value is not None), None)


def _distinct(named: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    first: dict[tuple[str, str], tuple[str, str]] = {}
    for level, name in named:
        first.setdefault((level, key(level, name)), (level, name))
    return tuple(first.values())


def _printable(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]", " ", text).strip()


def _line(text: str, longest: int = MAX_LENGTH) -> str | None:
    return " ".join(_printable(text).split())[:longest].rstrip() or None


def _caption(text: str) -> str | None:
    """Return a caption whole, unless it is what a camera writes when it has none."""
    line = _line(text, _LONGEST_CAPTION)
    return _printable(text) if line and not _CAMERAS_OWN_CAPTION.fullmatch(line) else None


def _rating(value: object) -> int | None:
    return int(found[1]) if (found := re.fullmatch(r"\s*(-1|[0-5])(\.\d*)?\s*", str(value))) else None


def _camera(make: str, model: str) -> str | None:
    """Name a camera. Most models begin with their maker, whose name is often a company's in full."""
    maker = make.split(" ")[0].rstrip(",")
    return (model if maker.lower() in model.lower() else f"{maker} {model}").strip()[:MAX_LENGTH] or None
