"""One label's MIML-AL model and its line, on made-up bags."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from cbir.features.space import unit
from cbir.learning.bags import Bags
from cbir.learning.labels import fit_label, margins
from cbir.learning.mimlal import NO_KEY


def bags(rng, kinds):
    """A bag's first instance is clutter (0), the label (1), or a look-alike of it (2)."""
    centres = np.zeros((3, 40))
    centres[1, :2], centres[2, :2] = (1, 0.5), (1, -0.5)
    instances = rng.normal(size=(len(kinds), 4, 40)) * 0.1
    instances[:, 0] += centres[kinds]
    return Bags.of(list(unit(instances).astype(np.float32)))


def f1(seed, kinds, values, tried):
    rng, values = np.random.default_rng(seed), np.array(values)
    keys = np.where(values > 0, 0, NO_KEY)
    fit = fit_label(bags(rng, kinds), values, keys, np.ones(len(values)), None)
    return f1_score(np.equal(tried, 1), fit.concept.scores(bags(rng, tried)) > 0)


@pytest.mark.parametrize("seed", range(3))
def test_noes_teach_a_label_apart_from_its_look_alike(seed):
    assert f1(seed, [1] * 12 + [2] * 12 + [0] * 200, [1] * 12 + [-1] * 212, [1, 2, 0] * 100) > 0.97


@pytest.mark.parametrize("seed", range(3))
def test_yeses_alone_learn_from_random_bags_which_may_have_the_label(seed):
    assert f1(seed, [1] * 80 + [2, 0, 0, 0] * 50, [1] * 80 + [0] * 200, [1, 2, 0] * 100) > 0.95
    assert f1(seed, [1] * 30 + [1, 0] * 100, [1] * 30 + [0] * 200, [1, 0] * 100) > 0.95


def test_questions_aim_above_the_line_while_yeses_are_few():
    scores = np.array([-1, 0.2, 3])
    assert (margins(scores, 1).argmin(), margins(scores, 100).argmin()) == (2, 1)
