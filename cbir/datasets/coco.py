"""COCO's JSON for object detection, with LVIS's key for the labels that a picture is known to lack."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cbir.datasets.annotations import (
    Annotated,
    DataSet,
    Files,
    Shape,
    declared_size,
    hidden,
    numbers,
    pixels,
    reading,
)
from cbir.datasets.json_list import json_list


def sources(path: Path) -> list[Path]:
    """The COCO files that a path names or holds."""
    if not path.is_dir():
        return [path] if path.suffix.lower() == ".json" else []
    found = sorted(each for depth in ("*.json", "*/*.json") for each in path.glob(depth) if not hidden(each))
    return [each for each in found if _has_categories(each)]


def _has_categories(file: Path) -> bool:
    with reading(file, "COCO JSON"):
        return b'"categories"' in file.read_bytes()


def read(path: Path) -> DataSet:
    parts = [_read_file(file) for file in (sources(path) if path.is_dir() else [path])]
    labels = dict.fromkeys(label for part in parts for label in part.labels)
    return DataSet(list(labels), [each for part in parts for each in part.pictures])


def _read_file(file: Path) -> DataSet:
    with reading(file, "COCO JSON"):
        data = json.loads(file.read_bytes())
        if not isinstance(data, dict):
            raise ValueError("it is a list, such as a detector's results, which names no pictures")
        names = {str(each["id"]): str(each["name"]) for each in data["categories"]}
        images = {str(each["id"]): _image(each, names, file) for each in data["images"]}
        if len(images) < len(data["images"]):
            raise ValueError("two of its images have the same id")
        annotations = data["annotations"]
    for i, each in enumerate(annotations, 1):
        with reading(f"Annotation {i} of {file}", "COCO JSON"):
            image, category = str(each["image_id"]), str(each["category_id"])
            if image not in images or category not in names:
                raise ValueError(f"its image {image} or its category {category} is not listed")
            score = float(each["score"]) if each.get("source") == "prediction" else None
            images[image].shapes.append(Shape(names[category], _corners(each), score))
    return DataSet(list(names.values()), list(images.values()))


def _image(image: dict[str, Any], names: dict[str, str], file: Path) -> Annotated:
    name = image["file_name"].replace("\\", "/")
    split = file.stem.removeprefix("instances_")
    folders = [file.parent, file.parent / "images", file.parent / "data", file.parent.parent / split]
    return Annotated(
        name,
        declared_size(image.get("width"), image.get("height")),
        absent=[names[str(each)] for each in image.get("neg_category_ids", [])],
        complete=[names[str(each)] for each in image.get("complete_category_ids", [])],
        picture=str(image.get("picture", "")),
        places=[folder / name for folder in folders],
    )


def _corners(annotation: dict[str, Any]) -> list[float] | None:
    if annotation.get("iscrowd") in (1, "1"):
        return None
    if annotation.get("bbox"):
        x, y, width, height = numbers(annotation["bbox"])
        return [x, y, x + width, y + height]
    points = numbers(value for polygon in annotation["segmentation"] for value in polygon)
    return [min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])]


def picture_path(picture: Annotated) -> str:
    return "/".join(filter(None, ["images", picture.part, picture.name]))


def write(data: DataSet) -> Files:
    """A file for each part, whose names for the pictures start from its own folder."""
    for part in data.parts:
        named = {picture_path(each): each for each in data.pictures if each.part == part}
        yield f"{part or 'annotations'}.json", b"".join(chunks(data.labels, named))


def chunks(labels: list[str], pictures: dict[str, Annotated]) -> Iterator[bytes]:
    """One file, of pictures by their `file_name`."""
    ids = {name: i for i, name in enumerate(labels, 1)}
    shapes = ((i, shape) for i, each in enumerate(pictures.values(), 1) for shape in each.shapes)
    yield b'{"info": {"description": "Labels made with cbir"},\n"licenses": [],\n"categories": '
    yield from json_list({"id": i, "name": name, "supercategory": ""} for name, i in ids.items())
    yield b',\n"images": '
    yield from json_list(_image_entry(i, *each, ids) for i, each in enumerate(pictures.items(), 1))
    yield b',\n"annotations": '
    yield from json_list(
        {"id": i, "image_id": image, "category_id": ids[shape.label], **_annotation(shape)}
        for i, (image, shape) in enumerate(shapes, 1)
    )
    yield b"}\n"


def _image_entry(number: int, name: str, picture: Annotated, ids: dict[str, int]) -> dict[str, Any]:
    assert picture.size
    return {
        "id": number,
        "file_name": name,
        "width": picture.size[0],
        "height": picture.size[1],
        "neg_category_ids": [ids[label] for label in picture.absent],
        "complete_category_ids": [ids[label] for label in picture.complete],
        "picture": picture.picture,
    }


def _annotation(shape: Shape) -> dict[str, Any]:
    """The box is its own outline, since pycocotools cannot make a mask of an empty one."""
    assert shape.corners
    x0, y0, x1, y1 = map(pixels, shape.corners)
    return {
        "bbox": [x0, y0, pixels(x1 - x0), pixels(y1 - y0)],
        "segmentation": [[x0, y0, x1, y0, x1, y1, x0, y1]],
        "area": pixels((x1 - x0) * (y1 - y0)),
        "iscrowd": 0,
        **({} if shape.score is None else {"score": shape.score, "source": "prediction"}),
    }
