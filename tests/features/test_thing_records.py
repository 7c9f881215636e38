"""Things in two bits a feature."""

import numpy as np
import pytest

from cbir.core.vectors import unit
from cbir.features import thing_records as records


@pytest.mark.parametrize("seed", range(3))
def test_packed_things_score_as_their_vectors_do(seed):
    rng = np.random.default_rng(seed)
    things = np.frombuffer(rng.bytes(records.THING.itemsize * 3500), records.THING)
    points = rng.normal(size=(3, records.WIDTH)).astype(np.float32) * np.float32([[1], [1e-3], [0]])
    exact = records.thing_vectors(things) @ points.T
    assert (
        np.abs(records.ThingWeights(points)(things) - exact).max(axis=0) <= 0.05 * exact.std(axis=0)
    ).all()


def test_two_bits_keep_a_things_direction_and_its_box():
    rng = np.random.default_rng(0)
    blocks = [rng.normal(size=(20, axes.shape[1])).astype(np.float32) for axes in records._axes()]
    boxes, cues = rng.random((20, 4)), rng.normal(size=(20, len(records.CUES)))
    things = records.packed(boxes, cues, blocks)
    vectors = records.thing_vectors(things)
    for block, axes, place in zip(blocks, records._axes(), records.BLOCKS, strict=True):
        assert (unit((block - axes[0]) @ axes[1:].T) * unit(vectors[:, place])).sum(axis=1).mean() > 0.9
    np.testing.assert_allclose(records.thing_boxes(things), boxes, atol=1e-4)
    np.testing.assert_allclose(vectors[:, records.CUE_BLOCK], cues, atol=0.03)
