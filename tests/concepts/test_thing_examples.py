"""What MPDD is given to learn from, on made-up things."""

import numpy as np
import pytest

from cbir.concepts.fitting import _likely_positives
from cbir.concepts.sample import Sample
from cbir.concepts.sampled_things import SampledThings
from cbir.concepts.thing_examples import ThingExamples
from cbir.concepts.wording import Nouns
from cbir.core.boxes import Box
from cbir.core.vectors import unit
from cbir.features.thing_records import BLOCKS, CODED, THING, WIDTH
from cbir.learning.bags import Bags
from cbir.storage.marks import MarkRow

OBJECT, PART, ELSEWHERE = Box(0.1, 0.1, 0.3, 0.3), Box(0.1, 0.1, 0.2, 0.2), Box(0.6, 0.6, 0.8, 0.8)


def picture(rng, kind=None):
    """Return ten things. The first is round OBJECT and has the signs of `kind`; the second is its part."""
    levels = rng.integers(4, size=(10, CODED))
    if kind is not None:
        levels[0] = np.where(kind[:CODED], 3 * (kind[:CODED] > 0), levels[0])
    things = np.zeros(10, THING)
    things["codes"] = (levels.reshape(10, 4, -1) << np.arange(0, 8, 2)[:, None]).sum(axis=1)
    things["box"] = np.array([OBJECT, PART, *[ELSEWHERE] * 8]) * 50_000
    return things


def in_block(rng, block):
    kind = np.zeros(WIDTH, np.float32)
    kind[block] = unit(rng.normal(size=block.stop - block.start))
    return kind


@pytest.fixture(scope="module")
def nouns():
    return Nouns.among(np.concatenate([picture(np.random.default_rng(i)) for i in range(30)]))


def examples(rng, nouns, answers, words=None):
    """answers: each picture's row and kind. Forty random pictures follow them."""
    rows, kinds = zip(*answers, *[(MarkRow(0, "cleared"), None)] * 40, strict=True)
    roles = np.array([{"yes": "yes", "cleared": "random"}.get(row.verdict, "no") for row in rows])
    sample, records = (
        Sample(list(rows), roles, np.ones(len(rows))),
        Bags.of([picture(rng, each) for each in kinds]),
    )
    return ThingExamples(SampledThings(sample, records, np.zeros(WIDTH, np.float32)), words, nouns, None)


BOXED = MarkRow(0, "yes", (OBJECT,))


@pytest.mark.parametrize("telling", range(3))
def test_the_kind_of_feature_that_the_keys_share_counts_most(nouns, telling):
    rng = np.random.default_rng(telling)
    scale = examples(rng, nouns, [(BOXED, in_block(rng, BLOCKS[telling]))] * 5).scale
    weights = sorted((scale[block.start], i) for i, block in enumerate(BLOCKS[:3]))
    assert weights[-1][1] == telling and weights[-1][0] > 2 * weights[-2][0]


def test_words_count_only_if_the_yeses_bear_them_out(nouns):
    rng = np.random.default_rng(0)
    kind, code = in_block(rng, BLOCKS[0]), in_block(rng, BLOCKS[0])
    apt, idle = (examples(rng, nouns, [(BOXED, kind)] * 12, words) for words in (kind, code))
    assert apt.trust == 1 and apt.prior @ kind > 1
    assert idle.trust < 0.2


def test_a_noun_that_fits_is_a_prior_until_the_noes_fit_it_too(nouns):
    rng, noun = np.random.default_rng(0), nouns.points[7]
    alone = examples(rng, nouns, [(BOXED, noun)])
    refuted = examples(rng, nouns, [(BOXED, noun), *[(MarkRow(0, "no"), noun)] * 3])
    assert unit(alone.prior * alone.scale) @ unit(noun) > 0.9
    assert np.linalg.norm(refuted.prior[:CODED]) < 0.1 * np.linalg.norm(alone.prior[:CODED])


@pytest.mark.parametrize(
    ("row", "positives", "negatives"),
    [
        (BOXED, 1, 1),
        (BOXED._replace(complete=True), 1, 9),
        (BOXED._replace(refused=(ELSEWHERE,)), 1, 5),
        (MarkRow(0, "open", refused=(OBJECT,)), 0, 1),
    ],
)
def test_an_answer_teaches_only_of_the_things_that_it_is_about(nouns, row, positives, negatives):
    found = examples(np.random.default_rng(0), nouns, [(row, None)])
    bags, pictures, weights = found.bags(found.source.sample.weights(np.zeros(41, bool)), None)
    assert [bags.sizes[(pictures == 0) & (sign * weights > 0)].sum() for sign in (1, -1)] == [
        positives,
        negatives,
    ]


def test_yeses_with_no_box_are_about_what_they_share(nouns):
    rng = np.random.default_rng(0)
    kind = in_block(rng, BLOCKS[2])
    found = examples(rng, nouns, [(MarkRow(0, "yes"), kind)] * 2)
    points, odds = found.source.meanings
    assert (points @ kind).argmax() == odds.argmax() and len(odds) > 3
    assert unit(found.start[BLOCKS[2]]) @ kind[BLOCKS[2]] > 0.6


def test_a_random_picture_that_is_like_the_yeses_is_no_negative():
    roles = np.array(["yes", "no", *["random"] * 4])
    sample = Sample([MarkRow(0, "cleared")] * 6, roles, np.ones(6))
    assert np.flatnonzero(_likely_positives(sample, np.array([10, 9, 0, 1, 8, 0]))).tolist() == [4]
