"""Relevance feedback on bags that have things: one diverse density over things, regions and the whole."""

from dataclasses import replace

import numpy as np

from cbir.learning import feedback, keys, mpdd
from cbir.learning.bags import Bags
from cbir.learning.evidence import Evidence
from cbir.learning.mpdd import Concept
from cbir.learning.space import Space, unit
from cbir.learning.thing_space import BLOCKS, WIDTH

_WEIGHT = 1.5
"""Of each block of a thing, where a region's neural block has 1."""
_START = 0.5
_TEXT_ANCHOR = 8
_NOUN_ANCHOR, _DECISIVE, _SURE, _WIDE = 10, 3, 5, 4
_RIVALS = 4
"""Things of a negative bag that learning looks at: the rest hardly move its maximum."""
_HOPEFULS = 8
_POWER = 0.5
_PULL = 1.5
_UNTOLD, _LEAST = 0.4, 0.05
_CLEAR, _HARD, _ENOUGH_REFUSED = 2.5, 2.5, 4
_OWN = 0.5
_SURELY = 0.38
_LENIENCE = 0.5


def block_weights(keys: np.ndarray, others: Bags) -> np.ndarray:
    """(WIDTH,) Eq. 2's weight for each kind of feature: how far it sets the keys apart from other things.

    Each of the (n, WIDTH) keys is compared with the mean of the rest, so that it cannot vouch for itself.
    """
    if len(keys) < 2 or not len(others):
        return np.ones(WIDTH, np.float32)
    leads = []
    for block in BLOCKS:
        own, total = keys[:, block], keys[:, block].sum(axis=0)
        scores = others.instances[:, block] @ unit(total)
        lead = (unit(total - own) * own).sum(axis=1).mean() - np.median(others.max(scores))
        leads.append(max(0.2, lead / max(scores.std(), 1e-6)))
    weights = np.power(leads, _POWER * (len(keys) - 1) / (len(keys) + 1))
    weights /= np.sqrt(np.mean(weights**2))
    return np.repeat(weights, [block.stop - block.start for block in BLOCKS]).astype(np.float32)


def _lead(positives: Bags, keys: np.ndarray, others: Bags) -> float:
    """How far above the others' scores the positives' lie, each scored by the mean of the other keys."""
    total = keys.sum(axis=0)
    own = positives.max((unit(total - keys)[positives.owner] * positives.instances).sum(axis=1))
    scores = others.max(others.instances @ unit(total))
    return max(0.2, float(own.mean() - np.median(scores)) / max(float(scores.std()), 1e-6))


def share(evidence: Evidence) -> float:
    """How much of a score comes from the concept with things; the rest is that of the regions alone.

    A box or words say that a thing is meant. Without them it may be the scene, and the positives tell:
    do they share things more than they share their whole blocks?
    """
    if evidence.boxed or evidence.thing_text is not None:
        return 1
    positives, others, refused = (
        evidence.positives,
        evidence.background.detailed(),
        evidence.negatives.detailed(),
    )
    if len(positives) < 2 or len(others) < 2:
        return _UNTOLD
    blends = keys.blends(positives.of_things, evidence.merits)

    def leads(rivals: Bags) -> tuple[float, float]:
        scenes, other_scenes = (
            Bags.bare(bags.whole, np.ones(len(bags), np.intp)) for bags in (positives, rivals)
        )
        return _lead(positives.of_things, blends, rivals.of_things), _lead(
            scenes, scenes.instances, other_scenes
        )

    # Where the scene alone sets the positives well apart, things can only add noise.
    by_things, by_scenes = leads(others)
    found = by_things / by_scenes * (_CLEAR / max(by_scenes, 1)) ** 2.5 / 2
    if len(refused) >= _ENOUGH_REFUSED:
        found *= min(1, np.divide(*leads(refused)) / _HARD) ** 2
    return float(np.clip(found, _LEAST, 1))


def _starts(positives: Bags, merits: np.ndarray, blends: np.ndarray, count: int) -> np.ndarray:
    """(k, WIDTH): the mean of what the positives are about and, without boxes, other readings."""
    if not len(positives):
        return np.zeros((1, WIDTH), np.float32)
    mean = blends.mean(axis=0, keepdims=True)
    if (positives.sizes == 1).any():
        return mean
    others = positives.instances[keys.readings(positives, merits, count - 1)]
    return np.vstack([mean, _OWN * others + (1 - _OWN) * mean])


def naming(keys: np.ndarray, nouns: np.ndarray, others: Bags, refused: Bags | None = None) -> np.ndarray:
    """(WIDTH,) the point of the noun that fits the keys, as far as one does.

    A noun knows of more kinds of chair than a few examples do.
    """
    mean, sample = keys.mean(axis=0), others.instances[::9]
    # Both models have to see it: a wrong noun is far worse than none.
    fits = np.min(
        [
            nouns[:, block] @ mean[block] / (sample[:, block] @ nouns[:, block].T).std(axis=0).clip(1e-6)
            for block in BLOCKS[:2]
        ],
        axis=0,
    )
    shares = np.exp(_DECISIVE * (fits - fits.max()))
    point = shares @ nouns / shares.sum()
    trust = np.clip(fits.max() / _SURE, 0, 1) ** 2
    if refused is not None and len(refused):
        # If the pictures marked no hold such things too, the noun is too wide: a sign, but not this one.
        trust *= np.clip(
            _WIDE * (1 - np.median(refused.max(refused.instances @ point)) / max(mean @ point, 1e-6)), 0, 1
        )
    return point * trust


def _unlike(background: Bags, keys: np.ndarray, weights: np.ndarray) -> Bags:
    """Without the random pictures that hold a thing so like the keys that they are surely no negatives."""
    if not (len(keys) and len(background)):
        return background
    point = keys.mean(axis=0) * weights**2
    scores = background.of_things.max(background.of_things.instances @ point)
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
    starts, weights = (
        _starts(positives, evidence.merits, blends, points),
        _WEIGHT * block_weights(blends, others),
    )
    if evidence.thing_text is not None:
        starts = starts + _TEXT_ANCHOR * evidence.thing_text
    elif evidence.nouns is not None and len(others):
        starts = starts + _NOUN_ANCHOR * (0.4 + 0.6 * evidence.boxed) * naming(
            blends, evidence.nouns, others, evidence.negatives.of_things
        )

    def cut(bags: Bags, count: int) -> Bags:
        things = bags.of_things
        kept = things.strongest(things.instances @ (starts * weights**2).T, count)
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
