"""The optimiser and the bags, against plain references."""

import numpy as np
import pytest
from scipy.optimize import minimize, rosen, rosen_der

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
def test_a_bags_strongest_instances_are_its_best(seed):
    rng = np.random.default_rng(seed)
    bags = Bags.bare(scores := rng.normal(size=30), np.array([10, 0, 2, 18]))
    best = [bags.starts[i] + np.sort(np.argsort(-bags.bag(i))[:3]) for i in range(4)]
    np.testing.assert_array_equal(bags.strongest(scores, 3), np.concatenate(best))
    assert bags.max(scores).tolist() == [bags.bag(i).max(initial=-np.inf) for i in range(4)]
