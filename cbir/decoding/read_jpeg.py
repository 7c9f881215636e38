"""Read JPEG files.

Pillow refuses a picture over one broken metadata segment, or over a few missing bytes at its end. So the
segments are sorted here, and the decoder gets the pixels only.
"""

import hashlib
import io
import re
import struct
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL import JpegImagePlugin

from cbir.decoding.frame import Frame, bands_of, shrink, whole_file
from cbir.decoding.orientation import stated_orientation
from cbir.decoding.raster import Raster
from cbir.decoding.sizes import MAX_HELD, Allowance, Size, check_size, fit

_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_END = b"\xff\xd9"
_FIND_END, _FIND_VIDEO = re.compile(_END), re.compile(rb"ftyp(?<=\0\0\0.ftyp)[ -~]{4}", re.DOTALL)
_SCAN, _JFIF, _EXIF_OR_XMP, _ICC, _ADOBE = 0xDA, 0xE0, 0xE1, 0xE2, 0xEE
_FRAMES = {*range(0xC0, 0xD0)} - {0xC4, 0xC8, 0xCC}
_PROGRESSIVE, _LOSSLESS = 2, 3  # The last two bits of a frame's marker.
_MOST_MISSING = 0.1


def read_jpeg(file: BinaryIO, allowance: Allowance) -> Frame:
    jpeg = _Jpeg(whole_file(file, allowance))
    frame = _read_deep(jpeg, allowance) if jpeg.bits != 8 or jpeg.lossless else _read(jpeg, allowance)
    return replace(frame, orientation=stated_orientation(jpeg.exif, jpeg.xmp), profile=jpeg.profile)


def _read(jpeg: _Jpeg, allowance: Allowance) -> Frame:
    # A JPEG decodes several times faster, and smaller, at 1/2, 1/4 or 1/8 scale.
    while True:
        width, height = jpeg.drafted(fit(jpeg.size, allowance.max_side), b"")[0].size
        held = jpeg.coefficient_bytes + 4 * width * height
        if held + allowance.file_bytes <= MAX_HELD or width <= -(-jpeg.size[0] // 8):
            break
        allowance.max_side = allowance.max_side * 9 // 10
    target = allowance.target(jpeg.size, held, height)
    if not jpeg.ended:
        _check_nearly_whole(jpeg)
    image, size = jpeg.drafted(fit(jpeg.size, allowance.max_side), _END)
    # Decoding every pixel just to hash it would take several times as long.
    essence, steps = hashlib.sha256(jpeg.scans).digest(), image.quantization.get(image.layer[0][3], ())
    return Frame(shrink(bands_of(image), size, target), jpeg.size, essence, quantisation=tuple(steps) or None)


def _check_nearly_whole(jpeg: _Jpeg) -> None:
    """libjpeg paints the blocks that a file lacks mid-grey. Zeros in their place come out otherwise."""
    blocks = np.atleast_3d(np.asarray(jpeg.drafted((1, 1), _END)[0]))
    padded = np.atleast_3d(np.asarray(jpeg.drafted((1, 1), bytes(8192) + _END)[0]))
    grey = ((blocks == 127) | (blocks == 128)).all(axis=2)
    if np.minimum.accumulate(grey[::-1]).mean() > _MOST_MISSING and not np.array_equal(blocks, padded):
        raise EOFError("the pixels end early")


def _read_deep(jpeg: _Jpeg, allowance: Allowance) -> Frame:
    import imagecodecs

    if not jpeg.ended:
        raise EOFError("the pixels end early")
    target = allowance.target(jpeg.size, jpeg.coefficient_bytes + 6 * jpeg.size[0] * jpeg.size[1])
    samples = imagecodecs.jpeg8_decode(b"".join([jpeg.header, jpeg.scans, _END]))
    return Raster.of(samples, 2**jpeg.bits - 1 if jpeg.bits < 16 else None).reduce(target)


class _Jpeg:
    """The segments that decoding needs, the metadata, and the scans without whatever follows them."""

    def __init__(self, data: bytes) -> None:
        self.header = bytearray(data[:2])
        self.exif = self.xmp = b""
        profile: dict[bytes, bytes] = {}
        marker, end, frame = 0, 2, None
        while marker != _SCAN:
            if not (found := _MARKER.search(data, end)):
                raise EOFError("there are no pixels")
            start, marker = found.start(), found[0][1]
            end = start + 2 + int.from_bytes(data[start + 2 : start + 4])
            content = data[start + 4 : end]
            if marker == _EXIF_OR_XMP and content.startswith(b"Exif\0"):
                self.exif = self.exif or content[6:]
            elif marker == _EXIF_OR_XMP:
                self.xmp = self.xmp or content
            elif marker == _ICC and content.startswith(b"ICC_PROFILE\0"):
                profile[content[12:13]] = content[14:]
            elif marker < _JFIF or (
                marker in (_JFIF, _ADOBE) and len(content) >= 12
            ):  # These two tell colours.
                self.header += data[start:end]
                frame = frame or ((marker & 3, content) if marker in _FRAMES else None)
        if frame is None:
            raise ValueError("there is no frame")
        self.profile = b"".join(part for _, part in sorted(profile.items()))
        self._describe(*frame, in_first_scan=content[0])
        self._find_scans(data, end)

    def _describe(self, process: int, frame: bytes, in_first_scan: int) -> None:
        self.bits, height, width, components = struct.unpack_from(">BHHB", frame)
        self.size, self.lossless = (width, height), process == _LOSSLESS
        check_size(self.size)
        self._one_scan = process != _PROGRESSIVE and in_first_scan == components
        blocks = [(factors >> 4) * (factors & 15) for factors in frame[7::3]]
        # With several scans, libjpeg keeps every coefficient until the last.
        self.coefficient_bytes = 0 if self._one_scan else 2 * width * height * sum(blocks) / max(blocks)

    def _find_scans(self, data: bytes, start: int) -> None:
        """Phones append a video, sometimes in place of the end marker, and that may hold any bytes."""
        found = _FIND_END.search(data, start)
        end = found.start() if found else len(data)
        video = _FIND_VIDEO.search(data, start, end)
        end = video.start() - 4 if video else end
        self.ended = bool(found) and not video
        if not self.ended and self._one_scan and (stray := _MARKER.search(data, start, end)):
            end = stray.start()
        self.scans = memoryview(data)[start:end]

    def drafted(
        self, target: Size, ending: bytes
    ) -> tuple[JpegImagePlugin.JpegImageFile, tuple[float, float]]:
        """The picture, not yet decoded, at the smallest scale that covers `target`; and its exact size."""
        image = JpegImagePlugin.JpegImageFile(
            io.BytesIO(b"".join([self.header, self.scans if ending else b"", ending]))
        )
        draft = image.draft(None, target)
        return image, draft[1][2:] if draft else image.size
