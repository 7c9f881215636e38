"""What a second run does about each kind of change."""

import os
import shutil
import subprocess
import sys

import pytest

from cbir import Collection
from cbir.ranking import corpus
from cbir.storage import ledger, vectors
from tests.indexer.helpers import contents, fill, names, picture, put, query, skipped


def mark(store, path):
    with Collection.open(store) as collection:
        return collection.search(path).id


def marked_paths(store, search):
    with Collection.open(store) as collection:
        return [each.path for each in collection.open_search(search).marks()]


def test_an_unchanged_run_opens_no_file_starts_no_worker_and_loads_nothing_heavy(photos, store, index):
    fill(photos, 2)
    put(photos / "notes.txt", b"words")
    put(photos / "bad.jpg", b"words")
    (photos / "broken.png").symlink_to("nowhere")
    index()
    script = f"""
import sys
seen = []
def listen(event, args):
    if event == "subprocess.Popen" or (event == "open" and {str(photos)!r} in str(args[0])):
        seen.append(args[0])
sys.addaudithook(listen)
from cbir.cli import main
main(["index", "--collection", {str(store)!r}], standalone_mode=False)
print(seen, {{"numpy", "faiss", "onnxruntime", "cv2", "PIL"}} & set(sys.modules))
"""
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert printed.splitlines() == [
        "2 images (nothing changed). 2 skipped; `cbir status` says why.",
        "[] set()",
    ]


def test_moved_and_copied_files_reuse_their_bags_and_keep_their_marks(photos, store, index):
    first, second = fill(photos / "old", 2)
    index()
    search = mark(store, first)
    shutil.copy(second, photos / "copy.png")
    (photos / "old").rename(photos / "new")
    summary = index()
    assert (summary.described, summary.reused, summary.images) == (0, 3, 3)
    assert marked_paths(store, search) == [str(photos / "new" / first.name)]


def test_moves_are_recognised_among_many_files_of_one_size(photos, index):
    for seed in range(40):
        put(photos / "old" / f"{seed}.bmp", seed)
    index()
    (photos / "old").rename(photos / "new")
    put(photos / "another.bmp", 99)
    summary = index()
    assert (summary.described, summary.reused, summary.images) == (1, 40, 41)


def test_a_metadata_edit_keeps_the_bag_and_the_marks(photos, store, index):
    path = put(photos / "a.png", 1)
    index()
    search = mark(store, path)
    put(path, picture(1, note="five stars"))
    summary = index()
    assert (summary.described, summary.reused) == (0, 1)
    assert marked_paths(store, search) == [str(path)]


def test_an_edit_that_keeps_size_and_mtime_is_described_again(photos, store, index):
    path = put(photos / "a.bmp", 1)
    index()
    before, status = contents(store), path.stat()
    os.utime(put(path, 2), ns=(status.st_atime_ns, status.st_mtime_ns))
    assert index().described == 1
    assert contents(store) != before
    assert query(store, "SELECT count(*) FROM pictures") == [(1,)]


def test_swapped_files_swap_their_pictures_without_being_described(photos, store, index):
    a, b = put(photos / "a.bmp", 1), put(photos / "b.bmp", 2)
    for path in (a, b):
        os.utime(path, (1, 1))
    index()
    before = [row[1] for row in contents(store)]
    a.rename(photos / "c"), b.rename(a), (photos / "c").rename(b)
    assert index().described == 0
    assert [row[1] for row in contents(store)] == before[::-1]


def test_a_file_that_is_damaged_leaves_the_results_until_it_is_mended(photos, store, index):
    path, _ = fill(photos, 2)
    index()
    put(path, b"damaged")
    assert index().images == 1
    assert skipped(store).keys() == {path.name}
    put(path, 0)
    assert (index().images, skipped(store)) == (2, {})


def test_an_open_collection_sees_files_come_and_go(photos, store, index):
    first, second = fill(photos, 2)
    index()
    with Collection.open(store) as collection:
        search = collection.search(first)
        assert len(search.results()) == 2
        second.unlink()
        new = put(photos / "new.png", 7)
        assert index().removed == 1
        assert {hit.path for hit in search.results()} == {str(first), str(new)}


def test_deleted_pictures_are_forgotten_in_time_unless_marked(photos, store, index):
    marked, plain, _ = fill(photos, 3)
    index()
    search = mark(store, marked)
    marked.unlink(), plain.unlink()
    index()
    assert query(store, "SELECT count(*) FROM pictures") == [(3,)]
    query(store, "UPDATE files SET gone_at = gone_at - ?", ledger.KEEP_GONE_DAYS * 86400 + 1)
    index()
    assert query(store, "SELECT count(*) FROM pictures") == [(2,)]
    assert marked_paths(store, search) == [None]


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_an_unplugged_drive_changes_nothing_and_is_reported(photos, store, index, mount_point_stays):
    fill(photos, 3)
    index()
    before, away = contents(store), photos.rename(photos.with_name("away"))
    if mount_point_stays:
        put(photos / ".keep", b"")
    assert index().unreachable == index(folders=[]).unreachable == [str(photos)]
    assert contents(store) == before
    shutil.rmtree(photos, ignore_errors=True)
    away.rename(photos)
    back = index()
    assert (back.described, back.reused, back.unreachable) == (0, 0, [])


@pytest.mark.parametrize("named_too", [False, True])
def test_a_vanished_subfolder_leaves_the_results_and_returns_for_nothing(photos, store, index, named_too):
    put(photos / "a.png", 9)
    fill(photos / "sub", 2)
    index(folders=[photos, photos / "sub"] if named_too else [photos])
    away = (photos / "sub").rename(photos.with_name("away"))
    index()
    assert names(store, photos) == ["a.png"]
    away.rename(photos / "sub")
    back = index()
    assert (back.images, back.described) == (3, 0)


def test_a_link_whose_target_comes_back_is_not_described_again(photos, store, index, tmp_path):
    (photos / "link.png").symlink_to(put(tmp_path / "drive" / "a.png", 1))
    index()
    (tmp_path / "drive").rename(tmp_path / "away")
    assert index().images == 0
    (tmp_path / "away").rename(tmp_path / "drive")
    back = index()
    assert (back.images, back.described, back.skipped) == (1, 0, 0)


@pytest.mark.parametrize("harm", [os.unlink, lambda path: path.write_bytes(path.read_bytes()[:-99])])
def test_a_missing_or_damaged_faiss_file_is_rebuilt(photos, store, index, monkeypatch, harm):
    monkeypatch.setattr(corpus, "EXACT_LIMIT", 10)
    fill(photos, 30)
    index()
    harm(store / vectors.RegionIndex.FILE_NAME)
    index()
    with Collection.open(store) as collection:
        assert vectors.RegionIndex.load(collection.db)


def test_a_copied_collection_works_in_its_new_place(photos, store, index, tmp_path):
    fill(photos, 3)
    index()
    summary = index(collection=shutil.move(store, tmp_path / "moved"))
    assert (summary.images, summary.described, summary.reused) == (3, 0, 0)
