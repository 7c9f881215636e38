"""Each method that works on things, on made-up bags where it alone decides the result."""

from dataclasses import replace

import numpy as np
import pytest

from cbir.core.overlaps import overlaps, suppressed
from cbir.core.presets import PRESETS
from cbir.features.records import StoredBags, region_type, whole_type
from cbir.features.space import Space, unit
from cbir.features.thing_records import BLOCKS as STORED
from cbir.features.thing_records import StoredThings, packed, thing_boxes, unpacked
from cbir.features.thing_space import BLOCKS, WIDTH, ThingSpace
from cbir.learning import keys, kinds, line, thing_feedback, thing_questions
from cbir.learning.bags import Bags
from cbir.learning.evidence import Evidence, Focus
from cbir.learning.mpdd import Concept, Density


class World:
    """Bags whose regions say nothing. A thing is one of some kinds, with noise in each block."""

    def __init__(self, seed, kinds=30):
        self.rng = np.random.default_rng(seed)
        self.kinds = self.rng.normal(size=(kinds, WIDTH))
        self.space = Space.fit(self._plain(20))

    def _plain(self, count):
        whole, regions = (np.zeros(count, kind(PRESETS["classic"])) for kind in (whole_type, region_type))
        whole["histogram"] = 1
        return StoredBags(whole, regions, np.ones(count, np.intp))

    def bags(self, *holding, others=0, count=1, noise=(1, 1, 1)):
        held = np.hstack(
            [np.tile(holding, (count, 1)), self.rng.integers(6, len(self.kinds), (count, others))]
        )
        vectors = self.kinds[held.astype(int).ravel()]
        blocks = [
            unit(vectors[:, block] + each * self.rng.normal(size=vectors[:, block].shape))
            for block, each in zip(BLOCKS, noise, strict=True)
        ]
        things = Bags.bare(np.hstack(blocks).astype(np.float32), np.full(count, held.shape[1]))
        return replace(self.space.embed(self._plain(count)), things=things)

    def evidence(self, positives, negatives=None):
        background = self.bags(others=6, count=60)
        negatives = background.take([]) if negatives is None else negatives
        priors = np.zeros(len(positives.things.instances))
        boxed = positives.things.sizes == 1
        return Evidence(
            positives,
            [Focus(np.ones(1), positives.bag(i)[0], each) for i, each in enumerate(boxed)],
            negatives,
            background,
            merits=keys.merits(positives.things, priors, negatives.things, background.things),
        )


def wins(concept, wanted, others):
    return (concept.scores(wanted)[:, None] > concept.scores(others)).mean()


def test_several_points_find_pictures_that_hold_two_things_together():
    found = []
    for world in map(World, range(5)):
        halves = Bags.join([world.bags(kind, others=5, count=15) for kind in (0, 1)])
        evidence = world.evidence(world.bags(0, 1, others=4, count=5), halves.take([0, 1, 2, 15, 16, 17]))
        both = world.bags(0, 1, others=4, count=30)
        found.append(
            [wins(thing_feedback.learn(world.space, evidence, points=k), both, halves) for k in (1, 3)]
        )
    one, three = np.mean(found, axis=0)
    assert three > 0.9 and three > one + 0.1


@pytest.mark.parametrize("seed", range(3))
def test_the_shared_thing_is_the_key_and_a_no_refutes_a_reading(seed):
    world = World(seed)
    evidence = world.evidence(world.bags(0, others=7, count=3))
    assert (evidence.positives.things.argmax(evidence.merits) % 8 == 0).all()
    evidence = world.evidence(world.bags(0, 1), world.bags(0, others=3, count=2))
    assert evidence.merits[1] > evidence.merits[0] + 2


@pytest.mark.parametrize("telling", range(3))
def test_a_search_learns_which_kind_of_feature_counts(telling, monkeypatch):
    world, noise = World(telling), np.where(np.arange(3) == telling, 2.5, 100)
    evidence = world.evidence(world.bags(0, count=6, noise=noise))
    wanted, others = (
        world.bags(0, others=30, count=150, noise=noise),
        world.bags(others=31, count=150, noise=noise),
    )
    weights = thing_feedback.block_weights(evidence.positives.things.instances, evidence.background.things)
    assert BLOCKS[telling].start == weights.argmax()
    learned = wins(thing_feedback.learn(world.space, evidence), wanted, others)
    monkeypatch.setattr(thing_feedback, "block_weights", lambda *_: np.ones(WIDTH, np.float32))
    assert learned > wins(thing_feedback.learn(world.space, evidence), wanted, others) + 0.02


def test_things_count_less_where_the_positives_share_their_scene():
    world = World(0)
    evidence = world.evidence(world.bags(0, others=5, count=4))

    def with_scenes(bags, alike):
        return replace(bags, whole=world.rng.normal(size=bags.whole.shape) + alike)

    background = with_scenes(evidence.background, 0)
    apart, together = (
        kinds.share(
            replace(evidence, positives=with_scenes(evidence.positives, alike), background=background)
        )
        for alike in (0, 3)
    )
    assert apart == 1 and together < 0.2


def test_a_noun_that_fits_widens_one_example():
    world = World(0)
    evidence = world.evidence(world.bags(0, noise=(2,) * 3))
    nouns = np.hstack([unit(world.kinds[:, block]) for block in BLOCKS]).astype(np.float32)
    wanted, others = (world.bags(*each, others=20, count=60, noise=(6,) * 3) for each in ([0], []))
    alone, named = (
        wins(thing_feedback.learn(world.space, each), wanted, others)
        for each in (evidence, replace(evidence, nouns=nouns))
    )
    assert named > alone + 0.1


@pytest.mark.parametrize("seed", range(3))
def test_mimlal_asks_about_each_reading_and_shows_its_thing(seed):
    """MPDD alone would ask about the many pictures that hold the commonest of the example's things."""
    world = World(seed)
    evidence = world.evidence(world.bags(0, 1, 2, 3))
    held = [0] * 20 + [1, 2, 3]
    candidates = Bags.join([world.bags(7, 8, kind, others=2) for kind in held])
    rows = thing_questions.open_readings(evidence)
    asked = thing_questions.ask_readings(evidence, rows, candidates.things, 4)
    assert sorted((held[bag], thing) for bag, thing in asked) == [(0, 2), (1, 2), (2, 2), (3, 2)]
    assert not len(
        thing_questions.open_readings(world.evidence(Bags.join([evidence.positives, world.bags(2)])))
    )


@pytest.mark.parametrize("seed", range(3))
def test_neither_half_of_a_half_detailed_collection_is_buried(seed):
    world = World(seed)
    bags = world.bags(others=6, count=600)
    bags = replace(bags, whole=world.rng.normal(size=bags.whole.shape))
    points, whole = np.zeros((1, bags.instances.shape[1])), world.rng.normal(size=bags.whole.shape[1]) / 99
    fine, coarse = Concept(points, whole, 5, world.rng.normal(size=(1, WIDTH))), Concept(points, whole, -5)
    concept = thing_feedback.with_fallback(fine, coarse, bags.take(range(100)))
    sizes = np.repeat([6, 0], 300)
    half = replace(bags, things=Bags.bare(bags.things.instances[:1800], sizes))
    order = np.argsort(-concept.scores(half))
    assert all(0.25 < (part < 300).mean() < 0.75 for part in (order[:100], order[-100:]))


def test_the_gradient_covers_things():
    world, rng = World(0), np.random.default_rng(1)
    bags = world.bags(others=4, count=6)
    bags = Bags(
        *(each.astype(float) if each.ndim > 1 else each for each in (bags.instances, bags.sizes, bags.whole)),
        bags.things,
    )
    start = Concept(
        rng.random((1, bags.instances.shape[1])),
        np.zeros(bags.whole.shape[1]),
        0,
        rng.normal(size=(2, WIDTH)) / 9,
    )
    density = Density(bags, np.array([1, -1] * 3), np.ones(6), start, world.space.squares)
    at = density.pack(start) + rng.normal(size=len(density.pack(start))) / 50
    way = rng.normal(size=len(at))
    slope = (density.loss(at + 1e-5 * way)[0] - density.loss(at - 1e-5 * way)[0]) / 2e-5
    assert slope == pytest.approx(density.loss(at)[1] @ way, rel=1e-3)


def test_a_mixed_concept_scores_the_mean_of_its_parts():
    world, rng = World(0), np.random.default_rng(0)
    bags = world.bags(others=3, count=5)
    bags = replace(bags, rows=rng.normal(size=bags.instances.shape))
    d, w = bags.instances.shape[1], bags.whole.shape[1]
    fine = Concept(rng.normal(size=(1, d)), rng.normal(size=w), 1, rng.normal(size=(2, WIDTH)))
    coarse = Concept(rng.normal(size=(3, d)), rng.normal(size=w), -2)
    np.testing.assert_allclose(
        fine.mixed(coarse, 0.3).scores(bags), 0.3 * fine.scores(bags) + 0.7 * coarse.scores(bags)
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_line_moves_to_a_clear_valley_and_otherwise_stays(seed):
    rng = np.random.default_rng(seed)
    two, none = np.append(rng.normal(-5, 0.8, 600), rng.normal(-0.5, 0.8, 400)), np.zeros(0)
    assert -3.2 < line.valley(two, none) < -2
    assert line.valley(two, np.array([-1.5, -2])) > -1
    assert line.valley(rng.normal(-3, 1, 1000), none) == pytest.approx(0, abs=0.15)


@pytest.mark.parametrize("seed", range(3))
def test_four_bits_keep_a_vector_that_has_outliers(seed):
    rng = np.random.default_rng(seed)
    blocks = [rng.standard_t(2, (20, width)).astype(np.float32) for width in STORED.values()]
    boxes = np.sort(rng.random((20, 2, 2)), axis=1).reshape(20, 4)
    things = packed(boxes, np.zeros(20), blocks)
    np.testing.assert_allclose(thing_boxes(things), boxes, atol=2e-5)
    for before, after in zip(blocks, unpacked(things), strict=True):
        assert (unit(before) * unit(after)).sum(axis=1).min() > 0.985


def test_the_likeliest_things_give_the_exact_score():
    rng = np.random.default_rng(0)
    blocks = [rng.normal(size=(600, width)).astype(np.float32) for width in STORED.values()]
    stored = StoredThings(packed(np.zeros((600, 4)), np.zeros(600), blocks), np.array([0, *[20] * 30, 0]))
    space, points = ThingSpace.fit(stored), rng.normal(size=(2, WIDTH)).astype(np.float32)
    assert space.sieve(points, 3)(StoredThings.of([b"", b""])).sizes.tolist() == [0, 0]
    every, few = space.embed(stored), space.sieve(points, 3)(stored)
    assert few.sizes.max() <= 6
    np.testing.assert_allclose(
        few.max(few.instances @ points.T), every.max(every.instances @ points.T), atol=1e-4
    )


@pytest.mark.parametrize("seed", range(3))
def test_suppression_keeps_the_best_of_overlapping_boxes(seed):
    rng = np.random.default_rng(seed)
    boxes, scores = np.sort(rng.random((80, 2, 2)), axis=1).reshape(80, 4), rng.random(80)
    kept, shared = suppressed(boxes, scores, 0.4, 80), overlaps(boxes, boxes)
    assert (np.triu(shared[np.ix_(kept, kept)], 1) <= 0.4).all()
    assert all(((shared[i, kept] > 0.4) & (scores[kept] >= scores[i])).any() for i in range(80))
