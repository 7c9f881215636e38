"""One file on disk is indexed once, and one that is not on disk is not fetched."""

import os
import stat
from types import SimpleNamespace

import pytest

from cbir import Collection
from cbir.decoding.placeholders import is_placeholder
from cbir.storage import ledger
from indexer import aliases, display, walk
from indexer.intake import Intake
from indexer.jobs import Outcome
from tests.indexer.helpers import assert_sound, fill, names, put, skipped


@pytest.mark.parametrize("named", ["new", "."])
def test_a_folder_that_moved_and_left_a_link_is_indexed_once(index, photos, store, named):
    old, new = photos / "old", photos / "new"
    first, _ = fill(old / "sub", 2)
    index(folders=[old])
    with Collection.open(store) as collection:
        collection.labelling(["cat"]).answer(first, "cat", True)
    old.rename(new)
    old.symlink_to(new)
    assert index(folders=[photos / named]).described == 0
    for _ in range(2):
        assert names(store, photos) == ["new/sub/0000.png", "new/sub/0001.png"]
        assert index(folders=[]).aliases == {str(old): str(new)}
    with Collection.open(store) as collection:
        assert [each.path for each in collection.labelling().answers("cat")] == [
            str(new / "sub" / first.name)
        ]
    assert_sound(store)


def test_a_bind_mount_is_indexed_under_the_name_that_came_first(index, photos, store, monkeypatch):
    # Mounting needs privileges. To `stat`, a link that is not known to be one is the same.
    monkeypatch.setattr(aliases, "_has_links", lambda path: False)
    fill(photos / "archive" / "2019", 2)
    put(photos / "b" / "own.png", 9)
    index(folders=[photos / "archive", photos / "b"])
    (photos / "b").rename(photos / "unmounted")
    (photos / "b").symlink_to(photos / "archive" / "2019")
    assert index(folders=[]).aliases == {str(photos / "b"): str(photos / "archive" / "2019")}
    assert names(store, photos) == ["archive/2019/0000.png", "archive/2019/0001.png"]


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ({}, False),
        ({"st_file_attributes": stat.FILE_ATTRIBUTE_ARCHIVE | stat.FILE_ATTRIBUTE_REPARSE_POINT}, False),
        ({"st_file_attributes": 0x401620}, True),  # OneDrive's "available when online".
        ({"st_flags": stat.UF_COMPRESSED}, False),
        ({"st_flags": stat.UF_COMPRESSED | stat.SF_DATALESS}, True),
    ],
)
def test_placeholders_are_known_by_their_status(status, expected):
    assert is_placeholder(SimpleNamespace(**status)) == expected


def test_placeholders_are_counted_and_not_read(index, photos, store, monkeypatch, capsys):
    evicted = put(photos / "evicted.png", 1)
    index()
    clouded = [evicted, put(photos / "cloud.png", 2), put(photos / "cloud.docx", 3)]
    put(photos / "here.png", 4)
    evicted.chmod(0o600)  # Evicting a file changes its ctime.
    inodes = {path.stat().st_ino for path in clouded}
    monkeypatch.setattr(walk, "is_placeholder", lambda status: status.st_ino in inodes)
    display.report(summary := index())
    assert (summary.described, summary.reused) == (1, 0)
    assert "only in the cloud: 1." in capsys.readouterr().err
    assert names(store, photos) == ["evicted.png", "here.png"] and list(skipped(store)) == ["cloud.png"]
    inodes.clear()
    index()
    assert len(names(store, photos)) == 4 and not skipped(store)


@pytest.mark.parametrize("frames", [[None], [0.5, 4.5]])
def test_taking_in_a_copy_costs_the_same_however_many_there_are(index, photos, store, frames):
    put(photos / "a.png", 1)
    index()
    with Collection.open(store) as collection, (db := collection.db).transaction():
        ledger.settle(db, os.fsencode(photos / "first"), (9, 0, 0), b"same", [(time, 1) for time in frames])
        intake, steps = Intake(db), []
        db._connection.set_progress_handler(lambda: steps.append(steps.pop() + 1), 1)
        for i in range(300):
            steps.append(0)
            intake.store(intake.job(os.fsencode(photos / str(i)), (9, 0, 0)), Outcome(b"same"))
        db._connection.set_progress_handler(None, 1)
    assert intake.reused == 300 and steps[-1] < 1.1 * steps[50]
