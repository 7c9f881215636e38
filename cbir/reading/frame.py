"""What every format's reader returns: a first frame, reduced band by band so that memory stays small."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from PIL import ExifTags, Image

from cbir.errors import UnreadableImage

MAX_PIXELS = 250_000_000
MAX_LENGTH = 1_000_000  # Of one side. libpng stops here too; beyond it, rows cost more than pixels.
BAND_PIXELS = 2_000_000

Size = tuple[int, int]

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
    orientation: int = 1  # As in EXIF.
    profile: bytes | None = None


def check_size(size: Size) -> None:
    """Refuse a size read from a header, before anything is allocated for it."""
    width, height = size
    if min(size) < 1:
        raise ValueError("the header gives no size")
    if width * height > MAX_PIXELS or max(size) > MAX_LENGTH:
        raise too_many_pixels(f"{width} x {height}")


def too_many_pixels(found: str) -> UnreadableImage:
    return UnreadableImage(
        f"too many pixels ({found}; the limit is {MAX_PIXELS // 10**6} megapixels"
        f" and {MAX_LENGTH:,} on a side): save a smaller copy"
    )


def exif_orientation(exif: bytes | None) -> int:
    """The orientation in an EXIF block; 1 (as stored) when it is absent or broken."""
    try:
        tags = Image.Exif()
        tags.load(exif or b"")
        return int(tags.get(ExifTags.Base.Orientation, 1))
    except Exception:  # Pillow raises many kinds, and none is worth losing the picture for.
        return 1


def fit(size: Size, max_side: int) -> Size:
    """`size` scaled down, never up, to fit a square."""
    scale = min(1.0, max_side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def band_rows(size: Size) -> Iterator[tuple[int, int]]:
    """The top and bottom of each band of a picture."""
    width, height = size
    step = max(1, BAND_PIXELS // width)
    return ((top, min(top + step, height)) for top in range(0, height, step))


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
    return small.convert(_STRAIGHT[small.mode]) if small.mode in _STRAIGHT else small


def _resample(image: Image.Image, size: tuple[float, float], target: Size) -> Image.Image:
    return image.resize(target, Image.Resampling.BICUBIC, box=(0, 0, *size), reducing_gap=2.0)


def shrink_image(image: Image.Image, target: Size, size: tuple[float, float] | None = None) -> Image.Image:
    """Reduce a Pillow image of any 8-bit mode, without making a full-size copy in another mode."""
    image.load()
    mode = _working_mode(image)
    crops = (image.crop((0, top, image.width, bottom)) for top, bottom in band_rows(image.size))
    return shrink(
        (crop if crop.mode == mode else crop.convert(mode) for crop in crops), size or image.size, target
    )


def _working_mode(image: Image.Image) -> str:
    if image.mode in ("CMYK", "La", "RGBa"):
        return image.mode
    colour = "L" if image.mode in ("1", "L", "LA") else "RGB"
    return colour + "A" if image.has_transparency_data else colour
