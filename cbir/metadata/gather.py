"""Reads a file's facts. A sidecar outranks the file; within the file, EXIF outranks XMP, and XMP IPTC."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from cbir.core.errors import UnreadableImage
from cbir.core.text import MAX_LENGTH
from cbir.decoding.companions import sidecars
from cbir.decoding.metadata import Blocks, blocks
from cbir.metadata import iptc, xmp
from cbir.metadata.values import Facts, key, kind_of

_LONGEST_CAPTION, _MOST_KEYWORDS, _LARGEST_SIDECAR = 2000, 500, 16_000_000
_DATE = re.compile(
    r"\s*(\d{4})(?:[-:/.]?(\d\d)(?:[-:/.]?(\d\d)(?:[T ]\s*(\d\d):?(\d\d)(?::?(\d\d))?)?)?)?(?!\d)", re.ASCII
)
_UNSET_CLOCKS = ("1904-01-01T00:00:00", "1970-01-01T00:00:00")
_CAMERAS_OWN_CAPTION = re.compile(r"(?i).*digital (still )?camera|sony dsc|default|dcim[\\/].*|\W*")
_ISO_6709 = re.compile(r"([+-]\d\d(?:\.\d+)?)([+-]\d{1,3}(?:\.\d+)?)")
_APPLE = "com.apple.quicktime."


def read_facts(path: str, is_video: bool = False) -> Facts:
    """Raises OSError if the file or a sidecar cannot be read. Whatever is malformed is left out."""
    said = []
    for sidecar in sidecars(path):
        with open(sidecar, "rb") as file:
            said.append(_of_xmp(xmp.read(file.read(_LARGEST_SIDECAR))))
    with suppress(UnreadableImage), open(path, "rb") as file:
        found = blocks(file)
        said += [_of_exif(found), _of_xmp(xmp.read(found.xmp)), _of_iptc(found.iptc), _of_video(found.tags)]

    def first[T](name: str, parse: Callable[[Any], T | None]) -> T | None:
        values = (parse(value) for each in said for value in each.get(name, ()))
        return next((value for value in values if value is not None), None)

    places = [
        (level, name) for level in ("spot", "town", "region", "country") if (name := first(level, _line))
    ]
    if position := first("position", _position):
        from cbir.metadata.places import named  # Loads the gazetteer.

        places += named(*position)
    keywords = (_line(word) for each in said for word in each.get("keywords", ()))
    return Facts(
        kind_of(path, is_video),
        first("taken", _time) or first("made", _time),
        _camera(first("make", _line) or "", first("model", _line) or ""),
        first("rating", _rating),
        first("caption", _caption),
        tuple(word for _, word in _distinct(("keyword", word) for word in keywords if word))[:_MOST_KEYWORDS],
        _distinct(places),
    )


def _distinct(named: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    first: dict[tuple[str, str], tuple[str, str]] = {}
    for level, name in named:
        first.setdefault((level, key(level, name)), (level, name))
    return tuple(first.values())


def _of_exif(found: Blocks) -> dict[str, list[Any]]:
    main, photo, gps = found.main, found.photo, found.gps
    title, words = (main.raw(tag).decode("utf-16-le", "replace") for tag in (40091, 40094))  # Windows's.

    def degrees(tag: int) -> float | None:
        return _degrees(gps.numbers(tag), _text(gps.raw(tag - 1)))

    return {
        "taken": [_text(photo.raw(36867)), _text(main.raw(36867))],
        "made": [_text(photo.raw(36868))],
        "make": [_text(main.raw(271))],
        "model": [_text(main.raw(272))],
        "rating": [main.number(18246) or ""],
        "caption": [_text(main.raw(270)), title],
        "keywords": words.split(";"),
        "position": [] if gps.raw(9).startswith(b"V") else [(degrees(2), degrees(4))],  # V: it had no fix.
    }


def _of_xmp(values: dict[str, list[str]]) -> dict[str, list[Any]]:
    def get(*names: str) -> list[str]:
        return [value for name in names for value in values.get(name, ())]

    def degrees(name: str) -> float | None:
        text = "".join(get(name)[:1]).strip()
        return _degrees([float(part) for part in re.findall(r"-?\d+(?:\.\d+)?", text)], text[-1:])

    return {
        "taken": get("exif:DateTimeOriginal", "photoshop:DateCreated"),
        "made": get("xmp:CreateDate"),
        "make": get("tiff:Make"),
        "model": get("tiff:Model"),
        "rating": get("xmp:Rating"),
        "caption": get("dc:description", "dc:title", "photoshop:Headline"),
        "keywords": [
            part
            for name, separator in xmp.KEYWORD_LISTS.items()
            for word in get(name)
            if not word.startswith(("darktable|", "_Digikam_Internal_Tags_"))
            for part in word.split(separator or "\0")
        ],
        "position": [(degrees("exif:GPSLatitude"), degrees("exif:GPSLongitude"))],
        "spot": get("Iptc4xmpCore:Location"),
        "town": get("photoshop:City"),
        "region": get("photoshop:State"),
        "country": get("photoshop:Country"),
    }


def _of_iptc(data: bytes) -> dict[str, list[Any]]:
    values = iptc.read(data)

    def get(*numbers: int) -> list[str]:
        return [_text(value) for number in numbers for value in values.get(number, ())]

    return {
        "taken": [f"{day}T{''.join(get(iptc.TIME)[:1])}" for day in get(iptc.DATE)],
        "caption": get(iptc.CAPTION, iptc.HEADLINE),
        "keywords": get(iptc.KEYWORDS),
        "spot": get(iptc.LOCATION),
        "town": get(iptc.CITY),
        "region": get(iptc.STATE),
        "country": get(iptc.COUNTRY),
    }


def _of_video(tags: dict[str, str]) -> dict[str, list[Any]]:
    def get(*names: str) -> list[str]:
        return [tags[name] for name in names if name in tags]

    created = get("creation_time")
    # That is a camera's local time, but a phone's UTC. Some phones say how far their own clock was from it.
    for offset in get("com.samsung.android.utc_offset"):
        with suppress(ValueError, IndexError, OverflowError):
            ahead = datetime.strptime(offset, "%z").utcoffset() or timedelta()
            created = [(datetime.fromisoformat(created[0]) + ahead).isoformat()]
    positions = map(_ISO_6709.match, get(_APPLE + "location.iso6709", "location"))
    return {
        "taken": get(_APPLE + "creationdate"),
        "made": get("date") + created,
        "make": get(_APPLE + "make", "make", "com.android.manufacturer"),
        "model": get(_APPLE + "model", "model", "com.android.model"),
        "caption": get(_APPLE + "description", "description", _APPLE + "title", "title"),
        "keywords": [word for each in get(_APPLE + "keywords", "keywords") for word in each.split(",")],
        "position": [(float(found[1]), float(found[2])) for found in positions if found],
    }


def _text(data: bytes) -> str:
    """Files rarely declare their encoding, and what is valid UTF-8 is hardly ever anything else."""
    data = data.partition(b"\0")[0]
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def _line(text: str, longest: int = MAX_LENGTH) -> str | None:
    return " ".join(re.sub(r"[\x00-\x1f\x7f\ud800-\udfff]", " ", text).split())[:longest].rstrip() or None


def _caption(text: str) -> str | None:
    line = _line(text, _LONGEST_CAPTION)
    return line if line and not _CAMERAS_OWN_CAPTION.fullmatch(line) else None


def _time(text: str) -> str | None:
    """As it is written: any time zone that follows is ignored. Zeros stand for an unknown month or day."""
    if not (found := _DATE.match(text)):
        return None
    parts = [int(part) for part in found.groups() if part]
    parts = parts[: (parts[:3].index(0) if 0 in parts[:3] else None)]
    try:
        whole = datetime(*parts, *[1] * (3 - len(parts))).isoformat()  # type: ignore[arg-type]
    except ValueError:
        return None
    return None if not parts or parts[0] < 1000 or whole in _UNSET_CLOCKS else whole[: 1 + 3 * len(parts)]


def _rating(value: object) -> int | None:
    return int(found[1]) if (found := re.fullmatch(r"\s*(-1|[0-5])(\.\d*)?\s*", str(value))) else None


def _camera(make: str, model: str) -> str | None:
    """Most models begin with their maker, whose name is often a company's in full."""
    maker = make.split(" ")[0].rstrip(",")
    return (model if maker.lower() in model.lower() else f"{maker} {model}").strip()[:MAX_LENGTH] or None


def _degrees(parts: list[float], side: str) -> float | None:
    total = sum(part / 60**i for i, part in enumerate(parts[:3]))
    return None if not parts else -abs(total) if side.upper().startswith(("S", "W")) else total


def _position(pair: tuple[float | None, float | None]) -> tuple[float, float] | None:
    """A receiver that has no fix writes zeros."""
    north, east = pair
    if north is None or east is None or not (abs(north) <= 90 and abs(east) <= 180) or north == east == 0:
        return None
    return north, east
