"""Rebuilds go from `fast` to `classic`. The `fast` bags are blanks, which a rebuild never reads."""

import threading
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from cbir import Collection
from cbir.core.errors import NotFound, StoreError
from cbir.core.presets import PRESETS
from cbir.features.describe import Describer
from cbir.features.records import region_type, whole_type
from cbir.storage import pictures
from cbir.storage.database import Database
from indexer import pipeline
from indexer.rebuild import rebuild_collection
from tests.indexer.helpers import assert_sound, contents, fill, picture, put, query, results, stop_at

FAST = PRESETS["fast"]
BLANK = ("fast", np.zeros(1, whole_type(FAST)).tobytes(), np.zeros(1, region_type(FAST)).tobytes())


def make_fast(store):
    with closing(Database(store)) as db, db.transaction():
        db.rows("UPDATE bags SET preset = ?, whole = ?, regions = ?", *BLANK)
        db.set_preset(FAST)


def presets(store):
    """The collection's own, and its bags'."""
    own = query(store, "SELECT value FROM meta WHERE key = 'preset'")[0][0]
    return own, {name for (name,) in query(store, "SELECT preset FROM bags")}


def test_a_rebuild_keeps_searches_marks_labels_and_uploaded_examples(photos, store, index):
    paths = fill(photos, 5)
    index()
    with Collection.open(store) as collection:
        search = collection.search(picture(77), box=(0, 0, 0.5, 0.5))
        search.mark(paths[0], box=(0.5, 0.5, 1, 1))
        search.mark(paths[1], relevant=False)
        collection.labelling(["thing"]).answer(paths[2], "thing", relevant=True)
        before = search.marks(), search.results(), collection.labelling().answers("thing")
        make_fast(store)
        rebuild_collection("classic", store)
        assert (search.marks(), search.results(), collection.labelling().answers("thing")) == before
    assert presets(store) == ("classic", {"classic"})
    assert_sound(store)


def test_a_rebuild_of_changed_folders_equals_a_fresh_index(photos, store, index, tmp_path):
    edited, moved, deleted, damaged, _ = fill(photos, 5)
    put(photos / "copy-of-edited.png", 0)
    index()
    with Collection.open(store) as collection:
        search = collection.search(moved, deleted).id
    make_fast(store)
    put(edited, 50), put(damaged, b"damaged"), moved.rename(photos / "moved.png"), deleted.unlink()
    rebuild_collection("classic", store)
    index(collection=tmp_path / "fresh")
    assert contents(store) == contents(tmp_path / "fresh")
    assert results(store, edited) == results(tmp_path / "fresh", edited)
    with Collection.open(store) as collection:
        assert [mark.path for mark in collection.open_search(search).marks()] == [
            str(photos / "moved.png"),
            None,
        ]
    assert_sound(store)


def test_an_interrupted_rebuild_keeps_the_old_preset_and_carries_on(photos, store, index, monkeypatch):
    monkeypatch.setattr(pipeline, "_COMMIT_SECONDS", 0)
    monkeypatch.setattr("indexer.progress._REPORT_SECONDS", 0)  # Else all 20 can finish between two reports.
    fill(photos, 20)
    index()
    make_fast(store)
    stop = threading.Event()
    first = rebuild_collection("classic", store, stop=stop, on_progress=stop_at(stop, "Rebuilding"))
    assert first.stopped
    assert presets(store) == ("fast", {"fast", "classic"})
    assert first.described + rebuild_collection("classic", store).described == 20
    assert presets(store) == ("classic", {"classic"})


def test_an_example_uploaded_during_a_rebuild_gets_its_bag(photos, store, index):
    fill(photos, 2)
    index()
    make_fast(store)

    def upload(progress):
        with closing(Database(store)) as db:
            if progress.done == progress.total > 0 and not pictures.find(db, "upload"):
                new = db.value("INSERT INTO pictures VALUES (NULL, 'upload', 32, 24, x'00') RETURNING id")
                db.rows("INSERT INTO bags VALUES (?, ?, ?, ?)", new, *BLANK)
                pictures.keep_original(db, new, picture(77))

    assert rebuild_collection("classic", store, on_progress=upload).described == 3
    assert_sound(store)


def test_an_example_that_is_being_described_at_the_switch_gets_the_new_bag(photos, store, index, monkeypatch):
    fill(photos, 2)
    index()
    make_fast(store)
    describe = Describer.__call__

    def overtaken(describer, example):
        description = describe(Describer(PRESETS["classic"]), example)
        if describer.preset == FAST:
            rebuild_collection("classic", store)
        return replace(description, preset=describer.preset.name)

    monkeypatch.setattr(Describer, "__call__", overtaken)
    with Collection.open(store) as collection:
        collection.images.find(picture(77))
    assert presets(store) == ("classic", {"classic"})


def test_a_rebuild_refuses_to_do_without_an_unplugged_drive(photos, store, index):
    fill(photos, 2)
    index()
    make_fast(store)
    photos.rename(photos.with_name("away"))
    with pytest.raises(NotFound, match="Plug its drive in"):
        rebuild_collection("classic", store)
    assert presets(store) == ("fast", {"fast"})


def test_a_marked_picture_that_was_away_is_described_from_its_file_on_return(photos, store, index):
    put(photos / "a.png", 9)
    path = put(photos / "sub" / "b.png", 1)
    index()
    before = contents(store)
    with Collection.open(store) as collection:
        collection.search(path)
    make_fast(store)
    away = path.parent.rename(photos.with_name("away"))
    rebuild_collection("classic", store)
    away.rename(path.parent)
    index()
    assert contents(store) == before


def test_a_collection_of_another_model_is_described_again_and_never_mixed(index, photos, store):
    first, *_ = fill(photos, 4)
    index()
    before = contents(store)
    with Collection.open(store) as collection:
        search = collection.search(first)
        collection.db.set_meta(revision="older")
        collection.db.rows("UPDATE bags SET regions = x'00'")
    with Collection.open(store) as collection:
        with pytest.raises(StoreError, match="cbir index"):
            collection.search(picture(99))
        put(photos / "new.png", 50)
        assert index().described == 5
        assert contents(store)[:4] == before
        assert collection.open_search(search.id).results(1)[0].path == str(first)
    assert index().described == 0
