"""Reads a folder that has a subfolder for each label, either directly or inside each split."""

import os
from collections import Counter
from pathlib import Path

from cbir.core.errors import InvalidInput, NotFound
from cbir.core.text import checked_text
from cbir.datasets.annotations import Annotated
from cbir.datasets.changes import Stated, Statements
from cbir.datasets.finding import Finder
from cbir.datasets.naming import is_layout
from cbir.decoding.signatures import EXTENSIONS
from cbir.storage import files
from cbir.storage.database import Database

_UNLABELLED = ("unlabeled", "unlabelled")


def from_class_folders(db: Database, folder: Path, listed: list[Path], finder: Finder) -> Statements:
    """Take the pictures that are indexed in the folder or, if none is, those of which it holds copies."""
    told, left_out = Statements(), Counter[str]()
    for parts, picture in _indexed(db, folder) or _copies(folder, listed, finder, told):
        name = next((part for part in parts[:-1] if not is_layout(part)), None)
        if name and name.lower() not in _UNLABELLED and "masks" not in map(str.lower, parts[:-1]):
            label = told.label(checked_text(name, f"The name of the folder {name!r}"))
            told.said[label, picture] = Stated(True)
            told.pictures.add(picture)
        elif parts[:-1]:
            left_out[os.path.join(*parts[:-1])] += 1
    told.implied = told.pictures
    told.ignored += [f"{name}: its name is not a label; pictures: {n:,}" for name, n in left_out.items()]
    if told.said:
        return told
    if left_out:
        raise InvalidInput(
            f"{folder} holds no annotations and no class folders: {next(iter(left_out))!r} is not a label."
        )
    raise NotFound(
        f"{folder} holds no annotation file, and no subfolder of it holds an indexed picture; "
        "for class folders, run `cbir index` on them first."
    )


def _indexed(db: Database, folder: Path) -> list[tuple[tuple[str, ...], int]]:
    only = files.Filter(files.stored_folder(db, folder))
    depth = len(Path(os.fsdecode(only.folder or b"")).parts)
    held = files.holding(db, files.pictures(db, only), only).values()
    return sorted((Path(file.path).parts[depth:], file.picture) for holders in held for file in holders)


def _copies(
    folder: Path, listed: list[Path], finder: Finder, told: Statements
) -> list[tuple[tuple[str, ...], int]]:
    names = [file.relative_to(folder) for file in listed if file.suffix.lower() in EXTENSIONS]
    entries = [Annotated(name.as_posix(), None, folders=[folder]) for name in names if len(name.parts) > 1]
    return [(Path(entry.name).parts, found.picture) for entry, found in finder.all(entries, told.ignored)]
