"""Tells what a file or a folder holds, and hands it to the right reader. Nothing is taken on a guess."""

import json
import re
from collections import defaultdict
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple
from xml.etree import ElementTree

from cbir.core.errors import InvalidInput
from cbir.datasets import (
    box_tables,
    coco,
    createml,
    cvat,
    keras_yolo,
    label_csv,
    label_studio,
    labelme,
    voc,
    vott,
    yolo,
    yolo_layout,
)
from cbir.datasets.annotations import DataSet, joined
from cbir.datasets.documents import contents, files_below, head, reading
from cbir.datasets.label_csv import Table
from cbir.datasets.unrecognised import not_understood, seems_annotations, without_classes

_JSON = {"coco": coco, "labelme": labelme, "labelstudio": label_studio, "vott": vott, "createml": createml}
_XML = {"voc": voc, "cvat": cvat}
_READERS: dict[str, dict[str, ModuleType]] = {".json": _JSON, ".xml": _XML}
_TABLES = (".csv", ".tsv")
FORMATS = ("yolo", "coco", *_XML, *list(_JSON)[1:], "csv", "folders")
"""Where a folder holds several formats equally near its top, the first of these is read."""


class Source(NamedTuple):
    """An import's file or folder holds a data set, or tables of answers, or else only class folders.

    `files` lists all that a folder holds, and `notes` say what was passed over.
    """

    data: DataSet | None
    tables: dict[Path, Table]
    files: list[Path]
    notes: list[str]


class _Read(NamedTuple):
    format: str
    file: Path
    content: DataSet | Table


def read(
    path: Path, format: str | None = None, encoding: str | None = None, fence: Path | None = None
) -> Source:
    """Read a file or a folder as `format`, or as what it turns out to be. Open nothing outside `fence`."""
    if format not in (None, *FORMATS):
        raise InvalidInput(f"The format is one of {', '.join(FORMATS)}.")
    files = files_below(path) if path.is_dir() else []
    notes: list[str] = []
    if format == "folders":
        found = []
    elif path.is_dir():
        found = _read_folder(path, files, format, encoding, fence, notes)
    else:
        found = [_read_alone(path, format, encoding, fence)]
    if encoding and {each.format for each in found} != {"csv"}:
        raise InvalidInput(f"--encoding is for a CSV, and {path} is not read as one.")
    sets = [each.content for each in found if isinstance(each.content, DataSet)]
    tables = {each.file: each.content for each in found if isinstance(each.content, Table)}
    return Source(joined(sets) if sets else None, tables, files, notes)


def _read_alone(file: Path, format: str | None, encoding: str | None, fence: Path | None) -> _Read:
    suffix = file.suffix.lower()
    if format == "yolo" or (not format and yolo_layout.may_describe(file) and not _is_table(file)):
        if file.name == keras_yolo.FILE_NAME:
            return _Read("yolo", file, keras_yolo.read(file))
        if not (description := yolo_layout.may_describe(file) and yolo_layout.described(file)):
            raise InvalidInput(
                f"{file} does not name YOLO classes; give the set's `data.yaml` or its folder."
            )
        if not (data := yolo.read([description], file.parent, fence)):
            raise yolo_layout.without_labels(description)
        return _Read("yolo", file, data)
    if format:
        suffix = next((each for each, readers in _READERS.items() if format in readers), ".csv")
    elif suffix not in (*_READERS, *_TABLES) and not _is_table(file):
        if file.name == keras_yolo.FILE_NAME:
            return _Read("yolo", file, keras_yolo.read(file))
        if yolo_layout.holds_rows(file):
            raise without_classes(file)
        if seems_annotations(file):
            raise not_understood(file)
    found = _read_document(file, suffix) if suffix in _READERS else _read_table(file, encoding)
    if isinstance(found, str):
        raise InvalidInput(f"{file} holds only {found}; give the file of annotations.")
    if not found or format not in (None, found.format):
        raise not_understood(file, format) if suffix in _READERS else label_csv.without_header(file)
    return found


def _is_table(file: Path) -> bool:
    """Tell whether a file of any name starts with the header of a table of answers, as a pipe is taken to."""
    return not file.is_file() or label_csv.has_header(head(file))


def _read_folder(
    folder: Path,
    files: list[Path],
    format: str | None,
    encoding: str | None,
    fence: Path | None,
    notes: list[str],
) -> list[_Read]:
    """Read every file of the format that lies nearest the top, and name the other formats in `notes`."""
    descriptions = _descriptions(files) if format in (None, "yolo") else []
    found: list[_Read] = []
    if descriptions and (data := yolo.read(descriptions, folder, fence)):
        found.append(_Read("yolo", descriptions[0].file, data))
        if descriptions[0].file.parent == folder:  # It says which files are the set's, and others are not.
            return found
    rows, unknown = [], []
    for file in files:
        suffix = file.suffix.lower()
        if not _may_be(format, file):
            continue
        with reading(file, "an annotation file"):
            if suffix in _READERS:
                result = _read_document(file, suffix)
            elif suffix in _TABLES:
                result = _read_table(file, encoding)
            elif file.name == keras_yolo.FILE_NAME:
                result = _Read("yolo", file, keras_yolo.read(file))
            elif yolo_layout.holds_rows(file):
                rows.append(file)
                continue
            else:
                result = None
            if isinstance(result, _Read):
                found.append(result)
            elif result:
                notes.append(f"{file}: it holds only {result}")
            elif seems_annotations(file):
                unknown.append(file)
    found = [each for each in found if format in (None, each.format)]
    if unknown and not (format and found):
        raise not_understood(unknown[0], format, beside=found[0].format if found else "")
    notes += [f"{file}: it is not in the format {format}" for file in unknown]
    if found:
        return _nearest(found, notes)
    if descriptions:
        raise yolo_layout.without_labels(descriptions[0])
    if rows:
        raise without_classes(rows[0])
    if format or notes:
        raise InvalidInput(
            f"{folder} holds no {format or 'annotation'} file{''.join(f' ({x})' for x in notes[:1])}."
        )
    return []


def _may_be(format: str | None, file: Path) -> bool:
    suffix = file.suffix.lower()
    if format in ("csv", "yolo"):
        return suffix in (_TABLES if format == "csv" else (".txt",))
    return not format or format in _READERS.get(suffix, ())


def _descriptions(files: list[Path]) -> list[yolo_layout.Description]:
    """Return the YOLO descriptions that lie nearest the top. A `data.yaml` outranks a list of classes."""
    by_depth = defaultdict(list)
    for file in filter(yolo_layout.may_describe, files):
        if not file.suffix.lower().startswith(".y") or re.search(r"\b(names|nc)\b", head(file)):
            by_depth[len(file.parts)].append(file)
    for _, level in sorted(by_depth.items()):
        if found := [each for file in level if not _is_table(file) and (each := yolo_layout.described(file))]:
            named = [each for each in found if each.file.stem in ("data", "dataset") and each.settings]
            return named or [each for each in found if each.settings] or found
    return []


def _nearest(found: list[_Read], notes: list[str]) -> list[_Read]:
    chosen = min(found, key=lambda each: (len(each.file.parts), FORMATS.index(each.format))).format
    others = {each.format: each.file for each in reversed(found) if each.format != chosen}
    notes += [
        f"{file}: the folder is read as {chosen}; --format {other} reads this"
        for other, file in others.items()
    ]
    return [each for each in found if each.format == chosen]


def _read_document(file: Path, suffix: str) -> _Read | str | None:
    """Return what a JSON or XML file holds: annotations, words for something else, or None if unknown."""
    document: Any
    with reading(file, suffix[1:].upper()):
        if suffix == ".json":
            document = json.loads(contents(file), object_hook=coco.slimmed)
        else:
            document = ElementTree.fromstring(contents(file))
    if other := coco.lacks_answers(document):
        return other
    for format, reader in _READERS[suffix].items():
        if reader.recognises(document):
            with reading(file, reader.TITLE):
                return _Read(format, file, reader.read(document, file))
    return None


def _read_table(file: Path, encoding: str | None) -> _Read | None:
    with label_csv.in_file(file):
        data = contents(file)
        content = box_tables.read(data, file, encoding) or label_csv.read(data, encoding)
    return content and _Read("csv", file, content)
