"""CVAT for images is one XML file that lists every picture, with shapes in pixels."""

from pathlib import Path
from xml.etree.ElementTree import Element

from cbir.datasets.annotations import (
    Annotated,
    DataSet,
    Shape,
    bounds,
    declared_size,
    ellipse,
    numbers,
    rotated,
)
from cbir.datasets.naming import listed_in

TITLE = "CVAT for images"


def recognises(document: object) -> bool:
    if not isinstance(document, Element) or document.tag != "annotations":
        return False
    return any(document.find(tag) is not None for tag in ("image", "track"))


def read(root: Element, file: Path) -> DataSet:
    if root.find("track") is not None:
        raise ValueError("it is CVAT for video; export the task as CVAT for images, with its pictures")
    # A label that has a parent is a point of a skeleton.
    labels = [each for each in root.findall("meta/*/labels/label") if not each.findtext("parent")]
    pictures = [_image(each, file) for each in root.findall("image")]
    return DataSet([each.findtext("name", "") for each in labels], pictures)


def _image(image: Element, file: Path) -> Annotated:
    size = declared_size(image.get("width"), image.get("height"))
    entry = listed_in(file, image.attrib["name"], size, part=image.get("subset", ""))
    tags = []
    for each in image:
        if each.get("source") == "auto":  # A model made it, and nobody has changed it since.
            entry.shapes.append(Shape(each.attrib["label"], _corners(each), 0))
        elif each.tag == "tag":
            tags.append(each.attrib["label"])
        else:
            entry.shapes.append(Shape(each.attrib["label"], _corners(each)))
    entry.tags = tags
    return entry


def _corners(shape: Element) -> list[float] | None:
    def given(*names: str) -> list[float]:
        return numbers(shape.attrib[name] for name in names)

    degrees = float(shape.get("rotation", 0))
    match shape.tag:
        case "box":
            return rotated(given("xtl", "ytl", "xbr", "ybr"), degrees)
        case "ellipse":
            x, y, across, down = given("cx", "cy", "rx", "ry")
            return ellipse(x, y, across, down, degrees)
        case "mask":
            x, y, width, height = given("left", "top", "width", "height")
            return [x, y, x + width, y + height]
        case "polygon" | "polyline":
            return bounds(point.split(",") for point in shape.attrib["points"].split(";"))
    return None
