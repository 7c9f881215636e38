"""Where a picture's objects are, by the labels' models."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cbir.concepts.answers import apart_from
from cbir.core.boxes import Box
from cbir.core.overlaps import areas, overlaps, shared_areas
from cbir.features.outline import Thing
from cbir.features.thing_records import thing_boxes
from cbir.labels.model import LabelModel
from cbir.learning.bags import Bags
from cbir.ranking.corpus import Corpus
from cbir.ranking.hits import Hit
from cbir.storage import pictures, things
from cbir.storage.marks import MarkRow

_SAME = 0.5
_INSIDE, _NESTING = 0.7, 2.0
"""A box that lies so far inside a better one, or holds it, loses so much: it is often a part or a group."""
_CHUNK = 100


class Detection(NamedTuple):
    """An object. A score above 0 means that it is likely. time: seconds into a video."""

    label: str
    box: Box
    score: float
    time: float | None = None


def detect(
    models: dict[str, LabelModel], corpus: Corpus, ids: np.ndarray, bags: Bags, threshold: float
) -> list[list[Detection]]:
    """Each picture's, the best first. One with no things has at most one for a label: its best region."""
    found: list[list[Detection]] = [[] for _ in ids]
    scores = {name: model.lesson.concept.scores(bags) for name, model in models.items()}
    detailed = np.zeros(len(ids), bool) if bags.things is None else bags.things.sizes > 0
    for name, model in models.items():
        if len(rough := np.flatnonzero((scores[name] > threshold) & ~(detailed & bool(model.detector)))):
            parts = model.lesson.ranker(corpus).parts(ids[rough], bags.take(rough))
            for i, (part, *_) in zip(rough.tolist(), parts, strict=True):
                found[i].append(Detection(name, part.box, float(scores[name][i])))
    detectors = {name: model.detector for name, model in models.items() if model.detector}
    if detectors and bags.things is not None:
        names, records = list(detectors), Bags.bare(*things.read(corpus.db, ids))
        points, biases = map(np.array, zip(*detectors.values(), strict=True))
        fits = Bags.bare(bags.things.dot(points) + biases, bags.things.sizes)
        for i in np.flatnonzero(detailed).tolist():
            boxes = thing_boxes(records.bag(i))
            kept = _distinct(boxes, fits.bag(i).T)
            corners = [Box(*box) for box in boxes.tolist()]
            for label, thing in np.argwhere(kept > threshold).tolist():
                found[i].append(Detection(names[label], corners[thing], float(kept[label, thing])))
    return [sorted(each, key=lambda detection: -detection.score) for each in found]


def _distinct(boxes: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """(labels, n) scores of (n, 4) boxes, lowered by the better boxes; -inf for their doubles."""
    nested = shared_areas(boxes, boxes) > _INSIDE * np.minimum.outer(areas(boxes), areas(boxes))
    losses = np.where(overlaps(boxes, boxes) > _SAME, np.inf, _NESTING * nested)
    np.fill_diagonal(losses, np.inf)
    left, kept, rows = scores.copy(), np.full(scores.shape, -np.inf), np.arange(len(scores))
    while (left > -np.inf).any():
        best = left.argmax(axis=1)
        kept[rows, best] = np.maximum(kept[rows, best], left[rows, best])
        left -= losses[best]
    return kept


def corrected(seen: list[Detection], answers: dict[str, MarkRow]) -> list[Detection]:
    """A person's boxes, which score at least 1, in place of the detections that they rule out."""
    for label, row in answers.items():
        seen = [each for each in seen if each.label != label or apart_from([each.box], row.refused)]
        if row.verdict == "no" or row.boxes:
            own = [each for each in seen if each.label == label]
            seen = [each for each in seen if each.label != label]
            if row.boxes:
                seen += [
                    Detection(label, box, max([1.0, *(each.score for each in own)])) for box in row.boxes
                ]
            if row.boxes and own and not row.complete:
                fits = overlaps(np.array([each.box for each in own]), np.array(row.boxes)).max(axis=1)
                seen += [each for each, fit in zip(own, fits, strict=True) if fit <= _SAME]
    return seen


def boxed_hits(model: LabelModel, corpus: Corpus, ids: np.ndarray) -> Iterator[Hit]:
    """A hit for each file. Its boxes are the picture's likely objects, or else the likeliest one."""
    for start in range(0, len(ids), _CHUNK):
        part = ids[start : start + _CHUNK]
        rows = pictures.rows(corpus.db, part)
        seen = detect({"": model}, corpus, part, corpus.bags(part), -np.inf) if model.detector else []
        found = {rows[picture].digest: each for picture, each in zip(part.tolist(), seen, strict=False)}
        for hit in model.lesson.ranker(corpus).hits(part):
            if isinstance(hit.region, Thing):
                best, *rest = found[hit.picture]
                boxes = [best.box, *(each.box for each in rest if each.score > 0)]
                hit = replace(hit, box=best.box, boxes=boxes, region=Thing(best.box))
            yield hit
