"""Finds the parts of a Matroska or WebM file that a player does not need. RFC 9559 defines the elements."""

from collections.abc import Iterator
from typing import NamedTuple

from cbir.decoding.metadata import Span

Blank = tuple[int, int, bytes]
"""The bytes from a start to an end are replaced by these bytes, and then by zeros."""

_SEGMENT, _INFO, _TRACKS, _TRACK, _CLUSTER = 0x18538067, 0x1549A966, 0x1654AE6B, 0xAE, 0x1F43B675
_TRACK_NUMBER, _TRACK_TYPE, _SIMPLE_BLOCK, _BLOCK_GROUP, _BLOCK = 0xD7, 0x83, 0xA3, 0xA0, 0xA1
_VIDEO_AND_SOUND = (1, 2)
_ENTERED = {_SEGMENT, _INFO, _TRACKS, _TRACK, _CLUSTER}
_PRIVATE = {
    *(0x1254C367, 0x1941A469, 0x1043A770),  # Tags, Attachments and Chapters.
    *(0x7BA9, 0x4461, 0x536E),  # Title, DateUTC and a track's Name.
    *(0x7384, 0x3C83AB, 0x3E83BB),  # The names of this file, the one before it and the one after it.
    *(0xEC, 0xBF),  # A Void may hold tags that were deleted, and a CRC-32 would no longer be right.
}


class _Element(NamedTuple):
    """Its content lies from `body` to `end`. A recording that was streamed leaves some ends unknown."""

    name: int
    start: int
    body: int
    end: int | None


class Matroska:
    def __init__(self, data: Span) -> None:
        self._data = data

    def blanks(self, start: int, end: int) -> Iterator[Blank]:
        """Yield what to blank in a range of the file. The clusters before the range are not read."""
        at, dropped = 0, set[int]()
        while at < end:
            if not (element := self._element(at)) or (element.end is None and element.name not in _ENTERED):
                yield at, end, b""  # What cannot be parsed cannot be checked.
                return
            if element.name == _TRACK and self._number(element, _TRACK_TYPE) not in _VIDEO_AND_SOUND:
                dropped.add(self._number(element, _TRACK_NUMBER))
                is_private = True
            else:
                is_private = element.name in _PRIVATE or (bool(dropped) and self._track(element) in dropped)
            stop = element.body if element.end is None else element.end
            if is_private:
                yield _void(at, stop)
            is_passed = element.name == _CLUSTER and stop <= start
            at = element.body if element.name in _ENTERED and not (is_private or is_passed) else stop

    def _element(self, at: int) -> _Element | None:
        head = self._data[at : at + 12]
        name_bytes = _width(head)
        size_bytes = _width(head[name_bytes:])
        if name_bytes > 4 or size_bytes > 8 or len(head) < name_bytes + size_bytes:
            return None
        body, size = at + name_bytes + size_bytes, _value(head[name_bytes:])
        is_unknown = size == 2 ** (7 * size_bytes) - 1
        return _Element(int.from_bytes(head[:name_bytes]), at, body, None if is_unknown else body + size)

    def _child(self, parent: _Element, name: int) -> _Element | None:
        at = parent.body
        while at < (parent.end or 0) and (child := self._element(at)) and child.end:
            if child.name == name:
                return child
            at = child.end
        return None

    def _number(self, parent: _Element, name: int) -> int:
        child = self._child(parent, name)
        return int.from_bytes(self._data[child.body : child.end][:8]) if child else 0

    def _track(self, element: _Element) -> int | None:
        """Return the number of the track that a block belongs to, or None for any other element."""
        block = self._child(element, _BLOCK) if element.name == _BLOCK_GROUP else element
        is_block = block and block.name in (_BLOCK, _SIMPLE_BLOCK)
        return _value(self._data[block.body : block.body + 8]) if block and is_block else None


def _width(data: bytes) -> int:
    """Return the length of the variable-size integer that some bytes begin with. Over 8 is invalid."""
    return 9 - data[0].bit_length() if data else 9


def _value(data: bytes) -> int:
    width = _width(data)
    return int.from_bytes(data[:width]) & (2 ** (7 * width) - 1)


def _void(start: int, end: int) -> Blank:
    width = min(8, end - start - 1)
    return start, end, b"\xec" + (2 ** (7 * width) | (end - start - 1 - width)).to_bytes(width)
