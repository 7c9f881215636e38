import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from cbir.storage.database import Database
from indexer.control import Control
from indexer.remove import remove_folders
from indexer.run import update
from indexer.summary import Summary
from indexer.watch import WATCHING, watch_folders
from tests.indexer.helpers import names, put, skipped, wait_until


@pytest.fixture
def watching(photos, store, warm):
    """Watches `photos`, and gives the summaries so far."""
    put(photos / "first.png", 0)
    (photos / "cycle").symlink_to(photos)
    stop, stages, summaries = threading.Event(), [], []
    options = {"on_progress": lambda progress: stages.append(progress.stage), "on_summary": summaries.append}
    with ThreadPoolExecutor(1) as thread:
        watcher = thread.submit(watch_folders, [photos], store, preset="classic", stop=stop, **options)
        try:
            wait_until(lambda: WATCHING in stages or watcher.done())
            yield summaries
        finally:
            stop.set()
        watcher.result()


def test_watching_follows_new_moved_and_deleted_files(photos, store, watching):
    put(photos / "new" / "a.png", 1)
    wait_until(lambda: names(store, photos) == ["first.png", "new/a.png"])
    (photos / "new").rename(photos / "moved")
    (photos / "first.png").unlink()
    wait_until(lambda: names(store, photos) == ["moved/a.png"])
    assert sum(summary.described for summary in watching) == 2


def test_watching_outlives_a_name_that_is_not_utf8(photos, store, watching):
    odd = put(photos / os.fsdecode(b"\xe9.png"), 1)
    wait_until(lambda: odd.name in names(store, photos))
    put(photos / "later.png", 2)
    assert wait_until(lambda: "later.png" in names(store, photos))


def test_watching_resumes_when_a_drive_comes_back(photos, store, watching):
    away = photos.rename(photos.with_name("away"))
    wait_until(lambda: watching[-1].unreachable)
    put(away / "second.png", 1)
    shutil.move(away, photos)
    assert wait_until(lambda: names(store, photos) == ["first.png", "second.png"])


def test_a_watcher_leaves_the_collection_free_for_other_commands(photos, store, watching):
    assert remove_folders([photos], store).removed == 1


def test_a_change_is_taken_in_without_looking_at_the_rest(index, photos, store):
    for seed, name in enumerate(["a.png", "old/b.png", "other/c.png", "d.png"]):
        put(photos / name, seed)
    index(excludes=["drafts"])
    (photos / "old").rename(photos / "new")
    (photos / "a.png").unlink()
    (photos / "link").symlink_to(photos / "other")
    for seed, name in enumerate(["other/e.png", "drafts/f.png", "unannounced.png"], 4):
        put(photos / name, seed)
    events = [
        "a.png",
        "old",
        "old/b.png",
        "new",
        "new/b.png",
        "other/e.png",
        "link/e.png",
        "drafts/f.png",
        "x.png",
    ]
    with closing(Database(store)) as db:
        update(db, [bytes(photos)], Control(workers=1), Summary(), [bytes(photos / name) for name in events])
    assert names(store, photos) == ["d.png", "new/b.png", "other/c.png", "other/e.png"] and not skipped(store)


def test_the_skipped_files_of_a_folder_that_is_away_are_not_listed(index, photos, store):
    put(photos / "a.png", 0)
    put(photos / "bad.png", b"no picture")
    index()
    away = photos.rename(photos.with_name("away"))
    assert (index(folders=[]).skipped, names(store, photos)) == (0, ["a.png"])
    away.rename(photos)
    assert index().skipped == 1
