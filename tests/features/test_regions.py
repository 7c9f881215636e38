"""The SOM, segmentation, texture, and where regions lie."""

import numpy as np
import pytest
from minisom import MiniSom
from skimage.feature import graycomatrix, graycoprops

from cbir.core.boxes import Box
from cbir.core.presets import PRESETS
from cbir.features import segment, texture
from cbir.features.describe import Describer
from cbir.features.outline import box_of, key_weights, outline_of
from cbir.features.records import unpacked_masks
from cbir.features.som import BatchSom


@pytest.mark.parametrize("seed", range(4))
def test_vectorised_training_equals_minisoms(seed):
    data, side = np.random.default_rng(seed).normal(size=(80, 5)), 3 + seed % 2
    ours, theirs = BatchSom(side, 5), MiniSom(side, side, 5, sigma=0.7, learning_rate=1)
    ours.start_on_principal_plane(data)
    theirs.get_weights()[:] = ours.get_weights()
    ours.train_vectorised(data, 8)
    theirs.train_batch_offline(data, 8)
    np.testing.assert_allclose(ours.get_weights(), theirs.get_weights(), atol=1e-9)
    assert [divmod(unit, side) for unit in ours.winners(data)] == [theirs.winner(each) for each in data]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("distance", texture.DISTANCES)
def test_texture_equals_scikit_images_within_each_region(seed, distance):
    rng = np.random.default_rng(seed)
    levels, regions = (
        rng.integers(texture.LEVELS, size=(30, 40)),
        rng.integers(3, size=(3, 4)).repeat(10, 0).repeat(10, 1),
    )
    matrices = texture.cooccurrence(levels, regions, distance)
    for region in np.unique(regions):
        # Pixels outside the region take a level of their own, whose pairs are then dropped.
        masked = np.where(regions == region, levels, texture.LEVELS).astype(np.uint8)
        counts = graycomatrix(masked, [distance], [0, np.pi / 2], texture.LEVELS + 1, symmetric=True)
        counts = counts[:-1, :-1].sum(axis=3, keepdims=True)
        np.testing.assert_allclose(matrices[region], counts[..., 0, 0] / counts.sum())
        expected = [
            graycoprops(counts, name).item() for name in ("contrast", "energy", "entropy", "correlation")
        ]
        np.testing.assert_allclose(texture.statistics(matrices)[region], expected, atol=1e-9)


def test_two_colours_with_specks_make_two_regions_with_their_means():
    pixels = np.zeros((128, 128, 3), np.uint8)
    pixels[:, :96], pixels[:, 96:] = (255, 0, 0), (0, 0, 255)
    pixels[20:24, 20:24] = pixels[80:84, 40:44] = (0, 0, 255)
    regions = Describer(PRESETS["classic"]).bag(pixels)[1]
    assert [box_of(mask) for mask in unpacked_masks(regions, 32)] == [(0, 0, 0.75, 1), (0.75, 0, 1, 1)]
    np.testing.assert_allclose(regions["classic"][:, :3], [[1, 0, 0], [0, 0, 1]], atol=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_regions_cover_every_patch_once(seed):
    rng = np.random.default_rng(seed)
    masks = segment.by_patches(rng.normal(size=(196, 3)).astype(np.float32) * (seed > 0), 14)
    assert (masks.sum(axis=0) == 1).all()
    assert masks.sum(axis=1).min() >= 2


@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (300, 2)])
def test_a_flat_picture_of_any_shape_is_one_finite_region(shape):
    whole, regions = Describer(PRESETS["classic"]).bag(np.full((*shape, 3), 77, np.uint8))
    assert len(regions) == 1
    assert np.isfinite(regions["classic"]).all() and np.isfinite(whole["classic"]).all()


def test_a_box_names_the_regions_under_it_and_a_click_names_one():
    masks = np.zeros((3, 8, 8), bool)
    masks[0, :4, :4], masks[1, :4, 4:], masks[2, 4:] = True, True, True
    np.testing.assert_allclose(key_weights(masks, Box(0, 0, 1, 0.5)), [0.5, 0.5, 0])
    np.testing.assert_allclose(key_weights(masks, box_of(masks[1])), [0, 1, 0])
    np.testing.assert_allclose(key_weights(masks, Box(0.1, 0.9, 0.1001, 0.9001)), [0, 0, 1])


def test_an_outline_follows_the_region_and_leaves_out_specks():
    mask = np.zeros((14, 14), bool)
    mask[2:9, 3:10] = mask[12, 12] = True
    (ring,) = outline_of(mask)
    np.testing.assert_allclose([*np.min(ring, axis=0), *np.max(ring, axis=0)], box_of(mask), atol=0.02)
