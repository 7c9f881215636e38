"""The directories of an EXIF block or a TIFF file. Pillow's reader stops at the first malformed entry."""

import math
import struct
from contextlib import suppress
from typing import Any, Protocol

_FRACTIONS = (5, 10)
_CODES = dict(zip((3, 4, 5, 8, 9, 10, 11, 12, 13, 16, 18), "HLLhllfdLQQ", strict=True))
_MOST_ENTRIES, _MOST_BYTES = 2000, 4_000_000
_BIG_TIFF = 43


class Sliced(Protocol):
    def __getitem__(self, part: slice, /) -> bytes: ...


class Directory:
    """Values are read when they are asked for. One that is malformed is missing."""

    def __init__(self, data: Sliced, start: int | None = None) -> None:
        self._data, self._order = data, "<" if data[:2] == b"II" else ">"
        self._entries: dict[int, list[Any]] = {}
        with suppress(struct.error):
            big = self._unpack("H", 2)[0] == _BIG_TIFF
            self._offset, count, entry = ("Q", "Q", "HHQ8s") if big else ("L", "H", "HHL4s")
            start = self._unpack(self._offset, 8 if big else 4)[0] if start is None else start
            length = min(self._unpack(count, start)[0], _MOST_ENTRIES) if start else 0
            start, size = start + struct.calcsize("=" + count), struct.calcsize("=" + entry)
            table = data[start : start + length * size]
            for tag, *rest in struct.iter_unpack(self._order + entry, table[: len(table) // size * size]):
                self._entries[tag] = rest

    def _unpack(self, code: str, start: int) -> tuple[Any, ...]:
        return struct.unpack(self._order + code, self._data[start : start + struct.calcsize("=" + code)])

    def raw(self, tag: int) -> bytes:
        kind, count, value = self._entries.get(tag, (1, 0, b""))
        size = count * struct.calcsize("=" + _CODES.get(kind, "B")) * (2 if kind in _FRACTIONS else 1)
        if size <= len(value):
            return value[:size]
        (start,) = struct.unpack(self._order + self._offset, value)
        return self._data[start : start + size] if size <= _MOST_BYTES else b""

    def numbers(self, tag: int) -> list[float]:
        kind = self._entries.get(tag, [1])[0]
        with suppress(struct.error):
            found = [
                each for (each,) in struct.iter_unpack(self._order + _CODES.get(kind, "B"), self.raw(tag))
            ]
            if kind not in _FRACTIONS:
                return found
            # Cameras write 0/0 for a part that they leave out.
            pairs = zip(found[::2], found[1::2], strict=False)
            return [top / bottom if bottom else math.nan if top else 0.0 for top, bottom in pairs]
        return []

    def number(self, tag: int) -> int:
        """A single whole number, or 0."""
        found = self.numbers(tag)
        return found[0] if len(found) == 1 and isinstance(found[0], int) else 0

    def inner(self, tag: int) -> Directory:
        return Directory(self._data, max(0, self.number(tag)))


def first_directory(exif: bytes | None) -> Directory:
    return Directory((exif or b"").removeprefix(b"Exif\0\0"))
