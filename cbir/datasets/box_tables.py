"""Reads the CSVs of annotation tools, which have a row for each box in pixels or a cell of JSON."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

from cbir.core.errors import InvalidInput
from cbir.datasets import label_studio
from cbir.datasets.annotations import (
    FRACTIONS,
    Annotated,
    DataSet,
    Shape,
    centred,
    declared_size,
    numbers,
    score_of,
)
from cbir.datasets.documents import reading
from cbir.datasets.label_csv import HEADINGS, Lines, columns_of, plain, verdict_of
from cbir.datasets.naming import listed_in, without_suffix
from cbir.datasets.spreadsheets import readings

_HEADINGS = {
    "path": (*HEADINGS["path"], "imagename", "imageid", "frame", "img"),
    "label": (*HEADINGS["label"], "labelname", "name"),
    "relevant": HEADINGS["relevant"],
    "width": ("imagewidth", "imgwidth", "width"),
    "height": ("imageheight", "imgheight", "height"),
    "score": ("score", "confidence", "conf"),
    "source": ("source",),
}
_BY_CORNERS = [("xmin", "ymin", "xmax", "ymax"), ("x1", "y1", "x2", "y2"), ("left", "top", "right", "bottom")]
_BY_SIZE = [("bboxx", "bboxy", "bboxwidth", "bboxheight"), ("left", "top", "width", "height")]
_BY_CENTRE = [("xcenter", "ycenter", "width", "height")]
_RETINANET = ["path", "x1", "y1", "x2", "y2", "label"]
_ABOUT_BOXES = {"bbox", "boundingbox", "xmin", "xcenter", "regionshapeattributes"}


def read(data: bytes, file: Path, encoding: str | None) -> DataSet | None:
    """Return None for a table of another kind."""
    for lines in readings(data, encoding):
        first: list[str] = []
        with suppress(InvalidInput):  # Quotes do not pair up under the wrong delimiter.
            first = next((cells for _, cells in lines if any(cells)), [])
        names = list(map(plain, first))
        if len(first) < 2 or "x0" in names:
            continue
        if len(first) == len(_RETINANET) and _is_row_of_retinanet(first):
            return _boxes(_RETINANET, chain([(1, first)], lines), file)
        if {"annotationid", "annotator"} <= {*names}:
            return _label_studio(first, lines, file)
        if file.name == "_classes.csv":
            return _tags(first, lines, file)
        if _edges(names):
            return _boxes(first, lines, file)
        if _ABOUT_BOXES & {*names} or ({"x", "y"} <= {*names} and {"w", "width"} & {*names}):
            raise InvalidInput(
                f"{file} does not say how its boxes are measured. "
                "Give them as xmin, ymin, xmax and ymax in pixels, or export the set as COCO."
            )
    return None


def _is_row_of_retinanet(cells: list[str]) -> bool:
    return bool(without_suffix(cells[0])[1]) and all(re.fullmatch(r"[-\d.]*", cell) for cell in cells[1:5])


def _edges(names: list[str]) -> tuple[str, ...]:
    return next((edges for edges in (*_BY_CORNERS, *_BY_SIZE, *_BY_CENTRE) if {*edges} <= {*names}), ())


def _rows(header: list[str], lines: Lines) -> Iterable[tuple[int, list[str]]]:
    """Pass over empty rows and repeats of the header, and fill up short rows."""
    for line, cells in lines:
        if any(map(str.strip, cells)) and cells != header:
            yield line, cells + [""] * (len(header) - len(cells))


def _boxes(header: list[str], lines: Lines, file: Path) -> DataSet:
    """A row with neither a label nor a box lists a picture that shows nothing."""
    names = list(map(plain, header))
    edges = _edges(names)
    columns = columns_of(["" if name in edges else name for name in names], _HEADINGS)
    if missing := {"path", "label"} - columns.keys():
        raise InvalidInput(f"{file} has boxes, but no `{min(missing)}` column; add one.")
    pictures: dict[str, Annotated] = {}
    for line, cells in _rows(header, lines):
        with reading(f"Line {line} of {file}", "a row of boxes"):
            if any(map(str.strip, cells[len(header) :])):
                raise ValueError("it has more cells than the header")
            row = {column: cells[i].strip() for column, i in columns.items()}
            values = [cells[names.index(edge)].strip().replace(",", ".") for edge in edges]
            if row["path"] not in pictures:
                size = declared_size(row.get("width"), row.get("height"))
                pictures[row["path"]] = listed_in(file, row["path"], size)
            if not row["path"] or (any(values) and not row["label"]):
                raise ValueError("it needs a picture and a label")
            if not verdict_of(row.get("relevant", "yes")):
                raise ValueError("only a table with x0, y0, x1 and y1 in fractions can say no")
            if row["label"]:
                score = score_of(row.get("score"), row.get("source"))
                corners = _corners(edges, numbers(values)) if any(values) else None
                pictures[row["path"]].shapes.append(Shape(row["label"], corners, score))
    # No set has only boxes within its pictures' first pixel, so such numbers are fractions.
    if all(max(shape.corners or [0]) <= 1.5 for each in pictures.values() for shape in each.shapes):
        for each in pictures.values():
            each.size = each.size or FRACTIONS
            each.shapes = [_scaled(shape, each.size * 2) for shape in each.shapes]
    return DataSet([], list(pictures.values()))


def _corners(edges: tuple[str, ...], values: list[float]) -> list[float]:
    x, y, width, height = values
    if edges in _BY_CENTRE:
        return centred(x, y, width, height)
    return [x, y, x + width, y + height] if edges in _BY_SIZE else values


def _scaled(shape: Shape, sides: tuple[float, ...]) -> Shape:
    corners = shape.corners and [edge * side for edge, side in zip(shape.corners, sides, strict=True)]
    return shape._replace(corners=corners)


def _tags(header: list[str], lines: Lines, file: Path) -> DataSet:
    """Read Roboflow's multi-label table, which has a column of ones and zeros for each class."""
    labels, pictures = [name.strip() for name in header[1:]], []
    for line, (name, *cells) in _rows(header, lines):
        with reading(f"Line {line} of {file}", "a row of classes"):
            entry = listed_in(file, name, None)
            entry.tags = [label for label, one in zip(labels, numbers(cells), strict=True) if one]
            pictures.append(entry)
    return DataSet(labels, pictures)


def _label_studio(header: list[str], lines: Lines, file: Path) -> DataSet:
    tasks = []
    for line, cells in _rows(header, lines):
        with reading(f"Line {line} of {file}", label_studio.TITLE):
            values = [json.loads(cell) if cell.startswith("[{") else cell for cell in cells]
            tasks.append(dict(zip(header, values, strict=True)))
    return label_studio.read(tasks, file)
