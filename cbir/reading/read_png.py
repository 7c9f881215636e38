"""Read PNG files.

Pillow alone falls short three times: it keeps only the top byte of 16-bit colour, holds a panorama whole,
and refuses a picture over one broken or large metadata chunk. So the chunks are sorted here, and the
decoders get the pixels only.
"""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, PngImagePlugin

from cbir.reading.frame import Frame, band_rows, check_size, exif_orientation, fit, shrink_image
from cbir.reading.raster import Raster, cut

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_MODES = {0: "L", 2: "RGB", 3: "P", 4: "LA", 6: "RGBA"}
_STREAM_PIXELS = 30_000_000  # Below this, Pillow's single pass is worth its memory.
_MAX_METADATA = 16 << 20
_READ_BYTES = 1 << 20


def read_png(file: BinaryIO, max_side: int) -> Frame:
    png = _Png(file)
    large = png.size[0] * png.size[1] > _STREAM_PIXELS
    if png.depth == 16 or (large and png.depth == 8 and png.mode != "P" and not png.interlaced):
        mode = png.mode + "A" if png.key else png.mode
        small = Raster(png.bands, png.size, mode, deep=png.depth == 16).reduce(max_side)
    else:
        small = shrink_image(png.whole_image(), fit(png.size, max_side))
    return Frame(small, png.size, exif_orientation(png.chunks.get(b"eXIf")), png.profile())


class _Png:
    """A PNG's header and metadata, and where its compressed pixels lie."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.chunks: dict[bytes, bytes] = {}
        self.spans: list[tuple[int, int]] = []
        for kind, start, length in _walk(file):
            if kind == b"IDAT":
                self.spans.append((start, length))
            elif kind in (b"IHDR", b"PLTE", b"tRNS", b"iCCP", b"eXIf") and length <= _MAX_METADATA:
                self.chunks.setdefault(kind, file.read(length))
        header = struct.unpack(">IIBBxxB", self.chunks[b"IHDR"])
        width, height, self.depth, colour_type, self.interlaced = header
        self.size = (width, height)
        check_size(self.size)
        self.mode = _MODES[colour_type]
        key = self.chunks.get(b"tRNS", b"")
        keyed = self.mode in ("L", "RGB") and len(key) == 2 * len(self.mode)
        self.key = struct.unpack(f">{len(self.mode)}H", key) if keyed else None  # The transparent colour.

    def profile(self) -> bytes | None:
        packed = self.chunks.get(b"iCCP", b"").partition(b"\0")[2][1:]
        try:
            return zlib.decompressobj().decompress(packed, _MAX_METADATA)
        except zlib.error:
            return None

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


def _walk(file: BinaryIO) -> Iterator[tuple[bytes, int, int]]:
    """Each chunk's kind, start and length, with the file placed at that start."""
    file.seek(len(_SIGNATURE))
    while len(head := file.read(8)) == 8:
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
