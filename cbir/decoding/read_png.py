"""Read PNG files.

Pillow alone falls short three times: it keeps only the top byte of 16-bit colour, holds a panorama whole,
and refuses a picture over one broken or large metadata chunk. So the chunks are sorted here, and the
decoders get the pixels only.
"""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from cbir.decoding.frame import Frame, band_rows, bands_of, frame_of
from cbir.decoding.light import from_code_points
from cbir.decoding.orientation import stated_orientation
from cbir.decoding.raster import Raster, cut
from cbir.decoding.sizes import Allowance, check_size

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_MODES = {0: "L", 2: "RGB", 3: "P", 4: "LA", 6: "RGBA"}
_STREAM_PIXELS = 30_000_000  # Below this, Pillow's single pass is worth its memory.
_MAX_METADATA = 16 << 20
_READ_BYTES = 1 << 20
_MOST_CHUNKS = 500_000
_KEPT = (b"IHDR", b"PLTE", b"tRNS", b"iCCP", b"cICP", b"eXIf", b"acTL")
_XMP, _EXIF = b"XML:com.adobe.xmp", b"Raw profile type exif"  # The second is ImageMagick's, in hexadecimal.


def read_png(file: BinaryIO, allowance: Allowance) -> Frame:
    png = _Png(file)
    pixels, profile = (
        png.size[0] * png.size[1],
        _unpacked(png.chunks.get(b"iCCP", b"").partition(b"\0")[2][1:]),
    )
    code = png.chunks.get(b"cICP", b"")
    convert = from_code_points(code[0], code[1]) if len(code) == 4 else None
    plain = png.depth >= 8 and png.mode != "P"
    as_array = png.depth == 16 or (plain and (convert or (pixels > _STREAM_PIXELS and not png.interlaced)))
    held = 0
    if png.interlaced or not as_array:
        allowance.hold_file(sum(length for _, length in png.spans))
        held = pixels * (len(png.mode) * png.depth // 8 if as_array else 1 if len(png.mode) == 1 else 4)
    target = allowance.target(png.size, held)
    if as_array:
        mode, dtype = png.mode + "A" if png.key else png.mode, np.dtype(f"u{png.depth // 8}")
        white = 2**png.depth - 1 if convert or profile else None  # Either describes the full range.
        frame = Raster(png.bands, png.size, mode, dtype, white, convert).reduce(target)
    else:
        frame = frame_of(bands_of(png.whole_image()), png.size, target)
    return replace(
        frame,
        several=b"acTL" in png.chunks,
        orientation=png.orientation(),
        profile=None if convert else profile,
    )


class _Png:
    """A PNG's header and metadata, and where its compressed pixels lie."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.chunks: dict[bytes, bytes] = {}
        self.spans: list[tuple[int, int]] = []
        for kind, start, length in _walk(file):
            if kind == b"IDAT" and length:
                self.spans.append((start, length))
            elif kind in _KEPT and length <= _MAX_METADATA:
                self.chunks.setdefault(kind, file.read(length))
            elif kind in (b"tEXt", b"zTXt", b"iTXt") and length <= _MAX_METADATA:
                keyword, _, rest = file.read(length).partition(b"\0")
                if keyword in (_XMP, _EXIF) and keyword not in self.chunks:
                    self.chunks[keyword] = _text(kind, rest)
        header = struct.unpack(">IIBBxxB", self.chunks[b"IHDR"])
        width, height, self.depth, colour_type, self.interlaced = header
        self.size = (width, height)
        check_size(self.size)
        self.mode = _MODES[colour_type]
        key = self.chunks.get(b"tRNS", b"")
        keyed = self.mode in ("L", "RGB") and len(key) == 2 * len(self.mode)
        self.key = struct.unpack(f">{len(self.mode)}H", key) if keyed else None  # The transparent colour.

    def orientation(self) -> int:
        exif = self.chunks.get(b"eXIf")
        with suppress(ValueError):  # A name and a length come before the digits.
            exif = exif or bytes.fromhex(b"".join(self.chunks.get(_EXIF, b"").split(maxsplit=2)[2:]).decode())
        return stated_orientation(exif, self.chunks.get(_XMP))

    def whole_image(self) -> Image.Image:
        palette = (b"PLTE", b"tRNS") if self.mode == "P" else ()
        image = PngImagePlugin.PngImageFile(io.BytesIO(self._whole_file(palette)))
        if self.key:
            # Pillow stretches 2- and 4-bit grey to 8 bits, but not the transparent value.
            key = tuple(value * 255 // (2**self.depth - 1) for value in self.key)
            image.info["transparency"] = key if self.mode == "RGB" else key[0]
        return image

    def bands(self) -> Iterator[NDArray]:
        for band in cut(_decode(self._whole_file(()))) if self.interlaced else self._stream():
            if self.key:
                opaque = (band != self.key).any(axis=2).astype(band.dtype) * np.iinfo(band.dtype).max
                band = np.dstack([band, opaque])
            yield band

    def _stream(self) -> Iterator[NDArray]:
        """Decode each band as a PNG of its own, under a copy of the row above, which its filters need."""
        above = bytes(1 + self.size[0] * len(self.mode) * self.depth // 8)
        lengths = ((bottom - top) * len(above) for top, bottom in band_rows(self.size))
        for rows in _inflate(self._compressed(), lengths):
            stored = zlib.compress(above + rows, level=0)
            band = _decode(self._file_of(1 + len(rows) // len(above), stored))[1:]
            above = b"\0" + band[-1].astype(band.dtype.newbyteorder(">")).tobytes()
            yield band

    def _compressed(self) -> Iterator[bytes]:
        for start, length in self.spans:
            for offset in range(0, length, _READ_BYTES):
                self.file.seek(start + offset)
                yield self.file.read(min(_READ_BYTES, length - offset))

    def _whole_file(self, keep: tuple[bytes, ...]) -> bytes:
        return self._file_of(self.size[1], b"".join(self._compressed()), keep)

    def _file_of(self, height: int, pixels: bytes, keep: tuple[bytes, ...] = ()) -> bytes:
        header = struct.pack(">II", self.size[0], height) + self.chunks[b"IHDR"][8:]
        kept = [(kind, self.chunks[kind]) for kind in keep if kind in self.chunks]
        parts = [_SIGNATURE]
        for kind, data in [(b"IHDR", header), *kept, (b"IDAT", pixels), (b"IEND", b"")]:
            parts += [len(data).to_bytes(4), kind, data, zlib.crc32(data, zlib.crc32(kind)).to_bytes(4)]
        return b"".join(parts)


def _text(kind: bytes, content: bytes) -> bytes:
    """What follows a text chunk's keyword, unpacked."""
    if kind == b"iTXt":
        text = content[2:].split(b"\0", 2)[-1]
        return _unpacked(text) if content[:1] == b"\1" else text
    return _unpacked(content[1:]) if kind == b"zTXt" else content


def _unpacked(packed: bytes) -> bytes:
    try:
        return zlib.decompressobj().decompress(packed, _MAX_METADATA)
    except zlib.error:
        return b""


def _walk(file: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """Each chunk's kind, start and length, with the file placed at that start."""
    file.seek(len(_SIGNATURE))
    for _ in range(_MOST_CHUNKS):
        if len(head := file.read(8)) < 8:
            return
        length, kind = struct.unpack(">I4s", head)
        if kind == b"IEND" or not kind.isalpha():
            return
        start = file.tell()
        yield kind, start, length
        file.seek(start + length + 4)


def _inflate(pieces: Iterator[bytes], lengths: Iterator[int]) -> Iterator[bytearray]:
    """Decompress a zlib stream in portions of the given lengths."""
    inflater = zlib.decompressobj()
    for length in lengths:
        portion = bytearray()
        while len(portion) < length:
            piece = inflater.unconsumed_tail or next(pieces, b"")
            more = inflater.decompress(piece, length - len(portion))
            if not more and (inflater.eof or not piece):
                raise EOFError("the pixels end early")
            portion += more
        yield portion


def _decode(png: bytes) -> NDArray:
    import imagecodecs

    return np.atleast_3d(imagecodecs.png_decode(png))
