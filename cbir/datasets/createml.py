"""Create ML's JSON lists pictures, and gives each box by its centre and size in pixels."""

from pathlib import Path
from typing import Any

from cbir.datasets.annotations import Annotated, DataSet, Shape, centred, numbers, score_of, text
from cbir.datasets.naming import listed_in

TITLE = "Create ML JSON"


def recognises(document: Any) -> bool:
    match document:
        case [dict() as first, *_]:
            return bool(
                first.keys() & {"image", "imagefilename"} and first.keys() & {"annotations", "annotation"}
            )
    return False


def read(document: list[dict[str, Any]], file: Path) -> DataSet:
    return DataSet([], [_picture(each, file) for each in document])


def _picture(picture: dict[str, Any], file: Path) -> Annotated:
    entry = listed_in(file, text(picture.get("imagefilename") or picture["image"]), None)
    for each in picture["annotation" if "annotation" in picture else "annotations"]:
        corners = centred(*numbers(each["coordinates"][key] for key in ("x", "y", "width", "height")))
        entry.shapes.append(Shape(text(each["label"]), corners, score_of(each.get("confidence"))))
    return entry
