"""VoTT exports one JSON file of all its assets, and keeps a file of the same shape for each asset."""

from pathlib import Path
from typing import Any

from cbir.datasets.annotations import Annotated, DataSet, Shape, declared_size, numbers, text
from cbir.datasets.naming import listed_in

TITLE = "VoTT JSON"
_NOT_VISITED = 0


def recognises(document: Any) -> bool:
    match document:
        case {"assets": dict(), "tags": list()} | {"asset": dict(), "regions": list()}:
            return True
    return False


def read(document: dict[str, Any], file: Path) -> DataSet:
    assets = document["assets"].values() if "assets" in document else [document]
    seen = [each for each in assets if each["regions"] or each["asset"].get("state") != _NOT_VISITED]
    labels = [text(tag["name"]) for tag in document.get("tags", [])]
    return DataSet(labels, [_picture(each["asset"], each["regions"], file) for each in seen])


def _picture(asset: dict[str, Any], regions: list[dict[str, Any]], file: Path) -> Annotated:
    size = asset.get("size") or {}
    entry = listed_in(file, text(asset["name"]), declared_size(size.get("width"), size.get("height")))
    for region in regions:
        x, y, width, height = numbers(
            region["boundingBox"][key] for key in ("left", "top", "width", "height")
        )
        entry.shapes += [Shape(text(tag), [x, y, x + width, y + height]) for tag in region["tags"]]
    return entry
