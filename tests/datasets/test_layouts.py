"""Sets are laid out here as annotation tools export them, and then imported."""

import csv
import io
import json
import shutil

import pytest

from cbir import CbirError
from cbir.label_export import Export
from cbir.label_import import import_labels
from tests.datasets.writing import Q, answers, coco, put

CAT = {("shed.jpg", "cat"): [Q]}
ROW = "0 0.5 0.5 0.5 0.5"
SHED = {"shed.jpg": "@shed.jpg"}
PIXELS = "filename,width,height,class,xmin,ymin,xmax,ymax\n"
PERCENT = {"x": 25, "y": 25, "width": 50, "height": 50, "rotation": 0, "rectanglelabels": ["cat"]}
ORIGINAL = {"original_width": 200, "original_height": 100}
UPLOAD = "/data/upload/3/3fa91c07-shed.jpg"
REGION = {"tags": ["cat"], "boundingBox": {"left": 50, "top": 25, "width": 100, "height": 50}}
ASSET = {
    "asset": {"name": "shed.jpg", "state": 2, "size": {"width": 200, "height": 100}},
    "regions": [REGION],
}
CENTRED = {"label": "cat", "coordinates": {"x": 100, "y": 50, "width": 100, "height": 50}}


def labelme(kind, *points, name="shed.jpg"):
    shapes = [{"label": "cat", "points": points, "shape_type": kind}]
    return {"flags": {}, "shapes": shapes, "imagePath": name, "imageWidth": 200, "imageHeight": 100}


def cvat(shape, name="shed.jpg", subset=""):
    return (
        "<annotations><meta><job><labels><label><name>cat</name></label></labels></job></meta>"
        f'<image name="{name}" subset="{subset}" width="200" height="100">{shape}</image></annotations>'
    )


def task(*values, image=UPLOAD, **more):
    result = [{"from_name": "label", **ORIGINAL, "value": value} for value in values]
    return {"data": {"image": image}, "annotations": [{"result": result, **more}]}


def voc(name="shed.jpg", box=(51, 26, 150, 75), more=""):
    edges = "".join(f"<{a}>{b}</{a}>" for a, b in zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True))
    return (
        f"<annotation><filename>{name}</filename><size><width>200</width><height>100</height></size>"
        f"<object><name>cat</name><bndbox>{edges}</bndbox>{more}</object></annotation>"
    )


def table(*rows):
    csv.writer(out := io.StringIO()).writerows(rows)
    return out.getvalue()


LAYOUTS = {
    "Roboflow TensorFlow CSV": {
        "README.roboflow.txt": "Exported on 4 May 2024 at 10 30 15 00",
        "train/_annotations.csv": f"{PIXELS}\nshed_jpg.rf.0a1b.jpg,200,100,cat,50,25,150,75\n",
        "train/shed_jpg.rf.0a1b.jpg": "@shed.jpg",
    },
    "Roboflow RetinaNet CSV": {"train/_annotations.csv": "shed.jpg,50,25,150,75,cat\ngate.jpg,,,,,\n"},
    "Roboflow Darknet": {"train/_darknet.labels": "cat", "train/x.jpg": "@shed.jpg", "train/x.txt": ROW},
    "Roboflow Keras": {"train/_classes.txt": "cat", "train/_annotations.txt": "shed.jpg 50,25,150,75,0\n"},
    "Roboflow Create ML": {
        "valid/_annotations.createml.json": [{"image": "shed.jpg", "annotations": [CENTRED]}]
    },
    "Roboflow COCO": {
        "train/_annotations.coco.json": coco(
            categories=[
                {"id": 0, "name": "animals", "supercategory": "none"},
                {"id": 1, "name": "cat", "supercategory": "animals"},
            ]
        )
    },
    "Roboflow YOLO": {
        "data.yaml": "train: ../train/images\nval: ../valid/images\nnc: 1\nnames: ['cat']",
        "train/images/x.jpg": "@shed.jpg",
        "train/labels/x.txt": ROW,
    },
    "COCO with captions and results": {
        "annotations/instances_val2017.json": coco("x.jpg"),
        "annotations/captions_val2017.json": {"images": [], "annotations": [{"caption": "a cat"}]},
        "results.json": [{"image_id": 1, "bbox": [0, 0, 9, 9], "score": 0.5}],
        "val2017/x.jpg": "@shed.jpg",
    },
    "CVAT COCO mask": {
        "annotations/instances_default.json": coco(
            "x.jpg", {"iscrowd": 1, "segmentation": {"counts": [1]}, "attributes": {"occluded": False}}
        ),
        "images/default/x.jpg": "@shed.jpg",
    },
    "CVAT COCO rotated": {
        "a.json": coco("shed.jpg", {"bbox": [75, 0, 50, 100], "attributes": {"rotation": 90}})
    },
    "CVAT VOC rotated": {
        "labelmap.txt": "# label:color_rgb:parts:actions\ncat:250,50,83::",
        "ImageSets/Main/default.txt": "shed\n2024-05-04-1030",
        "Annotations/shed.xml": voc(
            box=(76, 1, 125, 100),
            more="<attributes><attribute><name>rotation</name><value>270</value></attribute></attributes>",
        ),
    },
    "CVAT box": {
        "annotations.xml": cvat('<box label="cat" xtl="75" ytl="0" xbr="125" ybr="100" rotation="90"/>')
    },
    "CVAT polygon": {
        "annotations.xml": cvat('<polygon label="cat" points="50,25;150,30;99,75"/>', "x.jpg", "Train"),
        "images/Train/x.jpg": "@shed.jpg",
    },
    "CVAT ellipse": {"a.xml": cvat('<ellipse label="cat" cx="100" cy="50" rx="25" ry="50" rotation="90"/>')},
    "CVAT mask": {"a.xml": cvat('<mask label="cat" rle="1, 2" left="50" top="25" width="100" height="50"/>')},
    "CVAT YOLO 1.1": {
        "obj.names": "cat",
        "train.txt": "data/obj_train_data/shed.jpg",
        "obj_train_data/shed.txt": ROW,
    },
    "CVAT Ultralytics with tracks": {
        "data.yaml": "path: .\ntrain: train.txt\nnames:\n  0: cat",
        "train.txt": "data/images/train/shed.jpg".encode("utf-16"),
        "labels/train/shed.txt": f"{ROW} 3",
    },
    "LabelMe rectangle": {"shed.json": labelme("rectangle", [150, 75], [50, 25]), **SHED},
    "LabelMe renamed": {
        "json/x.json": labelme("polygon", [50, 25], [150, 30], [60, 75], name="..\\old\\y.jpg"),
        "pics/x.jpg": "@shed.jpg",
    },
    "Label Studio JSON": {
        "project.json": [task(PERCENT), task(PERCENT, image="gate.jpg", was_cancelled=True)]
    },
    "Label Studio rotated": {
        "p.json": [task(PERCENT | {"x": 75, "width": 25, "height": 100, "rotation": 90})]
    },
    "Label Studio polygon": {
        "p.json": [task({"points": [[25, 25], [75, 30], [40, 75]], "polygonlabels": ["cat"]})]
    },
    "Label Studio local files": {"p.json": [task(PERCENT, image="/data/local-files/?d=farm%2Fshed.jpg")]},
    "Label Studio JSON-MIN": {"p.json": [{"image": UPLOAD, "id": 1, "label": [PERCENT | ORIGINAL]}]},
    "Label Studio CSV": {
        "p.csv": table(
            ["annotation_id", "annotator", "image", "label"], [1, 1, UPLOAD, json.dumps([PERCENT | ORIGINAL])]
        )
    },
    "Label Studio COCO": {"result.json": coco("../../media/upload/1/3fa91c07-shed.jpg")},
    "Label Studio YOLO": {
        "classes.txt": "cat",
        "notes.json": {"categories": [{"id": 0, "name": "cat"}]},
        "labels/0b12c3d4__3fa91c07-shed.txt": ROW,
    },
    "VoTT JSON": {
        "p-export.json": {"tags": [{"name": "cat"}], "assets": {"a": ASSET}},
        "a-asset.json": ASSET,
    },
    "VoTT CSV": {"p.csv": '"image","xmin","ymin","xmax","ymax","label"\n"shed.jpg",50.0,25,150,75,"cat"'},
    "Make Sense CSV": {
        "l.csv": "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height\n"
        "cat,50,25,100,50,shed.jpg,200,100"
    },
    "CSV in fractions": {
        "l.csv": "ImageID;LabelName;Confidence;XMin;XMax;YMin;YMax\nshed;cat;1;0,25;0,75;0,25;0,75"
    },
    "VOC in a sibling folder": {"xmls/x.xml": voc("x.jpg"), "shots/x.jpg": "@shed.jpg", "classes.txt": "cat"},
    "YOLO in a sibling folder": {"classes.txt": "cat", "boxes/x.txt": ROW, "shots/x.jpg": "@shed.jpg"},
    "YOLO splits in a sibling folder": {
        "data.yaml": "train: shots/train\nnames: [cat]",
        "boxes/train/x.txt": ROW,
        "shots/train/x.jpg": "@shed.jpg",
    },
    "YOLO with its classes among the labels": {"labels/classes.txt": "cat", "labels/shed.txt": ROW},
    "YOLO from another machine": {
        "data.yaml": "path: /content/set\ntrain: /content/set/images/train\nnames: [cat]",
        "labels/train/shed.txt": ROW,
    },
    "YOLO with captions": {
        "classes.txt": "cat",
        "images/x.jpg": "@shed.jpg",
        "images/x.txt": "a cat on a shed",
        "labels/x.txt": ROW,
    },
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_each_tools_layout_gives_the_same_box_from_a_folder_or_a_zip(name, take, own, tmp_path):
    assert take(LAYOUTS[name]).labels == ["cat"]
    assert answers(own) == CAT and Export(own, "yolo").report.boxes == 1
    again = import_labels(own, shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "set"))
    assert again.answers == 0 and again.unchanged
    assert not any("cbir-import" in line for line in again.ignored)


@pytest.mark.parametrize("name", ["old%20barn%20(2).jpg", "/data/upload/1/3fa91c07-old_barn_2.jpg"])
def test_a_name_that_a_tool_has_encoded_is_found(name, take, own):
    take({"a.json": coco(name)})
    assert answers(own) == {("old barn (2).jpg", "cat"): [Q]}


@pytest.mark.parametrize("pictures", [True, False])
@pytest.mark.parametrize("form", ["csv", "coco", "voc", "yolo"])
def test_splits_that_repeat_a_name_keep_their_own_boxes(form, pictures, take, own, farm):
    files = {}
    for part, right in ("train", 150), ("valid", 100):
        files |= {
            "csv": {f"{part}/_annotations.csv": f"{PIXELS}1.jpg,200,100,cat,50,25,{right},75"},
            "coco": {f"{part}/a.json": coco("1.jpg", {"bbox": [50, 25, right - 50, 50]})},
            "voc": {f"{part}/1.xml": voc("1.jpg", (51, 26, right, 75))},
            "yolo": {
                f"{part}/1.txt": f"0 {(50 + right) / 400} 0.5 {(right - 50) / 200} 0.5",
                "classes.txt": "cat",
            },
        }[form] | ({f"{part}/1.jpg": f"@{part}/1.jpg"} if pictures else {})
    take(files)
    found = [own.labelling().answer_to(farm / part / "1.jpg", "cat").box.x1 for part in ("train", "valid")]
    assert found == pytest.approx([0.75, 0.5])


def test_names_that_differ_only_in_case_and_extension_are_two_files(take, own):
    take({"a.json": coco("A.jpg"), "A.jpg": "@shed.jpg", "b.json": coco("a.jpeg"), "a.jpeg": "@gate.jpg"})
    assert set(answers(own)) == {("shed.jpg", "cat"), ("gate.jpg", "cat")}


def test_tags_are_yeses_without_boxes(take, own):
    take({"train/_classes.csv": "filename, cat, dog\nshed.jpg, 1, 0"}, "train")
    take({"p.json": [task({"choices": ["dog"]}, image="gate.jpg")]}, "p.json")
    assert answers(own) == {("shed.jpg", "cat"): [], ("gate.jpg", "dog"): []}


def test_class_folders_are_found_inside_splits_and_no_split_is_a_label(take, own):
    done = take(
        {"train/cat/a.jpg": "@shed.jpg", "Validation/dog/b.jpg": "@gate.jpg", "test/c.jpg": "@tall.jpg"}
    )
    assert answers(own) == {("shed.jpg", "cat"): [], ("gate.jpg", "dog"): []}
    assert done.ignored == ["test: its name is not a label; pictures: 1"]


def test_indexed_splits_are_no_labels_either(own, farm):
    assert import_labels(own, farm).labels == ["holiday"]


def test_captions_and_sidecars_leave_class_folders_as_they_are(take):
    sidecars = {
        "cat/a.txt": "a cat, 2 years old",
        "cat/a.jpg.json": {"title": "a.jpg"},
        "c.csv": "file,author\na.jpg,x",
    }
    assert take({"cat/a.jpg": "@shed.jpg", **sidecars}).labels == ["cat"]


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"cat/a.tfrecord": "x"}, "a.tfrecord is a TFRecord"),
        ({"cat/via.json": {"a": {"regions": [{"shape_attributes": {}}]}}}, "via.json is VGG Image"),
        (
            {"cat/a.json": {"objects": [{"bbox": [1]}]}, "b.json": coco()},
            "a.json is not annot.*--format coco",
        ),
        ({"cat/a.txt": "Car 0.00 0 -1.58 587.01 173.33 614.12 200.12"}, "a.txt is not annotations"),
        ({"cat/a.txt": ROW}, "a.txt has rows of boxes"),
        ({"a.xml": "<annotations><track/></annotations>"}, "CVAT for video"),
        ({"a.xml": "<annotation><imagesize/></annotation>"}, "LabelMe website"),
        ({"a.csv": "image,label,x,y,w,h\nshed.jpg,cat,1,2,3,4"}, "how its boxes are measured"),
        (
            {"a.csv": table(["image", "label"], ["cat/a.jpg", '["cat", "dog"]'])},
            "Line 2: Its label is a list",
        ),
        ({"classes.txt": "cat", "images/a.jpg": "@shed.jpg", "labels/a.kitti": "x"}, "no YOLO label files"),
        ({"data.yaml": "train: nowhere\nnames: [cat]"}, "folders that are not there"),
        (
            {"classes.txt": "cat", "images/a.jpg": "@shed.jpg", "labels/a.xml": voc(), "labels/b.txt": ROW},
            "a.xml is not a YOLO label file",
        ),
    ],
)
def test_what_is_not_understood_stops_the_import_and_is_named(files, words, take, own):
    with pytest.raises(CbirError, match=words):
        take({"cat/a.jpg": "@shed.jpg", **files}, complete=True)
    assert own.labelling().labels == []


@pytest.mark.parametrize(
    "names", [("images", "masks"), ("JPEGImages", "overlays"), ("train", "trainannot"), ("train", "valid")]
)
def test_the_folders_of_a_data_set_are_not_class_folders(names, take):
    with pytest.raises(CbirError, match="no class folders"):
        take({f"{names[0]}/a.jpg": "@shed.jpg", f"{names[1]}/a.jpg": "@gate.jpg"})


@pytest.mark.parametrize(
    "files",
    [
        {"classes.txt": "cat", "images/a.jpg": "@gate.jpg", "labels/shed.txt": ROW},
        {"train.json": coco(), "test.json": coco("gate.jpg", annotations=[])},
        {"cats.json": coco(), "dogs.json": coco("gate.jpg", categories=[{"id": 1, "name": "dog"}])},
    ],
)
def test_a_picture_that_nobody_looked_at_for_a_label_gets_no_no(files, take, own):
    assert take(files).noes == 0 and CAT.items() <= answers(own).items()


def test_only_the_first_of_many_absent_pictures_are_named(take):
    done = take(
        {"a.csv": PIXELS + "".join(f"{name}.jpg,,,cat,1,2,30,40\n" for name in ["shed", *range(9, 69)])}
    )
    assert done.ignored[49:] == ["58.jpg: it is not indexed", "10 more pictures that are not indexed"]


def test_of_two_formats_the_one_nearer_the_top_is_read_and_the_other_named(take, own):
    files = {"result.json": coco(), "yolo/classes.txt": "cat", "yolo/labels/gate.txt": ROW}
    assert "--format yolo reads this" in take(files).ignored[0] and answers(own) == CAT
    take(files, format="yolo")
    assert answers(own) == CAT | {("gate.jpg", "cat"): [Q]}


def test_yolo_reads_only_its_splits(take, own):
    take(
        {
            "data.yaml": "path: data\ntrain: [images/train]\ntest: images/test\nnc: 2",
            "data/images/train/a.jpg": "@shed.jpg",
            "data/labels/train/a.txt": ROW,
            "data/images/train/background.jpg": "@gate.jpg",
            "data/images/test/unlabelled.jpg": "@tall.jpg",
            "data/images/spare/b.jpg": "@train/1.jpg",
            "runs/detect/predict/labels/000002.txt": ROW,
            "runs/detect/val/predictions.json": "[",
        },
        complete=True,
    )
    assert answers(own) == {("shed.jpg", "class_0"): [Q]}
    assert set(answers(own, "no")) == {
        ("shed.jpg", "class_1"),
        ("gate.jpg", "class_0"),
        ("gate.jpg", "class_1"),
    }


def test_runs_are_not_read_where_no_split_is_named(take, own):
    take({"classes.txt": "cat", "labels/shed.txt": ROW, "runs/detect/predict/labels/gate.txt": ROW})
    assert answers(own) == CAT


def test_each_folder_of_labelimg_numbers_its_own_classes(take, own):
    take({"a/classes.txt": "cat\ndog", "a/shed.txt": ROW, "b/classes.txt": "dog\ncat", "b/gate.txt": ROW})
    assert set(answers(own)) == {("shed.jpg", "cat"), ("gate.jpg", "dog")}


@pytest.mark.parametrize(
    ("row", "box"),
    [
        (f"{ROW} 0.87", None),
        (f"{ROW} 0.87 1", None),
        (f"{ROW} 0.87 12", None),
        ("0 .25 .25 .75 .25 .5 .75 0.87", None),
        ("0 .25 .25 .75 .25 .5 .75 0.87 4", None),
        ("0 .25 .25 .75 .25 .5 1", (0.25, 0.25, 0.75, 1)),
        ("0 .25 .25 .75 .25 .75 .75 .25 1", (0.25, 0.25, 0.75, 1)),
    ],
)
def test_a_yolo_row_with_a_confidence_is_a_prediction_and_no_polygon(row, box, take, own):
    done = take({"classes.txt": "cat", "labels/gate.txt": row, "labels/shed.txt": ROW})
    assert done.predictions == (box is None)
    assert answers(own) == CAT | ({("gate.jpg", "cat"): [box]} if box else {})
    assert not answers(own, "no")


def test_a_data_set_settles_its_pictures_but_undoes_no_yes_unless_told_to(take, own, farm):
    files = {"a.csv": f"{PIXELS}shed.jpg,200,100,cat,50,25,150,75\ngate.jpg,200,100,dog,50,25,150,75"}
    own.labelling(["dog"]).answer(farm / "shed.jpg", "dog")
    assert take(files, complete=False, dry_run=True).noes == 0
    assert take(files).unlisted == 1 and set(answers(own, "no")) == {("gate.jpg", "cat")}
    assert own.labelling().answer_to(farm / "shed.jpg", "cat").complete
    assert take(files, complete=True).changed == 1 and ("shed.jpg", "dog") in answers(own, "no")


def test_a_yaml_file_imports_as_its_folder_does(own, tmp_path):
    put(tmp_path, {"config/a.yaml": "path: ../set\nval: images\nnames: [cat]", "set/labels/shed.txt": ROW})
    import_labels(own, tmp_path / "config/a.yaml")
    assert answers(own) == CAT
