"""What is left out stays out, what is forgotten is erased, and nothing goes anywhere else."""

import os
import subprocess
import sys
import unicodedata

import pytest

from cbir import Collection
from cbir.core.errors import NotFound, StoreError
from cbir.decoding.decode import decode
from cbir.images import PictureId
from cbir.ranking import corpus
from cbir.storage import access, files, pictures
from cbir.storage.vectors import RegionIndex
from indexer.remove import remove_folders
from tests.indexer.helpers import assert_sound, fill, names, picture, put, query, skipped


@pytest.mark.parametrize("before", ["nothing", "remove", "delete", "format 1"])
def test_forgetting_erases_whatever_came_before(before, index, photos, store, monkeypatch):
    monkeypatch.setattr(corpus, "EXACT_LIMIT", 5)
    fill(photos / "public", 30)
    path = put(photos / "private" / "diary.png", 100)
    index()
    with Collection.open(store) as collection:
        collection.search(path, box=(0.1, 0.1, 0.6, 0.6)).name = "kept"
        collection.labelling(["cat"]).answer(path, "cat", True)
        if before != "format 1":
            put(path, 101)
            index()
        private = query(
            store,
            "SELECT picture, data FROM thumbnails WHERE picture NOT IN "
            "(SELECT picture FROM files WHERE instr(path, ?))",
            b"public",
        )
        assert len(private) >= 2
        if before == "delete":
            path.unlink()
            index()
        elif before != "nothing":
            remove_folders(path.parent, store)
        if before == "format 1":
            query(store, "DELETE FROM former_paths")
        remove_folders(path.parent, store, forget_marks=True)
        on_disk = b"".join(file.read_bytes() for file in store.iterdir())
    assert not any(secret in on_disk for secret in [b"diary", *(data[-60:] for _, data in private)])
    assert query(store, "SELECT count(*) FROM pictures") == [(30,)]
    with Collection.open(store) as collection:
        rows = RegionIndex.load(collection.db)._index.ntotal
        assert (
            rows == pictures.bags(collection.db, collection.preset, files.pictures(collection.db)).sizes.sum()
        )
    assert_sound(store)


def test_a_deleted_file_is_not_shown_unless_it_is_marked(index, photos, store):
    paths = fill(photos, 3)
    index()
    marked, unmarked = (PictureId(decode(path).digest) for path in paths[:2])
    with Collection.open(store) as collection:
        collection.search(marked)
        for path in paths[:2]:
            path.unlink()
        index()
        assert collection.images.thumbnail(collection.images.find(marked))
        with pytest.raises(NotFound):
            collection.images.find(unmarked)


def test_unnamed_searches_and_their_uploads_expire(index, photos, store):
    fill(photos, 2)
    index()
    with Collection.open(store) as collection:
        named, _ = (collection.search(picture(seed)) for seed in (7, 8))
        named.name = "kept"
        query(store, "UPDATE concepts SET used = used - 31 * 86400")
        index()
        assert collection.searches(named=False) == []
        assert [search.id for search in collection.searches()] == [named.id]
    assert query(store, "SELECT count(*) FROM originals") == [(1,)]


def test_only_its_owner_can_read_a_collection(index, photos, store, monkeypatch):
    monkeypatch.setattr(corpus, "EXACT_LIMIT", 5)
    store.mkdir(0o755)
    fill(photos, 30)
    index()
    assert (store / "vectors.faiss").stat().st_mode & 0o077 == 0
    put(store / "a file of a later version", b"")
    for path in store.iterdir():
        path.chmod(0o644)
    with Collection.open(store) as collection:
        collection.search(picture(99))
        assert {path.stat().st_mode & 0o077 for path in [store, *store.iterdir()]} == {0}
        assert collection.db.value("PRAGMA fullfsync") == 1


def test_a_persons_own_files_beside_a_collection_keep_their_permissions(index, photos, store):
    fill(photos, 1)
    index()
    paths = [put(store / "own.png", 1), put(store / "things.faiss", b""), store / "collection.sqlite", store]
    for path in paths:
        path.chmod(0o755)
    Collection.open(store).close()
    assert [path.stat().st_mode & 0o077 for path in paths] == [0o055, 0, 0, 0o055]


def test_a_read_only_collection_is_searched_and_refuses_what_should_last(index, photos, store, monkeypatch):
    paths = fill(photos, 4)
    index()
    before = {path: path.read_bytes() for path in store.iterdir()}
    monkeypatch.setattr(access, "is_writable", lambda directory: False)  # chmod does not stop root.
    with Collection.open(store) as collection:
        search = collection.search(paths[0], picture(50), box=(0, 0, 0.5, 0.5))
        assert len(search.results(9)) == 4
        for change in (index, lambda: collection.labelling(["cat"]), lambda: setattr(search, "name", "x")):
            with pytest.raises(StoreError, match="read-only"):
                change()
    assert {path: path.read_bytes() for path in store.iterdir()} == before


@pytest.mark.parametrize(("typed", "stored"), [("NFC", "NFD"), ("NFD", "NFC")])
@pytest.mark.parametrize("pattern", ["Tagebücher", "*/Tagebücher", "Tageb?cher", "Tageb[üö]*"])
def test_an_exclude_matches_in_either_unicode_form(typed, stored, pattern, index, photos, store):
    put(photos / unicodedata.normalize(stored, "Tagebücher") / "a.png", 1)
    put(photos / "b.png", 2)
    index(excludes=[unicodedata.normalize(typed, pattern)])
    assert names(store, photos) == ["b.png"]


def test_of_an_apple_library_only_the_originals_are_indexed(index, photos, store):
    library = photos / "Photos Library.photoslibrary"
    for seed, name in enumerate(
        ["originals/A/a.png", "resources/derivatives/masters/a.png", "private/b.png"]
    ):
        put(library / name, seed)
    index(folders=[library])
    assert names(store, library) == ["originals/A/a.png"]


def test_a_picture_that_is_not_read_is_listed(index, photos, store):
    put(photos / "logo.svg", b"<svg/>")
    put(photos / "render", b"\x76\x2f\x31\x01" + bytes(99))
    index()
    assert set(skipped(store)) == {"logo.svg", "render"}


@pytest.mark.parametrize("own_folder", [False, True])
def test_an_empty_mount_point_keeps_its_pictures(own_folder, index, photos, store, tmp_path):
    fill(photos / "nas" / "2019", 2)
    put(photos / "a.png", 9)
    index(folders=[photos, photos / "nas"] if own_folder else [photos])
    (photos / "nas").rename(tmp_path / "unplugged")
    (photos / "nas").mkdir()
    for _ in range(2):
        assert (index().unreachable, index().images) == ([str(photos / "nas")], 3)
    (tmp_path / "unplugged").replace(photos / "nas")
    assert (index().unreachable, index().images) == ([], 3)


WATCHED = """
import os, sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        open(os.environ["CONNECTIONS"], "a").write(f"{event} {arguments}")
    if event == "import" and arguments[0] in ("onnxruntime", "huggingface_hub"):
        assert os.environ["ORT_DISABLE_TELEMETRY"] == os.environ["HF_HUB_DISABLE_TELEMETRY"] == "1"
sys.addaudithook(watch)
"""
USE = """
import sys, indexer, cbir
from cbir.models.runtime import best_precision
import cbir.models.download, huggingface_hub
best_precision()
indexer.index_folders([sys.argv[1]], sys.argv[2], preset="classic", workers=1)
print(len(cbir.Collection.open(sys.argv[2]).search(sys.argv[3]).results(9)))
print(hasattr(sys.modules["sitecustomize"], "watch"))
"""


def test_no_connection_is_opened_and_nothing_is_left_at_home(photos, store, tmp_path):
    example, home = fill(photos, 2)[0], tmp_path / "home"
    home.mkdir()
    put(tmp_path / "hooks" / "sitecustomize.py", WATCHED.encode())
    unset = ("XDG_", "HF_", "ORT_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(unset)}
    environment |= {
        "HOME": str(home),
        "PYTHONPATH": str(tmp_path / "hooks"),
        "CONNECTIONS": str(home / "opened"),
    }
    printed = subprocess.check_output([sys.executable, "-c", USE, photos, store, example], env=environment)
    assert printed.split() == [b"2", b"True"]
    assert list(home.rglob("*")) == []
