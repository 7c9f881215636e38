"""Labels are imported over HTTP, and on the page."""

import io
import json
import shutil

import pytest
from playwright.sync_api import expect

from server.uploaded_sets import MAX_SETS
from tests.datasets.writing import put
from tests.server.label_steps import progress
from tests.server.steps import press

IMPORTS = "/api/labels/imports"


def upload(client, *pieces, key=None):
    key = key or client.post(IMPORTS).json["id"]
    files = [(io.BytesIO(data), name) for name, data in pieces]
    return key, client.post(f"{IMPORTS}/{key}/uploads", data={"files": files})


def test_a_file_arrives_in_pieces_and_is_tried_before_it_is_imported(client, collection):
    key, _ = upload(client, ("in.csv", b"path,label\ncountry"))
    upload(client, ("in.csv", b"side/004.jpg,dog\n"), key=key)
    planned = client.post(f"{IMPORTS}/{key}", json={"dry_run": True}).json
    assert (planned["labels"], planned["added"], collection.labelling().labels) == (["dog"], 1, [])
    assert client.post(f"{IMPORTS}/{key}", json={}).json == planned
    assert collection.labelling().next_step().text == "Importing in.csv (1 answer)"


@pytest.mark.parametrize("name", ["../a.csv", "/a.csv", "C:a.csv", "a/b", "a" * 300])
def test_a_name_that_cannot_be_in_the_set_is_refused(client, name):
    assert upload(client, ("a", b"x"), (name, b"x"))[1].status_code == 422


def test_a_fault_is_named_as_the_person_knows_the_file(client):
    key, _ = upload(client, ("set/train/a.json", b'{"images": ['))
    refusal = client.post(f"{IMPORTS}/{key}", json={})
    assert refusal.status_code == 422 and refusal.json["message"].startswith("set/train/a.json is not JSON")


def test_uploaded_files_go_when_dropped_or_pushed_out(client):
    sets, folders = client.application.extensions["cbir"].uploaded_sets, []
    for _ in range(MAX_SETS + 1):
        with sets.using(key := upload(client, ("a.csv", b"x"))[0]) as unpacked:
            folders.append(unpacked.folder)
    client.delete(f"{IMPORTS}/{key}")
    assert [folder.exists() for folder in folders] == [False, *[True] * (MAX_SETS - 1), False]
    assert client.post(f"{IMPORTS}/{key}", json={}).status_code == 404


def choose(page, button, path):
    with page.expect_file_chooser() as chooser:
        press(page.get_by_role("dialog"), button)
    chooser.value.set_files(path)


def test_the_page_shows_what_a_folder_or_a_zip_would_change_and_then_imports_it(
    page, server, samples, tmp_path
):
    files = {
        "data.yaml": "train: ../train/images\nnames: ['<b>dog', sofa]",
        'train/images/é "1".jpg': samples / "countryside/004.jpg",
        'train/labels/é "1".txt': "0 0.5 0.5 0.5 0.5",
        "train/images/empty.jpg": samples / "countryside/006.jpg",
        "train/labels/empty.txt": "",
        "train/labels/gone.txt": "1 0.5 0.5 0.5 0.5",
    }
    folder = put(tmp_path / "set", files)
    page.goto(f"{server.url}#/labels")
    press(page, "Import")
    dialog = page.get_by_role("dialog")
    report, confirm = dialog.get_by_role("status"), dialog.get_by_role("button", name="Import")

    # This is larger than one request, and its fault is in its last piece.
    (tmp_path / "big.json").write_text(json.dumps({"pad": " " * 33_000_000, "images": [], "annotations": []}))
    choose(page, "File or zip", tmp_path / "big.json")
    expect(report).to_contain_text("big.json is not COCO JSON: it lacks 'categories'")
    expect(confirm).to_be_disabled()

    choose(page, "Folder", folder)
    expect(report).to_contain_text("4 answers would change")
    expect(report).to_contain_text("gone: it is not indexed")
    dialog.get_by_text("Options").click()
    dialog.get_by_label("A label that a picture does not list").select_option("false")
    expect(report).to_contain_text("1 answer would change")
    assert server.get("labels/names")["names"] == []
    confirm.click()
    expect(progress(page, "<b>dog")).to_contain_text("1 yes · 0 no")

    press(page, "Import")
    choose(page, "File or zip", shutil.make_archive(tmp_path / "packed", "zip", folder))
    expect(report).to_contain_text("3 are noes")
    confirm.click()
    expect(progress(page, "<b>dog")).to_contain_text("1 yes · 1 no")
