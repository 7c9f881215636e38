"""Keeps words from matching what is not there, although some pictures are always nearest to them."""

from collections.abc import Sequence

import numpy as np

from cbir.core.vectors import unit
from cbir.features.records import neural
from cbir.features.thing_records import BLOCKS, ThingWeights, thing_vectors, word_points
from cbir.images import Images
from cbir.models.nouns import nouns, phrase
from cbir.ranking.corpus import Corpus
from cbir.ranking.scorer import Scorer, Stored
from cbir.storage.marks import MarkRow

_LEADERS = 10
_RELATED = 0.7
"""A noun whose cosine with the words is above this is no rival to them."""
_THING_FIT, _WHOLE_FIT = 0.3, 0.2
"""The words name a thing, or a whole picture, only when their cosine with it is above these."""


def held_to_words(
    images: Images, corpus: Corpus, scorer: Scorer, words: str, answers: Sequence[MarkRow]
) -> Scorer:
    """Unless the words name most of the leading pictures, raise the line until only so many are above it."""
    ranking = corpus.rank(scorer, _LEADERS, [row.picture for row in answers]).take(slice(_LEADERS))
    if not len(ranking.ids):
        return scorer
    stored = corpus.bags.stored(ranking.ids)
    named = _names_whole(images, corpus, words, stored)
    if scorer.uses_things:
        named[stored.things.sizes > 0] |= _names_thing(images, words, stored)
    if 2 * named.sum() > len(named):
        return scorer
    return scorer.calibrated(1, max(0, float(ranking.scores[named.sum()]) + 1e-3))


def _preferred(vectors: np.ndarray, point: np.ndarray, others: np.ndarray, least: float) -> np.ndarray:
    """Tell which (n, d) vectors fit a unit point well, and better than they fit any unrelated one."""
    rivals = others[others @ point < _RELATED]
    return vectors @ point > (vectors @ rivals.T).max(axis=1, initial=least)


def _names_whole(images: Images, corpus: Corpus, words: str, stored: Stored) -> np.ndarray:
    known = nouns().encoder[:, 0]
    # All texts have much in common, and that part says nothing.
    point, others = (
        unit(each - known.mean(axis=0)) for each in (unit(images.text_vector(phrase(words))[0]), known)
    )
    return _preferred(unit(neural(stored.bags.whole) - corpus.space.whole[0]), point, others, _WHOLE_FIT)


def _names_thing(images: Images, words: str, stored: Stored) -> np.ndarray:
    """Tell for each detailed picture whether both models name its nearest thing by the words."""
    things, point = stored.things.take(np.flatnonzero(stored.things.sizes)), word_points(images.words(words))
    nearest = thing_vectors(
        things.instances[things.argmax(ThingWeights(point[None])(things.instances)[:, 0])]
    )
    others = word_points(nouns())
    return np.all(
        [_preferred(nearest[:, each], point[each], others[:, each], _THING_FIT) for each in BLOCKS[:2]],
        axis=0,
    )
