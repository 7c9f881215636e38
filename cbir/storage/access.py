"""Who may read a collection's files, and how one on a read-only disk is searched."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from cbir.decoding.signatures import EXTENSIONS

FILE_NAME = "collection.sqlite"
REFUSED = "read-only"
_LASTING = "(SELECT coalesce(label, name) FROM concepts WHERE id = {row}.concept) IS NOT NULL"
_KEPT = [
    ("INSERT ON concepts", "new.label IS NOT NULL"),
    ("UPDATE OF label, name, words ON concepts", "1"),
    ("DELETE ON concepts", "coalesce(old.label, old.name) IS NOT NULL"),
    ("INSERT ON marks", _LASTING.format(row="new")),
    *((f"{change} ON marks", _LASTING.format(row="old")) for change in ("UPDATE", "DELETE")),
]
GUARDS = [
    f"CREATE TRIGGER guard_{i} BEFORE {change} WHEN {when} BEGIN SELECT RAISE(ABORT, '{REFUSED}'); END"
    for i, (change, when) in enumerate(_KEPT)
]
"""For a scratch copy, which must refuse the changes that a person expects to last."""


def is_writable(directory: Path) -> bool:
    return os.access(directory, os.W_OK) and os.access(directory / FILE_NAME, os.W_OK)


def make_private(directory: Path) -> None:
    """Shut other accounts out of a collection's directory and of every file in it.

    A directory with pictures or folders in it is also someone's own. There, only the files that hold the
    collection's data are touched.
    """
    paths = [directory, *directory.iterdir()]
    if any(path.is_dir() or path.suffix.lower() in EXTENSIONS for path in paths[1:]):
        paths = [*directory.glob(f"{FILE_NAME}*"), *directory.glob("*.faiss")]
    for path in paths:
        with suppress(OSError):  # It may be another's, or on a disk without permissions.
            if (mode := stat.S_IMODE(path.stat().st_mode)) & 0o077 and (
                path == directory or not path.is_symlink()
            ):
                path.chmod(mode & ~0o077)


def scratch_copy(directory: Path) -> TemporaryDirectory[str]:
    """Even a search writes: its example, its marks and its questions."""
    scratch = TemporaryDirectory(prefix="cbir-", ignore_cleanup_errors=True)
    shutil.copyfile(directory / FILE_NAME, Path(scratch.name, FILE_NAME))
    with suppress(FileNotFoundError):
        shutil.copyfile(directory / f"{FILE_NAME}-wal", Path(scratch.name, f"{FILE_NAME}-wal"))
    return scratch
