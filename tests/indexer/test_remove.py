import shutil

import pytest

from cbir import Collection
from cbir.core.errors import NotFound
from indexer.remove import remove_folders
from tests.indexer.helpers import assert_sound, fill, names, put, query


@pytest.fixture
def search(photos, store, index):
    """A search with a mark in each of two folders; one of the two pictures also has a label."""
    (kept, _), (marked, _) = fill(photos / "keep", 2), fill(photos / "drop [1]", 2, start=2)
    index()
    with Collection.open(store) as collection:
        found = collection.search(kept)
        found.mark(marked)
        collection.labelling(["thing"]).answer(marked, "thing", relevant=True)
    return found.id


def said(store, search):
    with Collection.open(store) as collection:
        marks, answers = collection.open_search(search).marks(), collection.labelling().answers("thing")
    return [mark.path is not None for mark in marks], len(answers)


def test_a_removed_subfolder_stays_out_until_it_is_named_again(photos, store, index, search):
    assert remove_folders([photos / "drop [1]"], store).removed == 2
    index()
    assert names(store, photos) == ["keep/0000.png", "keep/0001.png"]
    assert said(store, search) == ([True, False], 1)
    assert query(store, "SELECT count(*) FROM thumbnails") == [(3,)]
    assert index(folders=[photos / "drop [1]"]).images == index().images == 4
    assert said(store, search) == ([True, True], 1)
    assert_sound(store)


def test_marks_are_forgotten_only_when_asked(photos, store, search):
    remove_folders([photos / "drop [1]"], store, forget_marks=True)
    assert said(store, search) == ([True], 0)
    assert query(store, "SELECT count(*) FROM thumbnails") == [(2,)]


def test_a_picture_with_a_copy_elsewhere_keeps_its_marks(photos, store, index, search):
    put(photos / "keep" / "copy.png", 2)
    index()
    remove_folders([photos / "drop [1]"], store, forget_marks=True)
    assert said(store, search) == ([True, True], 1)


def test_a_folder_can_be_removed_after_it_has_become_a_link(photos, store, index, tmp_path):
    fill(photos, 2)
    index()
    photos.symlink_to(shutil.move(photos, tmp_path / "elsewhere"))
    assert remove_folders([photos], store).images == 0
    assert query(store, "SELECT * FROM folders") == query(store, "SELECT * FROM pictures") == []


def test_an_unknown_folder_is_refused_and_nothing_is_removed(photos, store, search):
    with pytest.raises(NotFound, match="Nothing is indexed below"):
        remove_folders([photos / "drop [1]", photos / "kee"], store)
    assert len(names(store, photos)) == 4
