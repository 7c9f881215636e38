"""Made-up dates, places and cameras for the samples' montages, as if each backdrop were one outing."""

import random
from datetime import datetime, timedelta
from typing import NamedTuple

from PIL import ExifTags, Image


class Outing(NamedTuple):
    day: str
    north: float
    east: float


BUDAPEST, INNSBRUCK, FLORENCE = (47.5072, 19.0457), (47.2683, 11.3933), (43.7731, 11.2560)
BILBAO, LISBON = (43.2630, -2.9350), (38.7139, -9.1394)


def _degrees(value: float) -> tuple[int, int, float]:
    minutes, seconds = divmod(abs(value) * 3600, 60)
    return int(minutes // 60), int(minutes % 60), round(seconds, 2)


def exif_of(outing: Outing, rng: random.Random) -> Image.Exif:
    taken = datetime.fromisoformat(outing.day) + timedelta(days=rng.randrange(5), hours=rng.uniform(8, 19))
    exif, gps = Image.Exif(), ExifTags.GPS
    exif[ExifTags.Base.Model] = "Sample camera" if taken.year < 2020 else "Sample phone"
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: taken.strftime("%Y:%m:%d %H:%M:%S")}
    exif[ExifTags.IFD.GPSInfo] = {
        gps.GPSLatitudeRef: "NS"[outing.north < 0],
        gps.GPSLatitude: _degrees(outing.north),
        gps.GPSLongitudeRef: "EW"[outing.east < 0],
        gps.GPSLongitude: _degrees(outing.east),
    }
    return exif


def video_tags(outing: Outing) -> dict[str, str]:
    return {
        "creation_time": f"{outing.day}T11:30:00",
        "location": f"{outing.north:+08.4f}{outing.east:+09.4f}/",
    }
