"""Words give the thing's point a prior. Where a concept has none that fit, an everyday noun may."""

from typing import NamedTuple

import numpy as np

from cbir.concepts.sampled_things import SampledThings
from cbir.core.vectors import standardised
from cbir.features.thing_records import BLOCKS, OBJECTNESS, WIDTH, thing_vectors, word_points
from cbir.models.nouns import nouns

_WORDS, _NOUN = 7.0, 5.0
"""The prior lies so far out along the point of a person's words, and along that of a guessed noun."""
_DETECTOR_SHARE = 0.62
"""The detector has this share of the prior, since a part of an object has the patches of the whole."""
_OBJECTNESS = 0.04
"""For each unit of the prior's length, a z-score of objectness adds this much to a thing's score."""
_HALF_LIFE = 12
"""So many boxes halve the prior, since they say better than words what is meant."""
_DECISIVE, _SURE = 4.0, 5.5
"""Nouns share by a softmax of this sharpness on their z-scores, and from the second are trusted in full."""
_TOO_WIDE = 0.25
"""Trust in a noun falls once the noes fit it to within this share of how well the keys do."""


def trust_in(things: SampledThings, words: np.ndarray) -> float:
    """Return, from 0 to 1, how far the yeses stand out by their likeness to words, which may be a code."""
    if not things.yes or len(others := things.sample.having("random", "no")) < 2:
        return 1.0
    best = things.records.max(things.scores(words[None])[:, 0])
    lead = (best[things.yes].mean() - np.median(best[others])) / (best[others].std() + 1e-6)
    return float(np.clip(lead - 0.5, 0, 1))


class Nouns(NamedTuple):
    """These are the nouns' (n, WIDTH) points, and the (2, n) spread of usual things' fit in two blocks."""

    points: np.ndarray
    spreads: np.ndarray

    @classmethod
    def among(cls, usual: np.ndarray) -> Nouns:
        vectors, points = thing_vectors(usual), word_points(nouns())
        return cls(
            points,
            np.array([(vectors[:, each] @ points[:, each].T).std(axis=0) + 1e-6 for each in BLOCKS[:2]]),
        )

    def fitting(self, things: SampledThings, key: np.ndarray, crop: np.ndarray | None) -> np.ndarray:
        """Return the point of the noun that fits the mean key, scaled by how far one does.

        A noun knows of more kinds of chair than a few examples do. `crop` is the vector of an example's box
        as a picture of its own, which gives a third opinion.
        """
        if not things.boxed:
            return np.zeros(WIDTH, np.float32)
        opinions = list([self.points[:, each] @ key[each] for each in BLOCKS[:2]] / self.spreads)
        opinions += [] if crop is None else [1.5 * standardised(nouns().encoder[:, 0] @ crop)]
        fits = np.mean(opinions, axis=0)
        shares = np.exp(_DECISIVE * (fits - fits.max()))
        point, trust = shares @ self.points / shares.sum(), np.clip(fits.max() / _SURE, 0, 1) ** 2
        if len(noes := things.sample.having("no")[:30]):
            # If the noes hold such things too, the noun is too wide: a sign, but not this one.
            refused = np.median(things.best(point[None], noes)) / max(key @ point, 1e-6)
            trust *= np.clip((1 - refused) / _TOO_WIDE, 0, 1)
        return (point * trust * things.sample.boxed / len(things.yes) ** 0.5).astype(np.float32)


def thing_prior(words: np.ndarray | None, trust: float, noun: np.ndarray, boxes: int) -> np.ndarray:
    """Return the prior of the thing's point, before any scaling of the features."""
    prior = _NOUN * (1 - trust) * noun + (0 if words is None else _WORDS * trust * words)
    prior[OBJECTNESS] = _OBJECTNESS * (np.linalg.norm(prior) + 2)
    prior[BLOCKS[0]] *= 2 * _DETECTOR_SHARE
    prior[BLOCKS[1]] *= 2 * (1 - _DETECTOR_SHARE)
    return prior / (1 + boxes / _HALF_LIFE)
