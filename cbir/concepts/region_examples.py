"""Prepares what MPDD learns from the regions and the whole blocks of some pictures."""

from dataclasses import replace

import numpy as np

from cbir.concepts.sample import Sample
from cbir.core.boxes import Box, largest
from cbir.features.outline import centrality, key_weights
from cbir.features.records import unpacked_masks
from cbir.learning import mpdd
from cbir.learning.bags import Bags
from cbir.ranking.embedder import Embedder

_WHOLE_UNBOXED, _WHOLE_BOXED = 1.3, 0.8
"""The whole block is scaled by these, since a box says that the rest of the picture matters less.

With no box and one answer the scene may well be what is meant, so then it counts double.
"""
_CLASSIC_BOXED = 3
"""A box scales the regions by this much under `classic`, whose usual weights suit themes."""
_WORDS = 4
"""The prior lies so far out along the words' own point."""


def key_region(embedder: Embedder, picture: int, box: Box | None, crop: int | None = None) -> np.ndarray:
    """Pool the regions that a box points at or, without one, the large and central ones that are unusual.

    `crop` is the inside of the box as a picture of its own, which shows a small thing better than regions do.
    """
    regions, space = embedder.stored([picture]).bags.regions, embedder.space
    masks = unpacked_masks(regions, embedder.preset.grid)
    shares = key_weights(masks, box) if box else centrality(masks) * space.oddness(regions) ** 6
    pooled = space.pool(embedder([picture]).instances, shares / shares.sum())
    if not crop:
        return pooled
    return space.pool(np.stack([pooled, key_region(embedder, crop, None)]), np.array([2, 1]) / 3)


class RegionExamples:
    """`bags` are the sample's pictures, scaled by `scale`. `start` and `prior` are points among them.

    `text` is as from `Encoder.text`, and `trust` is from 0 to 1. With `alone`, there are no things.
    """

    def __init__(
        self,
        embedder: Embedder,
        sample: Sample,
        emphasis: str,
        text: np.ndarray | None,
        trust: float,
        alone: bool,
    ) -> None:
        space, yes = embedder.space, sample.having("yes")
        width, boxed = space.squares.stop, sample.boxed
        answers = max(1, len(sample.having("yes", "no")))
        self.scale = space.stress(emphasis)
        self.scale[width:] *= boxed * _WHOLE_BOXED + (1 - boxed) * _WHOLE_UNBOXED * (1 + 1 / answers)
        self.scale[:width] *= 1 if embedder.preset.model else 1 + (_CLASSIC_BOXED - 1) * boxed

        found = embedder(sample.ids)
        regions = [found.bag(i) for i in range(len(found))]
        keys = [embedder.kept(key_region, row.picture, row.box, row.crop) for row in sample.rows[: len(yes)]]
        for i, row in enumerate(sample.rows):
            # One picture alone cannot show what it shares with others, so then the guess has to do.
            if row.relevant and (row.boxes or (len(yes) == 1 and text is None)):
                regions[i] = keys[i][None]
            elif row.verdict == "open" and alone:
                regions[i] = embedder.kept(key_region, row.picture, largest(row.refused))[None]
        bags = Bags.of(regions, found.whole * self.scale[width:])
        self.bags = bags = replace(bags, instances=bags.instances * self.scale[:width])

        anchor = np.zeros_like(self.scale) if text is None else _WORDS * trust * space.text_point(text)
        points, whole = np.zeros((1, width), np.float32), 0 * anchor[width:]
        if keys:
            points = space.points_at(np.mean(keys, axis=0, keepdims=True) * self.scale[:width], self.scale)
            whole = bags.whole[yes].mean(axis=0)
        if alone and len(unboxed := yes[bags.sizes[yes] > 1]) > 1:
            few, rivals = bags.take(unboxed[:20]), bags.take(sample.having("no", "random")[:40])
            points = mpdd.spread_starts(
                space.points_at(few.instances, self.scale), few, rivals, points, mpdd.POINTS
            )
        self.start = mpdd.Points(points + anchor[:width], whole + anchor[width:])
        # Colour and texture are a distance only around a point, so theirs stays in the prior.
        prior = np.where(np.arange(width) < space.neural_width, 0, points)
        self.prior = mpdd.Points(prior + anchor[:width], anchor[width:])

    def unscaled(self, points: mpdd.Points) -> mpdd.Points:
        """Return the points that score embedded pictures as these score the scaled ones."""
        width = points.regions.shape[1]
        return points._replace(
            regions=points.regions * self.scale[:width], whole=points.whole * self.scale[width:]
        )
