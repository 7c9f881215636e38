"""What a COCO, YOLO or VOC data set says of a collection's pictures."""

from collections import defaultdict

from cbir.core.errors import NotFound
from cbir.datasets.annotations import FRACTIONS, Annotated, DataSet, Size
from cbir.datasets.changes import Stated, Statements
from cbir.datasets.finding import Finder
from cbir.storage import pictures
from cbir.storage.database import Database
from cbir.storage.files import PathLike


def from_data_set(db: Database, data: DataSet, root: PathLike | None) -> Statements:
    """Pictures that cannot be found are named and left out: part of a large set is often all there is."""
    told, find = Statements(), Finder(db, root)
    for name in filter(str.strip, data.labels):
        told.label(name)
    for entry in data.pictures:
        try:
            picture = find(entry)
            _add(told, entry, picture, _size(db, entry, picture))
        except NotFound as error:
            told.ignored.append(f"{entry.name}: {error}")
    if not told.pictures:
        first = f" ({told.ignored[0]})" if told.ignored else ""
        raise NotFound(f"It names no indexed picture{first}; index them, or say where they are with --root.")
    return told


def _size(db: Database, entry: Annotated, picture: int) -> Size:
    row = pictures.rows(db, [picture])[picture]
    width, height = entry.size or (row.width, row.height)
    if entry.size != FRACTIONS and width != height and (width, height) == (row.height, row.width):
        raise NotFound(f"it was labelled on its side, as {width:g} x {height:g}; label it upright")
    return width, height


def _add(told: Statements, entry: Annotated, picture: int, size: Size) -> None:
    shapes = defaultdict(list)
    for shape in entry.shapes:
        if shape.score is None:
            shapes[told.label(shape.label)].append(shape.box(size))
        else:
            told.predictions += 1
            told.partial.add((told.label(shape.label), picture))
    told.pictures.add(picture)
    for label in map(told.label, entry.absent):
        told.said.setdefault((label, picture), Stated(False))
    for label, found in shapes.items():
        earlier = told.said.get((label, picture), Stated(None)).boxes or ()
        boxes = tuple(dict.fromkeys([*earlier, *filter(None, found)]))
        complete = True if label in entry.complete else None
        if None in found:
            told.partial.add((label, picture))
            told.ignored.append(f"{entry.name}: a {label} that is a crowd, or whose box has no area")
        told.said[label, picture] = Stated(True, boxes, complete)
