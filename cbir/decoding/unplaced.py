"""A video's bytes for a player, with its metadata blanked. Nothing moves, so any range can be served."""

import io
from collections.abc import Iterator
from typing import BinaryIO

from cbir.decoding.metadata import Span, boxes_in
from cbir.decoding.read_video import data_packets
from cbir.decoding.signatures import HEAD_BYTES, sniff

TYPES = {"MP4": "video/mp4", "Matroska": "video/webm"}
"""The containers that browsers play."""
_NEEDED = (b"ftyp", b"mdat", b"mvhd", b"mvex", b"tkhd", b"edts", b"mdia", b"moof", b"sidx", b"mfra", b"tref")
_SEGMENT, _TAGS, _ATTACHMENTS = 0x18538067, 0x1254C367, 0x1941A469

_Blank = tuple[int, int, bytes]
"""A start and an end, and what to begin with in place of zeros."""


class Unplaced:
    """`type` is None for a container that browsers do not play."""

    def __init__(self, file: BinaryIO) -> None:
        self._data = Span(file, 0, file.seek(0, io.SEEK_END))
        kind = sniff(self._data[:HEAD_BYTES]) or ""
        self.type, self.length = TYPES.get(kind), self._data.length
        self._blanks = list((_in_boxes if kind == "MP4" else _in_elements)(self._data)) if self.type else []
        # Action cameras, drones and dashcams record a track of positions.
        self._blanks += [(start, end, b"") for start, end in data_packets(file)] if kind == "MP4" else []

    def read(self, start: int, end: int) -> bytes:
        data = bytearray(self._data[start:end])
        for first, last, head in self._blanks:
            if (low := max(first, start)) < (high := min(last, start + len(data))):
                data[low - start : high - start] = head[low - first : high - first].ljust(high - low, b"\0")
        return bytes(data)


def _in_boxes(data: Span) -> Iterator[_Blank]:
    start = data.start
    for kind, content in boxes_in(data):
        end = content.start + content.length
        if kind in (b"moov", b"trak"):
            yield from _in_boxes(content)
        elif kind not in _NEEDED and end - start < 2**32:
            yield start, end, (end - start).to_bytes(4) + b"free"
        start = end


def _in_elements(data: Span) -> Iterator[_Blank]:
    at = 0
    while len(head := data[at : at + 12]) > 4 and head[0] >= 0x10:
        name_bytes = 9 - head[0].bit_length()
        size_bytes = 9 - head[name_bytes].bit_length()
        name, unknown = int.from_bytes(head[:name_bytes]), 2 ** (7 * size_bytes) - 1
        size = int.from_bytes(head[name_bytes : name_bytes + size_bytes]) & unknown
        end = at + name_bytes + size_bytes + (0 if name == _SEGMENT or size == unknown else size)
        if name in (_TAGS, _ATTACHMENTS) and end - at > 9:
            yield at, end, b"\xec\x01" + (end - at - 9).to_bytes(7)  # A Void element.
        at = end
