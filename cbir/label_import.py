"""Takes in labels that exist already. An import is all or nothing, and one step to undo."""

import os
import tempfile
from pathlib import Path

from cbir.collection import Collection
from cbir.core.errors import CbirError, InvalidInput, NotFound
from cbir.datasets import recognising
from cbir.datasets.changes import Imported, Statements, apply
from cbir.datasets.class_folders import from_class_folders
from cbir.datasets.finding import Finder
from cbir.datasets.from_data_set import from_data_set
from cbir.datasets.from_table import from_table
from cbir.datasets.label_csv import in_file
from cbir.datasets.unpacking import Unpacked
from cbir.storage.database import Database
from cbir.storage.files import PathLike

FORMATS = recognising.FORMATS


def import_labels(
    collection: Collection,
    source: PathLike | Unpacked,
    root: PathLike | None = None,
    *,
    format: str | None = None,
    encoding: str | None = None,
    complete: bool | None = None,
    replace: bool = False,
    dry_run: bool = False,
) -> Imported:
    """Import a file, a folder or a zip file in any of `FORMATS`. The pictures' names start from `root`.

    `complete` says that its pictures show no more of its labels than it lists. Class folders and other
    tools' data sets are taken to say so too, except against an earlier yes, unless this is False.
    `replace` withdraws the answers to its labels that it does not list, and `dry_run` changes nothing.
    """
    path = source.top() if isinstance(source, Unpacked) else Path(source)
    fence = source.folder if isinstance(source, Unpacked) else None
    name = "an upload" if path == fence else os.fsencode(path.resolve().name).decode(errors="replace")
    try:
        told = _statements(collection.db, path, root, format, encoding, fence)
        return apply(collection.db, told, f"Importing {name}", complete, replace, dry_run)
    except OSError as error:
        raise NotFound(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    except MemoryError:
        pass  # What was read is freed only once the error has been left behind.
    raise InvalidInput(f"There is not enough memory to import {name}; free some, or split it.")


def _statements(
    db: Database,
    path: Path,
    root: PathLike | None,
    format: str | None,
    encoding: str | None,
    fence: Path | None,
) -> Statements:
    """Read a source. Messages name a temporary folder's files as the person knows them."""

    def known(message: str) -> str:
        return message.replace(f"{fence}{os.sep}", "").replace(str(fence), "The set") if fence else message

    path.stat()
    try:
        if path.suffix.lower() == ".zip" and path.is_file():
            with tempfile.TemporaryDirectory(prefix="cbir-import-") as folder:
                (unpacked := Unpacked(Path(folder))).unzip(path)
                if (top := unpacked.top()).suffix.lower() == ".zip":
                    raise InvalidInput(f"{path} holds another zip file; import that one.")
                return _statements(db, top, root, format, encoding, unpacked.folder)
        told = _read(db, Path(os.path.abspath(path)), root, format, encoding, fence)
    except CbirError as error:
        raise type(error)(known(str(error))) from error
    told.ignored = list(map(known, told.ignored))
    return told


def _read(
    db: Database,
    path: Path,
    root: PathLike | None,
    format: str | None,
    encoding: str | None,
    fence: Path | None,
) -> Statements:
    source = recognising.read(path, format, encoding, fence)
    finder = Finder(db, root, source.files, fence)
    if not (source.data or source.tables):
        return from_class_folders(db, path, source.files, finder)
    told = from_data_set(db, source.data, finder) if source.data else Statements()
    for file, table in source.tables.items():
        with in_file(file):
            from_table(db, table, Path(root or file.parent), told, finder if fence else None)
    told.ignored[:0] = source.notes
    return told


def import_csv(
    collection: Collection, file: PathLike, root: PathLike | None = None, encoding: str | None = None
) -> Imported:
    """Paths that are not absolute start from `root`, or else from the file's folder."""
    return import_labels(collection, file, root, format="csv", encoding=encoding)


def import_folders(collection: Collection, folder: PathLike, exclusive: bool | None = None) -> Imported:
    """Each subfolder's name is a label of the indexed pictures below it.

    `exclusive` is `complete` in `import_labels`.
    """
    return import_labels(collection, folder, format="folders", complete=exclusive)
