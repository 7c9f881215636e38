"""An import stores no answer that nobody gave."""

import csv
import io
import json

import pytest
from PIL import Image, ImageOps

from cbir import CbirError
from cbir.label_export import Export, labels_csv
from cbir.label_import import import_labels
from cbir.storage import labels, marks
from tests.datasets.writing import Q, answers, coco, picture, put

OTHER = (0.1, 0.1, 0.2, 0.3)
FORMS = ["coco", "yolo", "voc"]


@pytest.mark.parametrize(
    ("name", "size", "words"),
    [
        ("/data/cam7/000002.jpg", (640, 480), "not indexed"),
        ("000002.jpg", (200, 100), "not indexed"),
        ("/data/cam7/000002.png", (200, 100), "in another folder"),
        ("cam7/000002.png", (200, 100), "in another folder"),
        ("000002.png", (400, 200), "labelled at 400 x 200"),
        ("000002.png", (100, 200), "on its side"),
        ("test/1.jpg", (200, 100), "in another folder"),
        ("1.jpg", (200, 100), "2 pictures have that name"),
        ("20190314-shed.jpg", (200, 100), "not indexed"),
    ],
)
def test_a_namesake_is_not_labelled(name, size, words, take):
    with pytest.raises(CbirError, match=words):
        take({"a.json": coco(name, size=size)})


@pytest.mark.parametrize(
    "name", ["000002.png", "D:\\me\\Holiday\\000002.png", "s3://b/holiday/000002.png?x=1"]
)
def test_a_name_whose_every_part_agrees_is_found(name, take, own):
    take({"a.json": coco(name)})
    assert answers(own) == {("000002.png", "cat"): [Q]}


def test_root_says_which_folder_a_foreign_path_means(take, own, farm):
    take({"a.json": coco("/data/cam7/1.jpg")}, root=farm / "valid")
    assert own.labelling().answer_to(farm / "valid/1.jpg", "cat").boxes == (Q,)


def test_two_entries_do_not_share_a_picture_by_name(take):
    with pytest.raises(CbirError, match="another entry"):
        take({"one/a.json": coco(), "two/a.json": coco("shed.jpg", {"bbox": [1, 2, 3, 4]})})


def test_boxes_outside_a_picture_show_that_it_is_another(take):
    with pytest.raises(CbirError, match="outside the picture"):
        take({"a.csv": "image,xmin,ymin,xmax,ymax,label\nshed.jpg,50,25,600,400,cat"})


def test_the_sets_own_file_decides_by_its_pixels(take, own, farm):
    shed = Image.open(farm / "shed.jpg")
    with pytest.raises(CbirError, match="not indexed"):
        take({"a.json": coco(), "shed.jpg": picture(77)})
    with pytest.raises(CbirError, match="labelled at 640 x 480"):
        take({"a.json": coco(size=(640, 480)), "shed.jpg": "@shed.jpg"})
    # Roboflow stretches each picture, and may add mirrored ones.
    name, box = "shed_jpg.rf.0a1b.jpg", {"bbox": [16, 16, 32, 32]}
    with pytest.raises(CbirError, match="not indexed"):
        take({"a.json": coco(name, box, size=(64, 64)), name: ImageOps.mirror(shed).resize((64, 64))})
    take({name: shed.resize((64, 64))})
    assert answers(own) == {("shed.jpg", "cat"): [Q]}


def test_a_size_as_stored_is_taken_only_when_the_boxes_are_known_to_be_upright(take, own):
    either = {"bbox": [10, 20, 40, 60]}
    for box in either, {"bbox": [120, 20, 40, 60]}:
        with pytest.raises(CbirError, match="on its side"):
            take({"a.json": coco("tall.jpg", box)})
    take({"a.json": coco("tall.jpg", either, info={"contributor": "Label Studio"})})
    assert answers(own) == {("tall.jpg", "cat"): [(0.1, 0.1, 0.5, 0.4)]}
    take({"a.json": coco("tall.jpg", {"bbox": [10, 100, 30, 80]})})
    assert answers(own) == {("tall.jpg", "cat"): [(0.1, 0.5, 0.4, 0.9)]}


@pytest.fixture
def labelled(own, farm):
    labelling = own.labelling(["cat", "dog"])
    for name, label in ("shed.jpg", "cat"), ("gate.jpg", "dog"), ("tall.jpg", "dog"):
        labelling.answer(farm / name, label, box=Q)
        labelling.complete(farm / name)
    return own


@pytest.mark.parametrize("form", FORMS)
def test_a_picture_replaced_inside_an_export_labels_nothing(form, labelled, tmp_path):
    Export(labelled, form, with_pictures=True).save(tmp_path / "set")
    labelled.labelling().delete("cat"), labelled.labelling().delete("dog")
    picture(77).save(next((tmp_path / "set").rglob("shed.jpg")))
    done = import_labels(labelled, tmp_path / "set")
    assert [line.split("/")[-1] for line in done.ignored] == [
        "shed.jpg: its file is not the picture that was exported"
    ]
    assert set(answers(labelled)) == {("gate.jpg", "dog"), ("tall.jpg", "dog")}


@pytest.mark.parametrize("complete", [None, True])
@pytest.mark.parametrize("form", FORMS)
def test_exported_predictions_do_not_come_back_as_answers(form, complete, collection, subjects, tmp_path):
    labelling = collection.labelling(["dog", "cat"])
    for label in labelling.labels:
        for path, box in list(subjects[label].items())[:4]:
            labelling.answer(path, label, box=box)
            labelling.complete(path)
    before = answers(collection), answers(collection, "no")
    Export(collection, form, predictions=True, with_pictures=True).save(tmp_path / "set")
    assert import_labels(collection, tmp_path / "set", complete=complete).predictions > 0
    assert (answers(collection), answers(collection, "no")) == before


def test_a_score_makes_a_prediction_unless_a_person_accepts_it_or_all_are_one(take, own):
    assert take({"a.json": coco("shed.jpg", {"score": 0.9}, {"score": 1})}, complete=True).answers == 0
    take({"a.csv": "path,label,score\nshed.jpg,cat,0.9"}, "a.csv")
    assert not answers(own)
    take({"a.json": coco("shed.jpg", {"score": 0.9, "source": "answer"})}, "a.json")
    take({"a.json": coco("gate.jpg", {"score": 1})}, "a.json")
    assert set(answers(own)) == {("shed.jpg", "cat"), ("gate.jpg", "cat")}


@pytest.mark.parametrize("edit", ["move", "delete", "rename"])
def test_an_edited_coco_export_means_what_it_says(edit, labelled, farm, tmp_path):
    data = json.loads(b"".join(Export(labelled, "coco").chunks()))
    labelled.labelling(["later"]).answer(farm / "shed.jpg", "later", box=OTHER)
    (cat,) = [each for each in data["annotations"] if each["category_id"] == 1]
    if edit == "move":
        cat["category_id"] = 2
    elif edit == "delete":
        data["annotations"].remove(cat)
    else:
        data["categories"][0]["name"] = "lynx"
    import_labels(labelled, put(tmp_path, {"a.json": data}) / "a.json")
    wanted = {"move": {"dog": [Q]}, "delete": {}, "rename": {"lynx": [Q]}}[edit] | {"later": [OTHER]}
    assert {
        label: boxes for (name, label), boxes in answers(labelled).items() if name == "shed.jpg"
    } == wanted
    assert import_labels(labelled, tmp_path / "a.json").answers == 0


@pytest.mark.parametrize(
    ("form", "name", "old", "new"),
    [
        ("yolo", "labels/shed.txt", "0 0.5", "1 0.5"),
        ("voc", "Annotations/shed.xml", "<name>cat", "<name>dog"),
    ],
)
def test_a_box_moved_to_another_class_in_a_folder_leaves_the_first(form, name, old, new, labelled, tmp_path):
    Export(labelled, form).save(tmp_path / "set")
    (file := tmp_path / "set" / name).write_text(file.read_text().replace(old, new, 1))
    import_labels(labelled, tmp_path / "set")
    assert {label for name, label in answers(labelled) if name == "shed.jpg"} == {"dog"}


def test_an_exported_name_that_was_changed_to_another_pictures_is_left_out(labelled, tmp_path):
    data = json.loads(b"".join(Export(labelled, "coco").chunks()))
    data["images"][0]["file_name"] = "train/1.jpg"
    done = import_labels(labelled, put(tmp_path, {"a.json": data}) / "a.json")
    assert done.answers == 0 and "another picture has that name" in done.ignored[0]


def stored(collection):
    return set(marks.current(collection.db, labels.find(collection.db, "cat")))


@pytest.fixture
def refusals(own, farm):
    """The label has a yes with a refused box, a refused box alone, a no, and a no of an older format."""
    labelling = own.labelling(["cat"])
    labelling.answer(farm / "shed.jpg", "cat", box=Q)
    for name in "shed.jpg", "gate.jpg":
        labelling.answer(farm / name, "cat", relevant=False, box=OTHER)
    labelling.answer(farm / "tall.jpg", "cat", relevant=False)
    unsure = marks.MarkRow(own.images.find(farm / "train/1.jpg"), "no", unsure=True)
    marks.add(own.db, [(labels.find(own.db, "cat"), unsure)])
    return own


def test_a_csv_keeps_refused_boxes_and_unsure_noes(refusals, take):
    before, files = stored(refusals), {"a.csv": b"".join(labels_csv(refusals, False))}
    assert take(files, replace=True).answers == 0
    refusals.labelling().delete("cat")
    take(files)
    assert stored(refusals) == before


def test_deleting_an_exported_refusal_takes_it_back(refusals, take):
    rows = list(csv.reader(io.StringIO(b"".join(labels_csv(refusals, False)).decode())))
    csv.writer(out := io.StringIO()).writerows(
        row for row in rows if not ("shed" in row[0] and row[2] == "no")
    )
    assert take({"a.csv": out.getvalue()}).changed == 1
    assert [row.verdict for row in stored(refusals) if row.refused] == ["open"]


def test_a_file_that_does_not_speak_of_refused_boxes_keeps_them(refusals, take):
    take({"a.json": coco("gate.jpg")}, replace=True)
    assert {(row.verdict, row.boxes, row.refused) for row in stored(refusals)} == {
        ("open", (), (OTHER,)),
        ("yes", (Q,), (OTHER,)),
    }


def test_a_no_with_a_box_is_about_that_box_alone(take, own, farm):
    own.labelling(["cat"]).answer(farm / "shed.jpg", "cat", boxes=[Q, OTHER])
    files = {"a.csv": "path,label,relevant,x0,y0,x1,y1\nshed.jpg,cat,no,0.1,0.1,0.2,0.3"}
    assert (take(files, root=farm).changed, take(files, root=farm).changed) == (1, 0)
    assert [(row.boxes, row.refused) for row in stored(own)] == [((Q,), (OTHER,))]
