"""Searching from Python, on the samples under `classic`."""

import os
import shutil

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import average_precision_score

from cbir import Collection
from cbir.core.errors import InvalidInput, NotFound, UnreadableImage
from indexer import index_folders


@pytest.fixture
def dahlias(subjects):
    return subjects["dahlia"]


@pytest.fixture
def search(collection, dahlias):
    path, box = next(iter(dahlias.items()))
    return collection.search(path, box=box)


def ranked(search):
    return [(hit.path, round(hit.score, 4), hit.box) for hit in search.results(1000)]


def precision(search, wanted):
    hits = search.results(1000)
    return average_precision_score([hit.path in wanted for hit in hits], [hit.score for hit in hits])


def test_results_rank_every_file_best_first_by_absolute_path(search, collection):
    hits = search.results(10**6)
    assert len({hit.path for hit in hits}) == len(hits) == len(collection)
    assert all(os.path.isabs(hit.path) for hit in hits)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert [hit.path for hit in search.results(7)] == [hit.path for hit in hits[:7]]
    assert search.results(0) == []


def test_answering_questions_finds_the_subject_and_outlines_it(search, dahlias):
    before = precision(search, dahlias)
    for _ in range(2):
        for question in search.questions(10):
            search.mark(question.path, relevant=question.path in dahlias, box=dahlias.get(question.path))
    assert precision(search, dahlias) > max(0.7, before + 0.2)
    hits = [hit for hit in search.results(15) if hit.path in dahlias]
    overlap = [
        (
            np.maximum(hit.box[:2], dahlias[hit.path][:2]) < np.minimum(hit.box[2:], dahlias[hit.path][2:])
        ).all()
        for hit in hits
    ]
    assert np.mean(overlap) > 0.8


def test_questions_run_through_a_folder_without_repeats_or_marked_pictures(search, samples):
    folder = samples / "evening"
    marked, *rest = sorted(map(str, folder.iterdir()))
    search.mark(marked, relevant=False)
    asked = [question.path for _ in range(10) for question in search.questions(7, within=folder)]
    assert sorted(asked) == [path for path in rest if path != search.marks()[0].path]


def test_a_folder_filter_takes_relative_paths_and_whole_names(search, samples, monkeypatch):
    monkeypatch.chdir(samples)
    assert {os.path.dirname(hit.path) for hit in search.results(99, within="evening/")} == {
        str(samples / "evening")
    }
    assert search.results(99, within="even") == search.questions(3, within="even") == []


def test_marks_change_results_survive_reopening_and_can_be_undone(search, collection):
    before, wrong = ranked(search), search.results(3)[2]
    search.mark(wrong.path, relevant=False)
    after = ranked(search)
    assert [path for path, *_ in after].index(wrong.path) > 2
    with Collection.open(collection.db.directory) as reopened:
        assert ranked(reopened.open_search(search.id)) == after
    assert search.undo()
    assert ranked(search) == before


def test_an_outside_example_is_kept_with_its_search_and_goes_with_it(collection, samples, tmp_path):
    query, count = tmp_path / "query.png", collection.db.value("SELECT count(*) FROM pictures")
    Image.open(samples / "originals/dahlia.jpg").reduce(2).save(query)
    search = collection.search(query, box=(0.2, 0.2, 0.8, 0.8))
    before = ranked(search)
    query.unlink()
    with Collection.open(collection.db.directory) as reopened:
        assert ranked(reopened.open_search(search.id)) == before
    assert len(before) == count
    search.delete()
    assert collection.db.value("SELECT count(*) FROM pictures") == count


def test_the_order_of_indexing_does_not_show(search, samples, dahlias, tmp_path):
    for folder in sorted((each for each in samples.iterdir() if each.is_dir()), reverse=True):
        index_folders([folder], tmp_path / "other", preset="classic")
    path, box = next(iter(dahlias.items()))
    assert ranked(Collection.open(tmp_path / "other").search(path, box=box)) == ranked(search)


def test_emphasis_chooses_between_colour_and_texture(tmp_path):
    rng, folder = np.random.default_rng(0), tmp_path / "swatches"
    folder.mkdir()
    for i, colour in enumerate(rng.integers(60, 200, (12, 3))):
        for name, noise in (("smooth", 1), ("rough", 25)):
            pixels = colour + rng.normal(0, noise, (128, 128, 1))
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(folder / f"{name}-{i}.png")
    index_folders([folder], tmp_path / "c", preset="classic")
    search = Collection.open(tmp_path / "c").search(folder / "rough-0.png")
    places = {}
    for search.emphasis in ("colour", "texture"):
        places[search.emphasis] = [os.path.basename(hit.path) for hit in search.results(24)].index(
            "smooth-0.png"
        )
    assert places["colour"] <= 3 and places["texture"] >= 12


@pytest.mark.parametrize("count", [1, 2])
def test_a_tiny_collection_can_be_searched_and_labelled(count, samples, tmp_path):
    (folder := tmp_path / "few").mkdir()
    first, *_ = (shutil.copy(path, folder) for path in sorted((samples / "originals").iterdir())[:count])
    index_folders([folder], tmp_path / "c", preset="classic")
    collection = Collection.open(tmp_path / "c")
    search = collection.search(first)
    assert search.results(5)[0].path == first
    assert np.isfinite([hit.score for hit in search.results(5)]).all()
    assert len(search.questions(5)) == count - 1
    labelling = collection.labelling(["it"])
    labelling.answer(first, "it")
    assert labelling.scores()[first]["it"] > 0
    assert (labelling.question() is None) == (count == 1)


@pytest.mark.parametrize(
    "box", [(0, 0, 1), (0.5, 0, 0.5, 1), (0, 0, 2, 1), (0, 0, float("nan"), 1), "box", 3]
)
def test_a_bad_box_is_refused(collection, samples, box):
    with pytest.raises(InvalidInput, match="A box is"):
        collection.search(samples / "originals/dahlia.jpg", box=box)


def test_bad_queries_name_their_cause_and_leave_nothing_behind(collection, samples):
    with pytest.raises(NotFound, match=r"no file nowhere\.jpg"):
        collection.search("nowhere.jpg")
    with pytest.raises(UnreadableImage, match=r"CREDITS\.md"):
        collection.search(samples / "CREDITS.md")
    with pytest.raises(InvalidInput, match="classic preset has no model that reads words"):
        collection.search(text="a cat")
    assert collection.searches(named=False) == []
