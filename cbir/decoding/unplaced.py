"""A video's bytes for a player, with all but pictures and sound blanked.

Nothing moves, so any range can be served. Action cameras, drones and dashcams record their positions in
tags, in a data track or in subtitles.
"""

import io
from collections.abc import Iterator
from typing import BinaryIO

from cbir.decoding.matroska import Blank, Matroska
from cbir.decoding.metadata import Span, boxes_in
from cbir.decoding.read_video import data_packets
from cbir.decoding.signatures import HEAD_BYTES, sniff

TYPES = {"MP4": "video/mp4", "Matroska": "video/webm"}
"""Browsers play these containers."""
_NEEDED = (b"ftyp", b"mdat", b"mvhd", b"mvex", b"tkhd", b"edts", b"mdia", b"moof", b"sidx", b"mfra", b"tref")


class Unplaced:
    """Reads a video with its metadata blanked. `type` is None for a container that browsers do not play."""

    def __init__(self, file: BinaryIO) -> None:
        self._data = Span(file, 0, file.seek(0, io.SEEK_END))
        kind = sniff(self._data[:HEAD_BYTES]) or ""
        self.type, self.length = TYPES.get(kind), self._data.length
        self._matroska = Matroska(self._data) if kind == "Matroska" else None
        self._blanks: list[Blank] = []
        if kind == "MP4":
            self._blanks = [*_in_boxes(self._data), *((start, end, b"") for start, end in data_packets(file))]

    def read(self, start: int, end: int) -> bytes:
        data = bytearray(self._data[start:end])
        for first, last, head in self._matroska.blanks(start, end) if self._matroska else self._blanks:
            if (low := max(first, start)) < (high := min(last, start + len(data))):
                data[low - start : high - start] = head[low - first : high - first].ljust(high - low, b"\0")
        return bytes(data)


def _in_boxes(data: Span) -> Iterator[Blank]:
    start = data.start
    for kind, content in boxes_in(data):
        end = content.start + content.length
        if kind in (b"moov", b"trak"):
            yield from _in_boxes(content)
        elif kind not in _NEEDED and end - start < 2**32:
            yield start, end, (end - start).to_bytes(4) + b"free"
        start = end
