"""What every format's reader returns: a first frame, reduced band by band so that memory stays small."""

import hashlib
import io
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

from PIL import Image

from cbir.decoding.sizes import MAX_PIXELS, Allowance, Size

BAND_PIXELS = 500_000

# Pillow's own limit would refuse a 200-megapixel panorama, and it has no setting per call.
if Image.MAX_IMAGE_PIXELS is not None:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)

# Resampling must weigh colour by alpha, or the colour of invisible pixels bleeds into the edges.
_PREMULTIPLIED = {"LA": "La", "RGBA": "RGBa"}
_STRAIGHT = {"La": "LA", "RGBa": "RGBA"}


@dataclass(frozen=True)
class Frame:
    """A reduced picture that is not yet upright or sRGB."""

    image: Image.Image  # Mode L, LA, RGB, RGBA or CMYK.
    size: Size  # Before reduction and rotation.
    essence: bytes  # A hash of the samples as they are stored, at their full size and depth.
    deep: bool = False  # Its samples were rescaled to 8 bits.
    stretched: bool = False  # The file states no white, so the range of its samples set their brightness.
    several: bool = False  # The file has more frames or pages.
    partial: bool = False  # The file has layers, bands or measured values that the picture does not show.
    transparent: bool = False
    orientation: int = 1  # As in EXIF.
    profile: bytes | None = None
    quantisation: tuple[int, ...] | None = None  # A JPEG's 64 steps for brightness, row by row.


def whole_file(file: BinaryIO, allowance: Allowance) -> bytes:
    allowance.hold_file(file.seek(0, io.SEEK_END))
    file.seek(0)
    return file.read()


def band_rows(size: Size) -> Iterator[tuple[int, int]]:
    """The top and bottom of each band of a picture."""
    width, height = size
    step = max(1, BAND_PIXELS // width)
    return ((top, min(top + step, height)) for top in range(0, height, step))


def bands_of(image: Image.Image) -> Iterator[Image.Image]:
    """A Pillow image of any 8-bit mode in a Frame's modes, without a full-size copy."""
    image.load()
    mode = _working_mode(image)
    for top, bottom in band_rows(image.size):
        band = image.crop((0, top, image.width, bottom))
        yield band if band.mode == mode else band.convert(mode)


def frame_of(bands: Iterable[Image.Image], size: Size, target: Size) -> Frame:
    """Reduce 8-bit bands. The same colours have the same essence in any format, mode or cut."""
    colour, alpha, opaque = hashlib.sha256(), hashlib.sha256(), True

    def hashed() -> Iterator[Image.Image]:
        nonlocal opaque
        for band in bands:
            if band.mode[-1] in "Aa":
                *channels, cover = band.split()
                alpha.update(cover.tobytes())
                opaque = opaque and cover.getextrema() == (255, 255)
                colour.update(Image.merge("RGB", (channels * 3)[:3]).tobytes())
            else:
                colour.update((band.convert("RGB") if band.mode == "L" else band).tobytes())
            yield band

    small = shrink(hashed(), size, target)
    colour.update(b"" if opaque else alpha.digest())
    return Frame(small, size, colour.digest(), transparent=not opaque)


def shrink(bands: Iterable[Image.Image], size: tuple[float, float], target: Size) -> Image.Image:
    """Resample a picture that arrives as full-width bands, top first.

    Each band is narrowed as it comes and the height is reduced last, so the result does not depend on
    where the bands were cut. `size` is fractional when a JPEG was decoded at a reduced scale.
    """
    narrow, top, height = None, 0, math.ceil(size[1])
    for band in bands:
        if band.mode in _PREMULTIPLIED:
            band = band.convert(_PREMULTIPLIED[band.mode])
        narrow = narrow or Image.new(band.mode, (target[0], height))
        narrow.paste(_resample(band, (size[0], band.height), (target[0], band.height)), (0, top))
        top += band.height
    if narrow is None or top < height:
        raise EOFError("rows are missing")
    small = _resample(narrow, (target[0], size[1]), target)
    del narrow
    return small.convert(_STRAIGHT[small.mode]) if small.mode in _STRAIGHT else small


def _resample(image: Image.Image, size: tuple[float, float], target: Size) -> Image.Image:
    return image.resize(target, Image.Resampling.BICUBIC, box=(0, 0, *size), reducing_gap=2.0)


def _working_mode(image: Image.Image) -> str:
    if image.mode in ("CMYK", "La", "RGBa"):
        return image.mode
    colour = "L" if image.mode in ("1", "L", "LA") else "RGB"
    return colour + "A" if image.has_transparency_data else colour
