"""A fitted model scores stored pictures and boxes their objects. It needs nothing of any collection."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cbir.core.boxes import Box
from cbir.core.overlaps import areas, shared_areas
from cbir.features.outline import Part, Region, Thing, centrality
from cbir.features.records import StoredBags, unpacked_masks
from cbir.features.space import Space
from cbir.features.thing_records import ThingWeights, thing_boxes
from cbir.learning import objects
from cbir.learning.bags import Bags
from cbir.learning.mpdd import Points

UNSEEN = -20.0
"""A picture has this score when the model needs things that it lacks, and there is no fallback."""
_TOUCHING = 0.15
"""Two boxes overlap when they share more than this much of the smaller one."""
_NEARLY = 0.7
"""Regions join the best one when they score this share of the way up from the worst."""
_SALIENCE = 0.35
"""The sky can outscore the aeroplane, so with no box to go by, odd and central regions gain this much."""


class Stored(NamedTuple):
    """These are the records of some pictures. A picture that is not detailed has an empty bag of things."""

    bags: StoredBags
    things: Bags


class Objects(NamedTuple):
    """These are a picture's boxes with their scores, the best first, and the part that the first shows."""

    boxes: list[Box]
    scores: list[float]
    part: Part

    def apart(self) -> Objects:
        """Drop each box that overlaps a better one."""
        boxes = np.array(self.boxes)
        shares = shared_areas(boxes, boxes) / np.minimum.outer(areas(boxes), areas(boxes)).clip(1e-12)
        kept = np.flatnonzero(~np.tril(shares > _TOUCHING, -1).any(axis=1)).tolist()
        return Objects([self.boxes[i] for i in kept], [self.scores[i] for i in kept], self.part)


@dataclass(frozen=True, eq=False)
class Scorer:
    """A box's score is its thing's plus its picture's context, and a picture's score is its best box's.

    `space` is narrowed to the `points`. `edges` is as from `objects.fit_edges`. `unboxed` is the share of the
    examples that had no box, and `emphasised` says that colour or texture counts for more than usual.
    `fallback` scores the pictures that have no things.
    """

    space: Space
    points: Points
    edges: np.ndarray
    unboxed: float
    emphasised: bool
    fallback: Scorer | None = None

    @property
    def uses_things(self) -> bool:
        return bool(self.points.thing.size)

    def calibrated(self, slope: float, threshold: float) -> Scorer:
        """Return a scorer whose scores are slope x (this one's - threshold)."""
        moved = self.points._replace(bias=self.points.bias - threshold)
        return replace(self, points=moved.like((moved.flat() * slope).astype(np.float32)))

    @cached_property
    def _thing_scores(self) -> ThingWeights:
        return ThingWeights(self.points.thing[None])

    @cached_property
    def _edge_shifts(self) -> ThingWeights:
        return ThingWeights(self.edges[:, :-1])

    def _context(self, stored: Stored) -> np.ndarray:
        return self.points.scores(self.space.embed(stored.bags))

    def scores(self, stored: Stored) -> np.ndarray:
        """Return each picture's score."""
        return score_all([self], [stored])[0]

    def detect(
        self, stored: Stored, threshold: float, most: int = 2**31
    ) -> tuple[Bags, np.ndarray, np.ndarray]:
        """Return the boxes, scores and things' rows of each detailed picture's objects, the best first."""
        things = stored.things
        scores = self._thing_scores(things.instances)[:, 0] + self._context(stored)[things.owner]
        rows = objects.contenders(things, scores, threshold)
        records = things.instances[rows]
        boxes = objects.shifted(thing_boxes(records), self._edge_shifts(records) + self.edges[:, -1])
        proposals = Bags.bare(boxes, np.bincount(things.owner[rows], minlength=len(things)))
        found, kept_scores, kept = objects.suppress(proposals, scores[rows], threshold, most)
        return found, kept_scores, rows[kept]

    def objects(self, stored: Stored, threshold: float, grid: int) -> list[Objects]:
        """Return each picture's best object and its others above the threshold; without things, a region."""
        if not self.uses_things:
            return self._regions(stored, self.scores(stored), grid)
        found, scores, _ = self.detect(stored, threshold)
        rough = (
            [] if found.sizes.all() else (self.fallback or self)._regions(stored, self.scores(stored), grid)
        )
        boxes = [Box(*box) for box in found.instances.round(5).tolist()]
        return [
            Objects(boxes[rows], scores[rows].tolist(), Thing(boxes[rows.start]))
            if found.sizes[i]
            else rough[i]
            for i, rows in enumerate(map(found.rows, range(len(found))))
        ]

    def _regions(self, stored: Stored, scores: np.ndarray, grid: int) -> list[Objects]:
        """Return each picture's best region, joined with those that score nearly as well."""
        records, bags = stored.bags.regions, self.space.embed(stored.bags)
        masks = unpacked_masks(records, grid)
        contrast = np.sqrt(records["classic"][:, 3], dtype=np.float32)
        signs = np.column_stack(
            [self.space.oddness(records), contrast, centrality(masks) / masks.sum((1, 2))]
        )
        fits = _spread(bags, bags.instances @ self.points.regions.mean(axis=0))
        chosen = _spread(bags, fits + _SALIENCE * self.unboxed * _spread(bags, signs).sum(axis=1)) >= _NEARLY
        regions = [Region(masks[rows][chosen[rows]].max(axis=0)) for rows in map(bags.rows, range(len(bags)))]
        return [
            Objects([each.box], [score], each) for each, score in zip(regions, scores.tolist(), strict=True)
        ]

    def arrays(self) -> dict[str, np.ndarray]:
        """Return all but the fallback as named arrays, which `from_arrays` reads."""
        values = {name: getattr(self, name) for name in ("edges", "unboxed", "emphasised")}
        values |= {f"points.{name}": value for name, value in self.points._asdict().items()}
        return {name: np.asarray(value) for name, value in (values | self.space.arrays()).items()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> Scorer:
        regions, whole, thing, bias = (arrays[f"points.{name}"] for name in Points._fields)
        points = Points(regions, whole, thing, float(bias))
        unboxed, emphasised = float(arrays["unboxed"]), bool(arrays["emphasised"])
        return cls(Space.from_arrays(arrays), points, arrays["edges"], unboxed, emphasised)


def score_all(scorers: Sequence[Scorer], parts: Iterable[Stored]) -> np.ndarray:
    """Return the (n_scorers, n_pictures) scores of some records, unpacking each part once for them all."""
    by_things = [i for i, each in enumerate(scorers) if each.uses_things]
    weights = ThingWeights(np.array([scorers[i].points.thing for i in by_things])) if by_things else None
    found = [np.zeros((len(scorers), 0), np.float32)]
    for stored in parts:
        scores, things = np.array([each._context(stored) for each in scorers]), stored.things
        if weights:
            scores[by_things] += things.max(weights(things.instances)).T
        for i in [] if things.sizes.all() else by_things:
            rough = UNSEEN if (fallback := scorers[i].fallback) is None else fallback._context(stored)
            scores[i] = np.where(things.sizes > 0, scores[i], rough)
        found.append(scores)
    return np.hstack(found)


def _spread(bags: Bags, values: np.ndarray) -> np.ndarray:
    """Rescale (n_instances, ...) values so that each bag's greatest is 1, and its least 0 if that differs."""
    best, worst = bags.max(values)[bags.owner], -bags.max(-values)[bags.owner]
    return 1 - (best - values) / np.maximum(best - worst, 1e-9)
