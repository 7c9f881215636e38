"""Which way up a picture is, in EXIF's numbers 1 to 8."""

import re
import struct
from contextlib import suppress

from PIL import ExifTags, Image

from cbir.boxes import Box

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
_WHOLE_NUMBERS = {1: "B", 3: "H", 4: "L", 8: "h", 9: "l"}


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
    return _numbers(exif).get(ExifTags.Base.Orientation) or (int(found[1]) if found else 1)


def exif_size(exif: bytes | None) -> tuple[int, int]:
    """The size of the pixels that an EXIF block was written for, or zeros."""
    numbers = _numbers(exif, _numbers(exif).get(ExifTags.IFD.Exif))
    return numbers.get(ExifTags.Base.ExifImageWidth, 0), numbers.get(ExifTags.Base.ExifImageHeight, 0)


def _numbers(exif: bytes | None, start: int | None = None) -> dict[int, int]:
    """The single whole numbers in an EXIF directory. Pillow's reader stops at the first malformed entry."""
    data, found = (exif or b"").removeprefix(b"Exif\0\0"), {}
    with suppress(KeyError, struct.error):
        order = {b"II": "<", b"MM": ">"}[data[:2]]
        start = start or struct.unpack_from(order + "L", data, 4)[0]
        for entry in range(struct.unpack_from(order + "H", data, start)[0]):
            tag, kind, count, value = struct.unpack_from(order + "HHL4s", data, start + 2 + 12 * entry)
            if count == 1 and kind in _WHOLE_NUMBERS:
                found[tag] = struct.unpack_from(order + _WHOLE_NUMBERS[kind], value)[0]
    return found
