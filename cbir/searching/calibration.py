"""Moves a search's scores so that 0 parts the matches from the rest."""

import numpy as np

from cbir.features.space import unit
from cbir.features.thing_space import BLOCKS
from cbir.images import Images
from cbir.learning import line
from cbir.learning.bags import Bags
from cbir.learning.mpdd import Concept
from cbir.models.nouns import nouns, phrase
from cbir.ranking.corpus import Corpus
from cbir.ranking.ranker import DEPTH

_LIKELY, _SURE = 0.2, 0.3
"""How well a thing is named. A region or a whole picture is scaled to compare."""
_REGION, _WHOLE = 0.75, 1.2
_SAMPLE = 1000
_NOES = 100


def calibrated(corpus: Corpus, concept: Concept, yes: list[int], no: list[int]) -> Concept:
    scores = corpus.census(concept).without(yes + no).scores
    return (
        concept.shifted(-line.valley(scores, corpus.bags.scores(concept, no[-_NOES:])))
        if len(scores)
        else concept
    )


def held_to_words(corpus: Corpus, images: Images, concept: Concept, text: str, marked: list[int]) -> Concept:
    """With no yes yet, a search has no more matches than there is reason for: of something absent, none."""
    ranking = corpus.rank(concept, DEPTH, marked)
    leaders = ranking.ids[:DEPTH]
    rest = np.setdiff1d(corpus.sample(_SAMPLE), np.append(leaders, marked))
    if not len(leaders):
        return concept
    strengths = _strengths(
        corpus, images, text, corpus.bags(np.append(leaders, rest)), concept.things is not None
    )
    each = (corpus.size - len(marked) - len(leaders)) / max(1, len(rest))
    weights = np.repeat([1, each], [len(leaders), len(rest)])
    most = int(line.most_matches(weights @ (strengths > _SURE), weights @ (strengths > _LIKELY), corpus.size))
    scores = ranking.scores
    if most >= len(scores):
        if len(scores) + len(marked) >= corpus.size:
            return concept
        census = np.sort(corpus.census(concept).scores)[::-1]
        scores, most = census, min(len(census) - 1, most * len(census) // corpus.size)
    return concept.shifted(-max(0, float(scores[most]) + 1e-3))


def _strengths(corpus: Corpus, images: Images, text: str, bags: Bags, by_things: bool) -> np.ndarray:
    known, space, everything = nouns().encoder, corpus.space, [slice(None)]
    # All texts have much in common, and that part says nothing.
    texts = np.concatenate([images.text_vector(phrase(text))[None], known])
    texts = unit(texts) - known.mean(axis=0)
    (regions, among_regions), (wholes, among_wholes) = space.word_views(bags, texts)
    parts = _REGION * line.named(regions, among_regions[0], among_regions[1:], everything)
    if by_things and corpus.bags.thing_space:
        point = corpus.bags.thing_space.word_points(images.words(text))
        close = line.named(bags.of_things, point, corpus.bags.nouns, BLOCKS[:2])
        parts = np.where(bags.of_things.sizes > 0, close, parts)
    return np.maximum(parts, _WHOLE * line.named(wholes, among_wholes[0], among_wholes[1:], everything))
