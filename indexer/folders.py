"""The folders that a collection follows, and their exclude patterns."""

import os
from collections.abc import Container, Iterable

from cbir.core.errors import InvalidInput, NotFound
from cbir.core.paths import true_case
from cbir.storage.database import Database
from cbir.storage.files import PathLike, folder_key
from cbir.storage.folders import known
from indexer.excludes import Excludes

Folders = PathLike | Iterable[PathLike]


def keys(folders: Folders, stored: Container[bytes] = ()) -> list[bytes]:
    """The folders as they are stored, each once. One of `stored` keeps its path if it has become a link."""
    named = [folders] if isinstance(folders, str | os.PathLike) else list(folders)
    if "" in named:
        raise InvalidInput("A folder's name cannot be empty.")
    paths = {os.fsencode(os.path.abspath(folder)): folder for folder in named}
    return sorted({path if path in stored else _key(folder) for path, folder in paths.items()})


def _key(folder: PathLike) -> bytes:
    return os.fsencode(true_case(os.fsdecode(folder_key(folder))))


def contains(folder: bytes, path: bytes) -> bool:
    """Whether a path is the folder or lies below it."""
    return path == folder or path.startswith(os.path.join(folder, b""))


def check_new(folder: bytes) -> None:
    name = os.fsdecode(folder)
    try:
        os.scandir(folder).close()
    except FileNotFoundError:
        raise NotFound(f"There is no folder {name}.") from None
    except NotADirectoryError:
        raise InvalidInput(f"{name} is not a folder; name the folder that holds the pictures.") from None
    except OSError as error:
        raise InvalidInput(f"Cannot read the folder {name}: {error.strerror}.") from None


def within(db: Database, folders: list[bytes]) -> list[bytes]:
    """The known folders at or below any of these; given none, all of them."""
    return [each for each in known(db) if not folders or any(contains(folder, each) for folder in folders)]


def inner(db: Database, folder: bytes) -> list[bytes]:
    """The known folders below one. Each is walked by itself, so overlapping folders index once."""
    return [each for each in within(db, [folder]) if each != folder]


def around(db: Database, folder: bytes) -> dict[bytes, list[str]]:
    """The known folders at or above one, with their patterns."""
    return {outer: patterns for outer, patterns in known(db).items() if contains(outer, folder)}


def excludes(db: Database, folder: bytes) -> Excludes:
    """What a walk of one folder leaves out. The patterns of the folders around it apply too."""
    patterns = [each for own in around(db, folder).values() for each in own]
    return Excludes(patterns, [folder_key(db.directory), *inner(db, folder)])
