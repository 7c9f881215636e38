"""Rules for file names that hold on Windows and macOS as well as on Linux."""

import codecs
import os
from collections.abc import Sequence
from pathlib import PurePath


def below_common_folder(paths: Sequence[PurePath]) -> list[str]:
    """Return each file's path from the deepest folder that holds them all, with forward slashes.

    Files on several Windows drives share no folder, so each drive's name becomes their first folder.
    """
    parts = [(path.drive.strip("\\:").replace("\\", "-"), *path.parts[1:]) for path in paths]
    shared = len(os.path.commonprefix([each[:-1] for each in parts]))  # noqa: RUF071
    return ["/".join(each[shared:]) for each in parts]


def listed_paths(data: bytes) -> list[str]:
    """Return the paths in a list that has one on each line, or NUL bytes between them.

    Windows PowerShell writes UTF-16, or UTF-8 with a byte-order mark.
    """
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16", "replace") if is_utf16 else os.fsdecode(data.removeprefix(codecs.BOM_UTF8))
    return [
        path
        for path in (text.split("\0") if "\0" in text else text.replace("\r\n", "\n").split("\n"))
        if path
    ]


def true_case(path: str) -> str:
    """Spell an absolute path as its folders list it, where the file system ignores case."""
    found, *names = PurePath(path).parts
    for name in names:
        try:
            listed = os.listdir(found) if os.path.lexists(os.path.join(found, name)) else []
        except OSError:
            listed = []
        alike = [each for each in listed if each.casefold() == name.casefold()]
        found = os.path.join(found, name if name in alike or not alike else alike[0])
    return found
