"""Editing boxes, and reviewing many answers, on the Labels page."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.server.label_steps import boxes_shown, export, progress
from tests.server.steps import RESULTS, drag, expect_listed, expect_marks, press, shown, spot, touch

LEFT, RIGHT = [0.1, 0.2, 0.3, 0.5], [0.6, 0.4, 0.8, 0.8]


@pytest.fixture(autouse=True)
def no_labels(server):
    for name in server.get("labels/names")["names"]:
        server.send("DELETE", "labels", params={"label": name})


@pytest.fixture(scope="module")
def cards(server):
    folders = server.get("folders")["folders"]
    return [
        card for each in folders for card in server.get("pictures", folder=each["key"], n=500)["pictures"]
    ]


@pytest.fixture
def dogs(server, cards, subjects):
    """Teaches "dog" from six yeses and twelve noes. Returns the cards of the dogs that are left."""
    boxes = subjects["dog"]
    yes, no = ([card for card in cards if (card["path"] in boxes) == side] for side in (True, False))
    answer(server, "dog", *[(card, [boxes[card["path"]]]) for card in yes[::3][:6]])
    answer(server, "dog", *[(card, None) for card in no[::8][:12]])
    return [card for card in yes if card not in yes[::3][:6]]


def answer(server, label, *said, complete=True):
    """Each is a card and its boxes, or None for a no."""
    server.send("POST", "labels", json={"label": label})
    common = {"label": label, "complete": complete}
    answers = [
        {**common, "picture": card["picture"], "verdict": "yes" if boxes else "no", "boxes": boxes}
        for card, boxes in said
    ]
    server.send("POST", "labels/batch", params={"ask": False}, json={"answers": answers})


def stored(page, server, picture):
    """A picture's answers by label, once the page's requests so far have been answered."""
    page.evaluate("import('./static/js/api.js').then(({ api }) => api.get('labels/names'))")
    return {each["label"]: each for each in server.get("labels/picture", picture=picture)["answers"]}


def near(boxes, error=0.01):
    return pytest.approx(np.array(boxes), abs=error)


def picture_in(scope):
    return scope.locator(".frame img").first.get_attribute("src").split("/")[2]


def open_answered(page, server, card):
    answer(server, "sofa", (card, [LEFT, RIGHT]))
    page.goto(f"{server.url}#/labels?label=sofa")
    press(page, "Yes 1")
    expect_listed(page, 1)
    page.locator(f"{RESULTS} .open").click()
    viewer = page.get_by_role("dialog")
    assert boxes_shown(viewer, 2) == near([LEFT, RIGHT])
    return viewer, viewer.locator(".frame")


def test_the_mouse_moves_resizes_adds_and_removes_boxes_and_they_are_what_is_exported(page, server, cards):
    card = cards[0]
    viewer, frame = open_answered(page, server, card)
    drag(page, frame, (0.2, 0.3, 0.25, 0.4))
    viewer.get_by_role("group", name="Box 2").hover()
    page.mouse.move(*(corner := spot(viewer.locator("[data-grip=se]").nth(1), 0.5, 0.5)))
    page.mouse.down()
    page.mouse.move(corner[0] + 2000, corner[1] - 0.1 * frame.bounding_box()["height"], steps=3)
    page.mouse.up()
    press(viewer, "Zoom in")
    drag(page, frame, (0.45, 0.45, 0.5, 0.5))
    wanted = [[0.15, 0.3, 0.35, 0.6], [0.6, 0.4, 1, 0.7], [0.45, 0.45, 0.5, 0.5]]
    assert boxes_shown(viewer, 3) == near(wanted)
    press(viewer, "Remove box 1")
    assert boxes_shown(viewer, 2) == near(wanted[1:])
    page.keyboard.press("u")
    seen = boxes_shown(viewer, 3)
    assert seen == near(wanted)
    page.keyboard.press("Escape")
    expect(page.locator(RESULTS)).to_contain_text("\N{MULTIPLICATION SIGN} 3")

    coco = json.loads(export(page, "COCO").read_text())
    size = [card["width"], card["height"]] * 2
    assert [each["bbox"] for each in coco["annotations"]] == near(
        np.array([[x0, y0, x1 - x0, y1 - y0] for x0, y0, x1, y1 in seen]) * size, 0.1
    )
    with zipfile.ZipFile(export(page, "YOLO")) as archive:
        (name,) = (each for each in archive.namelist() if each.endswith(f"{Path(card['path']).stem}.txt"))
        rows = np.loadtxt(archive.open(name))[:, 1:]
    assert np.hstack([rows[:, :2] - rows[:, 2:] / 2, rows[:, :2] + rows[:, 2:] / 2]) == near(seen, 1e-4)


def test_the_keys_add_move_resize_and_remove_boxes_and_a_removal_is_about_its_box(page, server, cards):
    viewer, frame = open_answered(page, server, cards[0])
    x, y = (3 / frame.bounding_box()[side] for side in ("width", "height"))
    for key in "b", "ArrowLeft", "ArrowLeft", "Shift+ArrowDown", "Shift+Tab", "Delete":
        page.keyboard.press(key)
    boxes = stored(page, server, cards[0]["picture"])["sofa"]["boxes"]
    assert boxes == near([LEFT, [0.4 - 2 * x, 0.4, 0.6 - 2 * x, 0.6 + y]], 1e-3)
    press(viewer, "Remove box 1")
    press(viewer, "Remove box 1")
    expect(progress(page, "sofa")).to_contain_text("Needs an example")
    held = stored(page, server, cards[0]["picture"])["sofa"]
    assert (held["verdict"], len(held["refused"])) == ("open", 3)


def test_a_finger_moves_and_resizes_only_a_box_that_it_has_tapped(phone, server, cards):
    viewer, frame = open_answered(phone, server, cards[0])
    box = viewer.get_by_role("group", name="Box 1")
    box.tap()
    expect(box).to_be_focused()
    touch(phone, (spot(frame, 0.2, 0.35), spot(frame, 0.3, 0.45)))
    x, y = spot(box.locator("[data-grip=w]"), 0.5, 0.5)
    touch(phone, ((x, y), (x - 0.1 * frame.bounding_box()["width"], y)))
    touch(phone, (spot(frame, 0.7, 0.6), spot(frame, 0.9, 0.6)))
    assert stored(phone, server, cards[0]["picture"])["sofa"]["boxes"] == near([[0.1, 0.3, 0.4, 0.6], RIGHT])


def test_a_question_keeps_each_change_and_one_key_accepts_all_of_its_boxes(page, server, dogs):
    asked = server.get("labels")["question"]
    page.goto(f"{server.url}#/labels")
    question = page.get_by_role("region", name="Question")
    count = len(asked["boxes"])
    assert boxes_shown(question, count) == near(asked["boxes"], 1e-4)
    press(question, "Draw a box")
    drag(page, question.locator(".frame"), LEFT)
    seen = boxes_shown(question, count + 1)
    held = stored(page, server, asked["picture"])["dog"]
    assert held["boxes"] == near([LEFT]) and not held["complete"]
    assert picture_in(question) == asked["picture"]

    page.keyboard.press("y")
    expect(question.locator(f".frame img[src*='{asked['picture']}']")).to_have_count(0)
    held = stored(page, server, asked["picture"])["dog"]
    assert sorted(held["boxes"]) == near(sorted(seen), 1e-4) and not held["complete"]
    page.keyboard.press("u")
    expect(question.locator(f".frame img[src*='{asked['picture']}']").first).to_be_attached()
    assert sorted(boxes_shown(question, count + 1)) == near(sorted(seen), 1e-4)
    expect(question.locator(".box.proposed")).to_have_count(count)


@pytest.mark.parametrize(
    ("key", "verdict", "settled"),
    [("n", "open", False), ("0", "no", True), ("y", "yes", False), ("k", "yes", True)],
)
def test_each_answer_to_a_question_stores_what_its_button_says(page, server, dogs, key, verdict, settled):
    asked = server.get("labels")["question"]
    page.goto(f"{server.url}#/labels")
    expect(page.get_by_role("heading", name="Is this a dog?")).to_be_visible()
    page.keyboard.press(key)
    held = stored(page, server, asked["picture"])["dog"]
    assert (held["verdict"], held["settled"]) == (verdict, settled)
    assert held["refused"] + held["boxes"] == ([] if key == "0" else asked["boxes"])


def test_the_unsettled_pictures_take_one_key_each_and_undo_goes_back(page, server, dogs, subjects):
    answer(server, "dog", *[(card, [subjects["dog"][card["path"]]]) for card in dogs[:3]], complete=False)
    first, second, _ = (each["picture"] for each in server.get("labels/unsettled")["results"])
    page.goto(f"{server.url}#/labels")
    press(page, "Export")
    expect(page.get_by_role("dialog")).to_contain_text("more than is boxed: 3 pictures")
    page.get_by_role("link", name="Settle them").click()
    press(page, "Go through them")
    viewer = page.get_by_role("dialog")

    def press_on(picture, key):
        expect(viewer.locator(f".frame img[src*='{picture}']").first).to_be_attached()
        expect(viewer.get_by_role("button", name="Mark complete")).to_be_enabled()
        page.keyboard.press(key)

    press_on(first, "k")
    press_on(second, "u")
    for card in sorted(dogs[:3], key=lambda card: card["path"]):
        press_on(card["picture"], "k")
    expect(page.get_by_role("heading", name="Every answered picture is settled")).to_be_visible()
    assert server.get("labels/export/report", format="yolo")["pictures"] == 6 + 12 + 3


def test_undo_does_not_take_back_what_another_window_has_said_since(page, server, cards):
    viewer, _ = open_answered(page, server, cards[0])
    answer(server, "sofa", (cards[1], None))
    page.keyboard.press("u")
    expect(page.locator("#toast")).to_contain_text("nothing was undone")
    assert stored(page, server, cards[1]["picture"])["sofa"]["verdict"] == "no"
    expect(viewer.get_by_role("button", name="Undo")).to_contain_text(
        f"No for “sofa” on {Path(cards[1]['path']).name}"
    )
    page.keyboard.press("u")
    assert stored(page, server, cards[1]["picture"]) == {} != stored(page, server, cards[0]["picture"])


def test_marking_a_picture_complete_keeps_every_box_shown_and_says_no_to_other_labels(page, server, dogs):
    for label in "sofa", "lamp":
        server.send("POST", "labels", json={"label": label})
    asked = server.get("labels", only="dog")["question"]
    page.goto(f"{server.url}#/labels?only=dog")
    press(page, "All its labels")
    viewer = page.get_by_role("dialog")
    viewer.get_by_role("button", name="sofa").click()
    drag(page, viewer.locator(".frame"), RIGHT)
    expect(viewer.get_by_role("button", name="sofa 1 box")).to_be_visible()
    page.keyboard.press("k")
    expect(page.locator(f".frame img[src*='{asked['picture']}']")).to_have_count(0)
    held = stored(page, server, asked["picture"])
    assert held["dog"]["boxes"] == near(asked["boxes"], 1e-4)
    assert held["sofa"]["boxes"] == near([RIGHT])
    assert held["lamp"]["verdict"] == "no"
    assert server.get("labels/picture", picture=asked["picture"])["complete"]
    assert len(json.loads(export(page, "COCO").read_text())["images"]) == 1


def test_a_screen_of_crops_is_accepted_in_one_step_without_those_unticked(page, server, dogs):
    page.goto(f"{server.url}#/labels?label=dog")
    page.get_by_role("link", name="Check as crops").click()
    crops = page.get_by_role("checkbox")
    expect(crops.nth(1)).to_be_in_viewport(ratio=1)
    expect(crops.last).to_be_in_viewport(ratio=1)
    pictures = shown(page, "[role=checkbox]")
    proposed = {
        each["picture"]: each["boxes"] for each in server.get("labels/predictions", label="dog")["results"]
    }
    assert len(pictures) == sum(len(proposed[each]) for each in set(pictures))
    for wrong in page.locator(f"[data-picture='{pictures[0]}']").all():
        wrong.uncheck()
    page.keyboard.press("y")
    expect(progress(page, "dog")).to_contain_text(f"{5 + len(set(pictures))} yes")
    assert stored(page, server, pictures[0])["dog"]["refused"] == near(proposed[pictures[0]], 1e-4)
    assert stored(page, server, pictures[-1])["dog"]["boxes"] == near(proposed[pictures[-1]], 1e-4)

    press(page, "Undo")
    expect(progress(page, "dog")).to_contain_text("6 yes · 12 no")
    expect(crops.first).to_have_attribute("data-picture", pictures[0])
    expect(crops.first).not_to_be_checked()


def test_a_doubted_answer_is_corrected_for_its_own_label(page, server, cards, dogs):
    answer(server, "sofa", (cards[0], [LEFT]))
    answer(server, "dog", (dogs[0], None))
    page.goto(f"{server.url}#/labels")
    page.get_by_role("link", name="Doubts").click()
    tile = page.locator(f"{RESULTS}[data-picture='{dogs[0]['picture']}']")
    expect(tile).to_contain_text("dog")
    assert shown(page)[0] == server.get("labels/doubts")["marks"][0]["picture"]
    press(tile, "Yes")
    held = stored(page, server, dogs[0]["picture"])
    assert [(label, each["verdict"]) for label, each in held.items()] == [("dog", "yes")]


def test_a_label_shows_its_estimates_and_an_empty_bar_while_nothing_is_found(page, server, dogs):
    server.send("POST", "labels", json={"label": "sofa"})
    page.goto(f"{server.url}#/labels")
    dog = next(each for each in server.get("labels", ask=False)["labels"] if each["label"] == "dog")
    said = re.search(r"(\d+)% right, (\d+)% found", progress(page, "dog").inner_text()).groups()
    assert [int(each) / 100 for each in said] == near([dog["precision"], dog["recall"]])
    expect(progress(page, "sofa").locator("progress")).to_have_js_property("value", 0)


def test_the_folder_holds_in_every_view_and_in_the_export(page, server, cards, dogs):
    inside = {card["picture"] for card in cards if Path(card["path"]).parent.name == "evening"}
    page.goto(f"{server.url}#/labels")
    press(page, "All folders")
    page.get_by_role("dialog").get_by_role("button", name="evening").click()
    page.get_by_role("dialog").get_by_role("button", name="this folder").click()
    expect(page.get_by_role("link", name="Doubts")).to_have_attribute("href", re.compile("evening"))
    assert picture_in(page) in inside
    for link in progress(page, "dog"), page.get_by_role("link", name="Doubts"):
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        expect(page.locator(RESULTS).first).to_be_visible()
        assert set(shown(page)) <= inside
    rows = export(page, "CSV").read_text().splitlines()[1:]
    assert rows and all("evening" in row and "prediction" not in row for row in rows)


def test_an_export_is_split_and_holds_predictions_only_when_asked(page, server, dogs):
    page.goto(f"{server.url}#/labels")
    assert len(json.loads(export(page, "COCO").read_text())["annotations"]) == 6
    with zipfile.ZipFile(export(page, "YOLO", "Add predictions", split="0.2")) as archive:
        names = [name for name in archive.namelist() if "labels/" in name]
        assert sum(len(archive.read(name).splitlines()) for name in names) > 6
    assert {Path(name).parent.name for name in names} == {"train", "val"}


def test_ticking_an_example_that_was_crossed_brings_back_its_drawn_boxes(page, server, cards):
    card = server.get("pictures")["pictures"][2]
    drawn = [[0.1, 0.1, 0.15, 0.15], RIGHT]
    answer(server, "sofa", (card, drawn))
    answer(server, "sofa", (card, None))
    page.goto(f"{server.url}#/labels?label=sofa")
    tile = page.locator(f"{RESULTS}[data-verdict=no]")
    expect(tile).to_contain_text("\N{MULTIPLICATION SIGN} 2")
    press(tile, "Yes")
    expect_marks(page, 1, 0)
    assert stored(page, server, card["picture"])["sofa"]["boxes"] == drawn


def test_a_click_picks_the_thing_that_it_is_at_the_middle_of_not_the_smallest(page, server, cards):
    car, wheel = [0.35, 0.05, 0.55, 0.35], [0.44, 0.19, 0.5, 0.3]

    def add_things(route):
        details = route.fetch().json()
        things = [
            {"box": [x0, y0, x1, y1], "outline": [[[x0, y0], [x1, y0], [x1, y1], [x0, y1]]]}
            for x0, y0, x1, y1 in (car, wheel)
        ]
        route.fulfill(json={**details, "regions": things + details["regions"]})

    page.route(f"**/api/pictures/{cards[0]['picture']}", add_things)
    viewer, frame = open_answered(page, server, cards[0])
    expect(viewer.get_by_role("button", name="Part 1 of")).to_be_attached()
    for place, thing in ((0.445, 0.2), car), ((0.47, 0.245), wheel):
        page.mouse.click(*spot(frame, *place))
        assert boxes_shown(viewer, 3) == near([LEFT, RIGHT, thing])
        press(viewer, "Remove box 3")
