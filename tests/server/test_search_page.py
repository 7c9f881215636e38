import re
import zipfile

import pytest
from playwright.sync_api import expect

from tests.server.steps import (
    RESULTS,
    click_a_region,
    download,
    drag,
    expect_listed,
    expect_marks,
    name_it,
    open_search,
    places,
    press,
    scroll_through,
    scroll_to_the_end,
    shown,
)

QUESTIONS = ".strip .tile"


def state(page, server):
    return server.get("searches/" + re.search(r"search/(\w+)", page.url)[1])


def test_browsing_scrolls_to_the_end_and_goes_into_folders_and_back(page, server):
    page.goto(server.url)
    expect(page.locator(RESULTS).first).to_be_visible()
    scroll_to_the_end(page)
    expect_listed(page, server.get("status")["images"])
    page.get_by_role("link", name="originals").click()
    expect(page.locator(RESULTS)).to_have_count(7)
    page.go_back()
    expect(page.get_by_role("heading", name="What are you looking for?")).to_be_visible()


def test_clicking_a_region_in_the_viewer_searches_for_it(page, server):
    page.goto(server.url)
    page.locator(RESULTS).nth(1).click()
    box = click_a_region(page, page.get_by_role("dialog"))
    expect_marks(page, 1, 0)
    assert state(page, server)["examples"][0]["box"] == box
    expect(page.locator(RESULTS).first.locator(".outline")).to_be_visible()
    expect(page.get_by_role("img", name="Part of")).to_have_count(1)
    expect(page.locator(".summary")).to_contain_text("likely match")


def test_several_pictures_can_be_the_examples(page, server):
    page.goto(server.url)
    for nth in 0, 2:
        press(page.locator(RESULTS).nth(nth), "Select")
    press(page, "Search with 2 examples")
    expect_marks(page, 2, 0)
    press(page, "Remove")
    expect_marks(page, 1, 0)


def test_a_picture_can_be_uploaded_dropped_or_pasted(page, server, samples):
    files = sorted((samples / "originals").iterdir())
    page.goto(server.url)
    with page.expect_file_chooser() as chooser:
        press(page, "Search by image")
    chooser.value.set_files(files[0])
    expect_marks(page, 1, 0)
    send = """([kind, bytes]) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], "a.jpg"));
        document.body.dispatchEvent(kind === "drop"
            ? new DragEvent(kind, {dataTransfer: data, bubbles: true})
            : new ClipboardEvent(kind, {clipboardData: data, bubbles: true}));
    }"""
    for count, kind in (2, "drop"), (3, "paste"):
        page.evaluate(send, [kind, list(files[count].read_bytes())])
        expect_marks(page, count, 0)
    page.evaluate(send, ["drop", list(b"not a picture")])
    expect(page.get_by_role("alert")).to_contain_text("not an image")


def test_words_say_why_this_preset_cannot_read_them(page, server):
    page.goto(server.url)
    expect(page.locator(RESULTS).first).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("any dog\n")
    expect(page.get_by_role("alert")).to_contain_text("--preset standard")


def test_a_box_can_be_dragged_on_the_query_and_on_a_result(page, server):
    search = open_search(page, server)
    drag(page, page.locator(".side .frame"), (0.6, 0.7, 0.2, 0.1))
    expect(page.get_by_role("button", name="Whole picture")).to_be_visible()
    assert state(page, server)["examples"][0]["box"] == pytest.approx([0.2, 0.1, 0.6, 0.7], abs=0.01)
    page.locator(RESULTS).first.click()
    drag(page, page.locator(".viewer .frame"), (0.5, 0.5, 1.02, 0.9))
    page.keyboard.press("Escape")
    expect_marks(page, 2, 0)
    assert server.get(f"searches/{search}/marks")["marks"][0]["box"] == pytest.approx(
        [0.5, 0.5, 1, 0.9], abs=0.01
    )


def test_the_grid_stands_still_while_marking_and_moves_when_asked(page, server):
    search = open_search(page, server)
    before, tiles = places(page), page.locator(RESULTS)
    press(tiles.nth(0), "Yes")
    press(tiles.nth(1), "No")
    press(tiles.nth(2), "No")
    expect_marks(page, 2, 2)
    press(tiles.nth(2), "No")
    expect_marks(page, 2, 1)
    page.keyboard.press("Control+z")
    expect(tiles.nth(2)).to_have_attribute("data-verdict", "no")
    page.keyboard.press("q")
    page.keyboard.press("y")
    expect_marks(page, 3, 2)
    assert places(page) == before

    page.get_by_role("button", name="Update results").click()
    expect(page.locator(f"{RESULTS}[data-verdict=no]")).to_have_count(0)
    assert shown(page)[:5] == [each["picture"] for each in server.get(f"searches/{search}", n=5)["results"]]
    press(page, "No 2")
    expect(tiles).to_have_count(2)


def test_scrolling_after_marking_misses_nothing_and_shows_where_the_matches_end(page, server):
    open_search(page, server)
    for nth in range(3):
        press(page.locator(RESULTS).nth(nth), "No")
    expect_marks(page, 1, 3)
    assert len(scroll_through(page)) == server.get("status")["images"] - 1
    expect(page.locator(".boundary")).to_contain_text("Take the top")


def test_an_answered_question_is_replaced_where_it_stands(page, server):
    open_search(page, server)
    for verdict in "Yes", "No", "Skip":
        before = shown(page, QUESTIONS)
        press(page.locator(QUESTIONS).nth(1), verdict)
        expect(page.locator(QUESTIONS).nth(1)).not_to_have_attribute("data-picture", before[1])
        after = shown(page, QUESTIONS)
        assert after[:1] + after[2:] == before[:1] + before[2:] and after[1] not in before
    expect_marks(page, 2, 1)


def test_a_whole_search_needs_only_the_keyboard(page, server):
    page.goto(server.url)
    expect(page.locator(RESULTS).first).to_be_visible()
    for key in "ArrowRight", "ArrowDown", "Enter":
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Part 1 of")).to_be_attached()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect_marks(page, 1, 0)
    for key in "ArrowRight", "y", "n", "Enter", "y", "Escape":
        page.keyboard.press(key)
    expect_marks(page, 3, 1)
    assert page.locator(RESULTS).evaluate_all("all => all.slice(0, 4).map(t => t.dataset.verdict)") == [
        "yes",
        "no",
        "yes",
        "",
    ]
    page.keyboard.press("u")
    expect_marks(page, 2, 1)
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_be_visible()


def test_filters_and_emphasis_survive_a_reload(page, server):
    open_search(page, server)
    press(page, "Colour")
    press(page, "All folders")
    page.get_by_role("button", name="mountains").click()
    press(page, "Use this folder")
    expect_listed(page, 28)
    before = shown(page)
    page.reload()
    expect(page.get_by_role("button", name="Colour")).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_role("button", name="mountains")).to_be_visible()
    assert shown(page)[:5] == before[:5]


def test_a_search_is_named_exported_reopened_and_deleted(page, server):
    search = open_search(page, server)
    press(page, "Save")
    name_it(page, "Lakes")
    expect(page).to_have_title("Lakes · cbir")
    saved = download(page, "Zip")
    assert saved.suggested_filename == "Lakes.zip"
    assert len(zipfile.ZipFile(saved.path()).namelist()) == len(
        server.get(f"searches/{search}/export", format="json")
    )
    page.get_by_role("link", name="Searches").click()
    page.get_by_role("region", name="Saved").get_by_role("link", name="Lakes").click()
    press(page, "Delete this search")
    press(page, "Delete")
    expect(
        page.get_by_text("Press Save on a search").or_(page.get_by_text("No searches yet"))
    ).to_be_visible()
    page.go_back()
    expect(page.get_by_text("it may have been deleted")).to_be_visible()


def test_two_tabs_do_not_disturb_each_other(page, server):
    other = page.context.new_page()
    open_search(page, server, 0)
    open_search(other, server, 1)
    before = shown(other)
    press(page.locator(RESULTS).first, "Yes")
    expect_marks(page, 2, 0)
    press(other.locator(RESULTS).first, "No")
    expect_marks(other, 1, 1)
    press(page, "Undo")
    expect_marks(page, 1, 0)
    assert shown(other)[:20] == before[:20] and state(other, server)["no"] == 1


def test_every_view_fits_a_phone_and_every_control_has_a_name(phone, server):
    page = phone
    search = open_search(page, server)
    page.locator(RESULTS).first.get_by_role("button", name="Yes").tap()
    expect_marks(page, 2, 0)
    server.send("POST", "labels", json={"label": "a long name " * 10, "search": search})
    views = {f"search/{search}": ".strip", "": ".shelf", "searches": ".cards", "labels": ".asking"}
    for view, landmark in views.items():
        page.goto(f"{server.url}#/{view}")
        expect(page.locator(landmark).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert not re.search(
            r"- (button|link|combobox|textbox|searchbox)(:|$| \[)", page.locator("body").aria_snapshot(), re.M
        )


def test_the_theme_follows_the_system_until_it_is_switched(new_page, server):
    page = new_page(color_scheme="dark")
    page.goto(server.url)
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 18, 22)")
    press(page, "Switch between light and dark")
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 247, 249)")
