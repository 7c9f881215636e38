"""Lists the files below a folder, in the byte order of their paths."""

import os
import stat
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cbir.decoding.placeholders import is_placeholder
from cbir.decoding.signatures import EXTENSIONS
from cbir.storage.files import Stamp, stamp
from indexer.excludes import Excludes, is_clutter


@dataclass(frozen=True)
class Placeholder:
    """This file is only in the cloud, so reading it would download it."""

    mtime_ns: int


Status = Stamp | Placeholder | str
"""This is what a walk learns of a file without opening it. A string says why it cannot be read."""
Found = tuple[bytes, Status]
Visit = Callable[[bytes, bool], bool]
"""Hear of a directory before its files, and of whether it has none. Return whether to go into it."""

_SEPARATOR = os.fsencode(os.sep)


def is_named_like_picture(path: bytes) -> bool:
    return os.fsdecode(os.path.splitext(path)[1]).lower() in EXTENSIONS


def is_reachable(folder: bytes) -> bool:
    """False for a folder that is missing, unreadable or empty, as an unplugged drive's is."""
    try:
        with os.scandir(folder) as entries:
            return any(not is_clutter(entry.name) for entry in entries)
    except OSError:
        return False


def walk(folder: bytes, excludes: Excludes, visit: Visit = lambda *_: True) -> Iterator[Found]:
    """Links to files are followed. Links to folders and Windows junctions are not, so there are no cycles."""
    stack = [os.path.join(folder, b"")]
    while stack:
        path = stack.pop()
        if path.endswith(_SEPARATOR):
            try:
                listed = _listing(path, excludes)
                stack += listed if visit(path, not listed) else []
            except OSError as error:
                yield path, f"folder cannot be read ({error.strerror}): check its permissions and its drive"
        elif found := _look_at(path):
            yield path, found


def walk_at(path: bytes, excludes: Excludes, visit: Visit, follow: bool) -> Iterator[Found]:
    """Whatever is at a path: a folder, a file or nothing. It will `follow` a link to a folder if told to."""
    if os.path.isdir(path) and (follow or not _is_link(path)):
        yield from walk(path, excludes, visit)
    elif not follow and os.path.lexists(path) and (found := _look_at(path)):
        yield path, found


def parts(folder: bytes, changed: list[bytes], excludes: Excludes) -> list[bytes]:
    """The fewest paths that a walk of the folder would reach, and that hold what changed in it."""
    named, found, start = set(changed), set(), os.path.join(folder, b"")
    if folder in named:
        return [folder]
    for path in (each for each in named if each.startswith(start)):
        reached = folder
        for name in path[len(start) :].split(_SEPARATOR):
            reached = os.path.join(reached, name)
            if excludes.leaves_out(name, reached):
                break
            if reached in named or _is_link(reached) or not os.path.isdir(reached):
                found.add(reached)
                break
    return sorted(found)


def _is_link(path: bytes) -> bool:
    return os.path.islink(path) or os.path.isjunction(path)


def _listing(folder: bytes, excludes: Excludes) -> list[bytes]:
    """The last first. A folder ends in a separator, which sorts it where its files' paths belong."""
    with os.scandir(folder) as entries:
        paths = [
            entry.path + _SEPARATOR
            if entry.is_dir(follow_symlinks=False) and not entry.is_junction()
            else entry.path
            for entry in entries
            if not excludes.leaves_out(entry.name, entry.path)
        ]
    paths.sort(reverse=True)
    return paths


def _look_at(path: bytes) -> Status | None:
    try:
        status = os.stat(path)
    except OSError as error:
        problem = f"cannot be read ({error.strerror}): check its link, its folder and its drive"
    else:
        if is_placeholder(status):
            return Placeholder(stamp(status)[1]) if is_named_like_picture(path) else None
        if stat.S_ISREG(status.st_mode):
            return stamp(status)
        problem = "not an image but a pipe, a device or a link to a folder"
    return problem if is_named_like_picture(path) else None
