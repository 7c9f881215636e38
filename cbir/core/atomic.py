"""Files that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from cbir.core.signals import ending_cleanly

_PARTIAL = ".cbir-{}.partial"


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Write a file that takes the place of `path` once it is complete and on disk.

    It keeps the old file's permissions, or has `mode` less the umask, and goes where a link points. A pipe or
    a device is just written to.
    """
    if path.exists() and not path.is_file():
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    partial = path.with_name(_PARTIAL.format(secrets.token_hex(6)))
    with ending_cleanly(), ExitStack() as cleanup:
        cleanup.callback(partial.unlink, missing_ok=True)
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            with suppress(OSError):  # There may be no old file, and FAT has no permissions.
                shutil.copymode(path, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)


def sweep(directory: Path) -> None:
    """Delete what killed writers left in a directory. A writer that is still at work there fails."""
    for partial in directory.glob(_PARTIAL.format("*")):
        with suppress(OSError):  # Windows keeps a file that is open.
            shutil.rmtree(partial) if partial.is_dir() else partial.unlink()
