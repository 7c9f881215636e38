"""Writes the files of data sets for tests."""

import json
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

SIZE = (200, 100)
Q = (0.25, 0.25, 0.75, 0.75)


def picture(seed, size=SIZE):
    """Return a smooth picture that is unlike that of any other seed."""
    cells = np.random.default_rng(seed).integers(0, 256, (5, 8, 3), np.uint8)
    return Image.fromarray(cells).resize(size, Image.Resampling.BICUBIC)


def put(folder, files):
    """Write each name's content: text, bytes, a picture or its size, a file to copy, or else JSON."""
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        match content:
            case tuple():
                Image.new("RGB", content).save(path)
            case Image.Image():
                content.save(path)
            case Path():
                shutil.copy(content, path)
            case bytes():
                path.write_bytes(content)
            case _:
                path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
    return folder


def coco(name="shed.jpg", *shapes, size=SIZE, **more):
    """Return a COCO document of one picture. Each shape overrides a cat at Q."""
    return {
        "images": [{"id": 1, "file_name": name, "width": size[0], "height": size[1]}],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [
            {"image_id": 1, "category_id": 1, "bbox": [50, 25, 100, 50], **each} for each in shapes or [{}]
        ],
        **more,
    }


def answers(collection, verdict="yes"):
    """Return the boxes of each file name and label that has a verdict."""
    labelling = collection.labelling()
    return {
        (Path(each.path).name, label): [tuple(round(edge, 3) for edge in box) for box in each.boxes]
        for label in labelling.labels
        for each in labelling.answers(label)
        if each.verdict == verdict
    }
