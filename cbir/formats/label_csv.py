"""Reads a CSV of labels into rows, with errors that name the line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from cbir.boxes import Box, checked_box
from cbir.errors import CbirError, InvalidInput
from cbir.formats.spreadsheets import readings, unguarded

_CORNERS = ("x0", "y0", "x1", "y1")
_HEADINGS = {
    "path": ("path", "file", "filepath", "filename", "imagepath", "image", "photo"),
    "label": ("label", "labels", "class", "classname", "category", "tag"),
    "relevant": ("relevant", "answer", "verdict", "present", "value"),
    **{name: (name,) for name in ("source", "picture", *_CORNERS)},
}
_YES = {"yes", "y", "true", "1", "1.0", "1,0"}
_NO = {"no", "n", "false", "0", "0.0", "0,0"}
_MOST_TITLE_ROWS = 20

Lines = Iterator[tuple[int, list[str]]]


class Row(NamedTuple):
    """`picture` is the digest that an export adds, or empty."""

    line: int
    path: str
    picture: str
    label: str
    relevant: bool
    box: Box | None
    predicted: bool


@contextmanager
def on_line(line: int) -> Iterator[None]:
    try:
        yield
    except CbirError as error:
        raise InvalidInput(f"Line {line}: {error} Nothing was imported.") from error


def read_rows(data: bytes, encoding: str | None = None) -> Iterator[Row]:
    """Empty rows, comments and repeats of the header are passed over."""
    header, lines = _find_header(data, encoding)
    columns = _columns(header)
    for line, cells in lines:
        named = {name: unguarded(cells[i]) for name, i in columns.items() if i < len(cells)}
        comment = cells and cells[0].startswith("#") and not named.get("label")
        if any(map(str.strip, cells)) and not comment and cells != header:
            with on_line(line):
                if any(map(str.strip, cells[len(header) :])):
                    raise InvalidInput(
                        "It has more cells than the header; quote any that hold the separator."
                    )
                yield _row(line, named, "relevant" in columns)


def _find_header(data: bytes, encoding: str | None) -> tuple[list[str], Lines]:
    for lines in readings(data, encoding):
        for line, cells in lines:
            if {"path", "label"} <= _columns(cells).keys():
                return cells, lines
            if line > _MOST_TITLE_ROWS:
                break
    raise InvalidInput("The file needs a header row with a `path` (or `file`) column and a `label` column.")


def _columns(header: list[str]) -> dict[str, int]:
    """Where a file has two columns that could serve, the earlier name in `_HEADINGS` wins."""
    plain = [re.sub(r"[\W_]", "", cell).casefold() for cell in header]
    return {
        column: plain.index(name)
        for column, names in _HEADINGS.items()
        for name in reversed(names)
        if name in plain
    }


def _row(line: int, cells: dict[str, str], has_verdicts: bool) -> Row:
    path, label = cells.get("path", ""), cells.get("label", "")
    if not path.strip() or not label.strip():
        raise InvalidInput(f"It has no {'label' if path.strip() else 'path'}; fill it in or delete the row.")
    relevant = _verdict(cells.get("relevant", "")) if has_verdicts else True
    predicted = cells.get("source", "").strip().casefold() == "prediction"
    if predicted and not relevant:
        raise InvalidInput("To correct a prediction, also change its source to `answer`.")
    return Row(line, path, cells.get("picture", "").strip(), label, relevant, _box(cells), predicted)


def _verdict(cell: str) -> bool:
    word = cell.strip().casefold()
    if word not in _YES | _NO:
        raise InvalidInput(f"{cell!r} is neither yes nor no.")
    return word in _YES


def _box(cells: dict[str, str]) -> Box | None:
    """No corner is above 1, so a comma can only be a decimal comma."""
    corners = [cells.get(name, "").strip().replace(",", ".") for name in _CORNERS]
    return checked_box(corners) if any(corners) else None
