"""Which files and folders a walk leaves out."""

import fnmatch
import os
import re
import unicodedata
from collections.abc import Iterable

_SYSTEM_NAMES = frozenset(
    name.lower().encode()
    for name in (
        *("$RECYCLE.BIN", "RECYCLER", "#recycle", "@Recycle", "Network Trash Folder"),
        *("@eaDir", "#snapshot", "@Recently-Snapshot", "System Volume Information", "lost+found", "__MACOSX"),
    )
)
_APPLE_LIBRARIES = (b".photoslibrary", b".photolibrary", b".migratedphotolibrary", b".aplibrary")


def is_clutter(name: bytes) -> bool:
    """Whether a name is hidden, or is one that a system or a NAS makes for itself."""
    return name[:1] == b"." or name.lower() in _SYSTEM_NAMES


def _composed(name: str | bytes) -> str:
    """macOS stores ü as u and a mark, and keyboards type it as one character."""
    return unicodedata.normalize("NFC", os.fsdecode(name))


def _any_of(patterns: list[str]) -> re.Pattern[str] | None:
    return re.compile("|".join(map(fnmatch.translate, patterns))) if patterns else None


def _is_derived(name: bytes, path: bytes) -> bool:
    """Whether it is one of the previews, renderings or caches that a photo library keeps by its originals."""
    library = path[: -len(name) - 1]
    if library.endswith(_APPLE_LIBRARIES):
        return name.lower() not in (b"originals", b"masters")
    return name.endswith(b".lrdata")


class Excludes:
    """A pattern with a slash matches the end of a path, and one without matches a name.

    `folders` are left out by their exact paths.
    """

    def __init__(self, patterns: Iterable[str] = (), folders: Iterable[bytes] = ()) -> None:
        tidy = [os.path.normpath(_composed(os.path.expanduser(pattern))) for pattern in patterns]
        self._names = _any_of([each for each in tidy if os.sep not in each])
        self._paths = _any_of([os.path.join("*", each) for each in tidy if os.sep in each])
        self._folders = frozenset(folders)

    def leaves_out(self, name: bytes, path: bytes) -> bool:
        return bool(
            is_clutter(name)
            or _is_derived(name, path)
            or path in self._folders
            or (self._names and self._names.match(_composed(name)))
            or (self._paths and self._paths.match(_composed(path)))
        )
