"""Which parts of a picture match a concept."""

import numpy as np

from cbir.core.boxes import Box
from cbir.core.overlaps import areas, shared_areas
from cbir.features.outline import Part, Region, Thing, centrality
from cbir.features.records import unpacked_masks
from cbir.features.thing_records import thing_boxes
from cbir.features.thing_space import BLOCKS
from cbir.learning.bags import Bags
from cbir.learning.mpdd import Concept
from cbir.ranking.embedder import Embedder
from cbir.storage import things

_NEARLY = 0.7
_LEAN = 0.35
_DETECTOR, _OBJECTNESS = 0.2, 0.1
_KIN, _TWIN = 0.6, 0.85
_INSIDE = 0.6


def matching_parts(
    embedder: Embedder, concept: Concept, ids: np.ndarray, bags: Bags, unpointed: float
) -> list[list[Part]]:
    """For each picture, the best first: things if the concept knows of any, else one region.

    unpointed: the share of the concept's examples that came without a box.
    """
    found: list[list[Part]] = [[] for _ in ids]
    if concept.things is not None and bags.things is not None and bags.things.sizes.any():
        held, detailed = np.flatnonzero(bags.things.sizes), bags.detailed()
        records, point = things.read(embedder.db, ids[held]).records, concept.things.mean(axis=0)
        parts = _things(records, detailed.of_things, point, concept.scores(detailed))
        for i, own in zip(held.tolist(), parts, strict=True):
            found[i] = own
    if len(rest := np.flatnonzero([not parts for parts in found])):
        for i, region in zip(
            rest.tolist(),
            _regions(embedder, concept.coarse or concept, ids[rest], bags.take(rest), unpointed),
            strict=True,
        ):
            found[i] = [region]
    return found


def _things(records: np.ndarray, bags: Bags, point: np.ndarray, scores: np.ndarray) -> list[list[Part]]:
    """Each bag's best thing, and those that fit nearly as well or would make it a match without that one.

    A part of an object has the patches of the whole, so the detector's own view counts for more here.
    """
    points = np.stack([point, np.where(np.arange(len(point)) < BLOCKS[0].stop, point, 0)])
    signs = np.column_stack([bags.dot(points), records["objectness"]])
    centred = signs - (bags.sum(signs) / bags.sizes[:, None])[bags.owner]
    spreads = np.sqrt(bags.sum(centred**2) / bags.sizes[:, None])[bags.owner]
    order = np.lexsort((-centred / (spreads + 1e-6) @ [1, _DETECTOR, _OBJECTNESS], bags.owner))
    fits, best = signs[order, 0], bags.max(signs[:, 0])[bags.owner]
    enough = (fits >= _TWIN * best) | (fits >= _KIN * best) & (fits - best + scores[bags.owner] > 0)
    enough[bags.starts] = True
    cuts = np.cumsum(enough)[bags.starts[1:] - 1]
    return [_apart(boxes) for boxes in np.split(thing_boxes(records)[order[enough]], cuts)]


def _apart(boxes: np.ndarray) -> list[Part]:
    """Without those that lie inside an earlier one, or around it."""
    inside = shared_areas(boxes, boxes) > _INSIDE * np.minimum.outer(areas(boxes), areas(boxes))
    kept: list[int] = []
    for i in range(len(boxes)):
        kept += [] if inside[i, kept].any() else [i]
    return [Thing(Box(*box)) for box in boxes[kept].tolist()]


def _regions(
    embedder: Embedder, concept: Concept, ids: np.ndarray, bags: Bags, unpointed: float
) -> list[Region]:
    """Each picture's best region, joined with those that score nearly as well."""
    regions = embedder.stored(ids).regions
    masks = unpacked_masks(regions, embedder.preset.grid)
    scores = _spread(bags, concept.instance_scores(bags))
    if unpointed:
        # A model keeps what it knows of the whole picture in its plain patches, so the sky can outscore
        # the aeroplane. Until a box says otherwise, lean toward unusual, detailed and central regions.
        contrast, central = (
            np.sqrt(regions["classic"][:, 3], dtype=np.float32),
            centrality(masks) / masks.sum(axis=(1, 2)),
        )
        signs = np.column_stack([embedder.space.oddness(regions), contrast, central])
        scores = _spread(bags, scores + _LEAN * unpointed * _spread(bags, signs).sum(axis=1))
    chosen = scores >= _NEARLY
    return [
        Region(masks[rows][chosen[rows]].max(axis=0))
        for rows in map(slice, bags.starts, bags.starts + bags.sizes, strict=False)
    ]


def _spread(bags: Bags, values: np.ndarray) -> np.ndarray:
    """Rescale (n_instances, ...) so that each bag's greatest is 1, and its least 0 if it differs."""
    best, worst = bags.max(values)[bags.owner], -bags.max(-values)[bags.owner]
    return 1 - (best - values) / np.maximum(best - worst, 1e-9)
