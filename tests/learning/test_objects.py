"""Proposals become objects, and scores become counts."""

import numpy as np
import pytest

from cbir.core.overlaps import overlaps
from cbir.learning import calibration, key_instances, objects
from cbir.learning.bags import Bags


def crowd(rng):
    """Return 100 boxes on a grid, and six jittered proposals round each."""
    corners = np.indices((10, 10)).reshape(2, -1).T / 10 + 0.02
    boxes = np.hstack([corners, corners + 0.06])
    return boxes, boxes.repeat(6, axis=0) + rng.normal(0, 0.004, (600, 4))


@pytest.mark.parametrize("seed", range(3))
def test_a_crowd_gives_each_object_once_and_voting_tightens_its_box(seed):
    rng = np.random.default_rng(seed)
    (boxes, proposals), scores = crowd(rng), rng.uniform(1, 2, 600)
    found, kept, rows = objects.suppress(Bags.of([proposals]), scores, 0, 1000)
    assert sorted(overlaps(found.instances, boxes).argmax(axis=1)) == list(range(100))
    assert (np.diff(kept) <= 0).all()
    voted, alone = (overlaps(each, boxes).max(axis=1).mean() for each in (found.instances, proposals[rows]))
    assert voted > alone + 0.05


@pytest.mark.parametrize("seed", range(3))
def test_a_picture_has_the_same_objects_whatever_it_is_batched_with(seed):
    rng = np.random.default_rng(seed)
    bags = Bags.of([rng.permutation(crowd(rng)[1])[:size] for size in (50, 0, 1, 200)])
    scores = rng.normal(-1, 1, len(bags.instances))
    together = objects.suppress(bags, scores, 0, 1000)[0]
    assert together.sizes[1:3].tolist() == [0, 1]
    for i in range(4):
        alone = objects.suppress(bags.take([i]), scores[bags.rows(i)], 0, 1000)[0]
        np.testing.assert_allclose(together.bag(i), alone.instances)


def test_a_part_and_a_group_of_two_are_not_objects():
    boxes = np.array(
        [[0.1, 0.1, 0.3, 0.3], [0.4, 0.1, 0.6, 0.3], [0.1, 0.1, 0.2, 0.2], [0.1, 0.1, 0.65, 0.3]]
    )
    assert objects.suppress(Bags.of([boxes]), np.array([3, 2, 1.0, 1.5]), 0, 10)[2].tolist() == [0, 1]


def test_edges_learn_the_extent_that_a_person_gives():
    boxes, proposals = crowd(rng := np.random.default_rng(0))
    wanted, features = boxes.repeat(6, axis=0) + np.array([0, 0, 0, 0.04]), rng.normal(0, 0.1, (600, 20))
    edges = objects.fit_edges(features[:60], proposals[:60], wanted[:60])
    moved = objects.shifted(proposals[60:], features[60:] @ edges[:, :-1].T + edges[:, -1])
    assert overlaps(proposals[60:], wanted[60:]).diagonal().mean() < 0.6
    assert overlaps(moved, wanted[60:]).diagonal().mean() > 0.75


@pytest.mark.parametrize("look_alikes", [0, 300])
def test_the_line_lets_about_as_many_boxes_pass_as_there_are_objects(look_alikes):
    rng = np.random.default_rng(0)
    boxes = np.concatenate([rng.normal(6, 1, 100), rng.normal(4, 0.5, look_alikes), rng.normal(0, 1, 500)])
    held = calibration.HeldOut(6, rng.normal(0, 1, 100), boxes, np.ones(len(boxes)), 100)
    slope, threshold = calibration.calibrate(held)
    assert slope > 0 and (boxes > threshold).sum() == pytest.approx(100, abs=15)
    assert (threshold > 4.5) == bool(look_alikes)


def test_the_shared_thing_is_the_key_and_a_no_refutes_it():
    kinds, usual = np.eye(3, dtype=np.float32), np.random.default_rng(0).normal(0, 0.2, (30, 4))
    candidates = Bags.of([kinds[[0, 1]], kinds[[2, 0]]])
    positives = candidates.max(candidates.instances @ candidates.instances.T)
    odds = key_instances.log_odds(candidates, np.zeros(4), positives, usual[:0], usual)
    assert key_instances.expected(candidates, odds).argmax(axis=1).tolist() == [0, 0]
    assert len(key_instances.meanings(candidates.instances, odds, 10)) == 3
    refuted = key_instances.log_odds(
        candidates, np.zeros(4), positives, kinds[[0, 0]] @ candidates.instances.T, usual
    )
    assert key_instances.expected(candidates, refuted).argmax(axis=1).tolist() == [1, 2]
