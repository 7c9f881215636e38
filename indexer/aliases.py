"""Lets a directory be indexed under only one path, when links or bind mounts give it several."""

import os
from contextlib import suppress

from cbir.storage import directories
from cbir.storage.database import Database


class Aliases:
    """Hears of each directory in a scan. Every path here ends in a separator.

    `found` maps each path that is not to be indexed to the one that is indexed in its place.
    """

    def __init__(self, db: Database) -> None:
        self._db = db
        self._claimed: dict[tuple[int, int], bytes] = {}
        self.found: dict[bytes, bytes] = {}

    def claim(self, path: bytes) -> bool:
        """Return whether a directory is to be indexed under this path.

        A path without links is preferred, and then the one that was indexed first.
        """
        if not (status := os.stat(path)).st_ino:  # Some network drives give no directory a number.
            return True
        key = status.st_dev, status.st_ino
        known = directories.with_inode(self._db, str(status.st_ino))
        rivals = {
            each for each in (*known, self._claimed.get(key, path)) if each != path and _is_at(each, status)
        }
        chosen = path
        if rivals:
            indexed = {*known, self._claimed.get(key)}
            chosen = min(
                path, *rivals, key=lambda each: (_has_links(each), each not in indexed, len(each), each)
            )
            self.found |= dict.fromkeys({path, *rivals} - {chosen}, chosen)
        self._claimed[key] = chosen
        return chosen == path


def _has_links(path: bytes) -> bool:
    return os.path.join(os.path.realpath(path), b"") != path


def _is_at(path: bytes, status: os.stat_result) -> bool:
    """The times are compared too, since some network drives give two directories one number."""
    with suppress(OSError):
        other = os.stat(path)
        return os.path.samestat(other, status) and other.st_ctime_ns == status.st_ctime_ns
    return False
