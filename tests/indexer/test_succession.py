"""Marks stay with their file when it is turned, and when a newer cbir reads it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from cbir import Collection
from cbir.core.boxes import Box
from cbir.decoding.decode import decode
from cbir.decoding.orientation import turned_box
from cbir.images import PictureId
from cbir.storage import migrations
from indexer.rebuild import rebuild_collection
from tests.decoding.alike import alike_files
from tests.decoding.making import CLEAN, exif, save
from tests.indexer.helpers import assert_sound, put, query

BOX = Box(0.1, 0.2, 0.4, 0.9)
LARGE = CLEAN.repeat(7, 0).repeat(7, 1)


def answer(store, *paths):
    with Collection.open(store) as collection:
        for path in paths:
            collection.labelling(["cat"]).answer(path, "cat", True, box=BOX)


def answers(store):
    with Collection.open(store) as collection:
        return {(each.path, each.last_path): each.box for each in collection.labelling().answers("cat")}


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "HEIC"])
def test_answers_follow_a_picture_through_every_turn(kind, index, photos, store):
    path = put(photos / "a", save(CLEAN, kind))
    index()
    answer(store, path)
    for orientation in (6, 3, 2, 8, 5, 7, 4, 1):
        put(path, save(CLEAN, kind, exif=exif(orientation)))
        index()
        assert answers(store) == {(str(path), None): turned_box(BOX, orientation)}
    assert_sound(store)


def test_answers_follow_a_picture_that_is_moved_and_turned_at_once(index, photos, store):
    path = put(photos / "a.jpg", save(LARGE, "JPEG"))
    index()
    answer(store, path)
    path.unlink()
    moved = put(photos / "b.jpg", save(LARGE, "JPEG", exif=exif(6)))
    index()
    assert answers(store) == {(str(moved), None): Box(0.1, 0.1, 0.8, 0.4)}


def test_a_copy_that_is_not_turned_keeps_its_answer(index, photos, store):
    first, second = (put(photos / name, save(LARGE, "JPEG")) for name in "ab")
    index()
    answer(store, first)
    put(first, save(np.rot90(LARGE, 2), "JPEG"))
    index()
    assert answers(store) == {(str(first), None): turned_box(BOX, 3), (str(second), None): BOX}


def test_a_jpeg_that_is_packed_anew_keeps_its_answer_and_its_bag(index, photos, store):
    path = put(photos / "a.jpg", save(LARGE, "JPEG"))
    index()
    answer(store, path)
    put(path, save(LARGE, "JPEG", optimize=True))
    assert index().described == 0
    assert answers(store) == {(str(path), None): BOX}


def test_a_file_that_is_gone_or_changed_is_known_by_its_name(index, photos, store):
    changed, gone, _ = (put(photos / f"{seed}.png", seed) for seed in range(3))
    index()
    answer(store, changed, gone, save(CLEAN, "PNG"))
    put(changed, 9)
    gone.unlink()
    index()
    assert set(answers(store)) == {(None, str(changed)), (None, str(gone)), (None, None)}


def as_format_1_left_it(store):
    """After the migration: digests are looks, and every file is to be read again."""
    with closing(sqlite3.connect(store / "collection.sqlite")) as connection, connection:
        connection.execute("UPDATE pictures SET digest = (SELECT look FROM identities WHERE picture = id)")
        connection.execute("UPDATE identities SET essence = NULL")
        connection.execute("UPDATE files SET outdated = 1")


@pytest.mark.parametrize("move", [False, True])
def test_an_older_collection_keeps_its_answers_bags_and_picture_ids(move, index, photos, store):
    path = put(photos / "a.jpg", data := save(LARGE, "JPEG"))
    index()
    answer(store, path)
    as_format_1_left_it(store)
    with Collection.open(store) as collection:
        assert collection.images.find(data) == collection.images.find(path) == 1
    path = shutil.move(path, photos / "b.jpg") if move else path
    assert (index().described, index().reused) == (0, 0)
    assert answers(store) == {(str(path), None): BOX}
    assert query(store, "SELECT id, digest FROM pictures") == [(1, decode(data).digest)]
    with Collection.open(store) as collection:
        assert collection.images.find(PictureId(decode(data).look)) == 1


def test_files_that_shared_a_digest_part_and_each_keeps_the_answer(index, photos, store):
    pages = [save(CLEAN, "TIFF", save_all=True, append_images=[Image.fromarray(CLEAN // n)]) for n in (2, 3)]
    first, second = (put(photos / f"{i}.tif", data) for i, data in enumerate(pages))
    index()
    query(store, "UPDATE files SET picture = 1")
    query(store, "DELETE FROM pictures WHERE id = 2")
    as_format_1_left_it(store)
    answer(store, first)
    assert index().described == 0
    assert answers(store) == {(str(first), None): BOX, (str(second), None): BOX}
    assert_sound(store)


def test_files_that_shared_a_digest_in_format_2_part_and_each_keeps_the_answer(index, photos, store):
    alike = alike_files()
    pairs = [
        [put(photos / f"{i} {name}", data) for i, data in enumerate(alike[name])]
        for name in ("bands.tif", "layers.psd", "alpha.png")
    ]
    put(photos / "large.jpg", save(LARGE, "JPEG"))
    index()
    with closing(sqlite3.connect(store / "collection.sqlite")) as connection, connection:
        of_path = "(SELECT picture FROM files WHERE path = ?)"
        for first, second in pairs:
            (dropped,) = connection.execute(f"SELECT {of_path}", [bytes(second)]).fetchone()
            connection.execute(
                f"UPDATE files SET picture = {of_path} WHERE path = ?", [bytes(first), bytes(second)]
            )
            for table in ("identities", "bags", "thumbnails"):
                connection.execute(f"DELETE FROM {table} WHERE picture = ?", [dropped])
            connection.execute("DELETE FROM pictures WHERE id = ?", [dropped])
            connection.execute(
                f"UPDATE pictures SET digest = ? WHERE id = {of_path}", [decode(first).look, bytes(first)]
            )
        connection.execute("DROP INDEX directories_by_inode")
        connection.executescript((Path(migrations.__file__).parent / "3-files.sql").read_text())
    assert query(store, "SELECT path FROM files WHERE NOT outdated") == [(bytes(photos / "large.jpg"),)]
    answer(store, *(first for first, _ in pairs))
    with Collection.open(store) as collection:
        assert collection.find_duplicates() == []
    assert index().described == 0
    assert answers(store) == {(str(path), None): BOX for pair in pairs for path in pair}
    assert query(store, "SELECT count(DISTINCT picture) FROM searchable") == [(7,)]
    assert_sound(store)


def test_an_older_collection_can_be_rebuilt_before_it_is_indexed(index, photos, store):
    path = put(photos / "a.jpg", save(LARGE, "JPEG"))
    index()
    answer(store, path)
    as_format_1_left_it(store)
    query(store, "UPDATE meta SET value = 'another' WHERE key = 'revision'")
    assert rebuild_collection("classic", store).described == 1
    assert answers(store) == {(str(path), None): BOX}
