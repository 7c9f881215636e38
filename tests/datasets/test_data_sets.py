"""COCO, YOLO and Pascal VOC: against independent readers, and as other tools write them."""

import json

import numpy as np
import pytest
import supervision
import yaml
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from cbir import CbirError
from cbir.datasets import coco, recognising, voc, yolo
from cbir.datasets.annotations import Annotated, DataSet, Shape
from tests.datasets.writing import put

LABELS = ["no", "007", "1e3", 'a: <b> & "c" #d', "собака 🐕"]


def random_set(seed, parts=("",)):
    rng, pictures = np.random.default_rng(seed), []
    for i in range(6):
        size = tuple(rng.integers(20, 300, 2).tolist())
        shapes = [
            Shape(LABELS[j], ((rng.random((2, 2)) * 0.45 + [[0], [0.55]]) * size).ravel().tolist())
            for j in rng.integers(len(LABELS), size=2 * i)
        ]
        pictures.append(Annotated(f"é.{i}.jpg", size, shapes, picture=f"d{i}", part=parts[i % len(parts)]))
    return DataSet(LABELS, pictures)


def save(form, data, folder):
    put(folder, {**dict(form.write(data)), **{form.picture_path(each): each.size for each in data.pictures}})


def read(path):
    return recognising.read(path).data


def boxes(data):
    return {
        each.name.split("/")[-1]: [
            (shape.label, pytest.approx(tuple(shape.box(each.size)), abs=1e-5)) for shape in each.shapes
        ]
        for each in data.pictures
    }


def plain(data):
    return {name: [(label, box.expected) for label, box in found] for name, found in boxes(data).items()}


@pytest.mark.parametrize("form", [coco, yolo, voc])
@pytest.mark.parametrize("seed", range(6))
def test_what_is_written_reads_back_and_is_recognised(form, seed, tmp_path):
    data = random_set(seed, ("train", "val") if seed % 2 else ("",))
    save(form, data, tmp_path)
    found = read(tmp_path)
    assert plain(found) == boxes(data)
    assert sorted(each.picture for each in found.pictures) == [each.picture for each in data.pictures]
    assert all(any((folder / each.name).is_file() for folder in each.folders) for each in found.pictures)


@pytest.mark.parametrize("form", [coco, yolo, voc])
def test_supervision_reads_the_same_boxes(form, tmp_path):
    data, sets = random_set(0), supervision.DetectionDataset
    save(form, data, tmp_path)
    load, *places = {
        coco: (sets.from_coco, "", "annotations.json"),
        yolo: (sets.from_yolo, "images", "labels", "data.yaml"),
        voc: (sets.from_pascal_voc, "JPEGImages", "Annotations"),
    }[form]
    theirs = load(*(str(tmp_path / place) for place in places))
    assert len(theirs) == len(data.pictures)
    for (_, _, found), ours in zip(theirs, data.pictures, strict=True):
        assert [theirs.classes[i] for i in found.class_id] == [shape.label for shape in ours.shapes]
        assert found.xyxy.ravel() == pytest.approx(np.ravel([s.corners for s in ours.shapes]), abs=0.01)


def test_pycocotools_makes_masks_and_scores_the_boxes_as_perfect(tmp_path):
    save(coco, random_set(1), tmp_path)
    truth = COCO(tmp_path / "annotations.json")
    assert len(truth.anns) == 30
    for each in truth.anns.values():
        assert abs(truth.annToMask(each).sum() - each["area"]) <= sum(each["bbox"][2:]) + 1
    check = COCOeval(truth, truth.loadRes([{**each, "score": 1} for each in truth.anns.values()]), "bbox")
    check.evaluate(), check.accumulate(), check.summarize()
    assert check.stats[0] == pytest.approx(1)


def test_a_yolo_set_names_folders_that_exist(tmp_path):
    save(yolo, random_set(0, ("train", "val")), tmp_path)
    settings = yaml.safe_load((tmp_path / "data.yaml").read_bytes())
    assert settings["names"] == LABELS
    assert [len(list((tmp_path / settings[part]).iterdir())) for part in ("train", "val")] == [3, 3]


LINE = "1 0.5 0.25 0.5 0.5"


@pytest.mark.parametrize(
    "files",
    [
        {"data.yaml": "names: [cat, no]", "train/images/a.jpg": "", "train/labels/a.txt": LINE},
        {"x.yml": "path: /gone\nnames:\n  0: cat\n  1: no", "images/t/a.jpg": "", "labels/t/a.txt": LINE},
        {"x.yaml": "path: set\nnames: [cat, no]", "set/images/a.jpg": "", "set/labels/a.txt": LINE},
        {
            "classes.txt": "\ufeffcat\r\nno\r\n\r\n",
            "a.jpg": "",
            "a.txt": f"\ufeff{LINE}\r\n\r\n",
            "._a.txt": "\0",
        },
        {"obj.names": "cat\nno", "train.txt": "obj/a.jpg", "obj/a.jpg": "", "obj/a.txt": f"{LINE} 0.9"},
        {"classes.txt": "cat\nno", "images/a.jpg": "", "labels/a.txt": "1.0\t.25 0 .75 0 .75 .5 .3 .4"},
        {"d.yaml": "names: [cat, no]\nkpt_shape: [1, 3]", "a.jpg": "", "a.txt": f"{LINE} 0.1 0.1 2"},
    ],
)
def test_yolo_reads_the_same_in_each_tools_layout(files, tmp_path):
    put(tmp_path, files)
    assert boxes(read(tmp_path)) == {"a.jpg": [("no", (0.25, 0, 0.75, 0.5))]}


def voc_file(corners, size=(200, 100), name="é"):
    edges = "".join(
        f"<{a}>{b}</{a}>" for a, b in zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=False)
    )
    return (
        f"<annotation><size><width>{size[0]}</width><height>{size[1]}</height></size><object><name> {name}"
        f"</name><part><name>hand</name></part><bndbox>{edges}</bndbox></object></annotation>"
    )


@pytest.mark.parametrize(
    "text",
    [
        voc_file((51, 1, 150, 50)),
        voc_file((150, 50, 51, 0)),
        voc_file(("51.0", " -3 ", 150, 50), size=(0, 0)),
        voc_file((51, 1, 150, 50)).encode("utf-16"),
        f'<?xml version="1.0" encoding="latin-1"?>{voc_file((51, 1, 150, 50))}'.encode("latin-1"),
    ],
)
def test_voc_counts_pixels_from_one(text, tmp_path):
    put(tmp_path, {"Annotations/a.xml": text, "other.xml": "<settings/>"})
    ((shape,),) = [each.shapes for each in read(tmp_path).pictures]
    assert (shape.label, shape.box((200, 100))) == ("é", (0.25, 0, 0.75, 0.5))


def coco_file(*annotations):
    return json.dumps(
        {
            "images": [{"id": "x", "file_name": "a.jpg", "width": 200, "height": 100}],
            "categories": [{"id": 0, "name": "dog"}],
            "annotations": [{"image_id": "x", "category_id": 0, **each} for each in annotations],
        }
    )


def test_coco_takes_a_box_from_an_outline_and_none_from_a_crowd(tmp_path):
    outline, crowd = {"segmentation": [[50, 0, 150, 0, 99, 50]]}, {"bbox": [0, 0, 9, 9], "iscrowd": 1}
    put(tmp_path, {"a.json": "\ufeff" + coco_file(outline, crowd, {"bbox": ["50", -4, 100, 54]})})
    (picture,) = read(tmp_path / "a.json").pictures
    assert [each.box(picture.size) for each in picture.shapes] == [
        (0.25, 0, 0.75, 0.5),
        None,
        (0.25, 0, 0.75, 0.5),
    ]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a.json": coco_file()[:-9]}, "a.json is not JSON.*line 1"),
        ({"a.json": coco_file({"bbox": [1, 2, 3]})}, "Annotation 1 of"),
        ({"a.json": coco_file({"bbox": [1, 2, 3, 4], "category_id": 7})}, "category 7 is not listed"),
        ({"a.json": coco_file({"bbox": [1, 2, 3, float("nan")]})}, "finite"),
        ({"a.xml": voc_file((1, 2, 3))}, "a.xml.*ymax"),
        ({"a.xml": voc_file((1, 2, 3, 4), name="R&D")}, "a.xml.*line 1"),
        ({"classes.txt": "cat", "labels/a.txt": LINE}, "Line 1 of.*class 1 has no name"),
        ({"classes.txt": "cat", "labels/a.txt": "\n0 50 50 20 20"}, "Line 2 of.*fractions"),
        ({"data.yaml": "names: [cat"}, "data.yaml is not"),
        ({"labels/a.txt": LINE}, "to name its classes"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(files, words, tmp_path):
    put(tmp_path, files)
    with pytest.raises(CbirError, match=words):
        read(tmp_path)
