"""Label Studio's JSON lists tasks, with shapes in percentages. Its JSON-MIN and CSV flatten each task."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cbir.datasets.annotations import (
    FRACTIONS,
    Annotated,
    DataSet,
    Shape,
    Size,
    bounds,
    declared_size,
    ellipse,
    numbers,
    rotated,
    text,
)
from cbir.datasets.documents import reading
from cbir.datasets.naming import listed_in, without_suffix

TITLE = "Label Studio's export"
Region = dict[str, Any]


def recognises(document: Any) -> bool:
    match document:
        case [{"data": dict()}, *_] | [{"annotation_id": _, "annotator": _}, *_]:
            return True
        case list():
            return any(isinstance(task, dict) and _flat_regions(task) for task in document[:100])
    return False


def read(tasks: list[dict[str, Any]], file: Path) -> DataSet:
    """Leave out the tasks that nobody has finished, since they say nothing of their pictures."""
    pictures, notes = [], []
    for number, task in enumerate(tasks, 1):
        with reading(f"Task {number} of {file}", TITLE):
            nested = isinstance(task.get("data"), dict)
            name = _picture_name(task["data"] if nested else task)
            regions = _regions(task) if nested else _flat_regions(task) or None
            if regions is None:
                notes.append(f"{name}: its task has no finished annotation")
            else:
                pictures.append(_picture(file, name, regions))
    return DataSet([], pictures, notes)


def _picture_name(data: dict[str, Any]) -> str:
    texts = [value for value in data.values() if isinstance(value, str)]
    names = [each for each in texts if without_suffix(each)[1] or without_suffix(each.partition("?")[0])[1]]
    if len(names) != 1 and "image" not in data:
        raise ValueError("it does not name one picture")
    return text(data["image"] if "image" in data else names[0])


def _regions(task: dict[str, Any]) -> list[Region] | None:
    """Return the regions of the annotation that is marked as ground truth, or else of the latest one."""
    annotations = task.get("annotations") or task.get("completions") or []
    done = [each for each in annotations if not (each.get("was_cancelled") or each.get("skipped"))]
    if not done:
        return None
    best = max(
        reversed(done), key=lambda each: (bool(each.get("ground_truth")), each.get("updated_at") or "")
    )
    return [{**each, **each["value"]} for each in best["result"] if "value" in each]


def _flat_regions(task: dict[str, Any]) -> list[Region]:
    lists = [value for value in task.values() if isinstance(value, list)]
    return [each for found in lists for each in found if isinstance(each, dict) and _labels(each)]


def _labels(region: Region) -> list[Any]:
    """Return the region's labels, whose key is named for its tool, as in `rectanglelabels`."""
    return next((value for key, value in region.items() if key.endswith("labels")), [])


def _picture(file: Path, name: str, regions: Iterable[Region]) -> Annotated:
    entry, tags = listed_in(file, name, None), []
    for region in regions:
        if "sequence" in region:
            raise ValueError("it tracks objects through a video, and only pictures are read")
        if labels := _labels(region):
            size = declared_size(region.get("original_width"), region.get("original_height"))
            entry.size = entry.size or size or FRACTIONS
            entry.shapes += [Shape(text(label), _corners(region, entry.size)) for label in labels]
        elif "x" not in region and "points" not in region:
            tags += [text(choice) for choice in region.get("choices", [])]
    entry.tags = tags
    return entry


def _corners(region: Region, size: Size) -> list[float] | None:
    def scaled(*values: Any) -> list[float]:
        return [value * size[i % 2] / 100 for i, value in enumerate(numbers(values))]

    degrees = float(region.get("rotation") or 0)
    if degrees and size == FRACTIONS:
        raise ValueError("a rotated shape does not give its picture's size")
    if "points" in region:
        return bounds(scaled(*point) for point in region["points"])
    if "radiusX" in region:
        x, y, across, down = scaled(region["x"], region["y"], region["radiusX"], region["radiusY"])
        return ellipse(x, y, across, down, degrees)
    if "height" in region:
        x, y, width, height = scaled(region["x"], region["y"], region["width"], region["height"])
        return rotated([x, y, x + width, y + height], degrees, pivot=(x, y))
    return None
