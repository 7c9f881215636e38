from dataclasses import replace

import numpy as np
import pytest

from benchmarks.papers.mimlal import NO_KEY, Answers, MimlAl, Settings, positive_means
from cbir.learning.bags import Bags

DUMMIES = pytest.mark.parametrize("constant_dummy", [False, True])


def planted(n_bags: int, n_labels: int = 3, whole: int = 0, seed: int = 0) -> tuple[Bags, Answers]:
    """Instances scatter round the axes; a bag has label k if one of them lies near axis k."""
    rng = np.random.default_rng(seed)
    kinds = [rng.permutation(10)[: rng.integers(1, 6)] for _ in range(n_bags)]
    instances = [np.eye(10)[kind] - 0.1 + rng.normal(0, 0.05, (len(kind), 10)) for kind in kinds]
    keys = np.array(
        [[list(kind).index(k) if k in kind else NO_KEY for k in range(n_labels)] for kind in kinds]
    )
    return Bags.of(instances, rng.normal(0, 0.1, (n_bags, whole))), Answers(np.where(keys >= 0, 1, -1), keys)


def partial(answers: Answers, share: float) -> Answers:
    known = np.random.default_rng(1).random(answers.values.shape) < share
    return replace(answers, values=answers.values * known)


def model(**settings: float) -> MimlAl:
    return MimlAl(Settings(**settings), np.random.default_rng(0))


def papers_loss(learner: MimlAl, bags: Bags, answers: Answers) -> float:
    """Eq. 3 to 10, one triplet at a time."""

    def rank_loss(top: float, rivals: list[float]) -> float:
        hinges = [1 + rival - top for rival in rivals if rival > top - 1]
        return sum(1 / i for i in range(1, len(hinges) + 1)) * np.mean(hinges) if hinges else 0.0

    total = 0.0
    for i, values in enumerate(answers.values):
        f = np.array([learner.vectors @ learner.shared @ [*x, *bags.whole[i], 1] for x in bags.bag(i)])
        dummy = 0.0 if learner.settings.constant_dummy else f[:, -1].max()
        irrelevant = [f[:, k].max() for k in np.flatnonzero(values < 0)]
        total += rank_loss(dummy, irrelevant)
        for k in np.flatnonzero(values > 0):
            key = answers.keys[i, k]
            total += rank_loss(f[:, k].max(), [*irrelevant, dummy])
            total += rank_loss(f[key, k], list(np.delete(f[:, k], key)))
    return total


@DUMMIES
def test_loss_is_the_papers(constant_dummy):
    bags, answers = planted(15, n_labels=5, whole=2)
    answers = partial(answers, 0.6)
    learner = model(constant_dummy=constant_dummy).fit(bags, answers, steps=4)
    expected = papers_loss(learner, bags, answers)
    assert expected > 1
    assert learner.loss(bags, answers)[0] == pytest.approx(expected)


@DUMMIES
@pytest.mark.parametrize(("n_labels", "whole"), [(1, 0), (4, 3)])
def test_gradient_matches_finite_differences(constant_dummy, n_labels, whole):
    bags, answers = planted(12, n_labels, whole)
    rng = np.random.default_rng(2)
    answers = replace(partial(answers, 0.7), weights=rng.uniform(0.1, 1, answers.values.shape))
    learner = model(subspace=3, constant_dummy=constant_dummy, pull=0.3, instance_weight=0.7)
    learner.fit(bags, answers, positive_means(bags, answers), steps=0)
    learner.shared += rng.normal(0, 0.5, learner.shared.shape)
    learner.vectors += rng.normal(0, 0.5, learner.vectors.shape)  # Off the ties of an all-zero dummy.
    _, *gradients = learner.loss(bags, answers)
    for factor, gradient in zip([learner.shared, learner.vectors], gradients, strict=True):
        numeric = np.zeros_like(factor)
        for cell in np.ndindex(factor.shape):
            for sign in (1, -1):
                factor[cell] += sign * 1e-6
                numeric[cell] += sign * learner.loss(bags, answers)[0] / 2e-6
                factor[cell] -= sign * 1e-6
        assert np.abs(gradient).max() > 0.1
        np.testing.assert_allclose(gradient, numeric, atol=1e-5)


@DUMMIES
@pytest.mark.parametrize("n_labels", [1, 3])
@pytest.mark.parametrize("from_means", [False, True])
def test_partial_answers_teach_labels_and_key_instances(constant_dummy, n_labels, from_means):
    bags, answers = planted(120, n_labels, whole=2)
    answers = partial(answers, 0.5)
    start = positive_means(bags, answers) if from_means else None
    learner = model(constant_dummy=constant_dummy).fit(bags, answers, start)
    unseen, truth = planted(100, n_labels, whole=2, seed=5)
    assert (np.sign(learner.scores(unseen)) == truth.values).mean() > 0.95
    assert (learner.key_instances(unseen) == truth.keys)[truth.values > 0].mean() > 0.95
    np.testing.assert_allclose(unseen.max(learner.instance_scores(unseen)), learner.scores(unseen))


def test_key_instance_separates_what_always_appears_together():
    bags = Bags.of([np.eye(3)[[0, 1]], np.eye(3)[[2]]])
    for key in (0, 1):
        answers = Answers(np.array([[1], [-1]]), np.array([[key], [NO_KEY]]))
        scores = model(constant_dummy=True).fit(bags, answers).instance_scores(bags)
        assert scores[key, 0] - scores[1 - key, 0] >= 0.99


def test_whole_block_decides_between_bags_of_the_same_instances():
    bags = Bags.of([np.ones((2, 3))] * 2, np.array([[1.0], [-1.0]]))
    answers = Answers(np.array([[1], [-1]]))
    np.testing.assert_array_equal(np.sign(model().fit(bags, answers).scores(bags)), answers.values)


@pytest.mark.parametrize(("weights", "sign"), [([1, 0.1, 0.1], 1), ([0.1, 1, 0.1], -1)])
def test_heavier_answer_wins_a_contradiction(weights, sign):
    bags = Bags.of([np.ones((1, 2))] * 3)
    answers = Answers(np.array([[1], [-1], [-1]]), weights=np.array(weights)[:, None])
    assert (np.sign(model(constant_dummy=True).fit(bags, answers).scores(bags)) == sign).all()


def test_answer_of_no_weight_is_no_answer():
    bags, answers = planted(20)
    some = partial(answers, 0.5)
    weighted = replace(answers, weights=np.abs(some.values).astype(float))
    np.testing.assert_allclose(model().fit(bags, weighted).scores(bags), model().fit(bags, some).scores(bags))


@DUMMIES
def test_updates_after_each_answer_learn_as_a_fit_does(constant_dummy):
    bags, answers = planted(40)
    known = replace(answers, values=np.zeros_like(answers.values))
    learner = model(constant_dummy=constant_dummy).fit(bags, known)
    for cell in np.ndindex(known.values.shape):
        known.values[cell] = answers.values[cell]
        learner.update(bags, known)
    unseen, truth = planted(100, seed=5)
    assert (np.sign(learner.scores(unseen)) == truth.values).mean() > 0.95


def test_single_steps_do_not_swing_the_threshold():
    bags, answers = planted(200)
    noise = np.random.default_rng(3).choice([1, -1], answers.values.shape, p=[0.8, 0.2])
    noisy = Answers(answers.values * noise)
    learner = model().fit(bags, noisy)
    means = [learner.update(bags, noisy, steps=1).scores(bags).mean() for _ in range(30)]
    assert np.abs(np.diff(means)).mean() < 0.1


def test_norms_stay_within_the_bound():
    learner = model(norm_bound=0.5).fit(*planted(30))
    assert np.linalg.norm(learner.shared, axis=0).max() == pytest.approx(0.5, abs=1e-6)
    assert np.linalg.norm(learner.vectors, axis=1).max() <= 0.5 + 1e-6


@DUMMIES
def test_start_scores_the_mean_positive_one_and_a_label_without_positives_no(constant_dummy):
    bags = Bags.of([np.array([[2.0, 0], [0, 0]]), np.array([[0, 1.0], [0, 3]])])
    answers = Answers(np.array([[1, 0], [1, -1]]), np.array([[0, NO_KEY], [NO_KEY, NO_KEY]]))
    start = positive_means(bags, answers)
    np.testing.assert_allclose(start, [[1, 1, -1], [0, 0, -1]])
    learner = model(constant_dummy=constant_dummy).fit(bags, answers, start, steps=0)
    np.testing.assert_allclose(learner.scores(Bags.of([np.ones((1, 2))])), [[1, -1]])


def test_no_answers_leave_the_start_alone():
    bags, answers = planted(5)
    nothing = partial(answers, 0)
    learner = model(constant_dummy=True, pull=0.1).fit(bags, nothing, positive_means(bags, nothing))
    np.testing.assert_allclose(learner.scores(bags), -1)


def test_single_precision_stays_single():
    bags, answers = planted(10, whole=2)
    bags = Bags(bags.instances.astype(np.float32), bags.sizes, bags.whole.astype(np.float32))
    learner = model(pull=0.1).fit(bags, answers, positive_means(bags, answers))
    assert learner.scores(bags).dtype == np.float32


def test_mismatched_input_is_refused():
    bags, answers = planted(10)
    with pytest.raises(ValueError, match="outside its bag"):
        model().fit(bags, replace(answers, keys=answers.keys + 9))
    with pytest.raises(ValueError, match="rows of answers"):
        model().fit(bags.take([0]), answers)
    with pytest.raises(ValueError, match="start has shape"):
        model().fit(bags, answers, np.zeros((3, 10)))
    with pytest.raises(ValueError, match="number of labels"):
        model().fit(bags, answers).update(*planted(10, n_labels=2))
