import random
import shutil
import string
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from cbir import Collection
from cbir.images import PictureId
from cbir.searching.listing import Listing
from cbir.searching.marking import Said
from cbir.storage.fingerprints import Fingerprints
from indexer import index_folders
from tests.archive import photo, shots, still, video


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


def invoice(total):
    page = letter(0).resize((1240, 1754))
    ImageDraw.Draw(page).text((800, 1650), f"Total {total}", fill="black", font=ImageFont.load_default(20))
    return page


def burst(scene):
    """From a tripod: a frame, the same but for noise, and one in which a bird has come. Then one by hand."""
    rng, wide = np.random.default_rng(0), np.asarray(scene.resize((1202, 900)), float)
    frames = [wide[:, :1200].copy() for _ in range(3)] + [wide[:, 1:1201]]
    frames[2][200:206, 300:310] = 255 * (frames[2][200, 300].mean() < 128)
    return [
        Image.fromarray(np.uint8((each + rng.normal(0, 3, (900, 1200, 1))).clip(0, 255))) for each in frames
    ]


@pytest.fixture(scope="module")
def copies(tmp_path_factory, samples):
    """Each original with an exact copy, a smaller one and a coarser one; and some that only look alike."""
    originals = [Image.open(path) for path in sorted((samples / "evening").glob("*.jpg"))[:6]]
    originals += [letter(seed) for seed in range(3)] + [speck("red"), speck("blue")]
    originals += [Image.new("RGB", (600, 400), colour) for colour in ("white", "silver", "red", "blue")]
    originals += [Image.new("RGB", (400, 600), "white"), gradient([0, 0, 90], [90, 160, 250])]
    originals += [gradient([90, 0, 0], [250, 160, 90]), invoice("138.00"), invoice("188.00")]
    originals += [Image.open(samples / "originals/cat.jpg").resize((601, 451))]
    folder = tmp_path_factory.mktemp("pictures")
    for i, image in enumerate(originals):
        image.save(folder / f"{i}-original.jpg", quality=95)
        shutil.copy(folder / f"{i}-original.jpg", folder / f"{i}-same.jpg")
        image.reduce(2).save(folder / f"{i}-half.jpg", quality=75)
        image.save(folder / f"{i}-coarse.jpg", quality=60)
    for i, image in enumerate([*burst(Image.open(samples / "originals/pagoda.jpg")), invoice("139.00")]):
        image.save(folder / f"alone{i}.jpg", quality=92)
    directory = tmp_path_factory.mktemp("collection")
    index_folders([folder], directory, preset="classic", workers=1)
    with Collection.open(directory) as collection:
        yield collection, folder


@pytest.fixture
def search(copies, samples):
    return copies[0].search(samples / "originals/dahlia.jpg")


def listed(copies, search, fold):
    return Listing(copies[0].db).unmarked(search, None, fold, 0, 500)[0]


def names(hits):
    return [Path(hit.path).stem for hit in hits]


def test_each_picture_is_grouped_with_its_copies_and_with_nothing_else(copies, search):
    found = [
        sorted(names([group.best, *group.exact, *group.near])) for group in listed(copies, search, "near")
    ]
    wanted = [[f"{i}-{kind}" for kind in ("coarse", "half", "original", "same")] for i in range(21)]
    assert set(map(tuple, found)) == {*map(tuple, wanted), *((f"alone{i}",) for i in range(5))}


def test_a_resized_copy_is_never_called_exact(copies, search):
    for group in listed(copies, search, "near") + listed(copies, search, "exact"):
        assert {hit.picture for hit in group.exact} <= {group.best.picture}
        assert group.best.picture not in {hit.picture for hit in group.near}


@pytest.mark.parametrize("fold", ["near", "exact", "none"])
def test_an_original_comes_before_its_lesser_copies_even_when_one_of_them_is_the_query(copies, fold):
    order = names(group.best for group in listed(copies, copies[0].search(copies[1] / "3-coarse.jpg"), fold))
    for i in range(6):
        assert next(name for name in order if name.startswith(f"{i}-")) == f"{i}-original"


def test_results_put_an_original_before_its_lesser_copies(copies):
    order = names(copies[0].search(copies[1] / "alone0.jpg").results(500))
    for i in range(6):
        assert next(name for name in order if name.startswith(f"{i}-")) == f"{i}-original"


def test_no_line_parts_copies_so_the_matches_are_what_was_listed_above_it(copies, search):
    groups = listed(copies, search, "near")
    for count, group in enumerate(groups[:12], 1):
        search.take_through(PictureId(group.best.picture))
        above = [hit for each in groups[:count] for hit in (each.best, *each.exact, *each.near)]
        assert sorted(names(search.matches())) == sorted(names(above))


def test_a_mark_reaches_every_copy_but_one_marked_differently_and_is_undone_as_one(copies, search):
    folder = copies[1]
    search.mark(folder / "2-coarse.jpg", relevant=False)
    search.mark_all([Said(folder / "2-original.jpg", "yes", [(0.1, 0.1, 0.5, 0.5)])], copies=True)
    said = {Path(mark.path).stem: (mark.verdict, mark.box) for mark in search.marks()[1:]}
    yes = "yes", (0.1, 0.1, 0.5, 0.5)
    assert said == {"2-coarse": ("no", None), "2-original": yes, "2-half": yes}
    search.undo()
    assert len(search.marks()) == 2


@pytest.mark.parametrize("fold", ["near", "exact"])
def test_a_video_is_folded_only_under_its_own_copy(tmp_path, fold):
    folder = tmp_path / "videos"
    shutil.copy(video(folder / "whole.mp4", shots(1, 1, 1), "mpeg4"), folder / "whole again.mp4")
    video(folder / "clip.mp4", shots(1), "mpeg4")
    Image.fromarray(still(0)).save(example := tmp_path / "example.png")
    index_folders([folder], tmp_path / "store", preset="classic", workers=1)
    with Collection.open(tmp_path / "store") as collection:
        groups, more = Listing(collection.db).unmarked(collection.search(example), None, fold, 0, 2)
    assert len({group.best.picture for group in groups}) == 1 and not more
    assert [names([each.best, *each.exact, *each.near]) for each in groups] == [
        ["clip"],
        ["whole again", "whole"],
    ]


def test_a_cameras_file_leads_a_larger_copy_that_has_lost_its_metadata(tmp_path):
    original = photo(tmp_path / "photos" / "original.jpg", 0, "Model=X100")
    Image.open(original).resize((512, 384)).save(original.with_name("copy.png"))
    index_folders([original.parent], tmp_path / "store", preset="classic", workers=1)
    with Collection.open(tmp_path / "store") as collection:
        assert names(collection.search(photo(tmp_path / "example.png")).results(2)) == ["original", "copy"]


def test_scanning_and_hashing_find_the_same_near_prints(collection):
    db, rng = collection.db, np.random.default_rng(0)
    bits = np.unpackbits(np.frombuffer(db.value("SELECT fingerprint FROM pictures WHERE id = 1"), np.uint8))

    def add(flips):
        changed = np.packbits(bits ^ (rng.permutation(256) < flips)).tobytes()
        return db.value("INSERT INTO pictures VALUES (NULL, ?, 1, 1, ?) RETURNING id", str(flips), changed)

    prints, near = Fingerprints(db), [add(2), add(15)]
    add(17)
    assert prints.near([1], 16) == {1: near}
    prints.hash()
    assert prints.near([1], 16) == {1: near}
    nearest = add(1)
    assert prints.near([1], 16) == {1: [nearest, *near]}
