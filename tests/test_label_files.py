import csv
import io
import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from cbir import CbirError, Collection
from cbir.cli import main
from cbir.label_export import Export, labels_csv
from cbir.label_import import import_csv, import_folders, import_labels
from indexer import index_folders
from tests.programs import program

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
        return import_labels(collection, tmp_path / "in.csv", root=samples, **options)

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
        (f'{A},"dog,yes\n{B},dog,yes",yes', "quote left open"),
        (f"{A},café,no", "contradicts line 2"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(take, collection, row, words):
    with pytest.raises(CbirError, match=f"^Line 4: .*{words}"):
        take(f"{TABLE}{row}\n")
    assert collection.labelling().labels == []


def test_a_quote_left_open_in_any_column_swallows_no_rows(take):
    with pytest.raises(CbirError, match=r"^Line 2 .*quote"):
        take(f'path,label,notes\n{A},dog,"a pup\n{B},dog,\n')


def test_a_file_with_no_header_says_what_it_needs(take):
    with pytest.raises(CbirError, match="header row"):
        take(f"{A},dog\n")


def test_every_box_is_kept_and_a_file_with_no_columns_for_them_keeps_them(take, collection, samples):
    done = take(f"{TABLE}{A},café,yes,0,0,0.1,0.1\n")
    assert (done.added, done.boxes) == (2, 2)
    assert take(f"path,label\n{A},café\n").unchanged == 1
    assert collection.labelling().answers("café")[0].boxes == ((0.5, 0.25, 1, 0.75), (0, 0, 0.1, 0.1))


def sheet(collection):
    return list(csv.DictReader(io.StringIO(b"".join(labels_csv(collection, False)).decode("utf-8-sig"))))


def saved(rows):
    out = io.StringIO()
    writer = csv.DictWriter(out, rows[0])
    writer.writeheader(), writer.writerows(rows)
    return out.getvalue()


BOX = (0.5, 0.25, 1, 0.75)


@pytest.mark.parametrize(
    ("edit", "result", "counts"),
    [
        ({}, {(A, "café", "yes", BOX)}, (0, 0, 0)),
        ({"label": "tea"}, {(A, "tea", "yes", BOX)}, (1, 0, 1)),
        ({"label": "CAFÉ"}, {(A, "café", "yes", BOX)}, (0, 0, 0)),
        ({"x0": "", "y0": "", "x1": "", "y1": ""}, {(A, "café", "yes", None)}, (0, 1, 0)),
        ({"x0": "0.4"}, {(A, "café", "yes", (0.4, *BOX[1:]))}, (0, 1, 0)),
        ({"relevant": "no"}, {(A, "café", "open", None)}, (0, 1, 0)),
        ({"relevant": "no", "complete": "yes"}, {(A, "café", "no", None)}, (0, 1, 0)),
        ({"relevant": "no", "x0": "", "y0": "", "x1": "", "y1": ""}, {(A, "café", "no", None)}, (0, 1, 0)),
        ({"relevant": ""}, set(), (0, 0, 1)),
        ({"label": ""}, set(), (0, 0, 1)),
        ({"source": "prediction"}, set(), (0, 0, 1)),
        ({"path": "evening/001.jpg"}, {("evening/001.jpg", "café", "yes", BOX)}, (1, 0, 1)),
    ],
)
def test_an_edited_export_means_what_it_says(take, collection, samples, edit, result, counts):
    take(TABLE)
    first, second = sheet(collection)
    edited = saved([first | edit, second])
    planned = take(edited, dry_run=True)
    assert said(collection, samples) == WANTED and collection.labelling().labels == ["café"]
    assert take(edited) == planned and (planned.added, planned.changed, planned.withdrawn) == counts
    assert said(collection, samples) == result | {(B, "café", "no", None)}
    assert take(edited).answers == 0


def test_a_deleted_row_is_reported_and_withdrawn_only_when_asked(take, collection, samples):
    take(TABLE)
    collection.labelling().answer(Image.new("RGB", (40, 40))._repr_png_(), "café")
    shorter = saved(sheet(collection)[:1])
    assert (take(shorter).unlisted, len(collection.labelling().answers("café"))) == (1, 3)
    assert take(shorter, replace=True).withdrawn == 1
    assert [each.verdict for each in collection.labelling().answers("café")] == ["yes", "yes"]


def test_a_mistyped_path_labels_no_other_picture(take, collection):
    take(TABLE)
    rows = sheet(collection)
    with pytest.raises(CbirError, match=r"^Line 4: .*04\.jpg' is not an indexed"):
        take(saved([*rows, rows[0] | {"path": "countryside/04.jpg", "label": "tea"}]))


def test_complete_makes_noes_of_what_is_not_listed_and_is_one_step_to_undo(take, collection):
    labelling = collection.labelling()
    take(f"path,label,x0,y0,x1,y1,notes\n{A},cat,0,0,1,1,\n{B},dog,,,,,\n", complete=True)
    found = [(each.verdict, each.complete) for each in labelling.answers("cat") + labelling.answers("dog")]
    assert found == [("yes", True), ("no", False), ("yes", False), ("no", False)]
    assert labelling.next_step().text == "Importing in.csv (4 answers)"
    assert labelling.undo() and labelling.answers("cat") == labelling.answers("dog") == []


def test_a_round_trip_through_libreoffice_changes_nothing(collection, samples, tmp_path):
    names = ["007", "1e3", "1/2", "2020-01-02", "TRUE", "=1+1", "'-x", "Mar 5", "14", "50%", 'é; "q", 犬']
    labelling, rng = collection.labelling(names), np.random.default_rng(0)
    for name in names:
        boxes = np.sort(rng.random((2, 2, 2)), axis=1).reshape(2, 4)
        labelling.answer(samples / A, name, boxes=boxes, complete=True)
        labelling.answer(samples / B, name, relevant=False)
    Export(collection, "csv").save(tmp_path / "out.csv")
    office = [program("soffice"), f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    # Commas, quotes and UTF-8; then, as Excel would, take quoted text too for numbers and dates.
    opening = ["--infilter=CSV:44,34,76,1,,1033,false,true", "--convert-to", "ods", "out.csv"]
    saving = ["--convert-to", "csv:Text - txt - csv (StarCalc):59,34,76", "--outdir", "back", "out.ods"]
    for step in opening, saving:
        subprocess.run(office + step, cwd=tmp_path, check=True, capture_output=True, timeout=120)
    done = import_csv(collection, tmp_path / "back/out.csv")
    assert (done.answers, done.unchanged, labelling.labels) == (0, 2 * len(names), names)


def test_an_export_imports_again_without_turning_predictions_into_answers(take, collection, samples):
    import_csv(collection, samples / "labels.csv")
    take(TABLE.replace("café", '"=HYPERLINK(""x"")"'))
    labelling = collection.labelling()
    for each in labelling.answers("dog")[3:]:
        labelling.clear(each.path, "dog")
    before, exported = said(collection, samples), b"".join(labels_csv(collection))
    rows = list(csv.DictReader(io.StringIO(exported.decode("utf-8-sig"))))
    predicted = [row for row in rows if row["source"] == "prediction"]
    assert predicted and not any(cell.startswith("=") for row in rows for cell in row.values())

    for label in labelling.labels:
        labelling.delete(label)
    assert take(exported).predictions == len(predicted)
    assert said(collection, samples) == before


@pytest.mark.parametrize("exclusive", [False, True, None])
def test_class_folders_become_labels(collection, samples, exclusive):
    done = import_folders(collection, samples, exclusive)
    verdicts = [each.verdict for each in collection.labelling().answers("evening")]
    yeses = len(list((samples / "evening").glob("*.jpg")))
    assert done.labels == sorted(each.name for each in samples.iterdir() if each.is_dir())
    assert (verdicts.count("yes"), verdicts.count("no")) == (
        yeses,
        len(collection) - yeses if exclusive is not False else 0,
    )


def test_class_folders_overrule_an_earlier_yes_only_when_told_to(collection, samples):
    labelling = collection.labelling(["evening"])
    labelling.answer(samples / A, "evening")
    assert import_folders(collection, samples).unlisted == 1
    assert labelling.answer_to(samples / A, "evening").verdict == "yes"
    assert import_folders(collection, samples, True).changed == 1
    assert labelling.answer_to(samples / A, "evening").verdict == "no"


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
    (tmp_path / "classes/cat").mkdir(parents=True)
    assert "cbir index" in run("import", tmp_path / "classes", status=1)
    assert "New answers: 2" in run("import", tmp_path / "in.csv", "--root", samples, "--complete")
    assert [(each["label"], each["yes"]) for each in json.loads(run("list", "--json"))] == [("café", 1)]
    assert len(run("export", "--answers-only").splitlines()) == 3
    assert "dry run" in run("import", samples, "--format", "folders", "--exclusive", "--dry-run")
    assert "is a folder" in run("export", "--format", "yolo", status=1)
    assert "Pictures: 2. Boxes: 1." in run("export", tmp_path / "set", "--format", "voc")
    assert "Known: 2" in run("import", tmp_path / "set")
    run("export", tmp_path / "out.json")
    assert len(json.loads((tmp_path / "out.json").read_text())["annotations"]) == 1
