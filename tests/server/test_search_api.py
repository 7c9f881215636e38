import csv
import io
import os
import shutil
import zipfile

import pytest
from PIL import Image

from cbir import Collection
from indexer import index_folders
from tests.server import awkward

NO_PICTURE = "0" * 24


def overview(client):
    return client.get("/api/pictures").json["pictures"]


def named(client, name):
    return next(card for card in overview(client) if card["path"].endswith(name))["picture"]


def start(client, picture=None, **query):
    body = {"examples": [{"picture": picture or overview(client)[0]["picture"]}]}
    response = client.post("/api/searches", json=body, query_string=query)
    assert response.status_code == 201, response.json
    return response.json


def mark(client, search, picture, verdict, **more):
    body = {"picture": picture, "verdict": verdict, **more}
    return client.post(f"/api/searches/{search['id']}/marks", json=body)


def pictures_of(cards):
    return [card["picture"] for card in cards]


def every_page(client, **query):
    cards, after = [], ""
    while after is not None:
        page = client.get("/api/pictures", query_string={**query, "after": after}).json
        cards, after = cards + page["pictures"], page["next"]
    return cards


def test_each_box_of_a_result_has_its_score(client):
    search = start(client)
    assert search["results"] and search["questions"]
    for hit in search["results"] + search["questions"]:
        assert len(hit["scores"]) == len(hit["boxes"]) > 0
    assert all(max(hit["scores"]) == pytest.approx(hit["score"], abs=1e-4) for hit in search["results"])


def test_the_overview_reaches_every_picture(client, collection):
    assert len(set(pictures_of(every_page(client, n=25)))) == len(collection)


def test_a_folder_pages_through_its_files_in_order(client, samples):
    folder = next(each for each in client.get("/api/folders").json["folders"] if each["name"] == "evening")
    paths = [card["path"] for card in every_page(client, folder=folder["key"], n=10)]
    assert paths == sorted(map(str, (samples / "evening").glob("*.jpg")))
    assert folder["images"] == len(paths)


def test_a_folder_does_not_take_in_one_whose_name_starts_the_same(odd_client):
    folders = {each["name"]: each for each in odd_client.get("/api/folders").json["folders"]}
    assert len(every_page(odd_client, folder=folders["plain"]["key"])) == folders["plain"]["images"] == 2


def test_a_folder_whose_name_is_not_utf8_round_trips(odd_client):
    folder = next(each for each in odd_client.get("/api/folders").json["folders"] if "caf" in each["name"])
    inside = odd_client.get("/api/folders", query_string={"folder": folder["key"]}).json
    assert folder["name"] == inside["trail"][-1]["name"] == "caf\ufffd 100%"
    assert [each["name"] for each in inside["folders"]] == ["deeper"]
    assert len(every_page(odd_client, folder=folder["key"], n=1)) == 2
    assert len(start(odd_client, named(odd_client, "a.jpg"), folder=folder["key"])["results"]) == 2


@pytest.mark.parametrize("folder", ["/etc", "..", "~", "%00", "{samples}/evening/../mountains"])
def test_a_folder_filter_only_names_what_the_index_holds(client, samples, folder):
    assert (
        client.get("/api/pictures", query_string={"folder": folder.format(samples=samples)}).status_code
        == 404
    )


def test_a_round_holds_the_librarys_ranking_without_the_marked_pictures(client, collection):
    search = start(client)
    first, second = pictures_of(search["results"][:2])
    mark(client, search, first, "yes", box=search["results"][0]["box"])
    latest = mark(client, search, second, "no").json
    marked = {first, second, search["examples"][0]["picture"]}
    ranked = [hit.picture for hit in collection.open_search(search["id"]).results(50)]
    assert pictures_of(latest["results"]) == [each for each in ranked if each not in marked][:20]
    assert (latest["yes"], latest["no"]) == (2, 1)
    assert len(latest["questions"]) == 6 and not marked & set(pictures_of(latest["questions"]))
    assert set(pictures_of(latest["concept"])) == marked - {second}
    assert all(result["outline"] for result in latest["results"])


def test_pages_of_results_join_up(client, collection):
    address = f"/api/searches/{start(client)['id']}/results"
    whole = client.get(address, query_string={"n": 500}).json
    pages = [client.get(address, query_string={"n": 50, "offset": at}).json for at in (0, 50, 100)]
    assert [card for page in pages for card in pictures_of(page["results"])] == pictures_of(whole["results"])
    assert [page["more"] for page in pages] == [True, True, False]
    assert len(whole["results"]) == len(collection) - 1


def test_undo_restores_the_round_and_says_what_changed(client):
    search = start(client)
    picture = search["results"][0]["picture"]
    mark(client, search, picture, "yes")
    mark(client, search, picture, "no")
    undone = [client.post(f"/api/searches/{search['id']}/undo").json for _ in range(2)]
    assert [[each["verdict"] for each in step["changed"]] for step in undone] == [["yes"], ["clear"]]
    assert undone[1]["results"] == search["results"]


def test_the_only_example_cannot_be_taken_away(client):
    search = start(client)
    refused = [mark(client, search, search["examples"][0]["picture"], verdict) for verdict in ("no", "clear")]
    assert [each.status_code for each in refused] == [422, 422]
    assert client.post(f"/api/searches/{search['id']}/undo").json["changed"] == []
    assert client.get(f"/api/searches/{search['id']}").json == search


def test_a_bad_filter_fails_before_the_mark_is_stored(client):
    search = start(client)
    body = {"picture": search["results"][0]["picture"], "verdict": "yes"}
    for query in "folder=/nowhere", "label=none":
        assert client.post(f"/api/searches/{search['id']}/marks?{query}", json=body).status_code == 404
    assert client.get(f"/api/searches/{search['id']}").json["yes"] == 1


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({}, 422, "needs an image or some words"),
        ({"text": "a dog"}, 422, "classic preset"),
        ({"exampels": []}, 422, "exampels"),
        ({"examples": [{"picture": "/etc/passwd"}]}, 422, "picture"),
        ({"examples": [{"picture": NO_PICTURE}]}, 404, "no such picture"),
        ({"examples": [{"picture": NO_PICTURE, "box": [0.9, 0, 0.1, 1]}]}, 422, "X0 < X1"),
    ],
)
def test_a_bad_search_gets_one_line_and_leaves_nothing_behind(client, body, status, words):
    response = client.post("/api/searches", json=body)
    assert response.status_code == status and words in response.json["message"]
    assert client.get("/api/searches").json == {"saved": [], "recent": []}


@pytest.mark.parametrize("body", [b"{", b"[" * 50_000, b'{"text": "\\ud800"}', b'{"\\ud800": 1}', b"\xff"])
def test_broken_json_is_the_clients_error(client, body):
    response = client.post("/api/searches", data=body, content_type="application/json")
    assert response.status_code in (400, 422) and response.json["message"]


def test_an_upload_is_kept_with_its_search_and_goes_with_it(client, collection):
    file = io.BytesIO()
    Image.effect_mandelbrot((80, 60), (-2, -1, 1, 1), 20).save(file, "PNG")
    form = {"image": (io.BytesIO(file.getvalue()), "../../x.png"), "box": "0.1,0.1,0.6,0.9"}
    search = client.post("/api/searches/uploads", data=form).json
    (example,) = search["examples"]
    assert (example["path"], example["box"]) == (None, [0.1, 0.1, 0.6, 0.9])
    assert client.get(f"/api/pictures/{example['picture']}/preview").status_code == 200
    assert client.delete(f"/api/searches/{search['id']}").status_code == 204
    assert client.get(f"/api/pictures/{example['picture']}/preview").status_code == 404


def test_an_upload_that_is_no_image_says_so(client):
    response = client.post("/api/searches/uploads", data={"image": (io.BytesIO(b"hello"), "a.jpg")})
    assert response.status_code == 422 and "not an image" in response.json["message"]


def test_naming_and_emphasis_leave_each_other_alone(client):
    address = f"/api/searches/{start(client)['id']}"
    client.patch(address, json={"emphasis": "colour"})
    changed = client.patch(address, json={"name": "Roofs"}).json
    assert (changed["name"], changed["emphasis"]) == ("Roofs", "colour")
    assert [each["name"] for each in client.get("/api/searches").json["saved"]] == ["Roofs"]


@pytest.mark.parametrize(("fold", "tiles"), [("none", 3), ("exact", 2), ("near", 1)])
def test_exact_and_near_duplicates_fold_separately(odd_client, fold, tiles):
    results = start(odd_client, named(odd_client, "a.jpg"), fold=fold)["results"]
    twins = [each for each in results if "/twins/" in each["path"]]
    assert len(twins) == tiles and len(results) == awkward.FILES - 4 + tiles
    assert sum(each["exact"] + each["near"] + 1 for each in twins) == 3
    assert any(each["near"] for each in results) == (fold == "near")


@pytest.mark.parametrize("size", ["thumbnail", "preview"])
@pytest.mark.parametrize("name", ["gps.jpg", "scan.tiff", "phone.avif"])
def test_any_picture_is_served_as_webp_without_metadata(odd_client, name, size):
    response = odd_client.get(f"/api/pictures/{named(odd_client, name)}/{size}")
    image = Image.open(io.BytesIO(response.data))
    assert (response.mimetype, image.format) == ("image/webp", "WEBP")
    assert not image.getexif() and "xmp" not in image.info
    assert ("immutable" in response.headers["Cache-Control"]) == (size == "thumbnail")


def test_skipped_files_are_listed_with_their_reasons(odd_client):
    (file,) = odd_client.get("/api/skipped").json["files"]
    assert file["path"].endswith("broken.jpg") and "not an image" in file["reason"]


def all_marked_yes(client):
    search = start(client, n=100, fold="exact")
    for picture in pictures_of(search["results"]):
        mark(client, search, picture, "yes")
    return f"/api/searches/{search['id']}"


def test_every_export_holds_every_matching_file(odd_client, awkward_folder):
    address = all_marked_yes(odd_client)
    as_csv, as_json, as_zip = (
        odd_client.get(f"{address}/export?format={form}") for form in ("csv", "json", "zip")
    )
    assert len(list(csv.DictReader(io.StringIO(as_csv.data.decode("utf-8-sig"))))) == awkward.FILES
    assert len(as_json.json) == awkward.FILES and all(os.path.isfile(each["path"]) for each in as_json.json)
    assert as_zip.is_streamed
    archive = zipfile.ZipFile(io.BytesIO(as_zip.data))
    assert (
        len(set(archive.namelist())) == awkward.FILES
        and "caf%E9 100%/deeper/日本 語.jpg" in archive.namelist()
    )
    assert archive.read(awkward.MARKUP) == (awkward_folder / awkward.MARKUP).read_bytes()


def test_a_searchs_name_stays_text_in_the_download_header(client):
    address = f"/api/searches/{start(client)['id']}"
    client.patch(address, json={"name": '../é"; filename=x.exe\r\nSet-Cookie: a'})
    disposition = client.get(f"{address}/export").headers["Content-Disposition"]
    assert disposition == "attachment; filename*=UTF-8''%C3%A9-%20filename-x-exe%20Set-Cookie-%20a.csv"


def test_a_zip_leaves_out_and_names_files_that_are_not_what_was_indexed(client_for, samples, tmp_path):
    folder = shutil.copytree(samples / "originals", tmp_path / "pictures")
    index_folders([folder], tmp_path / "collection", preset="classic", workers=1)
    gone, swapped, *kept = sorted(folder.iterdir())
    gone.unlink()
    swapped.write_text("a secret")
    with Collection.open(tmp_path / "collection") as collection:
        client = client_for(collection)
        archive = zipfile.ZipFile(io.BytesIO(client.get(f"{all_marked_yes(client)}/export?format=zip").data))
    assert set(archive.namelist()) == {each.name for each in kept} | {"not-included.txt"}
    assert set(archive.read("not-included.txt").decode().splitlines()[1:]) == {gone.name, swapped.name}
