"""JSON that is written as it is made."""

import json
from collections.abc import Iterable, Iterator


def json_list(items: Iterable[object]) -> Iterator[bytes]:
    """A JSON array, an item a line."""
    yield b"["
    for i, item in enumerate(items):
        yield f"{',' if i else ''}\n{json.dumps(item)}".encode()
    yield b"\n]"
