"""Words find captions and keywords."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cbir import Collection
from cbir.storage import captions, files
from indexer import index_folders
from indexer.remove import remove_folders
from tests.archive import photo


def indexed(folder):
    photo(folder / "photos/a.jpg", 0, "XMP:Description=The harvest supper in Győr", "Subject=Granny")
    photo(folder / "photos/b.jpg", 1, "XMP:Description=Supper after the harvest", "Subject=東京タワー")
    photo(folder / "photos/c.jpg", 2)
    index_folders([folder / "photos"], folder / "store", preset="classic", workers=1)
    return folder / "store"


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    with Collection.open(indexed(tmp_path_factory.mktemp("captions"))) as collection:
        yield collection.db


def found(db, words, only=files.ALL):
    holders = files.holding(db, captions.matching(db, words, only)).values()
    return "".join(sorted(each.path[-5] for (each,) in holders))


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("harvest supper", "ab"),
        ('"harvest supper"', "a"),
        ("a photo of SUPPERS in gyor", "a"),
        ("granny, supper", "a"),
        ("東京", "b"),
        ("harvest moon", ""),
        ("the", ""),
        ("harvest OR moon", ""),
    ],
)
def test_every_word_must_be_there(db, words, names):
    assert found(db, words) == names


def test_a_filter_narrows_the_matches(db):
    assert found(db, "supper", files.Filter(keyword="granny")) == "a"


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text("\"*^:()-+{}' NEARx\0é"))
def test_no_text_is_taken_for_query_syntax(db, text):
    assert found(db, f"granny {text}") in ("a", "")


def test_a_removed_files_words_leave_the_disk(tmp_path):
    store = indexed(tmp_path)
    remove_folders([tmp_path / "photos"], store)
    assert b"arvest" not in b"".join(path.read_bytes() for path in store.glob("collection.sqlite*"))
