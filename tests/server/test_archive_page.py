"""Filters, the timeline, video and duplicates: in words, on the command line, over HTTP and on the page."""

import json
import re
import shutil

import pytest
import requests
from click.testing import CliRunner
from playwright.sync_api import expect

from cbir import Collection
from cbir.browsing.phrases import understand
from cbir.cli import main
from cbir.decoding.decode import decode_all
from indexer import index_folders
from tests.archive import BUDAPEST, FLORENCE, PHOTOS, photo, shots, video
from tests.server.running import Server
from tests.server.steps import RESULTS, expect_listed, press

HERE = "+47.5072+019.0457/"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    photos = tmp_path_factory.mktemp("archive").resolve() / "photos"
    words = ("Subject=<img src=x onerror=alert(1)>", "Subject=fair", "Model=Canon EOS 40D")
    photo(photos / "a.jpg", 0, "DateTimeOriginal=2017:06:01 10:00:00", *words, at=BUDAPEST)
    photo(photos / "b.jpg", 1, "DateTimeOriginal=2017:08:01 10:00:00", at=FLORENCE)
    photo(
        photos / "c.jpg", 3, "DateTimeOriginal=2019:01:01 10:00:00", "XMP:City=Reading", "XMP:Country=Turkey"
    )
    shutil.copy2(photos / "c.jpg", photos / "c again.jpg")
    video(photos / "d.mp4", shots(1, 1, 2), "libvpx-vp9", tags={"location": HERE})
    video(photos / "e.webm", shots(0, 0, 0, 0, 1), "libvpx", tags={"location": HERE})
    video(photos / "f.avi", shots(0, 0, 0, 1, 1), "mpeg4")
    index_folders([photos], photos.parent / "store", preset="classic", workers=1)
    return photos.parent / "store"


@pytest.fixture(scope="module")
def server(store):
    with Server("--collection", store) as running:
        yield running


@pytest.mark.parametrize(
    ("text", "words", "filters"),
    [
        ("horses in Budapest 2017", "horses", {"place": "Budapest", "taken": "2017"}),
        ("the horses, in budapest, in 2017", "the horses", {"place": "Budapest", "taken": "2017"}),
        ("horses in Budapest, Hungary at night", "horses at night", {"place": "Budapest"}),
        ("a turkey in Turkey", "a turkey", {"place": "Turkey"}),
        ("Budapest 2017", None, {"place": "Budapest", "taken": "2017"}),
        ("photos from June 2017", None, {"taken": "2017-06"}),
        ("snow between 2016 and 2018", "snow", {"taken": "2016..2018"}),
        ("snow 2016-2018", "snow", {"taken": "2016..2018"}),
        ("cats before 2019 tagged fair", "cats", {"taken": "..2018", "keyword": "fair"}),
        ("videos of dogs in Hungary", "dogs", {"kind": "video", "place": "Hungary"}),
        ("dogs taken with my canon", "dogs", {"camera": "canon"}),
        *(
            (text, text, {})
            for text in (
                *("a turkey", "turkey", "roast Turkey", "stuffing in a turkey", "a woman in reading glasses"),
                *("a 2017 calendar", "horses in Paris", "video game", 'a sign "in Turkey"'),
                *("a fair", "a man shot with a can"),
            )
        ),
    ],
)
def test_words_become_filters_only_where_they_say_so(store, text, words, filters):
    with Collection.open(store) as collection:
        assert understand(collection.db, text) == (words, filters)


def run(store, *arguments):
    done = CliRunner().invoke(main, [*map(str, arguments), "--json", "--collection", str(store)])
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def initials(cards):
    return "".join(card["path"].rsplit("/", 1)[1][0] for card in cards)


def test_the_command_filters_alone_or_with_a_search(store):
    assert initials(run(store, "search", "--taken", "2017..")) == "ccba"
    assert initials(run(store, "search", "--text", "in Budapest 2017")) == "a"
    assert initials(run(store, "search", PHOTOS[1], "--taken", "2017")) == "ba"
    assert initials(run(store, "search", PHOTOS[1], "--text", "in Italy")) == "b"
    assert run(store, "counts", "taken", "--kind", "photo") == {"2019-01": 2, "2017-08": 1, "2017-06": 1}
    assert run(store, "counts", "place")["Budapest"] == 3


def test_a_videos_frames_fold_into_one_result(store, server):
    hits = run(store, "search", PHOTOS[2], "--kind", "video", "-n", 3)
    assert sorted(initials(hits)) == [*"def"] and initials(hits)[0] == "d" and hits[0]["time"] >= 2
    picture = server.get("pictures", name="b.jpg")["pictures"][0]["picture"]
    found = server.send("POST", "searches?kind=video", json={"examples": [{"picture": picture}]})
    assert initials(found["results"]).count("d") == 1 and 1 <= found["results"][0]["time"] < 2


def test_pages_by_date_join_up(server):
    cards, after = [], ""
    while after is not None:
        page = server.get("pictures", latest=True, n=2, after=after)
        cards, after = cards + page["pictures"], page["next"]
    assert initials(cards) == "ccbadef"


@pytest.mark.parametrize("name", ["d.mp4", "e.webm"])
def test_a_video_is_served_whole_but_for_its_position(server, store, name):
    (card,) = server.get("pictures", name=name)["pictures"]
    address, original = (
        f"{server.url}api/pictures/{card['picture']}/video",
        (store.parent / "photos" / name).read_bytes(),
    )
    served = requests.get(address).content
    mark = b"loci" if name == "d.mp4" else HERE.encode()
    assert mark in original and mark not in served
    assert [each.digest for _, each in decode_all(served)] == [
        each.digest for _, each in decode_all(original)
    ]
    part = requests.get(address, headers={"Range": "bytes=100-"})
    assert (part.status_code, part.content) == (206, served[100:])


def test_the_timeline_and_chips_narrow_browsing(page, server):
    page.goto(server.url)
    page.get_by_role("link", name="2017: 2 files").click()
    expect_listed(page, 2)
    press(page, "Place")
    page.get_by_role("button", name="Hungary").click()
    expect_listed(page, 1)
    page.locator(RESULTS).click()
    expect(page.locator(".said")).to_contain_text("1 June 2017, 10:00")
    expect(page.locator(".said")).to_contain_text("<img src=x onerror=alert(1)>")
    press(page, "Close")
    press(page, "Remove the filter Date: 2017")
    expect_listed(page, 3)
    page.get_by_role("searchbox").fill("in Turkey")
    page.keyboard.press("Enter")
    expect(page.locator(".chip")).to_have_text("PlaceTurkey")


def test_the_date_field_takes_what_its_chip_shows_and_explains_the_rest(page, server):
    page.goto(server.url)
    for typed, listed in (("June 2017", 1), ("Until July 2017", 1), ("Since 1 August 2017", 3)):
        press(page, "Date")
        field = page.get_by_role("textbox", name="Date")
        field.fill("31 June 2017")
        field.press("Enter")
        expect(page.locator("dialog").get_by_role("alert")).to_contain_text("not a date")
        field.fill(typed)
        field.press("Enter")
        expect_listed(page, listed)
        press(page, f"Remove the filter Date: {typed}")


def test_the_place_field_takes_any_name_of_a_place(page, server):
    page.goto(server.url)
    press(page, "Place")
    page.get_by_role("textbox", name="Place").fill("Firenze, Italia")
    page.keyboard.press("Enter")
    expect(page.locator(".chip")).to_have_text("PlaceFlorence")
    page.locator(RESULTS).click()
    expect(page.locator(".said")).to_contain_text("From EXIF")


def test_a_search_shows_its_filters_as_chips(page, server):
    picture = server.get("pictures", name="a.jpg")["pictures"][0]["picture"]
    body = {"examples": [{"picture": picture}], "text": "in Italy"}
    page.goto(f"{server.url}#/search/{server.send('POST', 'searches', json=body)['id']}?fold=exact")
    expect_listed(page, 1)
    press(page, "Remove the filter Place: Italy")
    expect(page.locator(".chip")).to_have_count(0)
    expect(page.locator(f"{RESULTS} .time")).to_have_count(3)


def test_words_find_keywords_under_a_preset_with_no_text_model(page, server, store):
    with Collection.open(store) as collection:
        (best,) = collection.search(text="a fair").results(1)
    assert best.path.endswith("a.jpg") and best.score > 0
    page.goto(server.url)
    page.get_by_placeholder("Search captions and keywords").fill("a fair")
    page.keyboard.press("Enter")
    expect(page.locator(".query")).to_contain_text("Learned so far")
    expect(page.locator(f"{RESULTS} img").first).to_have_attribute("src", re.compile(best.picture))


def test_a_video_plays_from_a_frame_or_shows_its_frames(page, server):
    page.goto(f"{server.url}#/?name=d.mp4")
    page.locator(RESULTS).click()
    press(page, "0:02")
    page.wait_for_function("() => document.querySelector('video')?.played.length")
    assert page.locator("video").evaluate("video => video.played.start(0)") >= 2
    page.goto(f"{server.url}#/?name=f.avi")
    expect(page.locator(f"{RESULTS} .open")).to_have_attribute("aria-label", "f.avi")
    page.locator(RESULTS).click()
    page.get_by_role("button", name="Play from").click()
    expect(page.locator(".video")).to_contain_text("cannot play")
    press(page, "0:01")
    expect(page.locator("img.player")).to_be_visible()


def test_the_duplicates_page(page, server):
    page.goto(f"{server.url}#/duplicates")
    expect(page.locator(".copy b")).to_have_text(["c.jpg", "c again.jpg"])
    expect(page.locator(".groups h2")).to_contain_text("Keep any one.")
    expect(page.get_by_role("link", name="Exact copies")).to_contain_text("1 group")
