"""Which files a run takes in."""

import os

import pytest

from cbir.core.errors import InvalidInput, NotFound, StoreError
from cbir.core.presets import PRESETS
from cbir.storage.database import Database
from indexer import index_folders
from tests.indexer.helpers import fill, names, picture, put, query, skipped


def test_names_may_have_spaces_any_script_or_bytes_that_are_not_utf8(photos, store, index):
    wanted = [
        "a b/c d.PNG",
        "日本/写真.png",
        os.fsdecode(b"caf\xe9/\xff\xfe.png"),
        "line\nbreak.png",
        "[x]*.png",
    ]
    for seed, name in enumerate(wanted):
        put(photos / name, seed)
    index()
    assert names(store, photos) == sorted(wanted)
    assert index().reused == 0


def test_names_that_sort_around_the_separator_are_not_taken_for_changes(photos, index):
    for seed, name in enumerate(
        ["a/x.png", "a.png", "a-b/x.png", "a b.png", "a0.png", "a/b/x.png", "a/b.png"]
    ):
        put(photos / name, seed)
    index()
    again = index()
    assert (again.images, again.described, again.reused, again.removed) == (7, 0, 0, 0)


def test_links_to_files_are_followed_and_broken_links_and_cycles_stop_nothing(photos, store, index, tmp_path):
    (photos / "link.png").symlink_to(put(tmp_path / "outside.png", 1))
    (photos / "broken.png").symlink_to("nowhere")
    (photos / "self.png").symlink_to("self.png")
    (photos / "cycle").symlink_to(photos)
    (photos / "broken.txt").symlink_to("nowhere")
    index()
    assert names(store, photos) == ["link.png"]
    assert skipped(store).keys() == {"broken.png", "self.png"}


def test_pipes_and_devices_never_block(photos, store, index):
    put(photos / "a.png", 1)
    os.mkfifo(photos / "pipe.jpg")
    os.mkfifo(photos / "pipe")
    (photos / "endless.png").symlink_to("/dev/zero")
    assert index().images == 1
    assert skipped(store).keys() == {"pipe.jpg", "endless.png"}


def test_an_unreadable_folder_is_listed_and_costs_nothing_on_return(photos, store, index, monkeypatch):
    put(photos / "a.png", 1)
    put(photos / "private" / "b.png", 2)
    index()
    scandir = os.scandir

    # Permissions do not bind root, who often runs the tests.
    def refusing(path):
        if b"private" in os.fsencode(path).removeprefix(bytes(photos)):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        assert index().images == 1
        assert "Permission denied" in skipped(store)["private"]
    back = index()
    assert (back.images, back.described, back.skipped) == (2, 0, 0)


def test_hidden_files_bins_and_the_collection_itself_are_left_out(photos, index):
    for name in [
        ".a.png",
        ".cache/a.png",
        "@eaDir/a.png",
        "$Recycle.Bin/a.png",
        "x/#recycle/a.png",
        "store/a.png",
    ]:
        put(photos / name, 1)
    put(photos / "kept.png", 2)
    index(collection=photos / "store")
    assert names(photos / "store", photos) == ["kept.png"]


def test_content_decides_what_is_a_picture_and_only_picture_names_are_listed_as_skipped(photos, store, index):
    put(photos / "no-extension", 1)
    put(photos / "wrong.txt", 2)
    put(photos / "notes.txt", b"BMW service notes")
    put(photos / "fake.jpg", b"not a picture")
    put(photos / "empty.JPEG", b"")
    put(photos / "cut.png", picture(3)[:60])
    index()
    assert names(store, photos) == ["no-extension", "wrong.txt"]
    assert skipped(store).keys() == {"fake.jpg", "empty.JPEG", "cut.png"}


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("*.bmp", ["a/old/x.png", "b/old/y.png"]),
        ("old", ["a/z.bmp"]),
        ("a/old/", ["a/z.bmp", "b/old/y.png"]),
        ("phot*", ["a/old/x.png", "a/z.bmp", "b/old/y.png"]),
    ],
)
def test_an_exclude_matches_a_name_or_the_end_of_a_path(photos, store, index, pattern, left):
    for seed, name in enumerate(["a/old/x.png", "a/z.bmp", "b/old/y.png"]):
        put(photos / name, seed)
    index(excludes=[pattern])
    assert names(store, photos) == left


def test_excludes_add_up_and_are_remembered_until_reset(photos, store, index):
    for seed, name in enumerate(["a.png", "b.png", "sub/a.png", "sub/c.png"]):
        put(photos / name, seed)
    index(excludes=["a.*"])
    index(excludes=["b.*"])
    index(folders=[photos / "sub"])
    index(folders=[])
    assert names(store, photos) == ["sub/c.png"]
    assert index(reset_excludes=True).images == 4


def test_overlapping_folders_index_once_in_any_order(photos, store, index, tmp_path):
    fill(photos / "sub", 2)
    put(photos / "sub2" / "a.png", 5)
    put(photos / ".hidden" / "named.png", 6)
    (tmp_path / "alias").symlink_to(photos)
    index(folders=[photos / "sub", photos / ".hidden"])
    assert index(folders=[photos, tmp_path / "alias", photos / "sub" / ".."]).described == 1
    assert index(folders=[photos / "sub"]).removed == 0
    assert names(store, photos) == [".hidden/named.png", "sub/0000.png", "sub/0001.png", "sub2/a.png"]


def test_nothing_is_written_among_the_pictures(photos, index):
    fill(photos / "sub", 3)
    put(photos / "bad.jpg", b"bad")

    def state():
        return {path: path.stat().st_ctime_ns for path in [photos, *photos.rglob("*")]}

    before = state()
    index()
    with pytest.raises(InvalidInput, match="directory of its own"):
        index(collection=photos)
    assert state() == before


def test_a_missing_folder_or_a_file_is_refused_before_a_collection_is_made(photos, store):
    with pytest.raises(NotFound, match="no folder"):
        index_folders([photos, photos / "missing"], store)
    with pytest.raises(InvalidInput, match="not a folder"):
        index_folders([put(photos / "a.png", 1)], store)
    with pytest.raises(NotFound, match="no collection"):
        index_folders([], store)
    assert not store.exists()


def test_a_collection_remembers_its_preset_and_refuses_another(photos, index):
    put(photos / "a.png", 1)
    index()
    put(photos / "b.png", 2)
    assert index(preset=None).described == 1
    with pytest.raises(InvalidInput, match="cbir rebuild --preset fast"):
        index(preset="fast")


def test_a_collection_that_never_got_a_picture_takes_another_preset(photos, store, index):
    Database(store, create_as=PRESETS["standard"]).close()
    put(photos / "a.png", 1)
    assert index(preset="classic").described == 1


def test_a_collection_of_a_newer_format_is_refused_untouched(photos, store, index):
    put(photos / "a.png", 1)
    index()
    query(store, "PRAGMA user_version = 999")
    before = {path: path.read_bytes() for path in store.iterdir()}
    with pytest.raises(StoreError, match="upgrade cbir"):
        index()
    assert {path: path.read_bytes() for path in store.iterdir()} == before
