"""The neural presets from end to end, on a few of the samples."""

import shutil

import pytest

from cbir import Collection, Scope
from indexer import index_folders
from tests.archive import BUDAPEST, photo, shots, video

NAMES = ["coffee", "dog", "pagoda"]


@pytest.fixture(scope="module")
def few(subjects, tmp_path_factory):
    """Four scenes for each subject that hold neither of the others: {name: {path: box}}."""
    folder, found = tmp_path_factory.mktemp("few"), {}
    for name in NAMES:
        alone = [path for path in subjects[name] if sum(path in subjects[each] for each in NAMES) == 1][:4]
        found[name] = {
            str(shutil.copy(path, folder / f"{name}-{i}.jpg")): subjects[name][path]
            for i, path in enumerate(alone)
        }
    return folder, found


def indexed(few, tmp_path_factory, preset):
    directory = tmp_path_factory.mktemp(preset)
    index_folders([few[0]], directory, preset=preset)
    return Collection.open(directory)


@pytest.fixture(scope="module")
def standard(few, tmp_path_factory):
    return indexed(few, tmp_path_factory, "standard")


@pytest.fixture(scope="module")
def fast(few, tmp_path_factory):
    return indexed(few, tmp_path_factory, "fast")


@pytest.mark.parametrize("preset", ["standard", "fast"])
def test_a_box_finds_its_subject_in_other_scenes(request, preset, few):
    collection, right = request.getfixturevalue(preset), 0
    for scenes in few[1].values():
        path, box = next(iter(scenes.items()))
        right += sum(hit.path in scenes for hit in collection.search(path, box=box).results(4))
    assert right >= 11


def test_words_find_their_subject_and_a_no_is_heeded(standard, few):
    for name, scenes in few[1].items():
        search = standard.search(text=name)
        hits = search.results(4)
        assert sum(hit.path in scenes for hit in hits) >= 3
        search.mark(hits[0].path, relevant=False)
        assert next(hit for hit in search.results(12) if hit.path == hits[0].path).score < hits[0].score - 1


def test_a_label_with_no_example_is_asked_about_by_its_name(standard, few):
    assert standard.labelling(["dog"]).question().path in few[1]["dog"]


def test_words_are_filtered_and_a_videos_frames_are_detailed(tmp_path):
    photos = tmp_path / "photos"
    photo(photos / "a.jpg", 1, "DateTimeOriginal=2017:06:01 10:00:00", at=BUDAPEST)
    clip = video(photos / "b.mp4", shots(1, 0, 1))
    assert index_folders([photos], tmp_path / "store", workers=1).detailed == 3
    with Collection.open(tmp_path / "store") as collection:
        search = collection.search(text="a pagoda in Budapest 2017")
        assert (search.text, search.scope) == ("a pagoda", Scope(place="Budapest", taken="2017"))
        assert [hit.time for hit in search.results()] == [None]
        best = search.results(within=Scope())[0]
        assert best.path == str(clip) and best.time > 1
