"""LabelMe writes a JSON file for each picture, with shapes in pixels."""

import math
from pathlib import Path
from typing import Any

from cbir.datasets.annotations import DataSet, Shape, bounds, declared_size, ellipse, numbers, score_of, text
from cbir.datasets.naming import paired_with

TITLE = "LabelMe JSON"


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and "shapes" in document and "imagePath" in document


def read(document: dict[str, Any], file: Path) -> DataSet:
    size = declared_size(document.get("imageWidth"), document.get("imageHeight"))
    shapes = [_shape(each) for each in document["shapes"] if each["label"] != "__ignore__"]
    entry = paired_with(file, text(document["imagePath"] or ""), size, shapes)
    entry.tags = [name for name, ticked in (document.get("flags") or {}).items() if ticked is True]
    return DataSet([], [entry])


def _shape(shape: dict[str, Any]) -> Shape:
    if shape.get("shape_type") == "circle":
        (x, y), rim = map(numbers, shape["points"])
        corners = ellipse(x, y, radius := math.dist((x, y), rim), radius)
    else:
        corners = bounds(shape["points"])
    return Shape(text(shape["label"]), corners, score_of(shape.get("score"), shape.get("source")))
