"""Tells the mount point of an unplugged drive from a subfolder that has been emptied or deleted.

Emptying a directory leaves it the same directory. Unmounting a drive uncovers another.
"""

import os

from cbir.storage import directories, files
from cbir.storage.database import Database
from cbir.storage.directories import Seen
from indexer import folders
from indexer.walk import is_reachable


def is_unplugged(db: Database, root: bytes) -> bool:
    """For an indexed folder. One that is missing from a reachable one was deleted, unless it was a mount."""
    if is_reachable(root):
        return False
    if os.path.lexists(root) or not any(map(is_reachable, folders.around(db, root))):
        return True
    seen = directories.below(db, root).get(os.path.join(root, b""))
    return bool(seen and seen.is_mount)


class Mounts:
    """Hears of each directory in one folder's walk. `away` are those whose pictures are to be kept."""

    def __init__(self, db: Database, root: bytes, inner: tuple[bytes, ...]) -> None:
        self._db = db
        known = directories.below(db, root)
        self._unseen = {path: seen for path, seen in known.items() if not path.startswith(inner)}
        self._changed: dict[bytes, Seen] = {}
        # Some systems take the mount point away with the drive.
        gone = [path for path, seen in self._unseen.items() if seen.is_mount and not os.path.lexists(path)]
        self.away = tuple(path for path in gone if files.any_below(db, path))

    def visit(self, path: bytes, looks_empty: bool) -> None:
        status, parent = os.stat(path), os.stat(os.path.join(path, os.fsencode(os.pardir)))
        now, before = Seen(str(status.st_ino), status.st_dev != parent.st_dev), self._unseen.pop(path, None)
        if now == before:
            return
        if looks_empty and not is_reachable(path) and files.any_below(self._db, path):
            self.away += (path,)
        else:
            self._changed[path] = now

    def save(self) -> None:
        """Call it when the walk has ended."""
        gone = [path for path in self._unseen if not path.startswith(self.away)]
        if gone or self._changed:
            directories.update(self._db, self._changed, gone)
