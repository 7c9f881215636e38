"""The optimiser and the coded vectors, against plain references."""

import numpy as np
import pytest
from scipy.optimize import minimize, rosen, rosen_der

from cbir.core.vectors import unit
from cbir.learning import coded
from cbir.learning.bags import Bags
from cbir.learning.descent import descend


def test_descent_follows_rosenbrocks_valley():
    found = descend(lambda x: (rosen(x), rosen_der(x)), np.array([-1.2, 1, 0.5]), 100, 1e-14)
    np.testing.assert_allclose(found, 1, atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_descent_gets_about_as_low_as_scipys_in_as_many_steps(seed):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(60, 200)) * np.geomspace(0.01, 3, 200)

    def loss(x):
        margins = rows @ x
        return np.logaddexp(0, -margins).mean() + 0.01 * x @ x, 0.02 * x - rows.T @ (
            1 / (1 + np.exp(margins))
        ) / 60

    theirs = minimize(loss, np.zeros(200), jac=True, method="L-BFGS-B", options={"maxiter": 12}).fun
    assert loss(descend(loss, np.zeros(200), 12, 1e-9))[0] < theirs * 1.01


def test_descent_stays_at_a_minimum():
    assert not descend(lambda x: (x @ x, 2 * x), np.zeros(3), 5, 1e-4).any()


@pytest.mark.parametrize("seed", range(3))
def test_coded_bags_score_as_their_instances_do(seed):
    rng = np.random.default_rng(seed)
    vectors, codes = rng.normal(size=(30, 256)).astype(np.float32), np.empty((30, 256), np.uint8)
    coded.put_directions(vectors.copy(), codes)
    bags = Bags.bare(codes, np.array([10, 0, 15, 5]))
    np.testing.assert_allclose(bags.instances, unit(vectors), atol=0.003)
    points = rng.normal(size=(3, 256)) * [[1], [1e-3], [0]]
    np.testing.assert_allclose(bags.dot(points), bags.instances @ points.T, atol=1e-3)
    np.testing.assert_allclose(bags.dot(points[1]), bags.instances @ points[1], atol=1e-6)
    assert bags.take([1]).dot(points).shape == (0, 3)
    mixed = Bags.join([bags.between(1, 3), Bags.of([vectors])])
    np.testing.assert_array_equal(mixed.instances, np.vstack([bags.bag(2), vectors]))
