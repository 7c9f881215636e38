"""COCO's JSON for object detection, with LVIS's key for the labels that a picture is known to lack."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cbir.datasets.annotations import (
    Annotated,
    DataSet,
    Files,
    Shape,
    bounds,
    declared_size,
    numbers,
    pixels,
    rotated,
    score_of,
    text,
)
from cbir.datasets.documents import reading
from cbir.datasets.json_list import json_list
from cbir.datasets.naming import listed_in

TITLE = "COCO JSON"


def slimmed(found: dict[str, Any]) -> dict[str, Any]:
    """Reduce an annotation's outline to its kind as soon as it is parsed, since outlines fill most files."""
    if found.get("bbox") and "image_id" in found:
        found.pop("keypoints", None)
        if outline := found.pop("segmentation", None):
            found["outline"] = "mask" if isinstance(outline, dict) else "polygon"
    return found


def recognises(document: Any) -> bool:
    return isinstance(document, dict) and "images" in document and "annotations" in document


def lacks_answers(document: Any) -> str | None:
    """Say what a file holds if it is one of COCO's kinds that hold no person's boxes."""
    match document:
        case {"images": _, "annotations": [{"caption": _} as first, *_]} if not first.get("bbox"):
            return "captions"
        case {"images": _, "categories": _} if "annotations" not in document:
            return "a list of pictures"
        case {"images": [dict() as first, *_], "annotations": []} if "picture" not in first:
            return "a list of pictures"
        case [{"image_id": _, "score": _}, *_]:
            return "a detector's results"
    return None


def read(document: dict[str, Any], file: Path) -> DataSet:
    """Read a parsed file, whose annotations are used up on the way to spare memory."""
    names = {text(each["id"]): text(each["name"]) for each in document["categories"]}
    images = {text(each["id"]): _image(each, names, file) for each in document["images"]}
    if len(images) < len(document["images"]):
        raise ValueError("two of its images have the same id")
    annotations, used, outlined = document["annotations"], set(), set()
    for i, each in enumerate(annotations):
        with reading(f"Annotation {i + 1} of {file}", TITLE):
            if "segments_info" in each:
                raise ValueError("it is panoptic; import the file of instances")
            image, category = text(each["image_id"]), text(each["category_id"])
            if image not in images or category not in names:
                raise ValueError(f"its image {image} or its category {category} is not listed")
            score = score_of(each.get("score"), each.get("source"))
            images[image].shapes.append(Shape(names[category], _corners(each), score))
            used.add(category)
            if "outline" in each:
                outlined.add(image)
            annotations[i] = None
    match document.get("info"):
        case {"contributor": "Label Studio"}:
            # It lists tasks that nobody has opened, and scales a polygon, unlike a box, to the stored size.
            for image, entry in images.items():
                entry.unvisited, entry.upright = not entry.shapes, image not in outlined
    # Roboflow adds a parent of all categories, and some converters a background. Neither is a label.
    others = {str(each.get("supercategory")) for each in document["categories"] if _has_parent(each)}
    others |= {"_background_", "__background__"}
    labels = tuple(name for number, name in names.items() if number in used or name not in others)
    for entry in images.values():
        entry.vocabulary = labels
    return DataSet(list(labels), list(images.values()))


def _has_parent(category: dict[str, Any]) -> bool:
    return category.get("supercategory") != category["name"]


def _image(image: dict[str, Any], names: dict[str, str], file: Path) -> Annotated:
    def labels(key: str) -> list[str]:
        return [names[str(each)] for each in image.get(key, []) if str(each) in names]

    # LVIS gives a picture's address in place of its name.
    name = text(image.get("file_name") or image.get("coco_url") or image["file_name"])
    entry = listed_in(file, name, declared_size(image.get("width"), image.get("height")))
    entry.absent, entry.complete = labels("neg_category_ids"), labels("complete_category_ids")
    entry.picture = text(image.get("picture", ""))
    entry.exported = [text(each) for each in image.get("exported_labels", [])]
    return entry


def _corners(annotation: dict[str, Any]) -> list[float] | None:
    """Return None for a crowd. CVAT, which adds `attributes`, calls every mask a crowd, and those count."""
    from_cvat = isinstance(annotation.get("attributes"), dict)
    if annotation.get("iscrowd") in (1, "1") and not (from_cvat and annotation.get("outline") == "mask"):
        return None
    if annotation.get("bbox"):
        x, y, width, height = numbers(annotation["bbox"])
        turn = from_cvat and "outline" not in annotation and annotation["attributes"].get("rotation")
        return rotated([x, y, x + width, y + height], float(turn or 0))
    if not isinstance(polygons := annotation.get("segmentation"), list) or not polygons:
        return None
    return bounds(point for each in polygons for point in zip(each[::2], each[1::2], strict=True))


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
        "exported_labels": [*picture.boxed, *picture.absent],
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
