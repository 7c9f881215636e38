"""Read the formats that Pillow, or its HEIF companion, decodes as they are."""

import io
import warnings
from collections.abc import Callable
from typing import BinaryIO

from PIL import AvifImagePlugin, BmpImagePlugin, GifImagePlugin, Image, JpegImagePlugin, WebPImagePlugin

from cbir.errors import UnreadableImage
from cbir.reading.frame import Frame, check_size, exif_orientation, fit, shrink_image

# Pillow warns of each broken EXIF tag, which harms no picture. `catch_warnings` is not thread-safe.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")

# Named one by one, since `Image.open` would also try formats such as EPS, which starts another program.
_OPENERS: dict[str, Callable[[BinaryIO], Image.Image]] = {
    "AVIF": AvifImagePlugin.AvifImageFile,  # Reports the container's rotation as the EXIF orientation.
    "BMP": BmpImagePlugin.BmpImageFile,
    "DIB": BmpImagePlugin.DibImageFile,
    "GIF": GifImagePlugin.GifImageFile,
    "JPEG": JpegImagePlugin.JpegImageFile,  # Reads an MPO's first picture.
    "WEBP": WebPImagePlugin.WebPImageFile,
}
_MAX_MENDED_BYTES = 100 << 20  # Mending holds the file in memory.
_START_OF_SCAN = 0xDA
_FRAGILE_SEGMENTS = (0xE0, 0xE2, 0xED)  # JFIF, ICC and Photoshop.


def read_plain(file: BinaryIO, kind: str, max_side: int) -> Frame:
    try:
        return _read(file, kind, max_side)
    except (OSError, SyntaxError, ValueError) as error:
        mend = {"AVIF": _mend_avif, "JPEG": _mend_jpeg}.get(kind)
        if mend is None or getattr(error, "errno", None) or file.seek(0, io.SEEK_END) > _MAX_MENDED_BYTES:
            raise
    file.seek(0)
    return _read(io.BytesIO(mend(file.read())), kind, max_side)


def _mend_avif(data: bytes) -> bytes:
    """Hide the EXIF item, over which libavif refuses a whole file. Rotation is stored apart from it."""
    return data.replace(b"Exif", b"skip", 1)


def _mend_jpeg(data: bytes) -> bytes:
    """Drop the metadata segments that Pillow trips over, and make up for a missing end marker."""
    parts, start = [data[:2]], 2
    while data[start : start + 1] == b"\xff" and data[start + 1] != _START_OF_SCAN:
        end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        sound_profile = data.startswith(b"ICC_PROFILE\0", start + 4) and end - start > 18
        if sound_profile or data[start + 1] not in _FRAGILE_SEGMENTS:
            parts.append(data[start:end])
        start = end
    # libjpeg reads a few bytes ahead. An end marker here would also pass half a picture as whole.
    return b"".join([*parts, data[start:], bytes(16)])


def _read(file: BinaryIO, kind: str, max_side: int) -> Frame:
    image = _OPENERS[kind](file)
    size = image.size
    check_size(size)
    target = fit(size, max_side)
    # A JPEG decodes several times faster, and smaller, at 1/2, 1/4 or 1/8 scale.
    draft = image.draft(None, target)
    small = shrink_image(image, target, draft[1][2:] if draft else None)
    # Not `getexif`: it falls back on XMP, which browsers ignore and editors leave stale.
    return Frame(small, size, exif_orientation(image.info.get("exif")), image.info.get("icc_profile"))


def read_heic(file: BinaryIO, max_side: int) -> Frame:
    try:
        import pillow_heif
    except ImportError as error:
        reason = "HEIC needs the `heic` extra: install cbir[heic], or the pillow-heif package"
        raise UnreadableImage(reason, passing=True) from error
    heif = pillow_heif.open_heif(file, convert_hdr_to_8bit=True)
    check_size(heif.size)
    data = heif.data  # Decoding can correct the size, so it comes first.
    image = Image.frombytes(heif.mode, heif.size, data, "raw", heif.mode, heif.stride)
    # libheif has applied the container's rotation; the EXIF orientation only repeats it.
    return Frame(shrink_image(image, fit(image.size, max_side)), image.size, 1, heif.info.get("icc_profile"))
