import random
import shutil
import string

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from cbir import Collection
from cbir.browsing.duplicates import Duplicates
from indexer import index_folders


def letter(seed):
    """Pages that share a letterhead and a layout, and differ only in their words."""
    rng, page = random.Random(seed), Image.new("RGB", (850, 1100), "white")
    draw = ImageDraw.Draw(page)
    draw.rectangle((60, 50, 790, 130), fill="navy")
    for y in range(160, 1000, 24):
        words = ("".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(20))
        draw.text((60, y), " ".join(words)[:88], fill="black", font=ImageFont.load_default(16))
    return page


def gradient(top, bottom):
    return Image.fromarray(np.uint8(np.linspace(top, bottom, 400))[:, None].repeat(600, axis=1))


def speck(colour):
    page = Image.new("RGB", (600, 400), "white")
    ImageDraw.Draw(page).ellipse((280, 180, 310, 210), fill=colour)
    return page


@pytest.fixture(scope="module")
def groups(tmp_path_factory, samples):
    """Each original with an exact copy, a smaller one and a coarser one, folded."""
    originals = [Image.open(path) for path in sorted((samples / "evening").glob("*.jpg"))[:6]]
    originals += [letter(seed) for seed in range(3)] + [speck("red"), speck("blue")]
    originals += [Image.new("RGB", (600, 400), colour) for colour in ("white", "silver", "red", "blue")]
    originals += [Image.new("RGB", (400, 600), "white"), gradient([0, 0, 90], [90, 160, 250])]
    originals += [gradient([90, 0, 0], [250, 160, 90])]
    folder = tmp_path_factory.mktemp("pictures")
    for i, image in enumerate(originals):
        image.save(folder / f"{i}-original.jpg", quality=95)
        shutil.copy(folder / f"{i}-original.jpg", folder / f"{i}-same.jpg")
        image.reduce(2).save(folder / f"{i}-half.jpg", quality=75)
        image.save(folder / f"{i}-coarse.jpg", quality=60)
    directory = tmp_path_factory.mktemp("collection")
    index_folders([folder], directory, preset="classic", workers=1)
    with Collection.open(directory) as collection:
        hits = collection.search(folder / "0-original.jpg").results(len(collection))
        yield {fold: Duplicates(collection.db).fold(hits, fold) for fold in ("exact", "near")}


def names(hits):
    return sorted(hit.path.rpartition("/")[2].removesuffix(".jpg") for hit in hits)


def test_each_picture_is_grouped_with_its_copies_and_with_nothing_else(groups):
    found = [names([group.best, *group.exact, *group.near]) for group in groups["near"]]
    wanted = [[f"{i}-{kind}" for kind in ("coarse", "half", "original", "same")] for i in range(18)]
    assert sorted(found) == sorted(wanted)


def test_a_resized_copy_is_never_called_exact(groups):
    for group in groups["near"] + groups["exact"]:
        assert {hit.picture for hit in group.exact} <= {group.best.picture}
        assert group.best.picture not in {hit.picture for hit in group.near}
    assert ["0-original", "0-same"] in [names([group.best, *group.exact]) for group in groups["exact"]]
