"""The one place that decides whether a command may write to a path that a person named."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cbir.core.atomic import replacing
from cbir.core.errors import InvalidInput, StoreError
from cbir.decoding.signatures import EXTENSIONS, sniff
from cbir.storage.access import FILE_NAME

EXPORTS = "exports"
"""This folder in a collection is the person's own."""

_HEAD_BYTES = 512
_TEXT = rb"\xff\xfe|\xfe\xff|[^\0]*\Z"
_ZIP = rb"PK(\x03\x04|\x05\x06)"
_LOOKS = {"zip": _ZIP, "npz": _ZIP}
"""A file whose name has one of these endings must start like this. Any other kind is text."""
_OWN_OUTPUT = {
    "csv": rb'(\xef\xbb\xbf)?"?path"?,',
    "json": rb'\{"info": \{"description": "Labels made with cbir"',
    "npz": rb"PK\x03\x04.{26}paths\.npy",
}
"""A file that starts like this is an earlier export of the kind, whatever it is called."""


def check_destination(path: Path, kind: str) -> None:
    """Refuse a path that is a picture, lies in a collection, or holds a file of another kind.

    `kind` is "folder", or the usual ending of what will be written, such as "csv".
    """
    with explained(path):
        if path.is_fifo() or path.is_char_device():
            return
        target = path.resolve()
        _check_outside_collections(path, target)
        if kind == "folder":
            if target.exists() and not target.is_dir():
                raise InvalidInput(f"{path} is a file, and this export is a folder; choose another name.")
            return
        if target.exists() and not target.is_file():
            raise InvalidInput(f"{path} is not a file; give the name of a .{kind} file.")
        head = b""
        if target.exists():
            with target.open("rb") as file:
                head = file.read(_HEAD_BYTES)
    if sniff(head) or {path.suffix.lower(), target.suffix.lower()} & EXTENSIONS:
        raise InvalidInput(f"{path} names a picture, and cbir never writes over one; name a .{kind} file.")
    if head and not _is_of_kind(target, head, kind):
        raise InvalidInput(f"{path} exists and is not a .{kind} file; choose another name, or delete it.")


def _check_outside_collections(path: Path, target: Path) -> None:
    """A folder that exists in a collection's directory is a person's, since cbir makes only `exports`."""
    home = next(each for each in (target, *target.parents) if each.is_dir())
    if (home / FILE_NAME).is_file() and not target.parent.is_relative_to(home / EXPORTS):
        raise InvalidInput(f"{path} is inside the collection in {home}; choose a place outside it.")


def _is_of_kind(path: Path, head: bytes, kind: str) -> bool:
    pattern = _LOOKS.get(kind, _TEXT) if path.suffix.lower() == f".{kind}" else _OWN_OUTPUT.get(kind)
    return bool(pattern and re.match(pattern, head, re.DOTALL))


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the system's errors into one line that names the path."""
    try:
        yield
    except OSError as error:
        raise StoreError(f"Cannot write {os.fspath(path)}: {error.strerror}.") from error


@contextmanager
def writing(path: Path, kind: str) -> Iterator[BinaryIO]:
    """Open a file for a command's output, if that is allowed. It appears whole or not at all."""
    check_destination(path, kind)
    with explained(path), replacing(path) as file:
        yield file
