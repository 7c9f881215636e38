"""Collections that the released cbir wrote open whole, whatever happens on the way."""

import json
import lzma
import re
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from cbir import Collection
from cbir.core.errors import StoreError
from cbir.images import PictureId
from cbir.storage import concepts, marks, pictures
from cbir.storage.database import FILE_NAME
from cbir.storage.migrations import FORMAT
from indexer.remove import remove_folders
from tests.indexer.helpers import assert_totals

FORMAT_1 = Path(__file__).parent / "format1"
HELD = json.loads((FORMAT_1 / "held.json").read_text())
FORMAT_2 = Path(__file__).parent / "format2"
ROOT = Path(__file__).parents[2]


def unpacked(preset, directory, fixtures=FORMAT_1):
    (directory / FILE_NAME).write_bytes(lzma.decompress((fixtures / f"{preset}.sqlite.xz").read_bytes()))
    return directory


def dump(directory):
    with closing(sqlite3.connect(directory / FILE_NAME)) as connection:
        return connection.execute("PRAGMA user_version").fetchone(), list(connection.iterdump())


def said(marks):
    return [[mark.picture, mark.path, mark.verdict, mark.box and list(mark.box)] for mark in marks]


def assert_whole(directory, preset):
    held = HELD[preset]
    with Collection.open(directory) as collection:
        assert collection.preset.name == preset
        for key, (*settings, expected) in held["searches"].items():
            search = collection.open_search(key)
            assert [search.name, search.text, search.emphasis] == settings
            assert said(search.marks()) == expected
            assert {hit.path: hit.picture for hit in search.results(99)} == held["pictures"]
        labelling, answers = collection.labelling(), held["labels"]
        assert {label: said(labelling.answers(label)) for label in labelling.labels} == {
            "Dog": answers["Dog"] + answers["dog"],
            "flower": answers["flower"],
            "unused": [],
        }
        upload = collection.images.find(PictureId(answers["flower"][0][0]))
        assert collection.images.pixels(upload).shape == (48, 64, 3)
        assert collection.db.rows("PRAGMA foreign_key_check") == []
        assert collection.db.value("PRAGMA user_version") == FORMAT
    assert_totals(directory)


@pytest.mark.parametrize("preset", HELD)
def test_a_format_1_collection_opens_whole(preset, tmp_path):
    assert_whole(unpacked(preset, tmp_path), preset)


def test_a_format_2_collection_opens_whole(tmp_path):
    held = json.loads((FORMAT_2 / "held.json").read_text())

    def listed(marks):
        return json.loads(json.dumps([[m.picture, m.path, m.verdict, m.boxes, m.complete] for m in marks]))

    with Collection.open(unpacked("standard", tmp_path, FORMAT_2)) as collection:
        saved, other = map(collection.open_search, held["searches"])
        assert (saved.name, saved.text, saved.emphasis) == ("Flowers", "a flower", "colour")
        assert (saved.line(), Path(saved.scope.folder).name, other.top) == (0.25, "pictures", 2)
        assert len(concepts.asked(collection.db, other.concept_id)) == 1
        assert marks.current(collection.db, saved.concept_id)[0].crop

        # A no that had a box is now about that box.
        refusal = held["searches"][saved.id][1]
        assert [list(box) for box in saved.marks()[1].refused] == refusal[3] != []
        refusal[2:4] = "open", []
        assert {search.id: listed(search.marks()) for search in (saved, other)} == held["searches"]

        # The skip had hidden a yes.
        held["labels"]["cat"][1][2:4] = "yes", [[0.25, 0.2, 0.75, 0.85]]
        labelling = collection.labelling()
        assert {label: listed(labelling.answers(label)) for label in labelling.labels} == held["labels"]

        # Only the noes of an import or of marking complete cannot have been about a box.
        settled = {
            (Path(mark.path).stem, label): mark.settled
            for label in labelling.labels
            for mark in labelling.answers(label)
            if mark.verdict == "no"
        }
        assert settled == {("dog", "cat"): True, ("dahlia", "dog"): True, ("coffee", "dog"): False}
        assert labelling.next_step().text == "Importing labels.csv (1 answer)"
        assert labelling.next_step(redo=True).text == "Yes for “cat” on dahlia.png"

        for name, boxes in held["things"].items():
            picture = collection.images.find(
                PictureId(next(m[0] for m in held["searches"][saved.id] if m[1].endswith(name)))
            )
            assert [list(part.box) for part in collection.images.regions(picture)[:3]] == boxes

        # The four files and the example's crop stay. The outside picture was only asked about.
        assert pictures.count(collection.db) == 5
        assert collection.db.rows("PRAGMA foreign_key_check") == []
    assert_totals(tmp_path)


@pytest.mark.parametrize("withdrawal", ["skip", "cleared"])
def test_merging_labels_hides_no_answer(withdrawal, tmp_path):
    with closing(sqlite3.connect(unpacked("classic", tmp_path) / FILE_NAME)) as connection, connection:
        connection.execute(
            "INSERT INTO answers (label, picture, verdict) "
            "SELECT (SELECT id FROM labels WHERE name = 'dog'), "
            "picture, ? FROM answers WHERE label = (SELECT id FROM labels WHERE name = 'Dog')",
            [withdrawal],
        )
    assert_whole(tmp_path, "classic")


@pytest.mark.parametrize(("version", "fixtures"), [(1, FORMAT_1), (2, FORMAT_2)])
def test_a_migration_keeps_a_copy_of_what_was_said_until_that_is_erased(version, fixtures, tmp_path):
    with closing(sqlite3.connect(unpacked("standard", tmp_path, fixtures) / FILE_NAME)) as connection:
        tables = ["searches", "labels", "marks", "answers"][: 5 - version]
        before = {table: connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables}
    with Collection.open(tmp_path) as collection:
        (folder,) = collection.folders()
    (copy,) = tmp_path.glob(f"*answers-{version}.jsonl")
    rows = list(map(json.loads, copy.read_text().splitlines()))
    for table, old in before.items():
        assert [tuple(row.values())[1 : 1 + len(old[0])] for row in rows if row["table"] == table] == old
    digests = {row["digest"] for row in rows if row.get("paths")}
    assert digests and not copy.stat().st_mode & 0o077

    remove_folders([folder], tmp_path)
    assert all(digest in copy.read_text() for digest in digests)
    remove_folders([folder], tmp_path, forget_marks=True)
    assert not any(secret in copy.read_text() for secret in [*digests, ".png"])
    assert "Flowers" in copy.read_text()


def test_old_marks_are_undone_one_at_a_time(tmp_path):
    with Collection.open(unpacked("classic", tmp_path)) as collection:
        search = collection.searches()[0]
        assert search.undo() and search.undo()
        assert [mark.verdict for mark in search.marks()] == ["example", "yes", "yes"]


def test_of_several_that_open_it_at_once_one_migrates(tmp_path):
    unpacked("classic", tmp_path)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: Collection.open(tmp_path).close(), range(4)))
    assert_whole(tmp_path, "classic")


KILLED = """
import os, sys
from pathlib import Path
from cbir.storage import database, migrations
apply = migrations.apply
def dying(connection, number):
    connection.execute("PRAGMA cache_size = 1")
    connection.set_trace_callback(lambda sql: sys.argv[2] in sql and os._exit(9))
    apply(connection, number)
migrations.apply = dying
database.Database(Path(sys.argv[1]))
"""


@pytest.mark.parametrize("statement", ["DROP TABLE answers", "CREATE INDEX marks_by_concept", "COMMIT"])
def test_a_kill_leaves_the_old_format(statement, tmp_path):
    before = dump(unpacked("classic", tmp_path))
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path, statement]).returncode == 9
    assert dump(tmp_path) == before
    assert_whole(tmp_path, "classic")


def test_a_full_disk_leaves_the_old_format(tmp_path, monkeypatch):
    before, connect = dump(unpacked("classic", tmp_path)), sqlite3.connect

    def full(*arguments, **options):
        (connection := connect(*arguments, **options)).execute("PRAGMA max_page_count = 1")
        return connection

    with monkeypatch.context() as patch, pytest.raises(StoreError, match="disk is full"):
        patch.setattr(sqlite3, "connect", full)
        Collection.open(tmp_path)
    assert dump(tmp_path) == before
    assert_whole(tmp_path, "classic")


def test_a_newer_format_is_refused_untouched(tmp_path):
    with closing(sqlite3.connect(unpacked("classic", tmp_path) / FILE_NAME)) as connection:
        connection.execute(f"PRAGMA user_version = {FORMAT + 1}")
    before = dump(tmp_path)
    with pytest.raises(StoreError, match="upgrade cbir"):
        Collection.open(tmp_path)
    assert dump(tmp_path) == before


def test_all_sql_is_in_storage():
    runs_sql = re.compile(r"db\.(rows|column|value|for_each)\(|import sqlite3")
    sources = [path for package in ("cbir", "indexer", "server") for path in (ROOT / package).rglob("*.py")]
    assert {path.parent.name for path in sources if runs_sql.search(path.read_text("utf-8"))} == {
        "storage",
        "migrations",
    }
