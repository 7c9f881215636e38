"""The detector and the calibration, on made-up things."""

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from cbir.features.space import unit
from cbir.features.thing_space import WIDTH
from cbir.learning import odds
from cbir.learning.bags import Bags
from cbir.learning.detection import Told, fit_detector

SIZE = 20


class Scenes:
    """Things are clutter (0), objects (1), or look-alikes (2). A bag that has objects starts with three."""

    def __init__(self, seed, noise):
        self.rng, self.noise = np.random.default_rng(seed), noise
        shared, own, other, self.code = unit(self.rng.normal(size=(4, WIDTH))).astype(np.float32)
        self.centres = np.array([0 * shared, unit(shared + 0.6 * own), unit(shared + 0.6 * other)])
        self.name = self.centres[1]

    def things(self, kinds):
        noise = self.rng.normal(size=(len(kinds), WIDTH)) * self.noise / np.sqrt(WIDTH)
        return (1.7 * unit(self.centres[kinds] + noise)).astype(np.float32)

    def told(self, yes, others, *, alike=0, boxed=3, complete=True, others_have=False):
        kinds, place = np.zeros((yes + others, SIZE), int), np.tile(np.arange(SIZE), yes + others)
        kinds[: yes + others * others_have, :3], kinds[:yes, 3 : 3 + alike] = 1, 2
        bags = Bags.bare(self.things(kinds.ravel()), np.full(yes + others, SIZE))
        keys = (bags.owner < yes) & (place < boxed)
        negative = ~keys & np.where(bags.owner < yes, complete and boxed > 0, not others_have)
        unsure = ~keys & ~negative & ((bags.owner >= yes) | (boxed > 0))
        unboxed = (np.arange(len(bags)) < yes) & (boxed == 0)
        return Told(bags, np.zeros(len(keys)), keys, negative, unsure, np.ones(len(bags)), unboxed)

    def judge(self, told, name, against=0, nouns=()):
        """AP, and the share of the objects that score above 0."""
        (point, bias), _ = fit_detector(told, name, np.array([self.code, *nouns]))
        kinds = np.repeat([1, against], [200, 2000])
        scores = self.things(kinds) @ point + bias
        return average_precision_score(kinds == 1, scores), (scores[:200] > 0).mean()


@pytest.mark.parametrize("seed", range(3))
def test_a_name_helps_a_first_example_and_a_code_does_no_harm(seed):
    scenes = Scenes(seed, noise=5)
    told = scenes.told(1, 30)
    named, coded, bare = (scenes.judge(told, name)[0] for name in (scenes.name, scenes.code, 0 * scenes.code))
    assert named > bare + 0.3 and coded > bare - 0.05
    assert scenes.judge(told, scenes.code, nouns=[scenes.name])[0] > bare + 0.1


@pytest.mark.parametrize("seed", range(3))
def test_complete_pictures_teach_what_only_looks_like_the_objects(seed):
    scenes = Scenes(seed, noise=2.5)
    complete, partial = (
        scenes.judge(scenes.told(4, 30, alike=3, complete=each), scenes.code, against=2)[0]
        for each in (True, False)
    )
    assert complete > partial + 0.05


@pytest.mark.parametrize("seed", range(3))
def test_objects_that_nobody_boxed_are_not_learned_as_negatives(seed):
    scenes = Scenes(seed, noise=1.5)
    precision, found = scenes.judge(
        scenes.told(5, 60, boxed=1, complete=False, others_have=True), scenes.code
    )
    assert precision > 0.95 and found > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_yeses_with_no_box_show_what_they_have_in_common(seed):
    scenes = Scenes(seed, noise=1.5)
    assert scenes.judge(scenes.told(6, 30, boxed=0), scenes.code)[0] > 0.95


def test_calibration_finds_the_odds_that_made_the_answers():
    rng, usual = np.random.default_rng(0), odds.Usual((7.0,), 0.0, (4.0, 1.0))
    scores = rng.normal(size=(4000, 1))
    true = 1 / (1 + np.exp(2 - 3 * scores[:, 0]))
    (factor,), offset = odds.calibration(scores, rng.random(4000) < true, np.ones(4000), usual)
    assert np.abs(odds.chance(factor * scores[:, 0] + offset) - true).max() < 0.05
