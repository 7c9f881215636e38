"""`cbir search`, `cbir status` and `cbir --help`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from cbir.cli import main
from indexer import index_folders


@pytest.fixture
def cbir(collection):
    def run(*arguments):
        return CliRunner().invoke(
            main, [*map(str, arguments)], env={"CBIR_COLLECTION": str(collection.db.directory)}
        )

    return run


def test_search_prints_what_python_finds_and_keeps_no_search(cbir, collection, samples):
    query, unwanted = samples / "originals/dahlia.jpg", samples / "originals/coffee.jpg"
    arguments = ("search", query, "--box", "0.2,0.1,0.8,0.9", "--not", unwanted, "-n", 5)
    printed, paths = json.loads(cbir(*arguments, "--json").stdout), cbir(*arguments).stdout.splitlines()
    assert collection.searches(named=False) == []
    search = collection.search(query, box=(0.2, 0.1, 0.8, 0.9))
    search.mark(unwanted, relevant=False)
    assert printed == [
        {
            "path": hit.path,
            "score": hit.score,
            "box": list(hit.box),
            "boxes": list(map(list, hit.boxes)),
            "time": None,
        }
        for hit in search.results(5)
    ]
    assert paths == [each["path"] for each in printed]


def test_a_saved_search_prints_its_matches(cbir, collection, samples):
    search = collection.search(samples / "originals/dahlia.jpg")
    search.name = "flowers"
    printed = cbir("search", "--saved", "flowers", "--matches").stdout.splitlines()
    assert printed == [hit.path for hit in search.matches()] != []


def test_a_saved_searchs_line_holds_and_a_run_can_take_another(cbir, collection, samples):
    search = collection.search(samples / "originals/dahlia.jpg")
    search.name = "flowers"
    search.take_top(7)
    assert len(cbir("search", "--saved", "flowers", "--matches").stdout.splitlines()) == 7
    assert (
        len(
            cbir(
                "search",
                "--saved",
                "flowers",
                "--line",
                sum(hit.score for hit in search.results(13)[-2:]) / 2,
            ).stdout.splitlines()
        )
        == 12
    )
    assert len(search.matches()) == 7


def test_what_search_finds_is_copied_linked_exported_and_labelled(cbir, collection, samples, tmp_path):
    copies, links, table = tmp_path / "copies", tmp_path / "links", tmp_path / "found.json"
    query = samples / "originals/dahlia.jpg"
    arguments = "search", query, "-n", 6, "--copy-to", copies
    paths = cbir(
        *arguments, "--link-to", links, "--export", table, "--label-as", "dahlia"
    ).stdout.splitlines()
    assert sorted(each.read_bytes() for each in copies.rglob("*.jpg")) == sorted(
        Path(each).read_bytes() for each in paths
    )
    assert {str(each.readlink()) for each in links.rglob("*.jpg")} == set(paths) and len(paths) == 6
    assert [each["path"] for each in json.loads(table.read_text())] == paths
    assert {each.path for each in collection.labelling().answers("dahlia")} == set(paths)
    assert paths[0] == str(query)
    assert collection.labelling().undo() and not collection.labelling().answers("dahlia")
    assert "is not empty" in cbir(*arguments).stderr


def test_files_chosen_by_hand_are_marked_in_one_step(cbir, collection, samples, tmp_path):
    search, chosen = (
        collection.search(samples / "originals/dahlia.jpg"),
        sorted(samples.glob("evening/*"))[:3],
    )
    (tmp_path / "list").write_text("".join(f"{each}\n" for each in chosen))
    assert cbir("search", "--saved", search.id, "--only", tmp_path / "list", "--mark", "no").exit_code == 0
    assert {mark.path for mark in search.marks() if mark.verdict == "no"} == set(map(str, chosen))
    assert search.next_step().text == "No on 3 pictures"


def test_status_counts_the_pictures(cbir, samples):
    status = json.loads(cbir("status", "--json").stdout)
    assert (status["images"], status["skipped"]) == (len(list(samples.rglob("*.jpg"))), [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "needs an image or some words"),
        (["nowhere.jpg"], "no file nowhere.jpg"),
        (["a.jpg", "--box", "1,2,3"], "four numbers"),
        (["a.jpg", "--box", "10,20,300,400"], "fractions"),
        (["--text", "cat"], "no model that reads words"),
        (["a.jpg", "--mark", "yes"], "--saved"),
        (["a.jpg", "--export", "a.txt"], ".csv, .json or .zip"),
        (["--saved", "nothing"], "no such search"),
        (["a.jpg", "--collection", "nowhere"], "no collection in"),
    ],
)
def test_a_mistake_gets_one_line(cbir, arguments, message):
    done = cbir("search", *arguments)
    assert (done.exit_code, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert message in done.stderr


def test_an_empty_collection_says_how_to_fill_it(cbir, samples, tmp_path):
    (tmp_path / "empty").mkdir()
    index_folders([tmp_path / "empty"], tmp_path / "c", preset="classic")
    done = cbir("search", samples / "originals/dahlia.jpg", "--collection", tmp_path / "c")
    assert done.stderr == "Error: The collection has no pictures; add some with `cbir index FOLDER`.\n"


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from cbir.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "serve" in loaded
    assert not {"numpy", "flask", "faiss", "PIL", "onnxruntime", "rich"} & set(loaded)
