import io
import zipfile
from pathlib import Path

import pytest

NAME = "../a/b? 100% <i>é</i>"


def answer(client, label, picture, verdict="yes", **query):
    body = {"label": label, "picture": picture, "verdict": verdict}
    return client.post("/api/labels/answers", json=body, query_string=query)


def counts(state):
    return {each["label"]: (each["yes"], each["no"], each["skipped"]) for each in state["labels"]}


@pytest.fixture
def pictures(client):
    """Gives two labels an example each."""
    found = [card["picture"] for card in client.get("/api/pictures").json["pictures"]]
    for label, picture in zip([NAME, "other"], found, strict=False):
        client.post("/api/labels", json={"label": label})
        answer(client, label, picture)
    return found


def test_an_answer_brings_the_next_question_and_undo_takes_it_back(client, pictures):
    before = client.get("/api/labels").json
    asked = before["question"]
    after = answer(client, asked["label"], asked["picture"], "no").json
    assert counts(after)[asked["label"]] == (1, 1, 0)
    assert (after["question"]["label"], after["question"]["picture"]) != (asked["label"], asked["picture"])
    assert counts(client.post("/api/labels/undo").json) == counts(before)


def test_questions_keep_to_one_label_and_one_folder_when_told(client, pictures, samples):
    query = {"only": NAME, "folder": str(samples / "evening")}
    state = client.get("/api/labels", query_string=query).json
    for _ in range(3):
        assert state["question"]["label"] == NAME and "/evening/" in state["question"]["path"]
        state = answer(client, NAME, state["question"]["picture"], "skip", **query).json
    assert counts(state)[NAME] == (0, 0, 3)


def test_naming_a_missing_label_does_not_make_it(client, pictures):
    assert answer(client, "typo", pictures[0]).status_code == 404
    assert answer(client, NAME, pictures[5], only="typo").status_code == 404
    assert counts(client.get("/api/labels").json) == {NAME: (1, 0, 0), "other": (1, 0, 0)}


def test_a_label_can_be_renamed_and_deleted_whatever_its_name(client, pictures):
    assert client.patch("/api/labels", json={"label": "other", "name": NAME}).status_code == 422
    assert (
        client.patch("/api/labels", json={"label": "other", "name": " new  name "}).json["label"]
        == "new name"
    )
    assert client.delete("/api/labels", query_string={"label": NAME}).status_code == 204
    assert counts(client.get("/api/labels").json) == {"new name": (1, 0, 0)}


def test_a_corrected_prediction_moves_to_the_answers(client, pictures):
    def listed(kind, **query):
        page = client.get(f"/api/labels/{kind}", query_string={"label": NAME, **query}).json
        return [each["picture"] for each in page.get("results", page.get("marks"))]

    best = listed("predictions")[0]
    answer(client, NAME, best, "no")
    assert best not in listed("predictions", n=500) and listed("answers", verdict="no") == [best]


def test_a_label_filters_a_search_and_its_export(client, pictures, collection):
    answer(client, NAME, pictures[2])
    answer(client, NAME, pictures[3], "no")
    having = {path for path, scores in collection.labelling().scores().items() if scores[NAME] > 0}
    body = {"examples": [{"picture": pictures[0]}]}
    search = client.post("/api/searches", json=body, query_string={"label": NAME, "n": 500}).json
    assert {each["path"] for each in search["results"]} == having - {search["examples"][0]["path"]}
    exported = client.get(
        f"/api/searches/{search['id']}/export", query_string={"label": NAME, "format": "json"}
    )
    assert set() < {each["path"] for each in exported.json} <= having


def test_a_search_becomes_a_label(client, pictures):
    search = client.post(
        "/api/searches", json={"examples": [{"picture": each} for each in pictures[:3]]}
    ).json
    client.post("/api/labels", json={"label": "made", "search": search["id"]})
    assert counts(client.get("/api/labels").json)["made"] == (3, 0, 0)


BOXES = [[0.1, 0.2, 1 / 3, 0.4], [0.5, 0.5, 1.0, 1.0]]


def test_a_batch_is_one_step_that_undo_names_and_redo_puts_back(client, pictures):
    said = [{"label": NAME, "picture": each, "verdict": "yes", "boxes": BOXES} for each in pictures[5:8]]
    done = client.post("/api/labels/batch", json={"answers": said}).json
    assert (done["undo"]["text"], done["redo"]) == (f"Yes for “{NAME}” on 3 pictures", None)
    undone = client.post("/api/labels/undo").json
    assert [each["verdict"] for each in undone["changed"]] == ["clear"] * 3 and undone["redo"] == done["undo"]
    assert (undone["undo"]["text"], undone["undo"]["first"]["picture"]) == (
        f"Yes for “other” on {Path(undone['undo']['first']['path']).name}",
        pictures[1],
    )
    assert client.post("/api/labels/redo").json == done
    assert [each["boxes"] for each in done["changed"]] == [BOXES] * 3


def test_undo_and_redo_take_only_the_step_that_is_named(client, pictures):
    search = client.post("/api/searches", json={"examples": [{"picture": pictures[0]}]}).json["id"]
    for path, door, more in (f"searches/{search}", "marks", {}), ("labels", "answers", {"label": NAME}):
        said = [{**more, "picture": each, "verdict": "no", "box": BOXES[0]} for each in pictures[5:7]]
        older, newer = (client.post(f"/api/{path}/{door}", json=each).json["undo"] for each in said)
        assert newer["text"].startswith("No to a box") and newer["first"]["refused"] == BOXES[:1]
        tried = [("undo", older["id"]), ("undo", 0), ("undo", newer["id"]), ("redo", older["id"])]
        found = [client.post(f"/api/{path}/{which}?step={step}").status_code for which, step in tried]
        assert found == [409, 409, 200, 409] and client.get(f"/api/{path}").json["undo"] == older


def test_a_picture_tells_its_answers_and_whether_it_is_complete(client, pictures):
    def shown():
        return client.get("/api/labels/picture", query_string={"picture": pictures[0]}).json

    assert not shown()["complete"] and NAME in {each["label"] for each in shown()["proposals"]}
    said = {"label": NAME, "picture": pictures[0], "verdict": "yes", "boxes": BOXES}
    client.post("/api/labels/batch", json={"answers": [said], "complete": [pictures[0]]})
    assert shown()["complete"]
    assert [(each["verdict"], each["boxes"]) for each in shown()["answers"]] == [("yes", BOXES), ("no", [])]


def test_doubts_come_a_page_at_a_time_with_their_labels(client, pictures):
    for i, picture in enumerate(pictures[2:8]):
        answer(client, NAME, picture, "yes" if i % 2 else "no")
    first, rest = (
        client.get("/api/labels/doubts", query_string={"offset": at, "n": 4}).json for at in (0, 4)
    )
    doubts = [each["doubt"] for each in first["marks"] + rest["marks"] if each["label"] == NAME]
    assert (first["more"], rest["more"], len(doubts)) == (True, False, 7) and doubts == sorted(doubts)[::-1]


def test_a_no_tells_the_boxes_that_a_yes_brings_back(client, pictures):
    client.post(
        "/api/labels/answers", json={"label": NAME, "picture": pictures[5], "verdict": "yes", "boxes": BOXES}
    )
    for verdict in "no", "yes":
        (changed,) = answer(client, NAME, pictures[5], verdict).json["changed"]
        assert (changed["verdict"], changed["boxes"]) == (verdict, BOXES)


def test_a_training_set_comes_as_a_zip_that_its_report_foretells(client, pictures):
    said = {"label": NAME, "picture": pictures[5], "verdict": "yes", "boxes": BOXES, "complete": True}
    client.post("/api/labels/answers", json=said)
    report = client.get("/api/labels/export/report?format=yolo").json
    assert (report["pictures"], report["boxes"], len(report["unboxed"])) == (1, 2, 1)
    assert report["unsettled"] == client.get("/api/labels/unsettled").json["count"] == 2
    with zipfile.ZipFile(io.BytesIO(client.get("/api/labels/export?format=yolo").data)) as archive:
        (labels,) = (name for name in archive.namelist() if name.startswith("labels/"))
        assert len(archive.read(labels).splitlines()) == 2
        assert report["unboxed"][0] in archive.read("not-included.txt").decode()
