"""Turn an image file into upright 8-bit sRGB pixels, and such pixels into a preview."""

import errno
import hashlib
import io
import os
import stat
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cbir.boxes import Box
from cbir.errors import InvalidInput, UnreadableImage
from cbir.reading.frame import MAX_PIXELS, Frame, fit, shrink_image, too_many_pixels
from cbir.reading.read_plain import read_heic, read_plain
from cbir.reading.read_png import read_png
from cbir.reading.signatures import EXTENSIONS, HEAD_BYTES, looks_like_image, sniff
from cbir.reading.srgb import to_srgb

__all__ = [
    "EXTENSIONS",
    "MAX_PIXELS",
    "PREVIEW_TYPE",
    "Picture",
    "decode",
    "encode_preview",
    "looks_like_image",
]

PREVIEW_TYPE = "image/webp"
_WEBP_MAX_SIDE = 16383

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Picture:
    """Reduced, upright (h, w, 3) sRGB pixels, and the size of the upright original."""

    pixels: NDArray[np.uint8]
    width: int
    height: int

    @property
    def digest(self) -> str:
        """Names a picture by its pixels, so that files that differ only in metadata share it."""
        hasher = hashlib.sha256(f"{self.width}x{self.height}".encode())
        hasher.update(self.pixels.tobytes())
        return hasher.hexdigest()[:24]

    def crop(self, box: Box) -> "Picture":
        """The part inside a box, at least a pixel each way, as a picture of its own."""
        height, width = self.pixels.shape[:2]
        left, top = int(box.x0 * width), int(box.y0 * height)
        right, bottom = max(left + 1, round(box.x1 * width)), max(top + 1, round(box.y1 * height))
        return Picture(np.ascontiguousarray(self.pixels[top:bottom, left:right]), right - left, bottom - top)


def decode(source: str | os.PathLike[str] | bytes, max_side: int = 512) -> Picture:
    """Decode a file, or a file's bytes, so that the longer side is at most `max_side`.

    The content decides the format, never the name. Threads may call this at the same time.
    Raises `UnreadableImage`, with a reason fit to show, whatever is wrong with the file.
    """
    if max_side < 1:
        raise InvalidInput(f"max_side must be at least 1, not {max_side}")
    kind = "image"
    try:
        with _open(source) as file:
            kind = _identify(file)
            return _finish(_read(file, kind, max_side))
    except UnreadableImage:
        raise
    except Exception as error:  # Decoders raise nearly every kind on damaged input.
        raise _explain(error, kind) from error


def encode_preview(pixels: NDArray[np.uint8], max_side: int, quality: int) -> bytes:
    """Encode (h, w, 3) pixels as `PREVIEW_TYPE`, without metadata. `quality` runs from 0 to 100."""
    image = Image.fromarray(pixels)
    out = io.BytesIO()
    # Method 2 is within 4% of the default's size, in half its time.
    small = shrink_image(image, fit(image.size, min(max_side, _WEBP_MAX_SIDE)))
    small.save(out, "WEBP", quality=quality, method=2)
    return out.getvalue()


def _open(source: str | os.PathLike[str] | bytes) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    # Opening a named pipe would wait for ever.
    if not stat.S_ISREG(os.stat(source).st_mode):
        raise UnreadableImage("not an image but a folder, pipe or device: choose an image file")
    return open(source, "rb")


def _identify(file: BinaryIO) -> str:
    head = file.read(HEAD_BYTES)
    file.seek(0)
    if not head:
        raise UnreadableImage("empty file: copy or download it again")
    kind = sniff(head)
    if kind is None:
        raise UnreadableImage(
            "not an image that cbir reads: convert it to JPEG, PNG, WebP, GIF, BMP, TIFF, HEIC or AVIF"
        )
    return kind


def _read(file: BinaryIO, kind: str, max_side: int) -> Frame:
    if kind == "PNG":
        return read_png(file, max_side)
    if kind == "HEIC":
        return read_heic(file, max_side)
    if kind in ("TIFF", "RAW"):
        return _read_tiff_or_raw(file, kind, max_side)
    return read_plain(file, kind, max_side)


def _read_tiff_or_raw(file: BinaryIO, kind: str, max_side: int) -> Frame:
    # Imported here because most folders need neither tifffile nor LibRaw, and both are slow to load.
    from cbir.reading.read_tiff import may_be_raw, read_tiff

    if kind == "RAW" or may_be_raw(file):
        from cbir.reading.read_raw import read_raw

        if frame := read_raw(file, max_side):
            return frame
    if kind == "RAW":
        raise UnreadableImage("damaged RAW file, or a camera that LibRaw does not know: export it as JPEG")
    return read_tiff(file, max_side)


def _finish(frame: Frame) -> Picture:
    image = to_srgb(frame.image, frame.profile)
    if frame.orientation in _TURNS:
        image = image.transpose(_TURNS[frame.orientation])
    width, height = frame.size[::-1] if frame.orientation in (5, 6, 7, 8) else frame.size
    return Picture(np.array(image), width, height)


def _explain(error: Exception, kind: str) -> UnreadableImage:
    """Word a failure. Libraries' own messages stay out: they may hold a path, or several lines."""
    if isinstance(error, Image.DecompressionBombError):
        return too_many_pixels(f"in this {kind} file")
    if isinstance(error, MemoryError):
        return UnreadableImage(
            "not enough memory to decode it: free some, or save a smaller copy", passing=True
        )
    if isinstance(error, ImportError):
        return UnreadableImage(f"the {kind} decoder cannot be loaded: install cbir again", passing=True)
    if isinstance(error, PermissionError):
        return UnreadableImage("permission denied: allow this user to read the file", passing=True)
    if isinstance(error, FileNotFoundError):
        return UnreadableImage("no such file: check its name, its link or its drive", passing=True)
    # EINVAL is a seek to an impossible offset, which only a damaged file asks for.
    if isinstance(error, OSError) and error.errno and error.errno != errno.EINVAL:
        return UnreadableImage(f"cannot be read ({os.strerror(error.errno)}): check the drive", passing=True)
    return UnreadableImage(
        f"truncated or damaged {kind} file, or a rare variant: restore it or save it again"
    )
