"""Finds the local time at which a picture was taken, from the times that its sources state."""

import os
import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from cbir.metadata.positions import Position

_DATE = re.compile(
    r"\s*(\d{4})(?:[-:/.]?(\d\d)(?:[-:/.]?(\d\d)(?:[T ]\s*(\d\d):?(\d\d)(?::?(\d\d))?)?)?)?(?!\d)", re.ASCII
)
_UTC_MARK = re.compile(r"(?:[.,]\d+)?\s*(?:Z|UTC|[+-]00:?(?:00)?)[\s\0]*", re.IGNORECASE)
_OFFSET = re.compile(r"\s*([+-])(0\d|1[0-4]):?([0-5]\d)\s*", re.ASCII)
_UNSET_CLOCKS = ("1904-01-01T00:00:00", "1970-01-01T00:00:00")
_IN_A_NAME = re.compile(
    r"""(?<!\d)(?P<year>(?:19|20)\d\d)(?P<gap>[-_. ]?)(?P<month>\d\d)(?P=gap)(?P<day>\d\d)
    (?:(?:[-_T ]|\ at\ |(?<=\d{8}))
       (?P<hour>\d\d|\d(?=\.))(?P<colon>[-_.:]?)(?P<minute>\d\d)(?P=colon)(?P<second>\d\d)(?:\d{3})?
       (?:\W?(?P<half>[AP])M\b)?
    )?(?!\d)""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_IDENTIFIER = re.compile(
    r"""[0-9a-f]{8}(-[0-9a-f]{4}){3}              # A UUID.
    | (?=[0-9]*[a-f])[0-9a-f]{16}                 # A hash.
    | ^\d+_([0-9a-f]{10}|\d{15,})(_\w+)?$         # Flickr's and Facebook's numbers.""",
    re.IGNORECASE | re.VERBOSE,
)
_ZONE_STEP, _WIDEST_OFFSET, _CLOCK_SLACK = timedelta(minutes=15), timedelta(hours=14), timedelta(minutes=2)


class Stated(NamedTuple):
    """A source's time, as much of 2017-06-01T12:30:00 as it gives. It is local unless `is_utc`."""

    time: str
    source: str
    is_utc: bool = False


def parsed(text: str, source: str) -> Stated | None:
    """Read a date in any of the forms of EXIF, XMP and IPTC. Zeros stand for an unknown month or day."""
    if not (found := _DATE.match(text)):
        return None
    parts = [int(part) for part in found.groups() if part]
    parts = parts[: (parts[:3].index(0) if 0 in parts[:3] else None)]
    try:
        whole = datetime(*parts, *[1] * (3 - len(parts))).isoformat()  # type: ignore[arg-type]
    except ValueError:
        return None
    if not parts or not 1000 <= parts[0] < 9999 or whole in _UNSET_CLOCKS:
        return None
    is_utc = len(parts) > 3 and bool(_UTC_MARK.fullmatch(text, found.end()))
    return Stated(whole[: 1 + 3 * len(parts)], source, is_utc)


def offset(text: str) -> tzinfo | None:
    """Read an offset from UTC such as -08:00 or +0530."""
    if not (found := _OFFSET.fullmatch(text)):
        return None
    return timezone(timedelta(hours=int(found[2]), minutes=int(found[3])) * (-1 if found[1] == "-" else 1))


def in_name(path: str) -> Stated | None:
    """Read the date that phones, messengers and screenshot tools put in a file's name, year first."""
    name = os.path.splitext(os.path.basename(path))[0]
    for found in _IN_A_NAME.finditer(name):
        if not found["gap"] and not found["hour"] and _IDENTIFIER.search(name):
            continue
        day = "{year}-{month}-{day}".format_map(found.groupdict())
        stated = None
        if found["hour"]:
            hour = int(found["hour"])
            hour = hour % 12 + 12 * (found["half"] in "Pp") if found["half"] else hour
            zone = "Z" if name.startswith("PXL_") else ""  # Pixel phones name their files in UTC.
            stated = parsed(f"{day}T{hour:02}:{found['minute']}:{found['second']}{zone}", "name")
        if not stated and not found.string[found.end("day") :][:1].isdigit():
            stated = parsed(day, "name")
        if stated and len(stated.time) >= len(day) and day <= str(date.today() + timedelta(days=1)):
            return stated
    return None


def local_time(
    times: Sequence[Stated], ahead: tzinfo | None, position: Position | None, seconds: float = 0
) -> Stated | None:
    """Return the first of the times, moved from UTC to local time if anything tells how far apart they are.

    That may be the offset which the file states, its position, or another of the times that is local and
    shows the same moment. A video's sources may differ by its length in `seconds`.
    """
    if not times or not times[0].is_utc:
        return times[0] if times else None
    best, clock = times[0], datetime.fromisoformat(times[0].time)
    slack = _CLOCK_SLACK + timedelta(seconds=min(seconds, 240))
    shifts = (
        (shift, each.source)
        for each in times
        if not each.is_utc
        and "T" in each.time
        and (shift := _zone_shift(clock, each.time, slack)) is not None
    )
    shift, witness = next(shifts, (None, None))
    # Many programs write Z after a local time, and Google makes its UTC from EXIF with a guess at the zone.
    is_settled = shift is not None and (not shift or (best.source, witness) == ("takeout", "exif"))
    if not is_settled and (zone := ahead or (position and ZoneInfo(position.time_zone()))):
        shift = clock.replace(tzinfo=UTC).astimezone(zone).utcoffset()
    return best if shift is None else Stated((clock + shift).isoformat()[: len(best.time)], best.source)


def _zone_shift(utc: datetime, local: str, slack: timedelta) -> timedelta | None:
    """Return the offset from UTC under which two times are one moment, if there is such a time zone."""
    apart = datetime.fromisoformat(local) - utc
    shift = round(apart / _ZONE_STEP) * _ZONE_STEP
    return shift if abs(shift) <= _WIDEST_OFFSET and abs(apart - shift) <= slack else None
