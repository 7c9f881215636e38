"""Labels as CSV, a row for each box. Errors name the line."""

import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from cbir.core.boxes import Box, checked_box
from cbir.core.errors import CbirError, InvalidInput
from cbir.core.moments import at, time_of
from cbir.datasets.spreadsheets import csv_chunks, readings, unguarded

_CORNERS = ("x0", "y0", "x1", "y1")
HEADINGS = {
    "path": ("path", "file", "filepath", "filename", "imagepath", "image", "photo"),
    "label": ("label", "labels", "class", "classname", "category", "tag"),
    "relevant": ("relevant", "answer", "verdict", "present", "value"),
    **{
        name: (name,) for name in ("source", "score", *_CORNERS, "picture", "complete", "origin", "videotime")
    },
}
_YES = {"yes", "y", "true", "1", "1.0", "1,0"}
_NO = {"no", "n", "false", "0", "0.0", "0,0"}
_MOST_TITLE_ROWS = 20

Lines = Iterator[tuple[int, list[str]]]


class Fact(NamedTuple):
    """A row is an answer or, with a score, a prediction. A no that has a box refuses only that box.

    A yes is `complete` if the label has no other boxes, and a no if it is surely about the whole picture.
    """

    path: str
    picture: str
    label: str
    relevant: bool
    box: Box | None = None
    complete: bool = False
    score: float | None = None


class Origin(NamedTuple):
    """What a row was exported as. label: empty for a prediction. same_path: its path was not edited."""

    picture: str
    label: str
    same_path: bool


class Row(NamedTuple):
    """relevant: None where the cell is empty, which says that there is no answer."""

    line: int
    path: str
    label: str
    relevant: bool | None
    box: Box | None
    complete: bool | None
    predicted: bool
    origin: Origin | None


class Table(NamedTuple):
    """A file without the columns for boxes, or for `complete`, says nothing about them."""

    rows: list[Row]
    has_boxes: bool
    has_complete: bool
    other_columns: list[str]


def chunks(facts: Iterable[Fact]) -> Iterator[bytes]:
    """`origin` lets an import tell an edited label or path from one that is as it was written."""

    def cells(fact: Fact) -> tuple[object, ...]:
        answered = fact.score is None
        return (
            *(fact.path, fact.label, "yes" if fact.relevant else "no"),
            *("answer" if answered else "prediction", fact.score, *(fact.box or [None] * 4), fact.picture),
            "yes" if fact.complete else "" if fact.relevant or fact.box else "no",
            f"#{_checksum(fact.path)} {fact.label if answered else ''}".strip(),
            time_of(fact.path),
        )

    return csv_chunks([*list(HEADINGS)[:-1], "video_time"], map(cells, facts))


def _checksum(path: str) -> str:
    return f"{zlib.crc32(path.strip().encode(errors='backslashreplace')):08x}"


@contextmanager
def on_line(line: int) -> Iterator[None]:
    try:
        yield
    except CbirError as error:
        raise InvalidInput(f"Line {line}: {error} Nothing was imported.") from error


@contextmanager
def in_file(file: Path) -> Iterator[None]:
    """Name the file after an error about one of its lines, since a folder may hold several tables."""
    try:
        yield
    except InvalidInput as error:
        raise error if str(file) in str(error) else InvalidInput(f"{error} ({file})") from None


def read(data: bytes, encoding: str | None = None) -> Table | None:
    """Return None if the header is not there. Empty rows, comments and repeats of it are passed over."""
    if not (found := _find_header(data, encoding)):
        return None
    header, lines = found
    columns, rows = columns_of(header), []
    for line, cells in lines:
        named = {name: unguarded(cells[i]) if i < len(cells) else "" for name, i in columns.items()}
        comment = cells and cells[0].startswith("#") and not named["label"] and not named.get("origin")
        if any(map(str.strip, cells)) and not comment and cells != header:
            with on_line(line):
                if any(map(str.strip, cells[len(header) :])):
                    raise InvalidInput(
                        "It has more cells than the header; quote any that hold the separator."
                    )
                rows.append(_row(line, named))
    others = [cell.strip() for i, cell in enumerate(header) if cell.strip() and i not in columns.values()]
    return Table(rows, not columns.keys().isdisjoint(_CORNERS), "complete" in columns, others)


def _find_header(data: bytes, encoding: str | None) -> tuple[list[str], Lines] | None:
    for lines in readings(data, encoding):
        with suppress(InvalidInput):  # Quotes do not pair up under the wrong delimiter.
            for line, cells in lines:
                if {"path", "label"} <= columns_of(cells).keys():
                    return cells, lines
                if line > _MOST_TITLE_ROWS:
                    break
    return None


def has_header(start: str) -> bool:
    """Tell whether the first line of some text names a column of paths and a column of labels."""
    return {"path", "label"} <= columns_of(re.split(r"[,;\t|]", start.partition("\n")[0])).keys()


def without_header(file: Path) -> InvalidInput:
    return InvalidInput(f"{file} needs a header row with a `path` (or `file`) column and a `label` column.")


def plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).casefold()


def columns_of(header: list[str], headings: Mapping[str, tuple[str, ...]] = HEADINGS) -> dict[str, int]:
    """Find each column's place. Where two could serve, the earlier name in `headings` wins."""
    found = list(map(plain, header))
    return {
        column: found.index(name)
        for column, names in headings.items()
        for name in reversed(names)
        if name in found
    }


def _row(line: int, cells: dict[str, str]) -> Row:
    path, label, origin = cells["path"], cells["label"].strip(), _origin(cells)
    if not path.strip() or not (label or origin):
        raise InvalidInput(f"It has no {'label' if path.strip() else 'path'}; fill it in or delete the row.")
    if re.search(r"[\r\n].*[,;\t|]", label):
        raise InvalidInput("Its label runs on into the next rows; is a quote left open?")
    if not origin and _is_json(label):
        raise InvalidInput("Its label is a list or JSON; give each label a row, or export the set as COCO.")
    relevant = verdict_of(cells.get("relevant", "yes")) if label else None
    scored = "prediction" if cells.get("score", "").strip() else ""
    predicted = cells.get("source", scored).strip().casefold() == "prediction"
    if predicted and relevant is False:
        raise InvalidInput("To correct a prediction, also change its source to `answer`.")
    complete = verdict_of(cells.get("complete", ""))
    return Row(line, at(path, _time(cells)), label, relevant, _box(cells), complete, predicted, origin)


def _is_json(label: str) -> bool:
    """Tell whether a cell holds a list or an object, as JSON or Python writes one."""
    return bool(re.fullmatch(r"""\[\s*(["'{\[].*)?\]|\{\s*(["'].*)?\}""", label, re.DOTALL))


def _time(cells: dict[str, str]) -> float | None:
    if not (cell := cells.get("videotime", "").strip()):
        return None
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        raise InvalidInput(f"{cell!r} is not a number of seconds.") from None


def _origin(cells: dict[str, str]) -> Origin | None:
    found = re.fullmatch(r"#([0-9a-f]{8}) ?(.*)", cells.get("origin", "").strip())
    return found and Origin(cells.get("picture", "").strip(), found[2], found[1] == _checksum(cells["path"]))


def verdict_of(cell: str) -> bool | None:
    word = cell.strip().casefold()
    if word and word not in _YES | _NO:
        raise InvalidInput(f"{cell!r} is neither yes nor no.")
    return word in _YES if word else None


def _box(cells: dict[str, str]) -> Box | None:
    """No corner is above 1, so a comma can only be a decimal comma."""
    corners = [cells.get(name, "").strip().replace(",", ".") for name in _CORNERS]
    return checked_box(corners) if any(corners) else None
