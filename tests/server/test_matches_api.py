"""The line, marks in bulk, and acting on the matches; also past the size that is scanned exactly."""

import csv
import io
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from cbir import Collection
from cbir.ranking.corpus import EXACT_LIMIT
from indexer import index_folders
from tests.server.running import Server
from tests.server.steps import RESULTS, expect_listed, open_search, scroll_to_the_end
from tests.server.test_search_api import every_page, mark, named, pictures_of, start

BOX = [0.125, 0.25, 0.5, 0.75]
MANY = EXACT_LIMIT + 200


def at(search, path=""):
    return f"/api/searches/{search['id']}{path}"


def exported(client, search, **query):
    return client.get(at(search, "/export"), query_string={"format": "json", **query}).json


def above_the_line(client, search, line):
    cards = []
    while not cards or cards[-1]["score"] > line:
        page = client.get(at(search, "/results"), query_string={"offset": len(cards), "n": 500}).json
        cards += page["results"]
        if not page["more"]:
            break
    return [card["path"] for card in cards if card["score"] > line]


@pytest.mark.parametrize("seed", range(3))
def test_wherever_the_line_is_the_count_the_list_and_the_export_agree_after_a_restart(
    client_for, collection, seed
):
    rng, client = random.Random(seed), client_for(collection)
    search = start(client, n=100)
    for card in rng.sample(search["results"][:30], 6):
        mark(client, search, card["picture"], rng.choice(["yes", "no"]))
    top, last = (
        rng.randrange(8, 90),
        rng.choice(client.get(at(search), query_string={"n": 99}).json["results"]),
    )
    for body in {"top": top}, {"last": last["picture"]}, {"line": 0}:
        now = client.patch(at(search), json=body).json
        shown = above_the_line(client, search, now["line"])
        yes = [each["path"] for each in client.get(at(search, "/marks")).json["marks"]]
        with Collection.open(collection.db.directory) as again:
            assert sorted(each["path"] for each in exported(client_for(again), search)) == sorted(shown + yes)
        assert now["likely"] == len(shown + yes) == body.get("top", now["likely"])
        assert "last" not in body or shown[-1] == last["path"]


@pytest.mark.parametrize("seed", range(3))
def test_undo_and_redo_retrace_every_step_and_stop_at_the_first_example(client, seed):
    rng, search = random.Random(seed), start(client)

    def said():
        return [client.get(at(search, f"/marks?verdict={verdict}")).json for verdict in ("yes", "no", "skip")]

    states = [said()]
    for _ in range(5):
        verdict = rng.choice(["yes", "no", "skip"])
        chosen = rng.sample(pictures_of(search["results"][:8]), rng.randint(1, 4))
        now = client.post(
            at(search, "/marks/batch"),
            json={"marks": [{"picture": each, "verdict": verdict} for each in chosen]},
        ).json
        assert now["undo"]["size"] == len(chosen) and now["undo"]["text"].startswith(verdict.capitalize())
        states.append(said())
    for which, expected in ("undo", states[-2::-1]), ("redo", states[1:]):
        for state in expected:
            assert client.post(at(search, f"/{which}")).json["step"] and said() == state
        ended = client.post(at(search, f"/{which}")).json
        assert (ended["step"], ended[which], ended["changed"]) == (None, None, [])


def test_the_top_stays_that_many_while_marks_change_the_scores(client):
    search = start(client)
    client.patch(at(search), json={"top": 12})
    for card, verdict in zip(search["results"], ["no", "yes", "no"], strict=False):
        assert mark(client, search, card["picture"], verdict).json["likely"] == 12


def test_a_confirmed_box_outlasts_a_no_and_is_exported_as_given(client):
    search = start(client)
    card = search["results"][3]
    mark(client, search, card["picture"], "yes", boxes=[BOX, [0.5, 0.5, 1, 1]])
    for verdict in "no", "yes":
        mark(client, search, card["picture"], verdict)
    (hit,) = (each for each in exported(client, search) if each["path"] == card["path"])
    assert (hit["box"], hit["boxes"]) == (BOX, [BOX, [0.5, 0.5, 1, 1]])


def test_pointing_at_an_example_leaves_it_an_example(client):
    search = start(client)
    (example,) = mark(client, search, search["examples"][0]["picture"], "yes", box=BOX).json["examples"]
    assert example["box"] == BOX


def test_a_mark_on_a_folded_result_reaches_its_copies_and_a_picture_lists_them(odd_client):
    search = start(odd_client, named(odd_client, "a.jpg"))
    (folded,) = (card for card in search["results"] if card["near"])
    details = odd_client.get(f"/api/pictures/{folded['picture']}").json
    assert [Path(each).name for each in details["paths"] + [details["near"][0]["path"]]] == [
        "original.jpg",
        "same.jpg",
        "small.jpg",
    ]
    after = mark(odd_client, search, folded["picture"], "no").json
    assert not [card for card in after["results"] if "/twins/" in card["path"]]


def test_copies_are_asked_about_once_and_as_their_original(odd_client):
    questions = start(odd_client, named(odd_client, "a.jpg"), questions=20)["questions"]
    assert [Path(each["path"]).name for each in questions if "/twins/" in each["path"]] == ["original.jpg"]


def test_a_selection_is_exported_and_linked_into_a_folder_that_is_never_overwritten(client, collection):
    search = start(client)
    cards = search["results"][10:13]
    chosen = [{"picture": card["picture"], "boxes": [BOX]} for card in cards]
    query = {"selection": client.post("/api/selections", json={"pictures": chosen}).json["id"]}
    assert [(each["path"], each["box"]) for each in exported(client, search, **query)] == [
        (card["path"], BOX) for card in cards
    ]

    def gather(name):
        return client.post(at(search, "/folder"), query_string=query, json={"name": name, "link": True})

    folder = Path(gather("three").json["path"])
    assert folder.is_relative_to(collection.db.directory)
    assert {str(each.readlink()) for each in folder.rglob("*.jpg")} == {card["path"] for card in cards}
    assert [gather(name).status_code for name in ("three", "..", "a/b", "c:d")] == [422] * 4


def test_labelling_the_matches_is_one_step_that_leaves_earlier_answers_alone(client, collection):
    search = start(client)
    client.patch(at(search), json={"top": 6})
    labelling, (refused, boxed) = collection.labelling(["Roof"]), search["results"][:2]
    labelling.answer(refused["path"], "Roof", False)
    labelling.answer(boxed["path"], "Roof", box=BOX)
    before = labelling.answers("Roof")
    assert client.post(at(search, "/label"), json={"label": "roof", "matches": True}).json == {
        "label": "Roof"
    }
    assert labelling.answers("Roof")[:2] == before and len(labelling.answers("Roof")) == 6
    assert labelling.undo() and labelling.answers("Roof") == before


def test_a_crop_has_the_originals_detail_and_no_metadata(client_for, tmp_path):
    pixels = np.full((2000, 3000, 3), 128, np.uint8)
    pixels[1000:1064, 1500:1564] = 255 * (np.arange(64) // 2 % 2)[:, None]
    (tmp_path / "in").mkdir()
    Image.fromarray(pixels).save(tmp_path / "in/a.png", exif=b"Exif\0\0II*\0\x08\0\0\0\0\0\0\0\0\0")
    index_folders([tmp_path / "in"], tmp_path / "collection", preset="classic", workers=1)
    with Collection.open(tmp_path / "collection") as collection:
        client = client_for(collection)
        address = f"/api/pictures/{named(client, 'a.png')}/crop?box="
        crop = Image.open(io.BytesIO(client.get(f"{address}0.5,0.5,{1564 / 3000},0.532").data))
        assert client.get(f"{address}0.5,0.5,0.1").status_code == 422
    assert crop.width in (64, 65) and np.asarray(crop.convert("L")).std() > 110 and not crop.getexif()


def test_names_sort_as_people_count_and_roots_with_one_name_are_told_apart(client_for, samples, tmp_path):
    names = ["2/img9.jpg", "2/IMG10.jpg", "10/1/a.jpg", "10/02.jpg", "10/b.jpg", "a.jpg"]
    for name in [*(f"home/photos/{each}" for each in names), "work/photos/a.jpg"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(samples / "originals/cat.jpg", tmp_path / name)
    index_folders(
        [tmp_path / "home/photos", tmp_path / "work/photos"], tmp_path / "c", preset="classic", workers=1
    )
    with Collection.open(tmp_path / "c") as collection:
        client = client_for(collection)
        roots = client.get("/api/folders").json["folders"]
        inner = client.get("/api/folders", query_string={"folder": roots[0]["key"]}).json["folders"]
        assert [each["name"] for each in roots + inner] == ["home/photos", "work/photos", "2", "10"]
        for n in 1, 4:
            paths = [card["path"] for card in every_page(client, folder=roots[0]["key"], n=n)]
            assert paths == [str(tmp_path / "home/photos" / each) for each in names]


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """More pictures than are scanned exactly: coarse noise, and a fifth of it reddish."""
    folder, rng = tmp_path_factory.mktemp("many"), np.random.default_rng(0)
    for i in range(MANY):
        pixels = rng.integers(0, (256, 60, 60) if i % 5 == 0 else 256, (6, 8, 3), np.uint8)
        Image.fromarray(pixels).resize((32, 24)).save(folder / f"{i}.png")
    directory = tmp_path_factory.mktemp("indexed") / "collection"
    index_folders([folder], directory, preset="classic")
    return folder, directory


@pytest.mark.parametrize("body", [{"line": 0}, {"top": 300}, {"top": MANY - 50}])
def test_past_the_exact_scan_the_export_is_still_what_was_counted_and_shown(client_for, many, body):
    with Collection.open(many[1]) as collection:
        client, found = client_for(collection), collection.search(many[0] / "0.png", many[0] / "5.png")
        for i in range(1, 5):
            found.mark(many[0] / f"{i}.png", relevant=False)
        search = client.patch(at({"id": found.id}), json=body).json
        shown = above_the_line(client, search, search["line"]) + [each["path"] for each in search["examples"]]
        rows = list(csv.DictReader(io.StringIO(client.get(at(search, "/export")).data.decode("utf-8-sig"))))
        assert sorted(row["path"] for row in rows) == sorted(shown)
        assert client.get(at(search, "/matches")).json["files"] == len(rows) == body.get("top", len(rows))
        assert search["likely"] == pytest.approx(len(rows), rel=0 if "top" in body else 0.2)


def test_answers_are_called_settled_once_they_change_nothing(many):
    with Collection.open(many[1]) as collection:
        search, settled = collection.search(many[0] / "0.png"), []
        for i in range(1, 46):
            search.mark(many[0] / f"{i}.png", relevant=i % 5 == 0)
            settled.append(search.settled())
        assert not any(settled[:10]) and settled[-1]


def test_answers_that_still_move_the_matches_are_not_called_settled(collection, subjects):
    wanted, history, moving = max(subjects.values(), key=len), [], []
    search = collection.search(min(wanted))
    for _ in range(30):
        (question,) = search.questions(1)
        search.mark(question.path, question.path in wanted)
        history.append({hit.path for hit in search.matches()})
        if (
            len(history) > 12
            and len((history[-7] ^ history[-1]) - {mark.path for mark in search.marks()}) > 2
        ):
            moving.append(search.settled())
    assert moving and not any(moving)


def test_the_grid_draws_no_more_at_the_end_of_a_long_list_than_at_its_start(page, many):
    with Server("--collection", many[1]) as server:
        open_search(page, server)
        page.get_by_role("button", name="likely match").click()
        page.get_by_label("How many").fill(str(MANY - 100))
        page.keyboard.press("Enter")
        expect(page.locator(".summary")).to_have_text(f"{MANY - 100:,} matches")
        page.keyboard.press("Control+a")
        expect(page.get_by_role("toolbar", name="Selection")).to_contain_text(f"{MANY - 101:,} selected")
        scroll_to_the_end(page)
        expect_listed(page, MANY - 1)
        assert 10 < page.locator(RESULTS).count() < 100
