"""Pascal VOC: an XML file for each picture. Pixels count from 1, and a box includes its last one."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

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

_EDGES = ("xmin", "ymin", "xmax", "ymax")


def sources(path: Path) -> list[Path]:
    """The VOC files that a path names or holds."""
    if not path.is_dir():
        return [path] if path.suffix.lower() == ".xml" else []
    found = sorted(each for each in path.rglob("*.[xX][mM][lL]") if not hidden(each.relative_to(path)))
    return [each for each in found if _is_annotation(each)]


def _is_annotation(file: Path) -> bool:
    with reading(file, "Pascal VOC"):
        return b"<annotation" in file.read_bytes().replace(b"\0", b"")


def read(path: Path) -> DataSet:
    pictures = [_read_file(file) for file in (sources(path) if path.is_dir() else [path])]
    return DataSet(sorted({shape.label for each in pictures for shape in each.shapes}), pictures)


def _read_file(file: Path) -> Annotated:
    with reading(file, "Pascal VOC"):
        root = ElementTree.fromstring(file.read_bytes())
        if root.tag != "annotation":
            raise ValueError(f"it holds <{root.tag}>, not <annotation>")
        named = PurePosixPath(root.findtext("filename", "").strip().replace("\\", "/"))
        # Files get renamed in pairs while the name inside stays, so a trainer goes by the XML file's own.
        names = [file.stem + suffix for suffix in (named.suffix, ".jpg", ".png", ".jpeg")] + [named.name]
        folders = [file.parent, file.parent.parent / "JPEGImages", file.parent.parent / "images"]
        return Annotated(
            file.stem + (named.suffix or ".jpg"),
            declared_size(root.findtext("size/width"), root.findtext("size/height")),
            [_shape(each) for each in root.findall("object")],
            picture=root.findtext("picture", ""),
            places=[folder / name for name in dict.fromkeys(names) if name for folder in folders],
        )


def _shape(element: Element) -> Shape:
    def text(tag: str) -> str:
        if not (found := element.findtext(tag, "").strip()):
            raise ValueError(f"an object has no <{tag}>")
        return found

    x0, y0, x1, y1 = numbers(text(f"bndbox/{edge}") for edge in _EDGES)
    # A box under a pixel wide has its last pixel before its first. Swapped corners are further apart.
    (x0, x1), (y0, y1) = ((a, b) if a - 1 < b else (b, a) for a, b in ((x0, x1), (y0, y1)))
    score = float(text("score")) if element.findtext("source") == "prediction" else None
    return Shape(text("name"), [x0 - 1, y0 - 1, x1, y1], score)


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
