"""Lists what each kind of metadata says of a picture, under names that they all share.

A name has a list of values, the most trusted first. They are checked later, so any may be malformed.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from cbir.decoding.metadata import Blocks
from cbir.metadata import iptc, positions, xmp

Said = dict[str, list[Any]]

_APPLE = "com.apple.quicktime."
_GOPRO_WITHOUT_ZONES = re.compile(r"HD\d\.|H1\d\.|H21\.")
"""This matches the firmware of the GoPro cameras before the HERO11, which write their local time as UTC."""


def of_exif(found: Blocks) -> Said:
    main, photo, gps = found.main, found.photo, found.gps
    title, words = (main.raw(tag).decode("utf-16-le", "replace") for tag in (40091, 40094))  # Windows's.
    north, east = (
        positions.degrees(gps.numbers(tag), _text(gps.raw(tag - 1)), sides)
        for tag, sides in ((2, "NS"), (4, "EW"))
    )
    return {
        "taken": [_text(photo.raw(36867)), _text(main.raw(36867))],
        "made": [_text(photo.raw(36868))],
        "offset": [_text(photo.raw(36881)), _text(photo.raw(36882))],
        "make": [_text(main.raw(271))],
        "model": [_text(main.raw(272))],
        "rating": [main.number(18246) or ""],
        "caption": [_text(main.raw(270))],
        "title": [title],
        "creator": [_text(main.raw(315))],
        "rights": [_text(main.raw(33432))],
        "keywords": words.split(";"),
        "position": [] if gps.raw(9).startswith(b"V") else [positions.checked(north, east)],  # V: no fix.
    }


def of_xmp(packet: bytes) -> Said:
    values = xmp.read(packet)

    def get(*names: str) -> list[str]:
        return [value for name in names for value in values.get(name, ())]

    def position(north: str, east: str, is_signed: bool) -> positions.Position | None:
        texts = " ".join(get(north)), " ".join(get(east))
        is_signed |= any(text.lstrip().startswith("-") for text in texts)
        return positions.checked(
            positions.written_degrees(texts[0], "".join(get(north + "Ref")), "NS", is_signed),
            positions.written_degrees(texts[1], "".join(get(east + "Ref")), "EW", is_signed),
        )

    return {
        "taken": get("exif:DateTimeOriginal", "photoshop:DateCreated"),
        "made": get("xmp:CreateDate"),
        "offset": get("exif:OffsetTimeOriginal", "exifEX:OffsetTimeOriginal"),
        "make": get("tiff:Make"),
        "model": get("tiff:Model"),
        "rating": get("xmp:Rating"),
        "caption": get("dc:description"),
        "title": get("dc:title", "photoshop:Headline"),
        "keywords": get("dc:subject"),
        "levels": [
            part
            for name, separator in xmp.KEYWORD_LISTS.items()
            if separator
            for word in get(name)
            if not word.startswith(("darktable|", "_Digikam_Internal_Tags_"))
            for part in word.split(separator)
        ],
        "position": [
            position("exif:GPSLatitude", "exif:GPSLongitude", False),
            position("drone-dji:GpsLatitude", "drone-dji:GpsLongitude", True),
            position("drone-dji:GpsLatitude", "drone-dji:GpsLongtitude", True),  # So DJI long spelt it.
            position("drone-dji:Latitude", "drone-dji:Longitude", True),
        ],
        "bare position": [position("exif:GPSLatitude", "exif:GPSLongitude", True)],
        "spot": get("Iptc4xmpCore:Location"),
        "town": get("photoshop:City"),
        "region": get("photoshop:State"),
        "country": get("photoshop:Country"),
    }


def of_iptc(data: bytes) -> Said:
    values = iptc.read(data)

    def get(*numbers: int) -> list[str]:
        return [_text(value) for number in numbers for value in values.get(number, ())]

    clock = "".join(get(iptc.TIME)[:1])[:6]  # Programs that know no zone write +0000, so it is left off.
    return {
        "taken": [f"{day}T{clock}" for day in get(iptc.DATE)],
        "caption": get(iptc.CAPTION),
        "title": get(iptc.HEADLINE),
        "creator": get(iptc.BYLINE),
        "rights": get(iptc.COPYRIGHT),
        "keywords": get(iptc.KEYWORDS),
        "spot": get(iptc.LOCATION),
        "town": get(iptc.CITY),
        "region": get(iptc.STATE),
        "country": get(iptc.COUNTRY),
    }


def of_video(tags: dict[str, str]) -> Said:
    def get(*names: str) -> list[str]:
        return [tags[name] for name in names if name in tags]

    def each(*names: str) -> list[str]:
        """Split the values of a tag that a file has twice, which FFmpeg joins with a semicolon."""
        return [part for value in get(*names) for part in value.split(";")]

    created = each("creation_time")
    if _GOPRO_WITHOUT_ZONES.match(tags.get("firmware", "")):
        created = [time.removesuffix("Z") for time in created]
    return {
        "taken": each(_APPLE + "creationdate"),
        "made": each("date") + created,
        "offset": each("com.samsung.android.utc_offset"),
        "make": each(_APPLE + "make", "make", "com.android.manufacturer"),
        "model": each(_APPLE + "model", "model", "com.android.model"),
        "caption": get(_APPLE + "description", "description"),
        "title": get(_APPLE + "title", "title"),
        "keywords": [word for value in get(_APPLE + "keywords", "keywords") for word in value.split(",")],
        "position": list(map(positions.iso_6709, each(_APPLE + "location.iso6709", "location"))),
        "seconds": list(map(float, get("duration"))),
    }


def of_takeout(record: dict[str, Any]) -> Said:
    said: Said = {"caption": [text] if isinstance(text := record.get("description"), str) else []}
    with suppress(LookupError, TypeError, ValueError, OverflowError, OSError):
        moment = datetime.fromtimestamp(int(record["photoTakenTime"]["timestamp"]), UTC)
        said["taken"] = [moment.isoformat()]
    points = (record.get(name) for name in ("geoData", "geoDataExif"))
    said["position"] = [
        positions.checked(each.get("latitude"), each.get("longitude"))
        for each in points
        if isinstance(each, dict)
    ]
    return said


def _text(data: bytes) -> str:
    """Decode text. Files rarely declare an encoding, and valid UTF-8 is hardly ever anything else."""
    data = data.partition(b"\0")[0]
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")
