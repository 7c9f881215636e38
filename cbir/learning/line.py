"""Where the line between matches and the rest belongs."""

import numpy as np

from cbir.learning.bags import Bags

_BLUR = 0.22
_STAY = 0.4
_RELATED = 0.7
_COMMON = 0.01
_SMALL_SAMPLE = 200


def valley(scores: np.ndarray, refused: np.ndarray) -> float:
    """The clearest dip in the (n,) scores' density, if there is one near enough to 0.

    Learning takes random pictures for negatives, so it cuts through the matches of anything common.
    refused: the scores of the pictures marked no. A dip among or below them only sets look-alikes apart.
    """
    places = np.linspace(-5, 3, 81)
    apart = (places[:, None] - scores) / max(_BLUR * float(scores.std()), 1e-6)
    density = np.exp(-(apart**2) / 2).sum(axis=1) + 1
    rim = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    merit = (rim - density) / np.sqrt(rim) - _STAY * np.abs(places)
    floor = min(0, float(np.quantile(refused, 0.9)) / 2) if len(refused) else -np.inf
    return float(places[np.where(places >= floor, merit, -np.inf).argmax()])


def named(bags: Bags, point: np.ndarray, nouns: np.ndarray, blocks: list[slice]) -> np.ndarray:
    """(n_bags,) how well the words at `point` name a bag's nearest instance; 0 if another noun does better.

    A picture always holds something nearest to the words, but a cow is more a "cow" than a "giraffe".
    Each of the blocks has to agree. nouns: (m, d), of which those close to the words are no rivals.
    """
    strengths, held = np.zeros(len(bags)), np.flatnonzero(bags.sizes)
    bags = bags if len(held) == len(bags) else bags.take(held)
    if len(held):
        nearest = bags.at(bags.argmax(bags.dot(point)))
        rivals = nouns[nouns @ point < _RELATED * (point @ point)]
        fits = np.array([nearest[:, block] @ point[block] for block in blocks])
        bars = np.array([(nearest[:, block] @ rivals[:, block].T).max(axis=1) for block in blocks])
        strengths[held] = fits.min(axis=0) * (fits > bars).all(axis=0)
    return strengths


def most_matches(sure: float, likely: float, size: int) -> float:
    """How many pictures words may match, where so many of `size` surely and likely show what they name.

    A few such pictures are found for anything. Only many say that others like them match too.
    """
    return sure + likely * (likely / (size + _SMALL_SAMPLE) / _COMMON) ** 4
