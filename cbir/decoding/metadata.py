"""Finds the EXIF, XMP and IPTC blocks in a file, without reading its pixels."""

import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import BinaryIO

from cbir.decoding.containers import heif_items
from cbir.decoding.exif import Directory, first_directory
from cbir.decoding.signatures import HEAD_BYTES, VIDEOS, sniff

_MOST_BYTES, _MOST_PARTS = 16_000_000, 20_000
_EXIF, _GPS, _XMP, _IPTC, _PHOTOSHOP = 34665, 34853, 700, 33723, 34377
_JPEG_XMP, _JPEG_PHOTOSHOP = b"http://ns.adobe.com/xap/1.0/\0", b"Photoshop 3.0\0"
_XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
_CANON_UUID = bytes.fromhex("85c0b687820f11e08111f4ce462b6a48")


def _empty() -> Directory:
    return Directory(b"")


@dataclass
class Blocks:
    """`main`, `photo` and `gps` are EXIF's directories. `tags` are a video's."""

    main: Directory = field(default_factory=_empty)
    photo: Directory = field(default_factory=_empty)
    gps: Directory = field(default_factory=_empty)
    xmp: bytes = b""
    iptc: bytes = b""
    tags: dict[str, str] = field(default_factory=dict)

    def take_exif(self, main: Directory) -> None:
        self.main, self.photo, self.gps = main, main.inner(_EXIF), main.inner(_GPS)


class Span:
    """A part of a file, read as it is sliced."""

    def __init__(self, file: BinaryIO, start: int, end: int) -> None:
        self._file, self.start, self.length = file, start, max(0, end - start)

    def __getitem__(self, part: slice) -> bytes:
        start, end, _ = part.indices(self.length)
        self._file.seek(self.start + start)
        return self._file.read(min(max(0, end - start), _MOST_BYTES))

    def part(self, start: int, length: int | None = None) -> Span:
        end = self.length if length is None else min(start + length, self.length)
        return Span(self._file, self.start + min(start, self.length), self.start + end)


def blocks(file: BinaryIO) -> Blocks:
    """What was found before any damage. The file must stay open while the directories are read."""
    found, whole = Blocks(), Span(file, 0, file.seek(0, io.SEEK_END))
    kind = sniff(whole[:HEAD_BYTES]) or ""
    with suppress(EOFError, IndexError, ValueError, RuntimeError, zlib.error):
        if kind in VIDEOS:
            from cbir.decoding.read_video import read_tags

            found.tags = read_tags(file)
            found.xmp = found.tags.pop("xmp", "").encode()
        elif kind in _READERS:
            _READERS[kind](whole, found)
    return found


def _jpeg(data: Span, found: Blocks) -> None:
    at, exif, resources = 2, b"", b""
    for _ in range(_MOST_PARTS):
        head = data[at : at + 4]
        if len(head) < 4 or head[:2] == b"\xff\xda":
            break
        if head[0] != 0xFF or head[1] in (0, 0xFF):  # Padding.
            at += 1
            continue
        start, at = at + 4, at + 2 + int.from_bytes(head[2:])
        content = data[start:at] if head[1] in (0xE1, 0xED) else b""
        if content.startswith(b"Exif\0") and not exif:
            found.take_exif(first_directory(exif := content[6:]))
        elif content.startswith(_JPEG_XMP):
            found.xmp = found.xmp or content.removeprefix(_JPEG_XMP)
        elif content.startswith(_JPEG_PHOTOSHOP):
            resources += content.removeprefix(_JPEG_PHOTOSHOP)
    found.iptc = _resources(resources).get(1028, b"")


def _resources(data: bytes) -> dict[int, bytes]:
    """Photoshop's, by number."""
    found, at = {}, 0
    while data.startswith(b"8BIM", at) and at + 12 <= len(data):
        start = at + 6 + (data[at + 6] + 2) // 2 * 2 + 4
        length = int.from_bytes(data[start - 4 : start])
        found[int.from_bytes(data[at + 4 : at + 6])] = data[start : start + length]
        at = start + length + length % 2
    return found


def _psd(data: Span, found: Blocks) -> None:
    at = 34 + int.from_bytes(data[26:30])
    resources = _resources(data[at : at + int.from_bytes(data[at - 4 : at])])
    found.iptc, found.xmp = resources.get(1028, b""), resources.get(1060, b"")
    found.take_exif(first_directory(resources.get(1058)))


def _tiff(data: Span, found: Blocks) -> None:
    found.take_exif(main := Directory(data))
    found.xmp, found.iptc = main.raw(_XMP), main.raw(_IPTC) or _resources(main.raw(_PHOTOSHOP)).get(1028, b"")


def _raw(data: Span, found: Blocks) -> None:
    if data[:8] == b"FUJIFILM":
        _jpeg(data.part(int.from_bytes(data[84:88])), found)
    else:
        (_boxed if data[4:8] == b"ftyp" else _tiff)(data, found)


def _inflated(data: bytes) -> bytes:
    return zlib.decompressobj().decompress(data, _MOST_BYTES)


def _png(data: Span, found: Blocks) -> None:
    at = 8
    while len(head := data[at : at + 8]) == 8:
        start, at = at + 8, at + 12 + int.from_bytes(head[:4])
        if head[4:] == b"eXIf":
            found.take_exif(first_directory(data[start : at - 4]))
        elif head[4:] in (b"iTXt", b"zTXt", b"tEXt"):
            with suppress(IndexError, ValueError, zlib.error):
                _png_text(head[4:], data[start : at - 4], found)


def _png_text(kind: bytes, content: bytes, found: Blocks) -> None:
    name, _, text = content.partition(b"\0")
    if name != b"XML:com.adobe.xmp" and not name.startswith(b"Raw profile type "):
        return
    packed = kind == b"zTXt" or (kind == b"iTXt" and text[0])
    text = text[2:].split(b"\0", 2)[2] if kind == b"iTXt" else text[bool(packed) :]
    text = _inflated(text) if packed else text
    if name.startswith(b"Raw"):  # ImageMagick's: a name, a length, then hexadecimal digits.
        text = bytes.fromhex(text.split(None, 2)[2].decode())
    if name.endswith(b"xmp"):
        found.xmp = text
    elif name.endswith((b"exif", b"APP1")):
        found.take_exif(first_directory(text))
    elif name.endswith((b"iptc", b"8bim")):
        found.iptc = _resources(text).get(1028, text)


def _webp(data: Span, found: Blocks) -> None:
    at = 12
    while len(head := data[at : at + 8]) == 8 and any(head):
        length = int.from_bytes(head[4:], "little")
        start, at = at + 8, at + 8 + length + length % 2
        if head[:4] == b"EXIF":
            found.take_exif(first_directory(data[start : start + length]))
        elif head[:4] == b"XMP ":
            found.xmp = data[start : start + length]


def boxes_in(data: Span) -> Iterator[tuple[bytes, Span]]:
    """A `uuid` box's kind is its UUID."""
    at = 0
    while len(head := data[at : at + 32]) >= 8:
        length, kind, start = int.from_bytes(head[:4]) or data.length - at, head[4:8], 8
        if length == 1:
            length, start = int.from_bytes(head[8:16]), 16
        if kind == b"uuid":
            kind, start = head[start : start + 16], start + 16
        if length < start:
            return
        yield kind, data.part(at + start, length - start)
        at += length


def _boxed(data: Span, found: Blocks) -> None:
    """HEIF, AVIF, JPEG XL, JPEG 2000 and Canon's CR3."""
    for kind, content in islice(boxes_in(data), _MOST_PARTS):
        if kind == b"meta":
            for item, extents in heif_items(content[4:], b"Exif", b"mime"):
                _take_item(item, b"".join(data[start:end] for start, end in extents), found)
        elif kind == b"moov":
            canon = dict(boxes_in(dict(boxes_in(content)).get(_CANON_UUID, content.part(0, 0))))
            for name, box in (("main", b"CMT1"), ("photo", b"CMT2"), ("gps", b"CMT4")):
                if box in canon:
                    setattr(found, name, Directory(canon[box]))
        elif kind == b"brob":
            import imagecodecs

            _take_item(content[:4], bytes(imagecodecs.brotli_decode(content[4:], out=_MOST_BYTES)), found)
        elif kind == b"JpgTiffExif->JP2":
            found.take_exif(first_directory(content[:]))
        elif kind in (b"Exif", b"xml ", _XMP_UUID):
            _take_item(kind, content[:], found)


def _take_item(kind: bytes, content: bytes, found: Blocks) -> None:
    if kind == b"Exif":
        found.take_exif(first_directory(content[4 + int.from_bytes(content[:4]) :]))
    elif b"rdf-syntax-ns" in content:
        found.xmp = found.xmp or content


_READERS: dict[str, Callable[[Span, Blocks], None]] = {
    **dict.fromkeys(("AVIF", "HEIC", "JPEG 2000", "JPEG XL"), _boxed),
    "JPEG": _jpeg,
    "PNG": _png,
    "PSD": _psd,
    "RAW": _raw,
    "TIFF": _tiff,
    "WEBP": _webp,
}
