"""What a first search does without."""

import shutil
import subprocess
import sys

import pytest

from cbir import Collection
from cbir.features.space import Space
from indexer import index_folders
from indexer.remove import remove_folders


def test_a_search_by_a_new_picture_loads_no_slow_library(tmp_path, samples):
    first, *rest = sorted((samples / "originals").glob("*.jpg"))[:4]
    (tmp_path / "photos").mkdir()
    for path in rest:
        shutil.copy(path, tmp_path / "photos")
    index_folders([tmp_path / "photos"], tmp_path / "store", workers=1)
    code = """import sys; from cbir.cli import main; main(standalone_mode=False)
print(*{"scipy", "onnx", "huggingface_hub"} & set(sys.modules), end="", file=sys.stderr)"""
    command = [sys.executable, "-c", code, "search", first, "--collection", tmp_path / "store"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (len(done.stdout.splitlines()), done.stderr) == (3, "")


def test_the_indexers_space_is_the_one_that_fitting_gives(collection, monkeypatch, samples):
    def results():
        with Collection.open(collection.db.directory) as opened:
            return opened.search(samples / "originals/dog.jpg").results(200)

    with monkeypatch.context() as patch:
        patch.setattr(Space, "fit", lambda _: pytest.fail("It was fitted again"))
        kept = results()
    collection.db.rows("DELETE FROM spaces")
    assert results() == kept


def test_no_space_outlives_the_pictures_that_it_was_fitted_to(collection, samples):
    remove_folders([samples], collection.db.directory, forget_marks=True)
    assert not collection.db.rows("SELECT 1 FROM spaces")


def test_fitting_a_space_does_not_wait_for_a_writer(collection):
    collection.db.rows("DELETE FROM spaces")
    with Collection.open(collection.db.directory) as reader, collection.db.transaction():
        assert reader.corpus().size == len(collection)
        assert reader.db.value("PRAGMA busy_timeout") > 0
    assert not collection.db.rows("SELECT 1 FROM spaces")
