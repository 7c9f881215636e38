"""Pascal VOC: an XML file for each picture. Pixels count from 1, and a box includes its last one."""

import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from cbir.datasets.annotations import (
    Annotated,
    DataSet,
    Files,
    Shape,
    centred,
    declared_size,
    numbers,
    pixels,
    rotated,
    score_of,
)
from cbir.datasets.naming import paired_with

TITLE = "Pascal VOC"
_EDGES = ("xmin", "ymin", "xmax", "ymax")
_ANSWERS = ("boxed", "absent", "complete")
"""An export lists a picture's labels under these tags, so that an import can tell what was edited."""


def recognises(document: object) -> bool:
    return isinstance(document, Element) and document.tag == "annotation"


def read(root: Element, file: Path) -> DataSet:
    if root.find("imagesize") is not None:
        raise ValueError("it is the LabelMe website's XML; export the set as COCO, YOLO or VOC")
    size = declared_size(root.findtext("size/width"), root.findtext("size/height"))
    shapes = [_shape(each) for each in root.findall("object")]
    if not shapes and root.find(".//xmin") is not None:
        raise ValueError("its boxes are not in <object> elements")
    entry = paired_with(file, root.findtext("filename", ""), size, shapes)
    entry.picture = root.findtext("picture", "")
    entry.exported, entry.absent, entry.complete = (
        [each.text or "" for each in root.findall(f"answers/{tag}")] for tag in _ANSWERS
    )
    return DataSet(sorted({shape.label for shape in shapes}), [entry])


def _shape(element: Element) -> Shape:
    def text(tag: str) -> str:
        if not (found := element.findtext(tag, "").strip()):
            raise ValueError(f"an object has no <{tag}>")
        return found

    if element.find("robndbox") is not None:
        *box, radians = numbers(text(f"robndbox/{tag}") for tag in ("cx", "cy", "w", "h", "angle"))
        corners = rotated(centred(*box), math.degrees(radians))
    else:
        x0, y0, x1, y1 = numbers(text(f"bndbox/{edge}") for edge in _EDGES)
        # A box under a pixel wide has its last pixel before its first. Swapped corners are further apart.
        (x0, x1), (y0, y1) = ((a, b) if a - 1 < b else (b, a) for a, b in ((x0, x1), (y0, y1)))
        turn = element.findtext("attributes/attribute[name='rotation']/value")  # CVAT adds this.
        corners = rotated([x0 - 1, y0 - 1, x1, y1], float(turn or 0))
    score = element.findtext("score") or element.findtext("confidence")
    return Shape(text("name"), corners, score_of(score, element.findtext("source")))


def picture_path(picture: Annotated) -> str:
    return f"JPEGImages/{picture.name}"


def write(data: DataSet) -> Files:
    """Readers take it that the pictures' names end in `.jpg` and hold no space."""
    for each in data.pictures:
        yield f"Annotations/{PurePosixPath(each.name).stem}.xml", _xml(each)
    for part in ["trainval", *(part or "train" for part in data.parts)]:
        chosen = [each for each in data.pictures if part in ("trainval", each.part or "train")]
        names = "".join(f"{PurePosixPath(each.name).stem}\n" for each in chosen)
        yield f"ImageSets/Main/{part}.txt", names.encode()


def _xml(picture: Annotated) -> bytes:
    assert picture.size
    root = Element("annotation")
    _fill(root, folder="JPEGImages", filename=picture.name, picture=picture.picture)
    _fill(SubElement(root, "size"), width=picture.size[0], height=picture.size[1], depth=3)
    _fill(root, segmented=0)
    answers = SubElement(root, "answers")
    for tag, labels in zip(_ANSWERS, (picture.boxed, picture.absent, picture.complete), strict=True):
        for label in labels:
            _fill(answers, **{tag: label})
    root.extend(_objects(picture))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8") + b"\n"


def _objects(picture: Annotated) -> Iterator[Element]:
    for shape in picture.shapes:
        assert shape.corners
        x0, y0, x1, y1 = shape.corners
        element = Element("object")
        _fill(element, name=shape.label, pose="Unspecified", truncated=0, difficult=0)
        edges = map(pixels, (x0 + 1, y0 + 1, x1, y1))
        _fill(SubElement(element, "bndbox"), **dict(zip(_EDGES, edges, strict=True)))
        if shape.score is not None:
            _fill(element, score=shape.score, source="prediction")
        yield element


def _fill(parent: Element, **children: object) -> None:
    for tag, value in children.items():
        SubElement(parent, tag).text = str(value)
