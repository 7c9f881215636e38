"""Takes in labels that exist already. An import is all or nothing, and one step to undo."""

import os
from pathlib import Path

from cbir.collection import Collection
from cbir.core.errors import InvalidInput, NotFound
from cbir.core.text import checked_text
from cbir.datasets import coco, label_csv, voc, yolo
from cbir.datasets.changes import Imported, Stated, Statements, apply
from cbir.datasets.from_data_set import from_data_set
from cbir.datasets.from_table import from_table
from cbir.storage import files, listings
from cbir.storage.database import Database
from cbir.storage.files import PathLike

_READERS = {"yolo": yolo, "coco": coco, "voc": voc}
FORMATS = ("csv", *_READERS, "folders")


def import_labels(
    collection: Collection,
    source: PathLike,
    root: PathLike | None = None,
    *,
    format: str | None = None,
    encoding: str | None = None,
    complete: bool | None = None,
    replace: bool = False,
    dry_run: bool = False,
) -> Imported:
    """From CSV, COCO, YOLO, Pascal VOC or class folders. root: where the names of the pictures start.

    complete: its pictures show no more of its labels than it lists. Class folders are taken to say so too,
    except against an earlier yes, unless this is False.
    replace: withdraw the answers to its labels that it does not list. dry_run: report, and change nothing.
    """
    db, path = collection.db, Path(source)
    try:
        path.stat()
        format = format or _recognised(path)
        if encoding and format != "csv":
            raise InvalidInput(f"--encoding is for a CSV, and {path} is read as {format}.")
        if format == "csv":
            told = from_table(db, label_csv.read(path.read_bytes(), encoding), os.fspath(root or path.parent))
        elif format == "folders":
            told = _from_folders(db, path)
            told.classes = complete is None
        elif format in _READERS:
            told = from_data_set(db, _READERS[format].read(path), root)
        else:
            raise InvalidInput(f"The format is one of {', '.join(FORMATS)}.")
    except OSError as error:
        raise NotFound(f"Cannot read {error.filename or path}: {error.strerror}.") from error
    name = os.fsencode(path.resolve().name).decode(errors="replace")
    return apply(db, told, f"Importing {name}", bool(complete), replace, dry_run)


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


def _recognised(path: Path) -> str:
    found = (name for name, reader in _READERS.items() if reader.sources(path))
    return next(found, "folders" if path.is_dir() else "csv")


def _from_folders(db: Database, folder: Path) -> Statements:
    told = Statements()
    for each in listings.subfolders(db, files.stored_folder(db, folder)):
        name = told.label(checked_text(os.path.basename(each.path), f"The name of the folder {each.path!r}"))
        for picture in files.pictures(db, files.Filter(os.fsencode(each.path))):
            told.said[name, picture] = Stated(True)
            told.pictures.add(picture)
    if not told.said:
        raise NotFound(f"No subfolder of {folder} holds an indexed picture; run `cbir index {folder}` first.")
    return told
