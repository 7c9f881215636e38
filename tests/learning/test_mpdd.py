import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.metrics import average_precision_score

from cbir.core.vectors import unit
from cbir.learning.bags import Bags
from cbir.learning.mpdd import Density, Examples, Points, spread_starts


def with_squares(points):
    return np.hstack([points, -(points**2) / 2])


@pytest.mark.parametrize("seed", range(6))
def test_gradient_equals_finite_differences(seed):
    rng = np.random.default_rng(seed)
    bags = Bags.of(
        [with_squares(rng.normal(size=(size, 3))) for size in rng.integers(1, 5, 9)], rng.normal(size=(9, 2))
    )
    things = Bags.of([rng.normal(size=(size, 4)) for size in rng.integers(1, 4, 14)])
    start = Points(rng.uniform(0.1, 1, (1 + seed % 3, 6)), rng.normal(size=2), rng.normal(size=4), 0.3)
    density = Density(
        Examples(bags, things, rng.integers(9, size=14), rng.normal(size=14)), start, slice(3, 6), 0.01
    )
    at = density.pack(start) + rng.normal(0, 0.2, start.flat().size)
    np.testing.assert_allclose(
        density.loss(at)[1], approx_fprime(at, lambda x: density.loss(x)[0], 1e-7), atol=1e-4
    )


def test_a_score_is_minus_the_mean_over_points_of_the_least_weighted_distance():
    rng = np.random.default_rng(0)
    raw, centres, weights = rng.normal(size=(5, 4, 3)), rng.normal(size=(2, 3)), rng.random((2, 3))
    concept = Points(
        np.hstack([weights * centres, weights]), np.zeros(0), bias=-(weights * centres**2).sum() / 4
    )
    distances = (weights * (raw[:, :, None] - centres) ** 2).sum(axis=3).min(axis=1).mean(axis=1)
    np.testing.assert_allclose(concept.scores(Bags.of([with_squares(bag) for bag in raw])), -distances / 2)


def climbed(bags, weights, points, squares):
    start = Points(points, np.zeros(0))
    return Density(Examples.without_things(bags, weights), start, squares, 0.01).climb(start)


def planted(rng, pair, count):
    """Positives hold both points; each negative holds one, twice."""
    wanted = np.arange(count) % 3 == 0
    bags = rng.normal(size=(count, 6, pair.shape[1])) / np.sqrt(pair.shape[1])
    for i, bag in enumerate(bags):
        bag[:2] = (pair if wanted[i] else pair[[i % 3 - 1] * 2]) + 0.15 * bag[:2]
    return Bags.of(list(bags)), wanted


@pytest.mark.parametrize("seed", range(4))
def test_two_planted_points_are_recovered_where_one_point_fails(seed):
    rng = np.random.default_rng(seed)
    pair = unit(rng.normal(size=(2, 30)))
    (bags, wanted), (unseen, truth) = planted(rng, pair, 60), planted(rng, pair, 300)
    positives, negatives = bags.take(np.flatnonzero(wanted)), bags.take(np.flatnonzero(~wanted))

    def learn(count):
        starts = spread_starts(positives.instances, positives, negatives, np.zeros((0, 30)), count)
        return climbed(bags, np.where(wanted, 1 / 20, -1 / 40), starts, slice(0))

    several, single = learn(2), learn(1)
    likeness = unit(several.regions) @ pair.T
    assert sorted(likeness.argmax(axis=1)) == [0, 1]
    assert likeness.max(axis=1).min() > 0.7
    assert average_precision_score(truth, several.scores(unseen)) > 0.99
    assert average_precision_score(truth, single.scores(unseen)) < 0.75


def test_a_feature_that_does_not_matter_gets_little_weight():
    rng = np.random.default_rng(0)
    raw, wanted = rng.uniform(-2, 2, (80, 2, 2)), np.arange(80) < 40
    raw[:40, 0, 0] = 0.5 + rng.normal(0, 0.05, 40)
    raw[40:, :, 0] = rng.choice([-1.5, 2.5], (40, 2))
    bags, start = Bags.of([with_squares(bag) for bag in raw]), np.array([[0.0, 0, 0.5, 0.5]])
    (point,) = climbed(bags, np.where(wanted, 1 / 40, -1 / 40), start, slice(2, 4)).regions
    assert point[2] > 5 * point[3] >= 0
    assert point[0] / point[2] == pytest.approx(0.5, abs=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_held_out_scores_are_near_those_of_fitting_again_without_each_picture(seed):
    rng, wanted = np.random.default_rng(seed), np.arange(40) % 2 == 0
    bags = Bags.of(list(rng.normal(0, 0.15, (40, 1, 50)) + 0.08 * np.where(wanted, 1, -1)[:, None, None]))
    weights, start = np.where(wanted, 0.05, -0.05), Points(np.zeros((1, 50)), np.zeros(0))
    density = Density(Examples.without_things(bags, weights), start, slice(0), 0.01)
    own = (points := density.climb(start)).scores(bags)
    exact = [
        climbed(bags, weights * (np.arange(40) != i), start.regions, slice(0)).scores(bags)[i]
        for i in range(40)
    ]
    estimated = own + density.held_out(points)[0]
    assert np.abs(estimated - exact).mean() < 0.25 * np.abs(own - exact).mean()
