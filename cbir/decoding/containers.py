"""The boxes that HEIF, AVIF, JPEG 2000 and JPEG XL files are made of."""

import io
from collections.abc import Iterator

_MOST_BOXES = 100_000


def boxes(data: bytes | memoryview) -> Iterator[tuple[bytes, memoryview]]:
    """Each box's kind and content. Pixels that are cut off are refused: decoders would fill them in."""
    view = memoryview(data)
    for _ in range(_MOST_BOXES):
        if len(view) < 8:
            return
        length, kind, start = int.from_bytes(view[:4]) or len(view), bytes(view[4:8]), 8
        if length == 1:
            length, start = int.from_bytes(view[8:16]), 16
        if length > len(view) and kind in (b"mdat", b"meta", b"jp2c", b"jxlc", b"jxlp"):
            raise EOFError("the pixels end early")
        if length < start:
            return
        yield kind, view[start:length]
        view = view[length:]


def find(data: bytes | memoryview, *kinds: bytes) -> memoryview:
    """The content of the first box of any of these kinds; empty if there is none."""
    return next((content for kind, content in boxes(data) if kind in kinds), memoryview(b""))


def heif_properties(data: bytes) -> list[tuple[bytes, memoryview]]:
    """The boxes that describe a HEIF or AVIF file's primary picture."""
    meta = dict(boxes(data)).get(b"meta", b"")[4:]
    primary, described = int.from_bytes(find(meta, b"pitm")[4:]), find(meta, b"iprp")
    properties, links = list(boxes(find(described, b"ipco"))), find(described, b"ipma")
    if not links:  # A bare sequence.
        return []
    id_bytes, link_bytes, at = 4 if links[0] else 2, 2 if links[3] & 1 else 1, 8
    while at < len(links):
        item, first = int.from_bytes(links[at : at + id_bytes]), at + id_bytes + 1
        at = first + links[first - 1] * link_bytes
        if item == primary:
            # The top bit says whether a property is essential. They are counted from 1.
            numbers = [
                int.from_bytes(links[i : i + link_bytes]) % 2 ** (8 * link_bytes - 1)
                for i in range(first, at, link_bytes)
            ]
            return [properties[number - 1] for number in numbers if number]
    return []


def heif_items(meta: bytes, *kinds: bytes) -> Iterator[tuple[bytes, list[tuple[int, int]]]]:
    """The items of these kinds in a `meta` box, each with the starts and ends of its parts in the file."""
    listed, places, wanted = find(meta, b"iinf"), io.BytesIO(find(meta, b"iloc")), {}
    for _, entry in boxes(listed[8 if listed[0] else 6 :]):
        width = 4 if entry[0] > 2 else 2
        if (kind := bytes(entry[6 + width : 10 + width])) in kinds:
            wanted[int.from_bytes(entry[4 : 4 + width])] = kind

    def take(length: int) -> int:
        if len(data := places.read(length)) < length:
            raise EOFError("the list of items ends early")
        return int.from_bytes(data)

    version = take(4) >> 24
    (offset, length), (base, index) = divmod(take(1), 16), divmod(take(1), 16)
    width = 4 if version > 1 else 2
    for _ in range(take(width)):
        item, elsewhere, start = take(width), take(4 if version else 2), take(base)
        parts = [(take(index if version else 0), take(offset), take(length)) for _ in range(take(2))]
        if item in wanted and not elsewhere:
            yield wanted.pop(item), [(start + at, start + at + size) for _, at, size in parts[:16]]
