"""YOLO's data sets: a list of classes, and for each picture a text file with a line for each object."""

import json
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import yaml

from cbir.core.errors import InvalidInput
from cbir.datasets.annotations import FRACTIONS, Annotated, DataSet, Files, Shape, hidden, numbers, reading

_LISTS = ("*.yaml", "*.yml", "classes.txt", "*.names", "labels/classes.txt")
_DIGESTS = "pictures.json"
_SLACK = 0.5
"""Boxes may hang over the edge. Further out than this, the numbers are not fractions."""


def sources(path: Path) -> list[Path]:
    """The lists of classes that a path names or holds."""
    if not path.is_dir():
        return [path] if any(map(path.match, _LISTS)) else []
    found = [each for pattern in _LISTS for each in sorted(path.glob(pattern)) if not hidden(each)]
    return [each for each in found if "names" in _settings(each)]


def _settings(file: Path) -> dict[str, Any]:
    with reading(file, "a list of YOLO classes"):
        if file.suffix not in (".yaml", ".yml"):
            return {"names": file.read_text("utf-8-sig").rstrip().splitlines()}
        try:
            # The base loader leaves all as text, so that classes such as `no` and `007` keep their names.
            settings = yaml.load(file.read_bytes(), yaml.BaseLoader)
        except yaml.YAMLError as error:
            raise ValueError(" ".join(str(error).split())) from error
    return settings if isinstance(settings, dict) else {}


def read(path: Path) -> DataSet:
    if not (lists := sources(path)):
        raise InvalidInput(f"{path} has no `data.yaml` or `classes.txt` to name its classes.")
    settings, folder = _settings(lists[0]), path if path.is_dir() else path.parent
    with reading(lists[0], "a list of YOLO classes"):
        listed = settings["names"]
        pairs = enumerate(listed) if isinstance(listed, list) else listed.items()
        names = {int(number): name.strip() for number, name in pairs}
        # `path` is often of the machine that the set came from.
        if not (folder / "labels").is_dir() and (folder / settings.get("path", "")).is_dir():
            folder /= settings.get("path", "")
    with reading(folder / _DIGESTS, "a list of pictures"):
        digests = dict(json.loads((folder / _DIGESTS).read_bytes())) if (folder / _DIGESTS).exists() else {}
    pictures = [
        Annotated(
            (image or text).name,
            FRACTIONS,
            _shapes(text, names, "kpt_shape" in settings) if text.exists() else [],
            picture=str(digests.get(text.stem, "")),
            places=[image] if image else [],
        )
        for text, image in _pairs(folder)
        if text.name != "classes.txt"
    ]
    return DataSet(list(names.values()), pictures)


def _pairs(folder: Path) -> Iterator[tuple[Path, Path | None]]:
    """Text files and their pictures: in `labels` and `images`, or side by side.

    As for a trainer, a picture in `images` that has no text file shows nothing.
    """
    found = sorted(
        path
        for parent, _, names in os.walk(folder, followlinks=True)
        for name in names
        if not hidden(path := Path(parent, name).relative_to(folder))
    )
    texts = {path for path in found if path.suffix == ".txt"}
    paired = set()
    for image in found:
        if image.suffix.lower() not in (".txt", ".cache", ".npy", ".json", ".xml", ".db", ".ini", ""):
            parts = list(image.with_suffix(".txt").parts)
            apart = "images" in parts and Path(*parts) not in texts
            if apart:
                parts[len(parts) - 1 - parts[::-1].index("images")] = "labels"
            if apart or Path(*parts) in texts:
                paired.add(Path(*parts))
                yield folder.joinpath(*parts), folder / image
    yield from ((folder / text, None) for text in sorted(texts - paired) if "labels" in text.parts)


def _shapes(file: Path, names: dict[int, str], has_keypoints: bool) -> list[Shape]:
    with reading(file, "YOLO labels"):
        lines = file.read_text("utf-8-sig").splitlines()
    shapes = []
    for number, line in enumerate(lines, 1):
        with reading(f"Line {number} of {file}", "a YOLO label"):
            if values := numbers(line.split()):
                if values[0] not in names:
                    raise ValueError(f"class {values[0]:g} has no name")
                shapes.append(Shape(names[int(values[0])], _corners(values[1:], has_keypoints)))
    return shapes


def _corners(values: list[float], has_keypoints: bool) -> list[float]:
    """Of a centre and a size, which a confidence or keypoints may follow; or else of a polygon."""
    if len(values) < 4:
        raise ValueError("it needs a class and four numbers")
    if len(values) < 6 or has_keypoints:
        x, y, width, height = values[:4]
        corners = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
    else:
        across, down = values[:-1:2], values[1::2]
        corners = [min(across), min(down), max(across), max(down)]
    if min(corners) < -_SLACK or max(corners) > 1 + _SLACK:
        raise ValueError("its numbers are not fractions of the picture")
    return corners


def picture_path(picture: Annotated) -> str:
    return str(PurePosixPath("images", picture.part, picture.name))


def write(data: DataSet) -> Files:
    """With no `path`, a trainer starts from the folder of `data.yaml`. It needs a `val`, split or not."""
    folders = {part: f"images/{part}" if data.parts != [""] else "images" for part in ("train", "val")}
    settings = {**folders, "nc": len(data.labels)}
    # Quoted, since readers of YAML 1.1 and 1.2 disagree on which bare words are numbers.
    names = yaml.safe_dump(data.labels, allow_unicode=True, default_style='"', width=10**6)
    yield "data.yaml", f"{yaml.safe_dump(settings, sort_keys=False)}names:\n{names}".encode()
    digests = {PurePosixPath(each.name).stem: each.picture for each in data.pictures}
    yield _DIGESTS, json.dumps(digests, indent=0).encode()
    ids = {name: i for i, name in enumerate(data.labels)}
    for each in data.pictures:
        assert each.size
        boxes = [(ids[shape.label], box) for shape in each.shapes if (box := shape.box(each.size))]
        lines = [
            f"{label} {(x0 + x1) / 2:.8f} {(y0 + y1) / 2:.8f} {x1 - x0:.8f} {y1 - y0:.8f}\n"
            for label, (x0, y0, x1, y1) in boxes
        ]
        yield str(PurePosixPath("labels", each.part, each.name).with_suffix(".txt")), "".join(lines).encode()
