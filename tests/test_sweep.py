"""The report on duplicates."""

import json
import os
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from cbir import Collection
from cbir.cli import main
from indexer import index_folders
from tests.archive import PHOTOS, SAMPLES, shots, tag, video
from tests.decoding.making import dng


def report(store, *arguments):
    done = CliRunner().invoke(
        main, ["duplicates", *map(str, arguments), "--json", "--collection", str(store)]
    )
    assert done.exit_code == 0, done.output
    return [(each["kind"], [*map(os.path.basename, each["files"])]) for each in json.loads(done.stdout)]


@pytest.fixture
def folder(tmp_path):
    (made := tmp_path.resolve() / "photos").mkdir()
    return made


def indexed(*folders):
    index_folders(folders, store := folders[0].parent / "store", preset="classic", workers=1)
    return store


def test_kinds_are_told_apart_and_the_best_comes_first(folder):
    _, coffee, pagoda, astronaut = (Image.open(shutil.copy(path, folder)) for path in PHOTOS[:4])
    shutil.copy2(folder / "cat.jpg", folder / "cat copy.jpg")
    (folder / "a.jpg").symlink_to(folder / "cat.jpg")
    coffee.resize((coffee.width // 2, coffee.height // 2)).save(folder / "small.jpg")
    pagoda.crop((30, 20, pagoda.width - 50, pagoda.height - 40)).save(folder / "cropped.jpg")
    ImageOps.mirror(pagoda).save(folder / "mirrored.jpg", quality=98)
    astronaut.rotate(90, expand=True).save(folder / "turned.jpg")
    ImageEnhance.Brightness(astronaut).enhance(1.3).save(folder / "bright.jpg")
    shutil.copy2(video(folder / "clip.mp4", shots(1, 1)), folder / "clip 2.mp4")
    video(folder / "longer.mp4", shots(1, 1, 1))
    store = indexed(folder)
    assert sorted((kind, first, *sorted(rest)) for kind, (first, *rest) in report(store)) == [
        ("edited", "astronaut.jpg", "bright.jpg", "turned.jpg"),
        ("edited", "pagoda.jpg", "cropped.jpg", "mirrored.jpg"),
        ("exact", "cat.jpg", "a.jpg", "cat copy.jpg"),
        ("exact", "clip.mp4", "clip 2.mp4"),
        ("resized", "coffee.jpg", "small.jpg"),
    ]
    with Collection.open(store) as collection:
        (cats,) = (
            each for each in collection.find_duplicates() if len(each.files) == 3 and each.kind == "exact"
        )
    assert cats.spare == PHOTOS[0].stat().st_size
    (folder / "coffee.jpg").unlink()
    assert "resized" not in dict(report(store))


def test_invoices_on_one_template_and_plain_pictures_are_no_duplicates(folder):
    for number in range(6):
        draw = ImageDraw.Draw(page := Image.new("L", (1240, 1754), 255))
        draw.rectangle((80, 80, 1160, 220), 60)
        for row in range(20):
            draw.text((100, 300 + 50 * row), f"Item {row}, as ordered and delivered", 0, font_size=24)
        draw.text((900, 1400), f"Total 1,2{number}0.00", 0, font_size=24)
        page.save(folder / f"invoice {number}.{'png' if number % 2 else 'jpg'}")
        Image.new("L", (300, 200), 50 * number).save(folder / f"grey {number}.png")
    assert report(indexed(folder)) == []


def test_a_burst_is_frames_seconds_apart_and_a_raw_file_pairs_with_its_jpeg(folder):
    scene, random = np.asarray(Image.open(PHOTOS[2])), np.random.default_rng(0)
    for i, second in enumerate(("00:00", "00:00", "00:02", "09:00")):
        frame = scene[10:250, 6 * i :][:, :340] + random.normal(0, 3, (240, 340, 3))
        Image.fromarray(frame.clip(0, 255).astype(np.uint8)).save(path := folder / f"{i}.jpg", quality=92)
        tag(path, f"DateTimeOriginal=2017:06:01 12:{second}", "Model=X100")
    cat = Image.open(shutil.copy(PHOTOS[0], folder))
    (folder / "cat.dng").write_bytes(dng(np.asarray(cat)))
    (pair, (kind, frames)) = report(indexed(folder))
    assert pair == ("pair", ["cat.dng", "cat.jpg"])
    assert (kind, sorted(frames)) == ("burst", ["0.jpg", "1.jpg", "2.jpg"])


def test_one_folder_against_another(folder):
    train, test = shutil.copytree(SAMPLES / "originals", folder / "train"), folder / "test"
    test.mkdir()
    shutil.copy2(train / "fig.jpg", train / "fig again.jpg")
    shutil.copy2(train / "cat.jpg", test / "leaked.jpg")
    ImageOps.mirror(Image.open(train / "dog.jpg")).save(test / "flipped.jpg")
    store = indexed(folder)
    leaks = [("exact", ["leaked.jpg", "cat.jpg"]), ("edited", ["dog.jpg", "flipped.jpg"])]
    for arguments in ((test, "--against", train), ("--against", test)):
        assert [(kind, set(files)) for kind, files in report(store, *arguments)] == [
            (k, set(f)) for k, f in leaks
        ]
    assert report(store, train) == [("exact", ["fig.jpg", "fig again.jpg"])]
