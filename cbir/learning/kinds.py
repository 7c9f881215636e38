"""How much each kind of feature counts in one search: Eq. 2's weights, learned from its positives."""

import numpy as np

from cbir.features.space import unit
from cbir.features.thing_space import BLOCKS, WIDTH
from cbir.learning import keys
from cbir.learning.bags import Bags
from cbir.learning.evidence import Evidence

_POWER = 0.5
_UNTOLD, _LEAST = 0.4, 0.05
"""The things' share of a score while one example cannot tell, and at the least."""
_CLEAR = 2.5
"""A lead, in standard deviations, that sets the positives well apart."""
_HARD, _ENOUGH_REFUSED = 2.5, 4
"""Things count in full if their lead over so many noes is so many times the scene's."""


def block_weights(keys: np.ndarray, others: Bags) -> np.ndarray:
    """(WIDTH,) Eq. 2's weight for each kind of feature: how far it sets the keys apart from other things.

    Each of the (n, WIDTH) keys is compared with the mean of the rest, so that it cannot vouch for itself.
    """
    if len(keys) < 2 or not len(others):
        return np.ones(WIDTH, np.float32)
    leads, points = [], np.zeros((len(BLOCKS), WIDTH), np.float32)
    for block, point in zip(BLOCKS, points, strict=True):
        point[block] = unit(keys[:, block].sum(axis=0))
    for block, scores in zip(BLOCKS, others.dot(points).T, strict=True):
        own, total = keys[:, block], keys[:, block].sum(axis=0)
        lead = (unit(total - own) * own).sum(axis=1).mean() - np.median(others.max(scores))
        leads.append(max(0.2, lead / max(scores.std(), 1e-6)))
    weights = np.power(leads, _POWER * (len(keys) - 1) / (len(keys) + 1))
    weights /= np.sqrt(np.mean(weights**2))
    return np.repeat(weights, [block.stop - block.start for block in BLOCKS]).astype(np.float32)


def _lead(positives: Bags, keys: np.ndarray, others: Bags) -> float:
    """How far above the others' scores the positives' lie, each scored by the mean of the other keys."""
    total = keys.sum(axis=0)
    own = positives.max((unit(total - keys)[positives.owner] * positives.instances).sum(axis=1))
    scores = others.max(others.dot(unit(total)))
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
