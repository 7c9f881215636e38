"""Labels as CSV or COCO JSON. What a person answered and what the model predicts are never mixed up."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import cv2
import numpy as np

from cbir.boxes import Box
from cbir.formats.json_list import json_list
from cbir.formats.spreadsheets import csv_chunks
from cbir.images import PictureId
from cbir.storage import files
from cbir.vision.outline import Region, key_weights

if TYPE_CHECKING:
    from cbir.collection import Collection

_WHOLE = Box(0, 0, 1, 1)
_KEY_SHARE = 0.25
"""A region belongs to a box's outline when its weight is at least this share of the best region's."""


class _Fact(NamedTuple):
    """An answer about a file, or (with a score and a region) a prediction."""

    path: str
    picture: str
    width: int
    height: int
    label: str
    relevant: bool
    box: Box | None
    score: float | None = None
    region: Region | None = None


def _answers(collection: "Collection") -> Iterator[_Fact]:
    """One for each file that holds an answered picture. Uploaded examples have no file and are left out."""
    labelling = collection.labelling()
    for label in labelling.labels:
        for said in labelling.answers(label):
            if said.verdict != "skip":
                picture = collection.images.find(PictureId(said.picture))
                for file in files.holding(collection.db, [picture]).get(picture, []):
                    yield _Fact(
                        file.path,
                        said.picture,
                        said.width,
                        said.height,
                        label,
                        said.verdict == "yes",
                        said.box,
                    )


def _predictions(collection: "Collection") -> Iterator[_Fact]:
    labelling = collection.labelling()
    for label in labelling.labels if len(collection) else []:
        for hit in labelling.predicted(label):
            score = round(hit.score, 4)
            yield _Fact(hit.path, hit.picture, hit.width, hit.height, label, True, hit.box, score, hit.region)


def labels_csv(collection: "Collection", predictions: bool = True) -> Iterator[bytes]:
    """A row for each answer, yes or no, then one for each predicted yes; `source` says which."""

    def rows() -> Iterator[tuple[object, ...]]:
        for source, facts in ("answer", _answers(collection)), ("prediction", _predictions(collection)):
            for fact in facts if predictions or source == "answer" else []:
                value = "yes" if fact.relevant else "no"
                yield (
                    fact.path,
                    fact.label,
                    value,
                    source,
                    fact.score,
                    *(fact.box or [None] * 4),
                    fact.picture,
                )

    header = ["path", "label", "relevant", "source", "score", "x0", "y0", "x1", "y1", "picture"]
    return csv_chunks(header, rows())


def labels_coco(collection: "Collection", predictions: bool = True) -> Iterator[bytes]:
    """`annotations` holds the answers; `predictions`, in the form of COCO's results, holds the rest.

    As in LVIS, an image's `neg_category_ids` are the labels it was said not to have.
    """
    categories = {name: i for i, name in enumerate(collection.labelling().labels, 1)}
    images: dict[str, dict[str, Any]] = {}

    def annotations(facts: Iterator[_Fact]) -> Iterator[dict[str, Any]]:
        for i, fact in enumerate(facts, 1):
            size = {"width": fact.width, "height": fact.height}
            blank = {"id": len(images) + 1, "file_name": fact.path, **size, "neg_category_ids": []}
            image, category = images.setdefault(fact.path, blank), categories[fact.label]
            if fact.relevant:
                yield {"id": i, "image_id": image["id"], "category_id": category, **_shape(collection, fact)}
            else:
                image["neg_category_ids"].append(category)

    yield b'{"info": {"description": "Labels made with cbir"},\n"licenses": [],\n"categories": '
    yield from json_list({"id": i, "name": name, "supercategory": ""} for name, i in categories.items())
    yield b',\n"annotations": '
    yield from json_list(annotations(_answers(collection)))
    yield b',\n"predictions": '
    yield from json_list(annotations(_predictions(collection)) if predictions else [])
    yield b',\n"images": '
    yield from json_list(images.values())
    yield b"}\n"


def _shape(collection: "Collection", fact: _Fact) -> dict[str, Any]:
    """In pixels. An answer without a box is about the whole picture, and has no outline."""
    box, scale = fact.box or _WHOLE, np.array([fact.width, fact.height])
    corner, size = np.array(box[:2]) * scale, np.subtract(box[2:], box[:2]) * scale
    polygons = [
        polygon
        for ring in _outer_rings(fact.region or _boxed_region(collection, fact))
        if _area(polygon := (np.clip(ring, box[:2], box[2:]) * scale).round(1)) > 0
    ]
    return {
        "bbox": np.hstack([corner, size]).round(1).tolist(),
        "segmentation": [polygon.ravel().tolist() for polygon in polygons],
        "area": round(sum(map(_area, polygons)) or float(size.prod()), 1),
        "iscrowd": 0,
        **({} if fact.score is None else {"score": fact.score}),
    }


def _boxed_region(collection: "Collection", fact: _Fact) -> Region | None:
    if not fact.box:
        return None
    regions = collection.images.regions(collection.images.find(PictureId(fact.picture)))
    masks = np.array([region.mask for region in regions])
    weights = key_weights(masks, fact.box)
    return Region(np.asarray(masks[weights >= _KEY_SHARE * weights.max()].any(axis=0)))


def _outer_rings(region: Region | None) -> list[np.ndarray]:
    """COCO's polygons cannot have holes."""
    rings = [np.array(ring, np.float32) for ring in region.outline if len(ring) > 2] if region else []
    return [
        ring.astype(float)
        for ring in rings
        if not any(cv2.pointPolygonTest(other, ring[0].tolist(), False) > 0 for other in rings)
    ]


def _area(polygon: np.ndarray) -> float:
    return cv2.contourArea(polygon.astype(np.float32))


FORMATS = {"csv": labels_csv, "coco": labels_coco}
