"""A picture's file as any trainer can read it: upright, with no place or other metadata in it."""

import io
from contextlib import suppress
from pathlib import Path

from PIL import ExifTags, Image

from cbir.core.errors import UnreadableImage
from cbir.core.moments import time_of
from cbir.datasets.jpeg import bare_jpeg
from cbir.decoding.decode import decode

_LOSSLESS = {".png", ".bmp", ".gif", ".tif", ".tiff", ".ppm", ".pgm", ".tga", ".psd"}
_PLAIN = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM")
_QUALITY = 95


def portable_suffix(path: str) -> str:
    return ".png" if Path(path).suffix.lower() in _LOSSLESS else ".jpg"


def is_misread(path: str) -> bool:
    """Tell whether a reader that knows only the usual formats, and ignores EXIF, gets a file wrong."""
    try:
        with Image.open(path, formats=_PLAIN) as image:
            # PNG's own method would decode the whole picture to look for a late EXIF block.
            return Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1) in range(2, 9)
    except OSError, ValueError, Image.DecompressionBombError:
        return True


def portable(path: str, digest: str, size: tuple[int, int], suffix: str) -> bytes:
    """A JPEG that looks the same without its metadata keeps its very pixels."""
    is_still = time_of(path) is None
    if suffix == ".jpg" and is_still and (bare := bare_jpeg(Path(path).read_bytes())):
        with suppress(UnreadableImage, OSError):
            if Image.open(io.BytesIO(bare)).mode in ("RGB", "L") and decode(bare).digest == digest:
                return bare
    # A huge picture is decoded smaller, and its annotations give the original's size.
    out, image = io.BytesIO(), Image.fromarray(decode(path, max(size)).pixels).resize(size)
    if suffix == ".jpg":
        image.save(out, "JPEG", quality=_QUALITY, subsampling=0)
    else:
        image.save(out, "PNG", compress_level=3)
    return out.getvalue()
