"""Zip files that are sent as they are made."""

import io
import zipfile
from collections.abc import Iterable, Iterator


def zip_chunks(files: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    pipe = Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, data in files:
            archive.writestr(name, data)
            yield pipe.drain()
    yield pipe.drain()


class Pipe(io.RawIOBase):
    """It cannot seek, so zipfile writes each entry's sizes after it and never goes back."""

    def __init__(self) -> None:
        self._held = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._held += data
        return len(data)

    def drain(self) -> bytes:
        held, self._held = self._held, bytearray()
        return bytes(held)
