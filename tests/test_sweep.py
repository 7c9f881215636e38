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
from cbir.decoding.decode import decode
from indexer import index_folders
from tests.archive import PHOTOS, SAMPLES, shots, still, tag, video
from tests.decoding.alike import alike_files
from tests.decoding.making import dng, save


def groups(store, *arguments):
    done = CliRunner().invoke(
        main, ["duplicates", *map(str, arguments), "--json", "--collection", str(store)]
    )
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def report(store, *arguments):
    return [(each["kind"], [*map(os.path.basename, each["files"])]) for each in groups(store, *arguments)]


def bests(store):
    """Each group's kind, its best file or None, and all its files."""
    return [
        (
            each["kind"],
            each["best"] and os.path.basename(each["best"]),
            *sorted(map(os.path.basename, each["files"])),
        )
        for each in groups(store)
    ]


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
        ("exact", "cat.jpg", "cat copy.jpg"),
        ("exact", "clip.mp4", "clip 2.mp4"),
        ("resized", "coffee.jpg", "small.jpg"),
    ]
    with Collection.open(store) as collection:
        (cats,) = (each for each in collection.find_duplicates() if each.files[0].endswith("cat.jpg"))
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


def test_the_original_is_named_where_the_files_show_it(folder):
    cat, coffee, pagoda, astronaut, dog = (Image.fromarray(still(i, (560, 400))) for i in range(5))
    cat.save(folder / "cat.jpg", quality=85)
    for name in ("cat large.jpg", "cat.png", "cat.bmp"):
        Image.open(folder / "cat.jpg").save(folder / name, quality=98)
    (folder / "coffee.heic").write_bytes(save(coffee, "HEIC"))
    Image.fromarray(decode(folder / "coffee.heic", 560).pixels).save(folder / "coffee.jpg", quality=97)
    pagoda.save(folder / "pagoda.jpg", quality=90)
    shutil.copy(folder / "pagoda.jpg", folder / "pagoda bare.jpg")
    tag(folder / "pagoda.jpg", "Model=X100")
    astronaut.save(folder / "astronaut.jpg", quality=90)
    ImageOps.mirror(astronaut).save(folder / "astronaut mirrored.jpg", quality=95)
    dog.save(folder / "dog.jpg", quality=90)
    dog.crop((60, 40, 480, 360)).resize((840, 640)).save(folder / "dog cropped.jpg")
    for i, path in enumerate(sorted(folder.iterdir(), key=lambda path: -path.stat().st_size)):
        os.utime(path, (i, i))  # The larger file is also the older.
    store = indexed(folder)
    assert set(bests(store)) == {
        ("exact", None, "cat.bmp", "cat.png"),
        ("resized", "cat.jpg", "cat large.jpg", "cat.bmp", "cat.jpg"),
        ("resized", "coffee.heic", "coffee.heic", "coffee.jpg"),
        ("metadata", "pagoda.jpg", "pagoda bare.jpg", "pagoda.jpg"),
        ("edited", None, "astronaut mirrored.jpg", "astronaut.jpg"),
        ("edited", "dog.jpg", "dog cropped.jpg", "dog.jpg"),
    }
    assert all(each["best"] in (None, each["files"][0]) for each in groups(store))
    said = CliRunner().invoke(main, ["duplicates", "--collection", str(store)]).stdout
    assert said.count("do not show which is the original") == 1


def test_an_enlargement_and_a_plain_resave_are_copies_of_the_original(folder):
    for number, quality in enumerate((78, 85, 92)):
        Image.fromarray(still(number, (300, 240))).save(path := folder / f"{number}.jpg", quality=quality)
        Image.open(path).save(folder / f"{number} again.jpg", quality=75)
    Image.open(path).resize((600, 480)).save(folder / "2 enlarged.jpg", quality=95)
    assert set(bests(indexed(folder))) == {
        ("resized", None, "0 again.jpg", "0.jpg"),  # Either could have been saved from the other.
        ("resized", "1.jpg", "1 again.jpg", "1.jpg"),
        ("resized", "2.jpg", "2 again.jpg", "2 enlarged.jpg", "2.jpg"),
    }


def test_dates_in_names_do_not_part_copies(folder):
    Image.fromarray(still(0)).save(folder / "IMG_20200607_081530.jpg", quality=95)
    Image.open(folder / "IMG_20200607_081530.jpg").save(folder / "IMG_20210912_174501.jpg", quality=70)
    assert report(indexed(folder)) == [("resized", ["IMG_20200607_081530.jpg", "IMG_20210912_174501.jpg"])]


def test_files_that_differ_in_what_is_not_shown_are_no_duplicates(folder):
    for name, pair in alike_files().items():
        first, second = map(decode, pair)
        assert first.look == second.look and first.digest != second.digest
        for i, data in enumerate(pair):
            (folder / f"{i} {name}").write_bytes(data)
    store = indexed(folder)
    assert report(store) == []
    with Collection.open(store) as collection:
        assert collection.duplicates.groups(list(range(1, 11))) == {}


def test_a_transparent_picture_has_copies_that_keep_its_transparency(folder):
    image = Image.fromarray(np.dstack([still(0), np.tri(192, 256, dtype=np.uint8) * 255]))
    image.save(folder / "a.png")
    image.resize((128, 96)).save(folder / "small.png")
    assert report(indexed(folder)) == [("resized", ["a.png", "small.png"])]


def test_links_to_a_file_are_that_file_but_leak_between_folders(folder):
    (train := folder / "train").mkdir()
    (test := folder / "test").mkdir()
    shutil.copy(PHOTOS[0], train / "a.jpg")
    (train / "hard.jpg").hardlink_to(train / "a.jpg")
    (test / "soft.jpg").symlink_to(train / "a.jpg")
    store = indexed(folder)
    assert report(store) == []
    assert report(store, test, "--against", train) == [("exact", ["a.jpg", "soft.jpg"])]


def test_copies_of_a_video_are_a_group_and_its_look_alikes_are_not(folder):
    def halve(stream):
        stream.codec_context.width, stream.codec_context.height = 128, 96

    frames = list(shots(1, 1, 1))
    visited = [each.copy() for each in frames]
    for frame in visited[22:28]:
        frame[80:100, 100:112] = (255, 0, 255) if frame[90, 106].mean() > 150 else (255, 255, 255)
    video(folder / "trip.mp4", frames)
    video(folder / "trip.avi", frames, "mpeg4")
    video(folder / "a small trip.mkv", frames, prepare=halve)
    video(folder / "start.mp4", frames[:20])
    video(folder / "visited.mp4", visited)
    ((kind, files),) = report(indexed(folder))
    assert (kind, {*files[:2]}, files[2:]) == ("resized", {"trip.mp4", "trip.avi"}, ["a small trip.mkv"])
