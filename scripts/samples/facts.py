"""Made-up dates, places and cameras for the samples, as if each folder were one outing."""

import random
from datetime import datetime, timedelta
from typing import NamedTuple

from PIL import ExifTags, Image


class Outing(NamedTuple):
    day: str
    position: tuple[float, float] | None
    """Degrees north and east."""


PLACES = {
    "Bilbao": (43.2630, -2.9350),
    "Budapest": (47.5072, 19.0457),
    "Florence": (43.7731, 11.2560),
    "Innsbruck": (47.2683, 11.3933),
    "Lisbon": (38.7139, -9.1394),
}


def _degrees(value: float) -> tuple[int, int, float]:
    minutes, seconds = divmod(abs(value) * 3600, 60)
    return int(minutes // 60), int(minutes % 60), round(seconds, 2)


def exif_of(outing: Outing, rng: random.Random) -> Image.Exif:
    taken = datetime.fromisoformat(outing.day) + timedelta(days=rng.randrange(5), hours=rng.uniform(8, 19))
    exif, gps = Image.Exif(), ExifTags.GPS
    exif[ExifTags.Base.Model] = "Sample camera" if taken.year < 2020 else "Sample phone"
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: taken.strftime("%Y:%m:%d %H:%M:%S")}
    if outing.position:
        north, east = outing.position
        exif[ExifTags.IFD.GPSInfo] = {
            gps.GPSLatitudeRef: "NS"[north < 0],
            gps.GPSLatitude: _degrees(north),
            gps.GPSLongitudeRef: "EW"[east < 0],
            gps.GPSLongitude: _degrees(east),
        }
    return exif


def video_tags(outing: Outing) -> dict[str, str]:
    return {
        "creation_time": f"{outing.day}T11:30:00",
        "location": "{:+08.4f}{:+09.4f}/".format(*outing.position),
    }
