"""Files with metadata, written by exiftool; and videos."""

import json
import subprocess
from pathlib import Path

import av
import numpy as np
from PIL import Image

from tests.programs import program

SAMPLES = Path(__file__).parent / "montages"
PHOTOS = [SAMPLES / "originals" / f"{name}.jpg" for name in ("cat", "coffee", "pagoda", "astronaut", "dog")]
BUDAPEST, FLORENCE, SYDNEY = (47.5072, 19.0457), (43.7731, 11.2560), (-33.8568, 151.2153)


def exiftool(*arguments):
    command = [program("exiftool"), "-q", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True).stdout


def tag(path, *tags, at=None):
    """Write tags into a file, or a new sidecar."""
    names = ("GPSLatitude*", "GPSLongitude*")
    position = [f"{name}={value}" for name, value in zip(names, at, strict=True)] if at else []
    exiftool("-overwrite_original", *(f"-{each}" for each in (*tags, *position)), path)
    return path


def tags_of(path):
    (found,) = json.loads(exiftool("-j", "-G1", "-struct", "-XMP:all", path))
    return {name: value for name, value in found.items() if name != "SourceFile"}


def photo(path, number=0, *tags, at=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(still(number)).save(path)
    return tag(path, *tags, at=at) if tags or at else path


def still(number, size=(256, 192)):
    return np.asarray(Image.open(PHOTOS[number]).convert("RGB").resize(size))


def shots(*lengths, rate=10):
    """The frames of a slow pan across each photograph, for so many seconds."""
    for number, seconds in enumerate(lengths):
        wide = still(number, (320, 192))
        yield from (wide[:, abs(i * 10 // rate % 128 - 64) :][:, :256] for i in range(round(seconds * rate)))


def video(path, frames, codec="libx264", rate=10, prepare=lambda stream: None, tags=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w", options=options) as out:
        out.metadata.update(tags or {})
        stream = out.add_stream(codec, rate)
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt, encoder.bit_rate = 256, 192, "yuv420p", 1_000_000
        encoder.gop_size, encoder.thread_count = 12, 1
        prepare(stream)
        for each in frames:
            is_pixels = isinstance(each, np.ndarray)
            out.mux(stream.encode(av.VideoFrame.from_ndarray(each.copy(), "rgb24") if is_pixels else each))
        out.mux(stream.encode())
    return path
