"""Reads photographs, each with its credit, from the Qt resource files of GCompris."""

import io
import re
import struct
import zlib
from collections.abc import Iterator
from compression import zstd
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from PIL import Image

_ZLIB, _FOLDER, _ZSTD = 1, 2, 4
_NODE_BYTES = 22


class Photograph(NamedTuple):
    image: Image.Image
    author: str
    licence: str
    source: str


def resources(data: bytes) -> Iterator[tuple[PurePosixPath, bytes]]:
    """Yield the path and content of each file in a .rcc file of format 2 or 3."""
    tree, contents, names = struct.unpack_from(">8x3I", data)

    def sized(start: int, length_bytes: int, skip: int = 0, unit: int = 1) -> bytes:
        first = start + length_bytes + skip
        return data[first : first + unit * int.from_bytes(data[start : start + length_bytes])]

    def walk(node: int, parent: PurePosixPath) -> Iterator[tuple[PurePosixPath, bytes]]:
        name, flags, count, offset = struct.unpack_from(">IHII", data, tree + _NODE_BYTES * node)
        path = parent / sized(names + name, 2, skip=4, unit=2).decode("utf-16-be") if node else parent
        if flags & _FOLDER:
            for child in range(offset, offset + count):
                yield from walk(child, path)
        elif flags & _ZLIB:
            yield path, zlib.decompress(sized(contents + offset, 4)[4:])
        else:
            yield path, (zstd.decompress if flags & _ZSTD else bytes)(sized(contents + offset, 4))

    return walk(0, PurePosixPath())


def photographs(rcc: Path) -> dict[str, Photograph]:
    """Return, by name, the photographs whose author, licence and source a README beside them states."""
    files, found = dict(resources(rcc.read_bytes())), {}
    for readme in (path for path in files if path.name == "README"):
        for entry in re.split(r"\n\s*\n", files[readme].decode()):
            fields = dict(re.findall(r"^(\w+): +(.*\S)", entry, re.MULTILINE))
            for name in re.findall(r"^(?:Files: +)?(\S+\.webp)", entry, re.MULTILINE):
                if "Source" in fields and (path := readme.parent / name) in files:
                    credit = fields["Copyright"], fields["License"], fields["Source"]
                    found[path.stem] = Photograph(Image.open(io.BytesIO(files[path])), *credit)
    return found
