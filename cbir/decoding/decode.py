"""Turn an image file into upright 8-bit sRGB pixels, and such pixels into a preview."""

import errno
import hashlib
import importlib
import io
import os
import stat
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from cbir.core.boxes import Box
from cbir.core.errors import InvalidInput, UnreadableImage
from cbir.core.moments import time_of
from cbir.decoding import placeholders
from cbir.decoding.frame import Frame, band_rows
from cbir.decoding.orientation import turned, turned_size
from cbir.decoding.read_plain import PLUGINS, read_plain
from cbir.decoding.read_video import Track, read_frames, read_video, whole_track
from cbir.decoding.signatures import EXTENSIONS, HEAD_BYTES, VIDEOS, looks_like_image, sniff
from cbir.decoding.sizes import MAX_PIXELS, Allowance, fit, too_many_pixels
from cbir.decoding.srgb import to_srgb

__all__ = [
    "EXTENSIONS",
    "MAX_PIXELS",
    "PREVIEW_TYPE",
    "Picture",
    "decode",
    "decode_all",
    "decode_stored",
    "encode_preview",
    "finished",
    "looks_like_image",
    "playing",
]

PREVIEW_TYPE = "image/webp"
_WEBP_MAX_SIDE = 16383

# Each is imported when it is needed: most folders need few, and some libraries are slow to load.
_READERS = {
    "AVIF": ("read_heif", "read_avif"),
    "HEIC": ("read_heif", "read_heic"),
    "JPEG": ("read_jpeg", "read_jpeg"),
    "JPEG 2000": ("read_whole", "read_jpeg_2000"),
    "JPEG XL": ("read_whole", "read_jpeg_xl"),
    "PNG": ("read_png", "read_png"),
    "PNM": ("read_plain", "read_pnm"),
    "PSD": ("read_psd", "read_psd"),
    "QOI": ("read_whole", "read_qoi"),
    "RAW": ("read_raw", "read_raw"),
    "TIFF": ("read_tiff", "read_tiff"),
    "WEBP": ("read_whole", "read_webp"),
}
_CURE = "convert it to JPEG, PNG, WebP, TIFF, HEIC or AVIF"


@dataclass(frozen=True)
class Picture:
    """Reduced, upright (h, w, 3) sRGB pixels, and the size of the upright original.

    `essence` hashes all that the file stores of it, whichever way up. It is `abridged` if the pixels leave
    some of that out: detail, depth, transparency, layers, bands or further pages.
    """

    pixels: NDArray[np.uint8]
    width: int
    height: int
    essence: bytes = b""
    abridged: bool = False

    @cached_property
    def look(self) -> str:
        """Names these pixels. Pictures that share it are the same to a model."""
        hasher = hashlib.sha256(f"{self.width}x{self.height}".encode())
        hasher.update(np.ascontiguousarray(self.pixels).data)
        return hasher.hexdigest()[:24]

    @property
    def digest(self) -> str:
        """Names the whole picture, so that only files that differ in nothing but metadata share it."""
        look = self.look
        return hashlib.sha256(look.encode() + self.essence).hexdigest()[:24] if self.abridged else look

    def crop(self, box: Box) -> Picture:
        """The part inside a box, at least a pixel each way, as a picture of its own."""
        height, width = self.pixels.shape[:2]
        left, top = int(box.x0 * width), int(box.y0 * height)
        right, bottom = max(left + 1, round(box.x1 * width)), max(top + 1, round(box.y1 * height))
        return Picture(np.ascontiguousarray(self.pixels[top:bottom, left:right]), right - left, bottom - top)


def decode(source: str | os.PathLike[str] | bytes, max_side: int = 512) -> Picture:
    """Decode a file, or a file's bytes, to `fit` a square of `max_side`, in bounded memory.

    The content decides the format, never the name. Threads may call this at the same time.
    Raises `UnreadableImage`, with a reason fit to show, whatever is wrong with the file.
    Of a video it gives the frame that a `Moment` names, or else the first that `decode_all` does.
    """
    with _reading(source, max_side) as (file, kind, allowance):
        return finished(_read(file, kind, allowance, time_of(source)))


def decode_stored(source: str, max_side: int) -> Frame:
    """Decode a file as `decode` does, but leave its pixels as they are stored: not turned or converted."""
    with _reading(source, max_side) as (file, kind, allowance):
        return _read(file, kind, allowance, time_of(source))


def decode_all(source: str | bytes, max_side: int = 512) -> Generator[tuple[float | None, Picture]]:
    """A still's picture, or the frames to keep of a video with their times. Damage may show only late."""
    with _reading(source, max_side) as (file, kind, allowance):
        if kind in VIDEOS and time_of(source) is None:
            yield from ((time, finished(frame)) for time, frame in read_frames(file, allowance))
        else:
            yield None, finished(_read(file, kind, allowance, time_of(source)))


@contextmanager
def playing(path: str) -> Iterator[Track]:
    """Open a video to read every frame of it. Any failure inside is raised as `UnreadableImage`."""
    with _reading(path, 1) as (file, _, _), whole_track(file) as track:
        yield track


@contextmanager
def _reading(
    source: str | os.PathLike[str] | bytes, max_side: int
) -> Iterator[tuple[BinaryIO, str, Allowance]]:
    if max_side < 1:
        raise InvalidInput(f"max_side must be at least 1, not {max_side}")
    kind = "image"
    try:
        with _open(source) as file, Allowance(max_side) as allowance:
            kind = _identify(file)
            yield file, kind, allowance
    except UnreadableImage:
        raise
    except Exception as error:  # Decoders raise nearly every kind on damaged input.
        raise _explain(error, kind) from error


def encode_preview(pixels: NDArray[np.uint8], max_side: int, quality: int) -> bytes:
    """Encode (h, w, 3) pixels as `PREVIEW_TYPE`, without metadata. `quality` runs from 0 to 100."""
    size, out = (pixels.shape[1], pixels.shape[0]), io.BytesIO()
    width, height = fit(size, max_side)
    scale = min(1, _WEBP_MAX_SIDE / max(width, height))
    target = (max(1, round(width * scale)), max(1, round(height * scale)))
    small = cv2.resize(pixels, target, interpolation=cv2.INTER_AREA)
    # Method 2 is within 4% of the default's size, in half its time.
    Image.fromarray(small).save(out, "WEBP", quality=quality, method=2)
    return out.getvalue()


def _open(source: str | os.PathLike[str] | bytes) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    # Opening a named pipe would wait for ever.
    if not stat.S_ISREG((status := os.stat(source)).st_mode):
        raise UnreadableImage("not an image but a folder, pipe or device: choose an image file")
    if placeholders.is_placeholder(status):
        raise UnreadableImage(placeholders.REASON, passing=True)
    return open(source, "rb")


def _identify(file: BinaryIO) -> str:
    head = file.read(HEAD_BYTES)
    file.seek(0)
    if not head:
        raise UnreadableImage("empty file: copy or download it again")
    kind = sniff(head)
    if kind is None:
        raise UnreadableImage(f"not an image that cbir reads: {_CURE}")
    if kind not in {*_READERS, *PLUGINS, *VIDEOS}:
        raise UnreadableImage(f"not an image that cbir reads, but {kind}: {_CURE}")
    return kind


def _read(file: BinaryIO, kind: str, allowance: Allowance, time: float | None = None) -> Frame:
    if kind in VIDEOS:
        return read_video(file, allowance, time)
    if kind in _READERS:
        module, name = _READERS[kind]
        frame = getattr(importlib.import_module(f"cbir.decoding.{module}"), name)(file, allowance)
    else:
        frame = read_plain(file, allowance, kind)
    if not (frame.several or frame.partial):
        return frame
    file.seek(0)  # Hashing the file tells what is not shown apart, without decoding it.
    return replace(frame, essence=hashlib.file_digest(file, "sha256").digest())  # type: ignore[call-overload]


def finished(frame: Frame) -> Picture:
    """Turn a frame into upright, opaque sRGB pixels."""
    image = turned(to_srgb(frame.image, frame.profile), frame.orientation)
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    for top, bottom in band_rows(image.size):
        pixels[top:bottom] = np.asarray(image.crop((0, top, image.width, bottom)))
    abridged = any(
        (frame.deep, frame.several, frame.partial, frame.transparent, frame.image.size != frame.size)
    )
    return Picture(pixels, *turned_size(frame.size, frame.orientation), frame.essence[:16], abridged)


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
