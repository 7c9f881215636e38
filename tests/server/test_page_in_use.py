"""The page beside a proxy, an indexer, a restart and files with awkward names."""

import re
import shutil
from contextlib import ExitStack, closing

import pytest
from PIL import Image
from playwright.sync_api import expect

from cbir import Collection
from indexer import index_folders
from indexer.control import Control
from indexer.lock import sole_writer
from indexer.run import open_for_indexing
from tests.manual import blocks
from tests.server import awkward
from tests.server.running import Server, nginx
from tests.server.steps import RESULTS, download, expect_listed, expect_marks, name_it, open_search, press
from tests.server.test_hangs import hub, without_model


@pytest.mark.parametrize("keeps_prefix", [False, True])
def test_it_works_with_a_token_under_a_sub_path_behind_nginx(
    page, collection, samples, tmp_path, keeps_prefix
):
    search = collection.search(samples / "originals/dahlia.jpg")
    prefix = ["--url-prefix", "/photos"] * keeps_prefix
    with (
        Server("--collection", collection.db.directory, *prefix, CBIR_TOKEN="secret") as server,
        ExitStack() as stack,
    ):
        location = blocks("http-api.md", "nginx")[0].replace("8765", str(server.port))
        if keeps_prefix:
            location = location.replace("/photos/", "/photos").replace(f"{server.port}/", str(server.port))
        url = stack.enter_context(nginx(tmp_path, location)) + "/photos/"
        page.goto(f"{url.rstrip('/')}#/search/{search.id}")
        expect(page.get_by_role("alert")).to_have_count(0)
        for token in "wrong", "secret":
            page.get_by_label("Token").fill(token)
            press(page, "Open")
            if token == "wrong":
                expect(page.get_by_role("alert")).to_have_text("That token is not right.")
        expect_marks(page, 1, 0)
        assert page.url == f"{url}#/search/{search.id}"
        strays = []
        page.on(
            "response", lambda each: (each.status >= 400 or url not in each.url) and strays.append(each.url)
        )
        Image.effect_noise((1400, 1000), 80).save(tmp_path / "large.png")
        with page.expect_file_chooser() as chooser:
            press(page, "Add example")
        chooser.value.set_files(tmp_path / "large.png")
        expect_marks(page, 2, 0)
        expect(page.locator(".busy")).to_have_count(0)
        press(page.locator(RESULTS).first, "Yes")
        expect_marks(page, 3, 0)
        expect(page.locator(f"{RESULTS} img").first).not_to_have_js_property("naturalWidth", 0)
        assert len(download(page, "CSV").path().read_text("utf-8").splitlines()) > 2
        assert page.url.startswith(f"{url}#/search/") and not strays
        assert [cookie["path"] for cookie in page.context.cookies()] == ["/photos"]


def test_a_search_survives_a_restart_and_takes_in_new_pictures(page, samples, tmp_path):
    folder = shutil.copytree(samples / "originals", tmp_path / "pictures")
    arguments = folder, "--preset", "classic", "--collection", tmp_path / "collection"
    with Server(*arguments) as server:
        count = server.indexed()["images"]
        open_search(page, server)
        press(page.locator(RESULTS).first, "Yes")
        expect_marks(page, 2, 0)
    press(page.locator(RESULTS).nth(1), "No")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.locator(RESULTS).nth(1)).to_have_attribute("data-verdict", "")
    shutil.copy(next((samples / "evening").iterdir()), folder)
    with Server(*arguments, port=server.port) as server:
        server.indexed()
        page.reload()
        expect_marks(page, 2, 0)
        expect(page.locator(RESULTS)).to_have_count(count + 1 - 2)


def test_a_first_index_shows_progress_and_what_is_ready_can_be_searched(page, samples, tmp_path):
    first, rest, directory = samples / "originals", samples / "mountains", tmp_path / "collection"
    open_for_indexing([first], directory, "classic").close()
    with Server("--collection", directory) as server:
        page.goto(server.url)
        expect(page.get_by_role("heading", name="No pictures yet")).to_be_visible()
        index_folders([first], directory, workers=1)
        expect(page.locator(RESULTS)).to_have_count(7)

    # Holding the indexer's lock keeps the server's own run under way for as long as the test needs.
    with closing(open_for_indexing([], directory)) as db, ExitStack() as held:
        held.enter_context(sole_writer(db, Control()))
        with Server(rest, "--collection", directory) as server:
            open_search(page, server)
            expect(page.get_by_role("complementary", name="Indexing")).to_contain_text("7 pictures ready")
            expect(page.locator(RESULTS)).to_have_count(6)
            held.close()
            expect(page.get_by_role("progressbar")).to_have_count(0)
            page.get_by_role("button", name="Update results").click()
            expect_listed(page, 6 + 28)


def test_words_start_a_search_that_marks_refine_and_suggest_a_labels_examples(page, samples, tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    for name in "cat.jpg", "dahlia.jpg", "fig.jpg":
        shutil.copy(samples / "originals" / name, folder)
    index_folders([folder], tmp_path / "collection", preset="standard", workers=1)
    with Server("--collection", tmp_path / "collection") as server:
        page.goto(server.url)
        page.get_by_placeholder("Describe what you want").fill("cat")
        page.keyboard.press("Enter")
        expect(page.locator(f"{RESULTS} .open").first).to_have_accessible_name("cat.jpg")
        press(page.locator(RESULTS).first, "Yes")
        expect_marks(page, 1, 0)
        page.get_by_role("link", name="Labels").click()
        page.get_by_label("New label").fill("flower")
        press(page, "Add")
        expect(page.locator(f"{RESULTS} .open").first).to_have_accessible_name("dahlia.jpg")
        assert len(server.get("searches")["recent"]) == 1


def test_awkward_names_stay_text_and_duplicates_and_skipped_files_are_explained(
    page, indexed_awkward, tmp_path
):
    with Server("--collection", shutil.copytree(indexed_awkward, tmp_path / "collection")) as server:
        page.goto(server.url)
        page.get_by_role("link", name="caf\ufffd 100%").click()
        expect(page.locator(RESULTS)).to_have_count(2)
        page.get_by_role("link", name="All pictures").click()
        press(page, awkward.MARKUP)
        expect(page.get_by_role("dialog").get_by_role("heading")).to_have_text(awkward.MARKUP)
        page.keyboard.press("m")
        press(page, "Save")
        name_it(page, awkward.MARKUP)
        expect(page.get_by_role("heading", level=1)).to_have_text(awkward.MARKUP)

        expect(page.locator(".badges .near")).to_have_count(1)
        page.locator(RESULTS, has=page.locator(".near")).click()
        expect(page.get_by_role("dialog")).to_contain_text("near duplicate")
        page.keyboard.press("Escape")
        page.get_by_label("Duplicates").select_option("exact")
        expect(page.locator(".badges:not(:empty)")).to_have_text(["+1 copy"])
        page.get_by_label("Duplicates").select_option("none")
        expect(page.locator(RESULTS)).to_have_count(awkward.FILES - 1)

        press(page.locator(".grid"), "scan.tiff")
        expect(page.locator(".viewer img").last).to_have_js_property("naturalWidth", 512)
        page.keyboard.press("Escape")
        page.get_by_role("link", name="1 skipped").click()
        expect(page.get_by_role("row", name="<b>broken.jpg")).to_contain_text("not an image")


def test_warnings_and_the_skipped_page_follow_a_folder_that_goes_and_comes_back(page, samples, tmp_path):
    folder, directory = shutil.copytree(samples / "originals", tmp_path / "pictures"), tmp_path / "collection"
    (folder / "broken.jpg").write_bytes(b"no")
    index_folders([folder], directory, preset="classic", workers=1)
    with Server("--collection", directory) as server:
        page.goto(f"{server.url}#/skipped")
        expect(page.get_by_role("heading", name="1 skipped file")).to_be_visible()
        folder.rename(tmp_path / "away")
        expect(page.locator("#warnings")).to_contain_text(f"{folder} is missing")
        (tmp_path / "away").rename(folder)
        expect(page.locator("#warnings")).to_be_empty()
        (folder / "broken.jpg").unlink()
        index_folders([folder], directory, workers=1)
        expect(page.get_by_role("heading", name="No file was skipped")).to_be_visible()


def test_a_marked_file_that_has_gone_is_shown_by_its_name(page, samples, tmp_path):
    folder, directory = shutil.copytree(samples / "originals", tmp_path / "pictures"), tmp_path / "collection"
    index_folders([folder], directory, preset="classic", workers=1)
    with Collection.open(directory) as collection:
        search = collection.search(folder / "cat.jpg").id
    (folder / "cat.jpg").unlink()
    index_folders([folder], directory, workers=1)
    with Server("--collection", directory) as server:
        page.goto(f"{server.url}#/search/{search}")
        expect(page.get_by_role("heading", level=1)).to_have_text("Like cat.jpg")
        press(page, "Yes 1")
        expect(page.locator(".grid")).to_contain_text("Gone or changed: cat.jpg")


def test_a_first_start_with_no_model_shows_its_download(page, samples, tmp_path):
    arguments = samples, "--preset", "fast", "--collection", tmp_path / "collection"
    with hub(answers=True) as url, Server(*arguments, **without_model(tmp_path, url)) as server:
        page.goto(server.url)
        expect(page.get_by_role("heading", name="Getting your pictures ready")).to_be_visible()
        expect(page.get_by_role("complementary", name="Indexing")).to_contain_text(
            re.compile("Downloading.* of 30 MB")
        )


def test_the_page_names_the_device_or_why_it_cannot_be_used(page, server):
    page.goto(server.url)
    expect(page.locator(".intro")).to_contain_text("Running on the CPU")
    fault = {**server.get("status"), "device": "The GPU cannot be used."}
    page.route("**/api/status", lambda route: route.fulfill(json=fault))
    page.reload()
    expect(page.locator("#warnings")).to_contain_text("The GPU cannot be used.")
