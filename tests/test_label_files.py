import csv
import io
import json
import os
import shutil

import pytest
from click.testing import CliRunner

from cbir import CbirError, Collection
from cbir.cli import main
from cbir.label_export import labels_csv
from cbir.label_import import import_csv, import_folders
from indexer import index_folders

A, B = "countryside/004.jpg", "countryside/006.jpg"
TABLE = f"file,label,relevant,x0,y0,x1,y1\n{A},café,yes,0.5,0.25,1,0.75\n{B},café,no,,,,\n"
WANTED = {(A, "café", "yes", (0.5, 0.25, 1, 0.75)), (B, "café", "no", None)}


def said(collection, root):
    labelling = collection.labelling()
    return {
        (os.path.relpath(each.path, root), label, each.verdict, each.box)
        for label in labelling.labels
        for each in labelling.answers(label)
    }


@pytest.fixture
def take(collection, samples, tmp_path):
    def take(data, **options):
        (tmp_path / "in.csv").write_bytes(data.encode() if isinstance(data, str) else data)
        return import_csv(collection, tmp_path / "in.csv", root=samples, **options)

    return take


@pytest.mark.parametrize(
    "data",
    [
        TABLE,
        TABLE.encode("utf-8-sig"),
        TABLE.replace("\n", "\r\n").encode("cp1252"),
        TABLE.replace(",", "\t").encode("utf-16"),
        TABLE.replace("\n", "\r"),
        "sep=;\n" + TABLE.replace(",", ";").replace("0.", "0,"),
        "My labels,,\n\n" + TABLE.replace("\n", ",,\n,,,\n"),
        TABLE.replace("file,label", "File Name, Class ").replace("yes", "TRUE").replace(",no", ", 0"),
        TABLE.replace("/", "\\"),
        TABLE.replace("café,no", "Cafe\u0301,no"),
    ],
)
def test_a_csv_reads_the_same_however_a_spreadsheet_saved_it(take, collection, samples, data):
    take(data)
    assert said(collection, samples) == WANTED


def test_another_encoding_can_be_named(take, collection):
    take(f"path,label\n{A},собака\n".encode("cp1251"), encoding="cp1251")
    assert collection.labelling().labels == ["собака"]


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("absent.jpg,dog,yes", "not an indexed picture"),
        (f"{A},,yes", "no label"),
        (f"{A},dog,maybe", "'maybe'"),
        (f"{A},dog,yes,10,20,300,400", "fractions"),
        (f"{A},dog,yes,0.1,0.2", "four numbers"),
        (f"{A},dog,yes,0,1,0,2,0,3,0,4", "more cells"),
        (f"{A},café,no", "contradicts line 2"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(take, collection, row, words):
    with pytest.raises(CbirError, match=f"^Line 4: .*{words}"):
        take(f"{TABLE}{row}\n")
    assert collection.labelling().labels == []


def test_a_file_with_no_header_says_what_it_needs(take):
    with pytest.raises(CbirError, match="header row"):
        take(f"{A},dog\n")


def test_of_several_boxes_the_largest_is_kept_and_a_row_with_none_keeps_it(take, collection, samples):
    take(f"{TABLE}{A},café,yes,0,0,0.1,0.1\n")
    assert take(f"path,label\n{A},café\n").unchanged == 1
    assert said(collection, samples) == WANTED


def test_an_export_imports_again_without_turning_predictions_into_answers(take, collection, samples):
    import_csv(collection, samples / "labels.csv")
    take(TABLE.replace("café", '"=HYPERLINK(""x"")"'))
    labelling = collection.labelling()
    for each in labelling.answers("dog")[3:]:
        labelling.clear(each.path, "dog")
    before, exported = said(collection, samples), b"".join(labels_csv(collection))
    rows = list(csv.DictReader(io.StringIO(exported.decode("utf-8-sig"))))
    predicted = {(row["path"], row["label"]) for row in rows if row["source"] == "prediction"}
    answered = {(row["path"], row["label"]) for row in rows if row["source"] == "answer"}
    assert predicted and not predicted & answered
    assert not any(cell.startswith("=") for row in rows for cell in row.values())

    for label in labelling.labels:
        labelling.delete(label)
    assert take(exported).predictions == len(predicted)
    assert said(collection, samples) == before


@pytest.mark.parametrize("exclusive", [False, True])
def test_class_folders_become_labels(collection, samples, exclusive):
    done = import_folders(collection, samples, exclusive)
    verdicts = [each.verdict for each in collection.labelling().answers("evening")]
    yeses = len(list((samples / "evening").glob("*.jpg")))
    assert done.labels == sorted(each.name for each in samples.iterdir() if each.is_dir())
    assert (verdicts.count("yes"), verdicts.count("no")) == (
        yeses,
        len(collection) - yeses if exclusive else 0,
    )


def test_an_export_finds_a_file_again_whose_name_is_not_utf8(samples, tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    file = shutil.copy(samples / A, folder / os.fsdecode(b"\xe9.jpg"))
    index_folders([folder], tmp_path / "collection", preset="classic", workers=1)
    with Collection.open(tmp_path / "collection") as collection:
        collection.labelling(["dog"]).answer(file, "dog")
        (tmp_path / "out.csv").write_bytes(b"".join(labels_csv(collection)))
        collection.labelling().delete("dog")
        import_csv(collection, tmp_path / "out.csv")
        assert said(collection, folder) == {(file.name, "dog", "yes", None)}


def test_the_commands_import_list_and_export(collection, samples, tmp_path):
    def run(*arguments, status=0):
        done = CliRunner().invoke(
            main, ["labels", *map(str, arguments), "--collection", collection.db.directory]
        )
        assert done.exit_code == status, done.output
        return done.output

    assert "no labels" in run("list")
    (tmp_path / "in.csv").write_text(TABLE, "utf-8")
    assert run("import", tmp_path / "in.csv", status=1).startswith("Error: Line 2: ")
    assert "cbir index" in run("import", tmp_path, status=1)
    assert "New answers: 2" in run("import", tmp_path / "in.csv", "--root", samples)
    assert [(each["label"], each["yes"]) for each in json.loads(run("list", "--json"))] == [("café", 1)]
    assert len(run("export", "--answers-only").splitlines()) == 3
    run("export", tmp_path / "out.json")
    assert len(json.loads((tmp_path / "out.json").read_text())["annotations"]) == 1
