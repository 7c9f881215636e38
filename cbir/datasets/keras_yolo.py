"""Roboflow's YOLO Keras and YOLOv4 exports have a line for each picture: its name, and then its boxes."""

import re
from pathlib import Path

from cbir.datasets.annotations import DataSet, Shape, numbers
from cbir.datasets.documents import lines, reading
from cbir.datasets.naming import listed_in

FILE_NAME = "_annotations.txt"
_BOX = re.compile(r"(?:-?[\d.]+,){4}\d+")


def read(file: Path) -> DataSet:
    """Read boxes of the form x0,y0,x1,y1,class, in pixels. A `_classes.txt` names the classes."""
    with reading(classes := file.with_name("_classes.txt"), "a list of classes"):
        names = dict(enumerate(map(str.strip, lines(classes))))
    pictures = []
    for number, line in enumerate(lines(file), 1):
        with reading(f"Line {number} of {file}", "a picture's name and its boxes"):
            words, shapes = line.split(), []
            while words and _BOX.fullmatch(words[-1]):
                *corners, label = numbers(words.pop().split(","))
                if label not in names:
                    raise ValueError(f"class {label:g} has no name")
                shapes.append(Shape(names[int(label)], corners))
            if len(words) > 1 and "," in words[-1]:
                raise ValueError(f"{words[-1]} is not x0,y0,x1,y1,class")
            if words:
                pictures.append(listed_in(file, " ".join(words), None, shapes[::-1]))
    return DataSet(list(names.values()), pictures)
