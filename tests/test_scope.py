"""Results, questions, counts, marks and saved searches all obey one scope."""

import shutil
import unicodedata

import pytest

from cbir import Collection, Scope
from cbir.core.errors import NotFound
from indexer import index_folders


@pytest.fixture
def labelled(collection, subjects):
    labelling = collection.labelling(["dog"])
    for path in list(subjects["dog"])[:6]:
        labelling.answer(path, "dog")
    return labelling


@pytest.mark.parametrize("folder", [None, "countryside"])
def test_everything_obeys_a_label(collection, labelled, samples, subjects, folder):
    scope = Scope(folder and samples / folder, "DOG")
    inside = {path for path, scores in labelled.scores(scope.folder).items() if scores["dog"] > 0}
    search = collection.search(samples / "originals/coffee.jpg")
    search.mark(chosen := min(inside))
    assert 3 < len(inside) < len(collection) / 2
    assert {hit.path for hit in search.results(10**4, scope)} == inside
    matches = [hit for hit in search.matches() if hit.path in inside]
    assert [hit.path for hit in search.matches(scope)] == [hit.path for hit in matches]
    assert search.likely_matches(scope) == len({hit.picture for hit in matches})
    assert [mark.path for mark in search.marks(scope)] == [chosen]
    asked = {hit.path for hit in search.questions(10**3, scope)}
    assert asked and asked <= inside - {chosen}


def test_a_label_scope_follows_the_answers(collection, labelled, samples):
    search, scope = collection.search(samples / "originals/coffee.jpg"), Scope(label="dog")
    first = search.results(1, scope)[0].path
    labelled.answer(first, "dog", relevant=False)
    assert first not in {hit.path for hit in search.results(10**4, scope)}
    with pytest.raises(NotFound):
        search.results(1, Scope(label="cat"))


def test_a_search_keeps_its_scope(collection, samples):
    search = collection.search(samples / "originals/coffee.jpg")
    search.scope = samples / "evening"
    with Collection.open(collection.db.directory) as reopened:
        again = reopened.open_search(search.id)
        assert again.results(999) == search.results(999, within=samples / "evening")
        assert len(again.results(999)) < len(again.results(999, Scope())) == len(collection)


@pytest.mark.parametrize(("stored", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_folders_and_labels_are_found_in_either_unicode_form(samples, tmp_path, stored, typed):
    def folder(form):
        return tmp_path / "Café" / unicodedata.normalize(form, "Tagebücher")

    folder(stored).mkdir(parents=True)
    path = shutil.copy(samples / "originals/dog.jpg", folder(stored))
    index_folders([tmp_path / "Café"], tmp_path / "store", preset="classic")
    with Collection.open(tmp_path / "store") as collection:
        assert len(collection.search(path).results(5, within=folder(typed))) == 1
        names = [unicodedata.normalize(stored, "Bär"), unicodedata.normalize(typed, "BÄR")]
        collection.labelling(names).answer(path, names[1])
        assert [(each.label, each.yes) for each in collection.labelling().progress()] == [(names[0], 1)]
