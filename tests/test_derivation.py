"""Which of two copies was made from the other."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from cbir.duplicates.derivation import is_resaved, source_of, stored_pixels
from tests.archive import still
from tests.decoding.making import exif


def pixels(path, image, **options):
    image.save(path, **options)
    return stored_pixels(str(path))


def test_no_copy_is_taken_for_the_source_and_most_sources_are_found(tmp_path):
    random, found = np.random.default_rng(0), 0
    for _ in range(40):
        path = tmp_path / random.choice(["a.jpg", "a.jpg", "a.png"])
        original = pixels(
            path, Image.fromarray(still(random.integers(5))), quality=int(random.integers(70, 96))
        )
        scale, kernel = random.choice([0.5, 0.8, 1, 1, 1.5, 2]), int(random.choice([1, 2, 3]))
        changed = Image.open(path).resize((round(256 * scale), round(192 * scale)), kernel)
        suffix, quality = random.choice(["jpg", "jpg", "png", "webp"]), int(random.integers(50, 99))
        copy = pixels(tmp_path / f"b.{suffix}", changed, quality=quality)
        assert source_of(original, copy) is source_of(copy, original) is not copy
        found += source_of(original, copy) is original
    assert found >= 28


@pytest.mark.parametrize("orientation", [3, 6, 7, 8])
def test_an_original_that_is_stored_on_its_side_is_found(tmp_path, orientation):
    stored = Image.fromarray(still(0, (250, 190)))
    original = pixels(tmp_path / "a.jpg", stored, quality=80, exif=exif(orientation))
    copy = pixels(tmp_path / "b.jpg", ImageOps.exif_transpose(Image.open(tmp_path / "a.jpg")), quality=97)
    assert source_of(copy, original) is original


@pytest.mark.parametrize("quality", [60, 75, 92])
def test_two_exposures_are_not_a_resave(tmp_path, quality):
    noise = np.random.default_rng(0).normal(0, 2, (2, 192, 256, 1))
    frames = [Image.fromarray((still(2) + each).clip(0, 255).astype(np.uint8)) for each in noise]
    assert not is_resaved(*(pixels(tmp_path / "a.jpg", each, quality=quality) for each in frames))
