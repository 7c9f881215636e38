"""YOLO's data sets: a list of classes, and for each picture a text file with a line for each object."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from cbir.core.errors import InvalidInput
from cbir.datasets.annotations import (
    FRACTIONS,
    Annotated,
    DataSet,
    Files,
    Shape,
    bounds,
    centred,
    joined,
    numbers,
    text,
)
from cbir.datasets.documents import contents, lines, reading
from cbir.datasets.naming import split_of, without_suffix
from cbir.datasets.yolo_layout import Description, Layout, Pair, described, swapped

_RECORDS = "pictures.json"
"""An export keeps here what a label file has no room for: each picture's digest, noes and predictions."""
_SLACK = 0.5
"""Boxes may hang over the edge. Further out than this, the numbers are not fractions."""
_UNMOVED = 0.01
"""An editor that saves a box again moves its edges by less than this share of the picture."""


def read(descriptions: list[Description], folder: Path, fence: Path | None = None) -> DataSet | None:
    """Read the sets that some descriptions below a folder define. Return None if there is no label file."""
    by_folder: dict[Path, Description] = {}
    for each in descriptions:
        first = by_folder.setdefault(each.file.parent, each)
        if _classes(first) != _classes(each):
            raise InvalidInput(f"{first.file} and {each.file.name} name other classes; import one of them.")
    # A lone list of classes serves the whole folder, wherever in it the tool has put it.
    lone = len(by_folder) == 1 and not descriptions[0].settings and descriptions[0].file.parent != folder
    sets = [_read_set(each, folder if lone else home, fence) for home, each in by_folder.items()]
    return joined([each for each in sets if each]) if any(sets) else None


def _classes(description: Description) -> dict[int, str]:
    return {number: name for number, name in description.names.items() if name}


def _read_set(description: Description, folder: Path, fence: Path | None) -> DataSet | None:
    layout = Layout(description, folder, fence)
    pairs = layout.pairs()
    if not (texts := [pair.label for pair in pairs if pair.label]):
        return None
    names = {home: _names_in(home, description) for home in {file.parent for file in texts}}
    with reading(description.file, "a description of a YOLO set"):
        count, width = map(int, description.settings.get("kpt_shape") or (0, 0))
    tracked = all(_may_end_in_track(line.split()) for file in texts for line in _lines(file) if line.strip())
    pictures = []
    for pair in pairs:
        shapes = _shapes(pair.label, names[pair.label.parent], count * width, tracked) if pair.label else []
        pictures.append(entry := _entry(pair, shapes))
        entry.unvisited = not pair.label
    labels = list(dict.fromkeys(name for each in names.values() for name in each.values()))
    if (file := description.file.with_name(_RECORDS)).is_file():
        with reading(file, "the list of an export's pictures"):
            records = json.loads(contents(file))
            for entry in pictures:
                _restore(entry, records.get(without_suffix(entry.name)[0]), labels)
    return DataSet(labels, pictures, layout.notes)


def _names_in(folder: Path, description: Description) -> dict[int, str]:
    """Return the classes of a folder's label files. LabelImg numbers them afresh in each folder."""
    own = not description.settings and (file := folder / "classes.txt").is_file() and described(file)
    return _classes(own or description)


def _entry(pair: Pair, shapes: list[Shape]) -> Annotated:
    file = pair.picture or pair.label
    assert file
    part = split_of(file.parent.parts[-2:])
    if pair.picture and pair.picture.is_file():
        return Annotated(file.name, FRACTIONS, shapes, part=part, folders=[file.parent])
    # The folders below `labels` repeat those below `images`, so they help to tell namesakes apart.
    home = swapped(file.parent, "labels", "images") or file.parent
    depth = next((i for i, name in enumerate(reversed(home.parts[-3:])) if name.lower() == "images"), 0)
    inner = [name for name in home.parts[len(home.parts) - depth :] if not split_of([name])]
    name = "/".join([*inner, file.name if pair.picture else file.stem])
    return Annotated(
        name,
        FRACTIONS,
        shapes,
        part=part,
        folders=[Path(*home.parts[: len(home.parts) - len(inner)])],
        paired=True,
    )


def _lines(file: Path) -> list[str]:
    with reading(file, "YOLO labels"):
        return lines(file)


def _shapes(file: Path, names: dict[int, str], keypoints: int, tracked: bool) -> list[Shape]:
    shapes = []
    for number, line in enumerate(_lines(file), 1):
        with reading(f"Line {number} of {file}", "a YOLO label"):
            if words := line.split():
                if (label := float(words[0])) not in names:
                    raise ValueError(f"class {label:g} has no name")
                shapes.append(Shape(names[int(label)], *_geometry(words, keypoints, tracked)))
    return shapes


def _may_end_in_track(words: Sequence[str]) -> bool:
    return len(words) > 5 and words[-1].isdecimal() and words[-1] != "0"


def _geometry(words: list[str], keypoints: int, tracked: bool) -> tuple[list[float], float | None]:
    """Return a row's corners and its confidence, if it has one.

    A row is a class, then a box with any keypoints or else a polygon, then perhaps a confidence, and then
    perhaps a track's number. `tracked` says that every row of the set may end in such a number.
    """
    values = numbers(words[1:])
    if len(values) < 4:
        raise ValueError("it needs a class and four numbers")
    box = centred(*values[:4])
    if keypoints:
        length = 4 + keypoints if len(values) >= 4 + keypoints else 4
    elif len(values) % 2:
        length = len(values) - 1
    else:
        # A last 1 is either the first track or a polygon's point on the bottom edge.
        likely = _is_inside(box) if len(values) == 6 else tracked and values[:2] != values[-2:]
        length = len(values) - 2 * (_may_end_in_track(words) and (values[-1] > 1 or likely))
    extra = values[length:]
    if len(extra) > 2:
        raise ValueError("its length does not fit `kpt_shape`")
    corners = (
        box if keypoints or length == 4 else bounds(zip(values[:length:2], values[1:length:2], strict=True))
    )
    if min(corners) < -_SLACK or max(corners) > 1 + _SLACK:
        raise ValueError("its numbers are not fractions of the picture")
    # CVAT ends a person's rows in a track's number, which a confidence is told from by its decimal point.
    return corners, extra[0] if len(extra) == 2 or (extra and not words[-1].isdecimal()) else None


def _is_inside(corners: list[float]) -> bool:
    x0, y0, x1, y1 = corners
    return -_UNMOVED <= x0 < x1 <= 1 + _UNMOVED and -_UNMOVED <= y0 < y1 <= 1 + _UNMOVED


def _restore(entry: Annotated, record: str | dict[str, Any] | None, labels: list[str]) -> None:
    """Give an entry what its export recorded. A predicted box stays one until it is edited."""
    record = record if isinstance(record, dict) else {"picture": record or ""}
    entry.picture = text(record["picture"])
    entry.exported = [text(each) for each in record.get("boxed", [])]
    entry.absent, entry.complete = (
        [each for each in labels if each in record.get(key, [])] for key in ("absent", "complete")
    )
    for label, score, *corners in record.get("predictions", []):
        for i, shape in enumerate(entry.shapes):
            if (shape.label == label or label not in labels) and _unmoved(shape.corners or (), corners):
                entry.shapes[i] = shape._replace(score=float(score))


def _unmoved(first: Iterable[float], second: Iterable[float]) -> bool:
    return all(abs(a - b) < _UNMOVED for a, b in zip(first, second, strict=True))


def _record(picture: Annotated) -> dict[str, Any]:
    assert picture.size
    predicted = [(each, each.box(picture.size)) for each in picture.shapes if each.score is not None]
    return {
        "picture": picture.picture,
        "boxed": picture.boxed,
        "absent": picture.absent,
        "complete": picture.complete,
        "predictions": [[each.label, each.score, *box] for each, box in predicted if box],
    }


def picture_path(picture: Annotated) -> str:
    return str(PurePosixPath("images", picture.part, picture.name))


def write(data: DataSet) -> Files:
    """With no `path`, a trainer starts from the folder of `data.yaml`. It needs a `val`, split or not."""
    folders = {part: f"images/{part}" if data.parts != [""] else "images" for part in ("train", "val")}
    settings = {**folders, "nc": len(data.labels)}
    # Quoted, since readers of YAML 1.1 and 1.2 disagree on which bare words are numbers.
    names = yaml.safe_dump(data.labels, allow_unicode=True, default_style='"', width=10**6)
    yield "data.yaml", f"{yaml.safe_dump(settings, sort_keys=False)}names:\n{names}".encode()
    records = {PurePosixPath(each.name).stem: _record(each) for each in data.pictures}
    yield _RECORDS, json.dumps(records).encode()
    ids = {name: i for i, name in enumerate(data.labels)}
    for each in data.pictures:
        assert each.size
        boxes = [(ids[shape.label], box) for shape in each.shapes if (box := shape.box(each.size))]
        rows = [
            f"{label} {(x0 + x1) / 2:.8f} {(y0 + y1) / 2:.8f} {x1 - x0:.8f} {y1 - y0:.8f}\n"
            for label, (x0, y0, x1, y1) in boxes
        ]
        yield str(PurePosixPath("labels", each.part, each.name).with_suffix(".txt")), "".join(rows).encode()
