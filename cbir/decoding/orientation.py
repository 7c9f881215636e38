"""Which way up a picture is, in EXIF's numbers 1 to 8."""

import re

from PIL import ExifTags, Image

from cbir.core.boxes import Box
from cbir.decoding.exif import first_directory

TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_XMP_PREFIX = re.compile(rb"""xmlns:([\w.-]+)\s*=\s*["']http://ns\.adobe\.com/tiff/1\.0/""")
_XMP_VALUE = rb"""[\s<]%b:Orientation\s*(?:=\s*["']|>)\s*([1-8])\b"""


def turned(image: Image.Image, orientation: int) -> Image.Image:
    return image.transpose(TURNS[orientation]) if orientation in TURNS else image


def turned_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    return (size[1], size[0]) if orientation in (5, 6, 7, 8) else size


def turned_box(box: Box, orientation: int) -> Box:
    """Where a box lies in the `turned` picture."""
    x0, y0, x1, y1 = (box.y0, box.x0, box.y1, box.x1) if orientation in (5, 6, 7, 8) else box
    if orientation in (2, 3, 6, 7):
        x0, x1 = round(1 - x1, 12), round(1 - x0, 12)
    if orientation in (3, 4, 7, 8):
        y0, y1 = round(1 - y1, 12), round(1 - y0, 12)
    return Box(x0, y0, x1, y1)


def stated_orientation(exif: bytes | None, xmp: bytes | str | None = None) -> int:
    """By EXIF, or where that says nothing by XMP, which editors leave stale more often."""
    packet = xmp.encode() if isinstance(xmp, str) else xmp or b""
    prefix = _XMP_PREFIX.search(packet)
    found = re.search(_XMP_VALUE % (re.escape(prefix[1]) if prefix else b"tiff"), packet)
    return first_directory(exif).number(ExifTags.Base.Orientation) or (int(found[1]) if found else 1)


def exif_size(exif: bytes | None) -> tuple[int, int]:
    """The size of the pixels that an EXIF block was written for, or zeros."""
    photo = first_directory(exif).inner(ExifTags.IFD.Exif)
    return photo.number(ExifTags.Base.ExifImageWidth), photo.number(ExifTags.Base.ExifImageHeight)
