"""Each click, tap and key does what it says, once, and to what was seen."""

import io
import json
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.server.label_steps import export
from tests.server.steps import (
    RESULTS,
    download,
    drag,
    expect_listed,
    expect_marks,
    name_it,
    open_search,
    places,
    press,
    scroll_through,
    shown,
    spot,
    touch,
)

QUESTIONS = ".strip .tile"
SMALL = [0.6, 0.3, 0.64, 0.34]


def marked(server, search, verdict="yes"):
    return server.get(f"searches/{search}/marks", verdict=verdict)["marks"]


def labelled(page, server, name):
    search = open_search(page, server)
    server.send("POST", "labels", json={"label": name, "search": search})
    page.goto(f"{server.url}#/labels?only={name}")
    expect(page.get_by_role("button", name="Part 1 of")).to_be_attached()
    return page.get_by_role("region", name="Question")


def answers(server, name):
    return next(
        (each["yes"], each["no"])
        for each in server.get("labels", ask=False)["labels"]
        if each["label"] == name
    )


def test_a_tick_confirms_the_outline_and_a_drawn_box_outlasts_a_cross_all_the_way_to_coco(page, server):
    search = open_search(page, server)
    first, second = server.get(f"searches/{search}")["results"][:2]
    press(page.locator(RESULTS).first, "Yes")
    page.locator(RESULTS).nth(1).click()
    drag(page, page.locator(".viewer .frame"), (0.2, 0.3, 0.6, 0.8))
    page.keyboard.press("Escape")
    press(page.locator(RESULTS).nth(1), "No")
    press(page.locator(RESULTS).nth(1), "Yes")
    press(page, "Use as label")
    name_it(page, "ticked")
    expect(page.get_by_role("heading", name="ticked")).to_be_visible()
    server.send("POST", "labels/batch", json={"complete": [first["picture"], second["picture"]]})
    coco = json.loads(export(page, "COCO").read_text())
    for card, (x0, y0, x1, y1), error in (first, first["box"], 0.02), (second, (0.2, 0.3, 0.6, 0.8), 3):
        (image,) = (each for each in coco["images"] if card["path"].endswith(each["file_name"]))
        (box,) = (each["bbox"] for each in coco["annotations"] if each["image_id"] == image["id"])
        width, height = card["width"], card["height"]
        assert box == pytest.approx(
            [x0 * width, y0 * height, (x1 - x0) * width, (y1 - y0) * height], abs=error
        )


def test_find_examples_shows_what_has_been_answered(page, server):
    server.send("POST", "labels", json={"label": "found"})
    picture = server.get("pictures")["pictures"][2]["picture"]
    server.send(
        "POST", "labels/answers", json={"label": "found", "picture": picture, "verdict": "yes", "box": SMALL}
    )
    page.goto(f"{server.url}#/labels?label=found")
    press(page, "Find examples")
    expect(page.locator(f"{RESULTS}[data-verdict=yes]")).to_have_attribute("data-picture", picture)


def test_a_double_click_marks_once(page, server):
    search = open_search(page, server)
    page.locator(RESULTS).first.get_by_role("button", name="Yes").dblclick()
    expect_marks(page, 2, 0)
    asked = shown(page, QUESTIONS)[0]
    page.mouse.click(
        *(place := spot(page.locator(QUESTIONS).first.get_by_role("button", name="No"), 0.5, 0.5))
    )
    expect(page.locator(QUESTIONS).first).not_to_have_attribute("data-picture", asked)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.mouse.click(*place)
    expect_marks(page, 2, 2)
    press(page, "Undo")
    expect_marks(page, 2, 1)
    assert [each["picture"] for each in marked(server, search, "no")] == [asked]


def test_a_run_is_selected_marked_and_undone_and_redone_as_one_named_step(page, server):
    open_search(page, server)
    press(page.locator(RESULTS).nth(1), "Select")
    page.locator(RESULTS).nth(4).click(modifiers=["Shift"])
    press(page.get_by_role("toolbar", name="Selection"), "No")
    expect_marks(page, 1, 4)
    expect(page.get_by_role("button", name="Undo")).to_have_text("Undo: No on 4 pictures")
    page.keyboard.press("u")
    expect(page.get_by_role("alert")).to_have_text("Undone: No on 4 pictures")
    expect(page.locator(f"{RESULTS}[data-verdict=no]")).to_have_count(0)
    page.keyboard.press("Control+Shift+Z")
    expect(page.locator(f"{RESULTS}[data-verdict=no]")).to_have_count(4)


def test_a_selection_is_exported_and_labelled_and_does_not_outlive_a_filter(page, server):
    search = open_search(page, server)
    cards, bar = (
        server.get(f"searches/{search}")["results"][:3],
        page.get_by_role("toolbar", name="Selection"),
    )
    for key in "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight":
        page.keyboard.press(key)
    saved = json.loads(download(page, "JSON", bar).path().read_text())
    assert [(each["path"], each["box"]) for each in saved] == [(each["path"], each["box"]) for each in cards]
    press(bar, "Label")
    name_it(page, "three")
    expect(page.get_by_role("alert")).to_contain_text("Labelled 3 pictures")
    assert answers(server, "three") == (3, 0)
    page.get_by_label("Duplicates").select_option("none")
    expect(bar).to_be_hidden()


def test_the_line_is_moved_to_a_picture_and_the_export_ends_there(page, server):
    search = open_search(page, server)
    cards = server.get(f"searches/{search}")["results"][:4]
    press(page.locator(RESULTS).nth(3), "End the matches here")
    expect(page.locator(".summary")).to_have_text("5 matches")
    page.reload()
    expect(page.locator(f"{RESULTS}:not(.below)")).to_have_count(4)
    assert {each["path"] for each in json.loads(download(page, "JSON").path().read_text())} > {
        each["path"] for each in cards
    }
    press(page, "Export")
    expect(page.get_by_role("dialog")).to_contain_text("5 pictures in 5 files")
    page.get_by_role("button", name="Copy into a folder").click()
    name_it(page, "five")
    expect(page.get_by_role("dialog", name="Copied 5 files")).to_be_visible()
    page.keyboard.press("Escape")
    press(page, "Reset the line")
    expect(page.locator(".summary")).to_contain_text("likely match")


def test_the_keyboard_clears_a_mark_and_keeps_its_focus_through_an_update(page, server):
    open_search(page, server)
    for key in "ArrowRight", "y", "n", "ArrowLeft", "Backspace":
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Undo")).to_contain_text("Clearing")
    expect_marks(page, 2, 0)
    expect(page.locator(f"{RESULTS} .open").nth(1)).to_be_focused()
    page.keyboard.press("r")
    expect(page.get_by_role("button", name="Update results")).to_be_hidden()
    expect(page.locator(f"{RESULTS} .open").first).to_be_focused()


def test_back_closes_the_viewer_and_returns_to_the_place_in_the_grid(page, server):
    search = open_search(page, server)
    page.wait_for_function("() => (scrollTo(0, 2000), scrollY === 2000)")
    expect_listed(page, server.get("status")["images"] - 1)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert page.url.endswith(search)
    before, scrolled = places(page), page.evaluate("scrollY")
    page.keyboard.press("Enter")
    page.keyboard.press("m")
    expect(page).not_to_have_url(re.compile(search))
    page.wait_for_function("() => scrollY === 0 && !document.getElementById('view').inert")
    expect(page.locator(".side .outline").first).to_be_attached()
    page.go_back()
    page.wait_for_function(f"() => scrollY === {scrolled} && scrollY > 1500")
    expect(page.locator(RESULTS).first).to_have_attribute("data-picture", before[0][0])
    assert places(page) == before


def test_a_bad_file_in_a_drop_is_named_and_the_others_are_kept(page, server, samples, tmp_path):
    (tmp_path / "notes.jpg").write_text("no")
    page.goto(server.url)
    with page.expect_file_chooser() as chooser:
        press(page, "Search by image")
    chooser.value.set_files(
        [tmp_path / "notes.jpg", samples / "originals/cat.jpg", samples / "originals/fig.jpg"]
    )
    expect(page.get_by_role("alert")).to_contain_text("notes.jpg: ")
    expect_marks(page, 2, 0)


def test_a_small_part_shows_as_a_close_up_and_a_box_is_drawn_while_zoomed(page, server):
    search = open_search(page, server)
    picture = shown(page)[0]
    server.send("POST", f"searches/{search}/marks", json={"picture": picture, "verdict": "yes", "box": SMALL})
    page.reload()
    press(page, "Yes 2")
    tile = page.locator(f"{RESULTS}[data-picture='{picture}']")
    expect(tile.locator("img.crop")).not_to_have_js_property("naturalWidth", 0)
    assert tile.locator(".outline").bounding_box()["width"] > 0.1 * tile.bounding_box()["width"]
    tile.click()
    frame, whole = (
        page.locator(".viewer .frame"),
        page.get_by_role("dialog").get_by_role("button", name="See all of it"),
    )
    expect(whole).to_have_attribute("aria-pressed", "false")
    page.keyboard.press("+")
    page.keyboard.press("Shift+ArrowLeft")
    drag(page, frame, (0.61, 0.31, 0.62, 0.325))
    page.keyboard.press("w")
    expect(whole).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("Escape")
    expect(page.get_by_role("button", name="Update results")).to_be_visible()
    assert marked(server, search)[0]["box"] == pytest.approx([0.61, 0.31, 0.62, 0.325], abs=0.001)
    page.keyboard.press("w")
    expect(tile.locator("img.crop")).to_have_count(0)


def test_on_a_phone_a_swipe_scrolls_a_pinch_zooms_and_only_the_draw_button_draws(phone, server):
    question = labelled(phone, server, "touched")
    frame = question.locator(".frame")
    width = frame.bounding_box()["width"]
    touch(phone, (spot(frame, 0.2, 0.5), spot(frame, 0.8, 0.7)))
    touch(
        phone,
        (spot(frame, 0.45, 0.45), spot(frame, 0.3, 0.3)),
        (spot(frame, 0.55, 0.55), spot(frame, 0.7, 0.7)),
    )
    phone.wait_for_function(f"() => document.querySelector('.asking .frame').offsetWidth > {2 * width}")
    question.get_by_role("button", name="Draw a box").dispatch_event("click")
    touch(phone, (spot(frame, 0.45, 0.45), spot(frame, 0.55, 0.52)))
    expect(phone.get_by_role("link", name="touched")).to_contain_text("2 yes")
    assert server.get("labels/answers", label="touched")["marks"][0]["boxes"][-1] == pytest.approx(
        [0.45, 0.45, 0.55, 0.52], abs=0.01
    )
    question.get_by_role("button", name="See all of it").dispatch_event("click")
    touch(phone, (spot(question.locator(".lens"), 0.4, 0.8), spot(question.locator(".lens"), 0.5, 0.2)))
    phone.wait_for_function("() => scrollY > 0")
    assert answers(server, "touched") == (2, 0)


def test_a_box_drawn_on_an_opened_question_is_not_replaced_by_the_yes_that_follows(page, server):
    search = open_search(page, server)
    page.locator(f"{QUESTIONS} .open").first.click()
    drag(page, page.locator(".viewer .frame"), (0.45, 0.45, 0.55, 0.55))
    expect(page.locator(".toolbar [value=yes]")).to_have_text("Yes 2")
    page.keyboard.press("y")
    page.keyboard.press("n")
    expect(page.locator(".toolbar [value=no]")).to_have_text("No 1")
    assert marked(server, search)[0]["box"] == pytest.approx([0.45, 0.45, 0.55, 0.55], abs=0.01)


def test_with_no_match_it_says_so_and_sets_the_nearest_pictures_apart(page, server):
    file = io.BytesIO()
    Image.new("RGB", (80, 60), "magenta").save(file, "PNG")
    search = server.send("POST", "searches/uploads", files={"image": ("a.png", file.getvalue())})
    while search["likely"]:
        search = server.send(
            "POST",
            f"searches/{search['id']}/marks",
            json={"picture": search["results"][0]["picture"], "verdict": "no"},
        )
    page.goto(f"{server.url}#/search/{search['id']}")
    expect(page.locator(".summary")).to_have_text("Nothing like that here")
    expect(page.locator(RESULTS).first).to_have_class(re.compile("below"))


def test_a_saved_search_reopens_with_its_folder_until_that_is_cleared(page, server):
    search = open_search(page, server)
    folder = next(each for each in server.get("folders")["folders"] if each["name"] == "mountains")
    server.send("PATCH", f"searches/{search}", params={"folder": folder["key"]}, json={"name": "Peaks"})
    page.reload()
    expect_listed(page, len(server.get(f"searches/{search}", n=99)["results"]))
    press(page, "mountains")
    press(page.get_by_role("dialog"), "All folders")
    press(page, "Use all folders")
    expect(page.get_by_role("button", name="All folders")).to_be_visible()
    page.reload()
    expect(page.locator(RESULTS).first).to_be_visible()
    assert len(scroll_through(page)) == server.get("status")["images"] - 1
