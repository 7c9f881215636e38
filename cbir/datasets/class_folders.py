"""Reads a folder that has a subfolder for each label, either directly or inside each split."""

import os
import re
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
_OF_A_DATA_SET = re.compile(
    r"(jpeg|png)?images|imgs?|masks|labels|\w*annot(ations)?|segmentation\w*|gt(fine|coarse)?|ground.?truth"
)
"""Pictures in a folder of such a name, where a label's should be, are a set's photographs or its masks."""


def from_class_folders(db: Database, folder: Path, listed: list[Path], finder: Finder) -> Statements:
    """Take the pictures that are indexed in the folder or, if none is, those of which it holds copies."""
    told, left_out = Statements(), Counter[str]()
    for (*folders, _), picture in _indexed(db, folder) or _copies(folder, listed, finder, told):
        name = next((part for part in folders if not is_layout(part)), None)
        if folders and _OF_A_DATA_SET.fullmatch((name or folders[-1]).lower()):
            raise _no_class_folders(folder, name or folders[-1])
        if name and name.lower() not in _UNLABELLED:
            label = told.label(checked_text(name, f"The name of the folder {name!r}"))
            told.said[label, picture] = Stated(True)
            told.pictures.add(picture)
        elif folders:
            left_out[os.path.join(*folders)] += 1
    told.implied = told.pictures
    told.ignored += [f"{name}: its name is not a label; pictures: {n:,}" for name, n in left_out.items()]
    if told.said:
        return told
    if left_out:
        raise _no_class_folders(folder, next(iter(left_out)))
    raise NotFound(
        f"{folder} holds no annotation file, and no subfolder of it holds an indexed picture; "
        "for class folders, run `cbir index` on them first."
    )


def _no_class_folders(folder: Path, name: str) -> InvalidInput:
    return InvalidInput(
        f"{folder} holds no annotation file and no class folders: {name!r} is not a label. "
        "Export its boxes as COCO, or list its labels in a CSV."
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
