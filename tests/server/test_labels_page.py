import json

import pytest
from playwright.sync_api import expect

from tests.server.label_steps import export, progress
from tests.server.steps import (
    RESULTS,
    click_a_region,
    expect_listed,
    expect_marks,
    name_it,
    open_search,
    press,
)


@pytest.fixture(autouse=True)
def no_labels(server):
    for name in server.get("labels/names")["names"]:
        server.send("DELETE", "labels", params={"label": name})


def test_labels_are_named_shown_an_example_asked_about_reviewed_and_exported(page, server):
    page.goto(f"{server.url}#/labels")
    page.get_by_label("New label").fill("sofa")
    press(page, "Add")
    expect(progress(page, "sofa")).to_contain_text("Needs an example")
    page.locator(RESULTS).nth(1).click()
    expect(page.get_by_role("button", name="Mark complete")).to_be_enabled()
    click_a_region(page, page.get_by_role("dialog"))
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Ask me about it").click()

    question = page.get_by_role("region", name="Question")
    expect(question.get_by_role("heading")).to_have_text("Is this a sofa?")
    expect(question.locator(".box").first).to_be_visible()
    for _ in range(question.locator(".box").count()):
        press(question, "Remove box 1")
    corrected = click_a_region(page, question)
    expect(progress(page, "sofa")).to_contain_text("2 yes · 0 no")
    assert server.get("labels/answers", label="sofa")["marks"][0]["boxes"] == [corrected]
    asked = question.locator(".frame img").first.get_attribute("src")
    page.keyboard.press("k")
    expect(question.locator(".frame img").first).not_to_have_attribute("src", asked)
    asked = question.locator(".frame img").first.get_attribute("src")
    page.keyboard.press("0")
    expect(progress(page, "sofa")).to_contain_text("2 yes · 1 no")
    page.keyboard.press("u")
    expect(progress(page, "sofa")).to_contain_text("2 yes · 0 no")
    expect(question.locator(".frame img").first).to_have_attribute("src", asked)
    page.keyboard.press("s")
    expect(question.locator(".frame img").first).not_to_have_attribute("src", asked)
    page.keyboard.press("k")
    expect(progress(page, "sofa")).to_contain_text("3 yes")

    progress(page, "sofa").click()
    page.locator(f"{RESULTS} .open").first.focus()
    page.keyboard.press("0")
    expect_marks(page, 3, 1)
    page.reload()
    expect_marks(page, 3, 1)
    page.get_by_role("link", name="Settle").click()
    press(page, "Go through them")
    press(page, "Mark complete")
    expect(page.get_by_role("heading", name="Every answered picture is settled")).to_be_visible()
    coco = json.loads(export(page, "COCO").read_text())
    assert len({each["image_id"] for each in coco["annotations"]}) == 3
    assert all(each["segmentation"] for each in coco["annotations"])


def test_a_search_becomes_a_label_that_filters_searches_and_is_renamed_and_deleted(page, server):
    search = open_search(page, server)
    page.locator(f"{RESULTS} .open").first.focus()
    page.keyboard.press("0")
    press(page, "Use as label")
    name_it(page, "lake")
    expect(progress(page, "lake")).to_contain_text("1 yes · 1 no")
    press(page, "Rename this label")
    name_it(page, "<b>a/b</b> #1 & 100%")
    expect(page.get_by_role("heading", name="<b>a/b</b> #1 & 100%")).to_be_visible()

    other = page.context.new_page()
    search = open_search(other, server, 1)
    other.get_by_label("Label", exact=True).select_option(index=1)
    having = server.get(f"searches/{search}", label="<b>a/b</b> #1 & 100%", n=500)["results"]
    expect_listed(other, len(having))

    press(page, "Delete this label")
    press(page, "Delete")
    expect(page.get_by_role("heading", name="Label the whole collection")).to_be_visible()
    other.reload()
    other.get_by_role("link", name="Open without filters").click()
    expect_marks(other, 1, 0)
