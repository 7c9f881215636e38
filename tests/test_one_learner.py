"""A search and a label are one concept: every door agrees, and the results hold still."""

import pytest
from PIL import Image

from cbir import Collection
from cbir.concepts import fitting
from indexer import index_folders
from indexer.remove import remove_folders


@pytest.fixture
def search(collection, subjects):
    dahlias = subjects["dahlia"]
    search = collection.search(path := next(iter(dahlias)), box=dahlias[path])
    for question in search.questions(12):
        search.mark(question.path, question.path in dahlias, dahlias.get(question.path))
    return search


def boxed(hits):
    return {hit.path: list(zip(hit.boxes, hit.scores, strict=True)) for hit in hits}


@pytest.mark.parametrize("top", [None, 25])
def test_naming_a_search_changes_none_of_its_results(collection, search, top):
    if top:
        search.take_top(top)
    (labelling := collection.labelling()).add_from_search(search, "flower")
    found = {
        path: [(each.box, each.score) for each in seen]
        for path, seen in labelling.detections().items()
        if seen
    }
    assert found == boxed(search.matches()) and len(found) == labelling.progress()[0].predicted
    assert boxed(labelling.predictions("flower", 10)) == boxed(search.unmarked(10))
    assert labelling.question().path in [hit.path for hit in search.peek_questions(10)]


def test_a_restart_fits_nothing_again(collection, search, monkeypatch):
    before = search.results(50)
    monkeypatch.setattr(fitting, "fit", lambda *_: pytest.fail("It was fitted again"))
    with Collection.open(collection.db.directory) as reopened:
        assert reopened.open_search(search.id).results(50) == before


def test_pictures_indexed_elsewhere_change_nothing_until_they_are_many(collection, search, samples, tmp_path):
    def add(paths):
        for path in paths:
            Image.open(path).rotate(180).convert("L").save(tmp_path / "more" / path.name)
        index_folders([tmp_path / "more"], collection.db.directory)
        return {hit.path: pytest.approx(hit.score, abs=1e-4) for hit in search.matches(samples)}

    (tmp_path / "more").mkdir()
    before, others = (
        {hit.path: hit.score for hit in search.matches(samples)},
        sorted(samples.glob("countryside/*")),
    )
    assert add(others[:8]) == before
    assert add(others[8:]) != before


def test_a_refused_box_is_not_proposed_again_and_says_nothing_of_its_picture(collection, search):
    best = search.unmarked(1)[0]
    search.mark(best.path, relevant=False, box=best.box)
    again = next(hit for hit in search.unmarked(500) if hit.path == best.path)
    assert again.box != best.box or again.score < 0
    assert best.path not in [hit.path for hit in search.questions(200)]


def test_proposals_look_at_an_outside_picture_and_store_nothing(collection, search, tmp_path):
    (labelling := collection.labelling()).add_from_search(search, "flower")
    best, count = search.unmarked(1)[0], collection.db.value("SELECT count(*) FROM pictures")
    Image.open(best.path).point(lambda level: level + 1).save(tmp_path / "other.png")
    (seen,) = labelling.proposals(tmp_path / "other.png")
    assert seen.score == pytest.approx(best.score, abs=1)
    assert collection.db.value("SELECT count(*) FROM pictures") == count


def test_forgetting_marks_erases_what_was_fitted_to_them(collection, search, samples):
    search.results(1)
    assert collection.db.rows("SELECT 1 FROM fits")
    remove_folders([samples], collection.db.directory, forget_marks=True)
    assert not collection.db.rows("SELECT 1 FROM fits")


@pytest.mark.parametrize("name", ["originals/dahlia.jpg", "originals/dog.jpg", "evening/001.jpg"])
def test_an_example_leads_its_own_search_and_so_does_the_picture_that_it_is_a_copy_of(
    collection, samples, tmp_path, name
):
    Image.open(samples / name).save(tmp_path / "copy.jpg", quality=85)
    for example in samples / name, tmp_path / "copy.jpg":
        assert collection.search(example).results(1)[0].path == str(samples / name)
