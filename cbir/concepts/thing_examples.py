"""Prepares what MPDD learns from the things of some pictures: a bag for each box and picture answered."""

from collections.abc import Iterator

import numpy as np

from cbir.concepts.answers import SAME_OBJECT
from cbir.concepts.sampled_things import LEAST_FIT, SampledThings
from cbir.concepts.wording import Nouns, thing_prior, trust_in
from cbir.core.overlaps import overlaps
from cbir.core.vectors import unit
from cbir.features.thing_records import BLOCKS, CUE_BLOCK, WIDTH, thing_boxes
from cbir.learning import objects
from cbir.learning.bags import Bags

_POINTED_SCALE = 1.5
"""Where a box or words say that a thing is meant, its blocks count so many times as much as a region's."""
_SURROUND, _CUES, _CUES_POWER = 0.5, 0.07, 0.4
"""These scale the surround and the cues. Sizes and shapes count more, as a power of the number of boxes."""
_BLOCK_POWER = 0.8
"""A kind of feature is weighed by this power of how far it sets the keys apart."""
_NEAR_MISS = 0.1
"""A thing whose IoU with a person's box is above this, but too low to fit, is a part or a group."""
_MISS_WEIGHT, _COMPLETE_MISS_WEIGHT = 0.2, 2.0
"""A yes's wrong boxes weigh this much against its right ones, and more once all of those are known."""
_RIVALS, _MISSES = 4, 16
"""Only so many things of a picture, and so many wrong boxes of a yes, are near enough to move the fit."""
_PARTS = [*BLOCKS, CUE_BLOCK]
_WIDTHS = [part.stop - part.start for part in _PARTS]


class ThingExamples:
    """`start` and `prior` are points among things that were scaled by `scale`.

    `words` is the point of the concept's words, if it has any. `crop` is as `Nouns.fitting` takes it.
    """

    def __init__(
        self, things: SampledThings, words: np.ndarray | None, nouns: Nouns, crop: np.ndarray | None
    ) -> None:
        self.source, self._sample = things, things.sample
        boxes = max(1, sum(len(each.keys) for each in things.boxed.values()))
        weights = np.array([1, 1, 1, _SURROUND, _CUES * boxes**_CUES_POWER], np.float32)
        self.trust = 0.0 if words is None else trust_in(things, words)
        self._keys = things.keys(words if self.trust == 1 else None, weights.repeat(_WIDTHS))
        key = self._keys.sum(axis=0) / max(1, len(self._keys))
        prior = thing_prior(words, self.trust, nouns.fitting(things, key, crop), boxes)

        # One pass over the things scores the prior and each block of the mean key.
        parts = np.eye(len(_PARTS), dtype=np.float32).repeat(_WIDTHS, axis=1) * key
        scores = things.scores(np.vstack([parts, prior]))
        weights[:3] = self._block_weights(scores[:, :3] / np.linalg.norm(parts[:3], axis=1).clip(1e-6))
        weights *= 1 + (_POINTED_SCALE - 1) * max(self._sample.boxed, self.trust)
        self.scale, self.start_scores = weights.repeat(_WIDTHS), scores[:, :-1] @ weights**2 + scores[:, -1]
        self.prior = prior / self.scale
        self.start = self.prior + key * self.scale

    def _block_weights(self, scores: np.ndarray) -> np.ndarray:
        """Return Eq. 2's weight for the first three blocks, given every thing's likeness to the keys in each.

        Each key is compared with the mean of the rest, so that it cannot vouch for itself.
        """
        keys, others = self._keys, self._sample.having("no", "random")
        if len(keys) < 2 or not len(others):
            return np.ones(3)
        rest = keys.sum(axis=0) - keys
        own = [(unit(rest[:, block]) * keys[:, block]).sum(axis=1).mean() for block in BLOCKS[:3]]
        leads = (own - np.median(self.source.records.max(scores)[others], axis=0)) / (
            scores.std(axis=0) + 1e-6
        )
        weights = leads.clip(0.2) ** (_BLOCK_POWER * (len(keys) - 1) / (len(keys) + 1))
        return weights / np.sqrt(np.mean(weights**2))

    def bags(self, weights: np.ndarray, earlier: np.ndarray | None) -> tuple[Bags, np.ndarray, np.ndarray]:
        """Return the examples' scaled bags, pictures and weights, given the weight of each picture.

        The negatives are those that the start scores highest and, if given, those that an earlier point does.
        """
        rankings = [self.start_scores, *([] if earlier is None else self.source.scores(earlier[None]).T)]
        members, picture, shares = zip(*self._members(weights, rankings), strict=True)
        bags = Bags.bare(
            self.source.vectors(np.concatenate(members)), np.array([len(each) for each in members])
        )
        for row, i, share in zip(bags.starts, picture, shares, strict=True) if self._sample.is_scant else ():
            # So few pictures cannot show which thing they share, so each is its expected key instance.
            if share > 0 and i in self.source.yes and i not in self.source.boxed:
                bags.instances[row] = self._keys[i]
        return Bags.bare(bags.instances * self.scale, bags.sizes), np.array(picture), np.array(shares)

    def _members(
        self, weights: np.ndarray, rankings: list[np.ndarray]
    ) -> Iterator[tuple[np.ndarray, int, float]]:
        """Yield each example's rows, picture and weight."""
        records, sample, boxed = self.source.records, self._sample, self.source.boxed
        leading = np.unique([records.strongest(each, _RIVALS) for each in rankings])
        leaders = np.split(leading, np.searchsorted(leading, records.starts[1:]))
        per_box = weights[list(boxed)].sum() / max(1, sum(len(each.keys) for each in boxed.values()))

        def hardest(rows: np.ndarray, count: int) -> np.ndarray:
            return np.unique([rows[np.argsort(-each[rows])[:count]] for each in rankings])

        for i, (row, weight) in enumerate(zip(sample.rows, weights.tolist(), strict=True)):
            if row.refused and row.verdict != "no":
                fit = overlaps(thing_boxes(records.bag(i)), np.array(row.refused)).max(axis=1)
                refused = np.flatnonzero(fit >= min(SAME_OBJECT, fit.max()))
                yield hardest(records.starts[i] + refused, _RIVALS), i, -abs(weight)
            if i in boxed:
                rows, _, fits, keys = boxed[i]
                for key, fit in zip(keys, fits.T, strict=False):
                    right = np.union1d([key], rows[(fit > SAME_OBJECT) & row.complete])
                    yield from ((each, i, per_box / len(right)) for each in right[:, None])
                fit = fits.max(axis=1)
                wrong = rows[(fit < LEAST_FIT) & (row.complete | (fit > _NEAR_MISS))]
                misses = hardest(np.setdiff1d(wrong, keys), _MISSES + len(keys))
                total = per_box * len(keys) * (_COMPLETE_MISS_WEIGHT if row.complete else _MISS_WEIGHT)
                yield from ((each, i, -total / len(misses)) for each in misses[:, None] if total)
            elif sample.roles[i] == "guess" or (row.relevant and sample.is_scant):
                yield leaders[i][[rankings[-1][leaders[i]].argmax()]], i, weight
            elif weight and row.verdict != "open":
                yield leaders[i], i, weight

    def edges(self) -> np.ndarray:
        """Fit the regression from a proposal to the box that a person would give, as (4, WIDTH + 1)."""
        things, pairs = self.source, [(np.zeros(0, np.intp), np.zeros((0, 4)))]
        for rows, boxes, fits, keys in things.boxed.values():
            near = (fits.max(axis=1) > LEAST_FIT) & (fits.argmax(axis=1) < len(keys))
            pairs.append((rows[near], boxes[fits.argmax(axis=1)[near]]))
        rows, boxes = (np.concatenate(each) for each in zip(*pairs, strict=True))
        scale = np.where(np.arange(WIDTH) < CUE_BLOCK.start, 1, _SURROUND).astype(np.float32)
        found = objects.fit_edges(
            things.vectors(rows) * scale, thing_boxes(things.records.instances[rows]), boxes
        )
        weights = found[:, :-1] * scale
        return np.column_stack([weights, found[:, -1] - weights @ things.mean])
