"""Take the README's picture, by doing in a browser what the README tells a newcomer to do.

Start `scripts/demo`, wait until it has indexed the samples, and run this with the `test` extra and chromium.
"""

import csv
import shutil
from pathlib import Path

import click
from playwright.sync_api import Page, expect, sync_playwright

ROOT = Path(__file__).parent.parent
SIGN, EXAMPLE, ANSWERS = "warning sign", "01.jpg", 4


def sign_boxes() -> dict[str, list[float]]:
    with (ROOT / "sample_images/labels.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if (row["label"], row["relevant"]) == (SIGN, "yes")]
    return {Path(row["file"]).name: [float(row[edge]) for edge in ("x0", "y0", "x1", "y1")] for row in rows}


def click_the_sign(page: Page, box: list[float]) -> None:
    page.get_by_role("link", name="trails").click()
    page.get_by_role("button", name=EXAMPLE, exact=True).click()
    viewer = page.get_by_role("dialog")
    expect(viewer.get_by_role("button", name="Part 1 of")).to_be_attached()
    picture = viewer.get_by_role("group", name="Parts of the picture")
    picture.hover()  # This waits until the viewer has stopped moving.
    area = picture.bounding_box()
    x, y = (box[0] + box[2]) / 2 * area["width"], (box[1] + box[3]) / 2 * area["height"]
    picture.click(position={"x": x, "y": y})


def answer_a_question(page: Page, with_sign: set[str]) -> None:
    picture = page.locator(".strip .tile").first.get_attribute("data-picture")
    tile = page.locator(f'.strip .tile[data-picture="{picture}"]')
    name = tile.locator("button.open").get_attribute("aria-label")
    verdict = "Skip" if name.startswith("walk.mp4") else "Yes" if name in with_sign else "No"
    tile.get_by_role("button", name=verdict).click()
    tile.wait_for(state="detached")


@click.command(help=__doc__)
@click.argument("url", default="http://127.0.0.1:8765/")
@click.option("--out", type=click.Path(), default=ROOT / "docs/figures/search.jpg")
def main(url: str, out: str) -> None:
    boxes = sign_boxes()
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1360, "height": 860})
        page.goto(url)
        click_the_sign(page, boxes[EXAMPLE])
        for _ in range(ANSWERS):
            answer_a_question(page, set(boxes))
        page.mouse.move(0, 0)
        page.wait_for_timeout(5000)  # The results are redrawn, and their close-ups load.
        page.screenshot(path=out)


if __name__ == "__main__":
    main()
