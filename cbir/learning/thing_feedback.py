"""Relevance feedback on bags that have things: one diverse density over things, regions and the whole."""

from dataclasses import replace

import numpy as np

from cbir.features.space import Space
from cbir.features.thing_space import WIDTH
from cbir.learning import feedback, keys, mpdd
from cbir.learning.bags import Bags
from cbir.learning.evidence import Evidence
from cbir.learning.kinds import block_weights
from cbir.learning.mpdd import Concept
from cbir.learning.naming import naming

_WEIGHT = 1.5
"""Of each block of a thing, where a region's neural block has 1."""
_START, _PULL, _LENIENCE = 0.5, 1.5, 0.5
"""The start's scale; how many times as hard as for regions it pulls; and what is added to every score."""
_TEXT_ANCHOR, _NOUN_ANCHOR = 8, 10
_RIVALS, _HOPEFULS = 4, 8
"""Things of a negative and of a positive bag that learning looks at: the rest hardly move its maximum."""
_OWN = 0.5
"""A reading's share in its start; the rest is the positives' mean."""
_SURELY = 0.38
"""Of the way from a usual picture's score to the keys' own."""


def _starts(positives: Bags, merits: np.ndarray, blends: np.ndarray, count: int) -> np.ndarray:
    """(k, WIDTH): the mean of what the positives are about and, without boxes, other readings."""
    if not len(positives):
        return np.zeros((1, WIDTH), np.float32)
    mean = blends.mean(axis=0, keepdims=True)
    if (positives.sizes == 1).any():
        return mean
    others = positives.instances[keys.readings(positives, merits, count - 1)]
    return np.vstack([mean, _OWN * others + (1 - _OWN) * mean])


def _unlike(background: Bags, keys: np.ndarray, weights: np.ndarray) -> Bags:
    """Without the random pictures that hold a thing so like the keys that they are surely no negatives."""
    if not (len(keys) and len(background)):
        return background
    point = keys.mean(axis=0) * weights**2
    scores = background.of_things.max(background.of_things.dot(point))
    usual = np.quantile(scores, 0.3)
    return background.take(np.flatnonzero(scores <= usual + _SURELY * max(0, (keys @ point).mean() - usual)))


def learn(
    space: Space, evidence: Evidence, neighbours: Bags | None = None, points: int = mpdd.POINTS
) -> Concept:
    """As `feedback.learn`, from the bags that have things. Every positive must."""
    evidence = replace(
        evidence, negatives=evidence.negatives.detailed(), background=evidence.background.detailed()
    )
    others = Bags.join(
        [
            evidence.negatives.of_things.take(range(len(evidence.negatives))[-60:]),
            evidence.background.of_things,
        ]
    )
    positives = evidence.positives.of_things
    blends = keys.blends(positives, evidence.merits)
    starts = _starts(positives, evidence.merits, blends, points)
    weights = _WEIGHT * block_weights(blends, others)
    if evidence.thing_text is not None:
        starts = starts + _TEXT_ANCHOR * evidence.thing_text
    elif evidence.nouns is not None and len(others):
        noun = naming(blends, evidence.nouns, others, evidence.negatives.of_things)
        starts = starts + _NOUN_ANCHOR * (0.4 + 0.6 * evidence.boxed) * noun

    def cut(bags: Bags, count: int) -> Bags:
        things = bags.of_things
        kept = things.strongest(things.dot(starts * weights**2), count)
        return replace(bags, things=Bags.bare(kept.instances * weights, kept.sizes))

    evidence = replace(
        evidence,
        positives=cut(evidence.positives, _HOPEFULS),
        negatives=cut(evidence.negatives, _RIVALS),
        background=cut(_unlike(evidence.background, blends, weights), _RIVALS),
    )
    near = None if neighbours is None else cut(neighbours.detailed(), 1)
    concept = feedback.learn(space, evidence, near, points, _START * starts * weights, _PULL)
    assert concept.things is not None
    return replace(concept, things=concept.things * weights).shifted(_LENIENCE)


def with_fallback(concept: Concept, coarse: Concept, sample: Bags) -> Concept:
    """Bags without things get `coarse`'s score, moved and stretched to spread as the concept's own does."""
    sample = sample.detailed()
    fine, rough = concept.scores(sample), coarse.scores(sample)
    gain = float(fine.std() / rough.std()) if len(sample) > 2 and rough.std() else 1
    bias = (coarse.bias - float(rough.mean())) * gain + float(fine.mean())
    return replace(concept, coarse=Concept(coarse.points * gain, coarse.whole * gain, bias))
