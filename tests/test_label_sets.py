"""Training sets, out of a collection and into one."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from pycocotools.coco import COCO
from supervision import DetectionDataset

from cbir import CbirError, Collection
from cbir.datasets import coco, voc, yolo
from cbir.label_export import Export, labels_csv
from cbir.label_import import import_labels
from cbir.labels.answers import Said
from cbir.storage import labels, marks
from cbir.storage.marks import MarkRow
from indexer import index_folders
from tests.archive import shots, video

BOX = (0.25, 0.25, 0.75, 0.5)
READERS = {"coco": coco, "yolo": yolo, "voc": voc}


def index(folder, directory):
    index_folders([folder], directory, preset="classic", workers=1)
    return Collection.open(directory)


@pytest.fixture
def folder(samples, tmp_path):
    """Awkward files: two with one name, one on its side, a place in each one's EXIF, and an exact copy."""
    folder = tmp_path / "pictures"
    names = ["a/1.jpg", "b/1.jpg", "a/on its side.jpg", "a/é & <x>.png", "a/classes.webp"]
    for name, source in zip(names, sorted((samples / "countryside").iterdir()), strict=False):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        exif = Image.Exif()
        exif.get_ifd(0x8825)[18] = "secret"
        exif[0x0112] = 6 if "side" in name else 1
        Image.open(source).save(folder / name, exif=exif)
    shutil.copy(folder / "a/1.jpg", folder / "copy.jpg")
    return folder


@pytest.fixture
def own(folder, tmp_path):
    with index(folder, tmp_path / "own") as collection:
        labelling, rng = collection.labelling(["no", "R&D: 犬"]), np.random.default_rng(0)
        for path in sorted(folder.glob("*/*")):
            for label in labelling.labels:
                corners = rng.random((rng.integers(1, 5), 2, 2)) * 0.45 + [[0], [0.5]]
                labelling.answer(path, label, boxes=corners.reshape(-1, 4).round(5), complete=True)
        yield collection


def boxes(collection):
    labelling = collection.labelling()
    return sorted(
        (label, each.width, each.height, *np.round(box, 5))
        for label in labelling.labels
        for each in labelling.answers(label)
        for box in each.boxes
    )


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("split", [0, 0.4])
@pytest.mark.parametrize("form", READERS)
def test_a_round_trip_loses_and_moves_no_box(own, form, split, tmp_path):
    before, export = boxes(own), Export(own, form, split=split, with_pictures=True)
    export.save(tmp_path / "set")
    assert (export.report.pictures, export.report.validation) == (5, 2 if split else 0)
    assert import_labels(own, tmp_path / "set", complete=True).answers == 0
    for label in own.labelling().labels:
        own.labelling().delete(label)
    assert import_labels(own, tmp_path / "set").ignored == [] and boxes(own) == before
    with index(tmp_path / "set", tmp_path / "other") as other:
        import_labels(other, tmp_path / "set")
        assert boxes(other) == before


@pytest.mark.parametrize("form", READERS)
def test_exported_pictures_are_upright_and_tell_no_place(own, folder, form, tmp_path):
    Export(own, form, with_pictures=True).save(tmp_path / "set")
    assert not any(data and b"secret" in data for data in contents(tmp_path / "set").values())
    (copy,) = (tmp_path / "set").rglob("on_its_side.jpg")
    upright = ImageOps.exif_transpose(Image.open(folder / "a/on its side.jpg"))
    assert np.abs(np.asarray(Image.open(copy), int) - upright).mean() < 3
    (copy,) = (tmp_path / "set").rglob("1.jpg")
    assert Image.open(copy).tobytes() == Image.open(folder / "a/1.jpg").tobytes()


def test_a_coco_file_names_the_originals_from_the_indexed_folder(own, folder, tmp_path):
    Export(own, "coco").save(tmp_path / "out.json")
    names = [each["file_name"] for each in COCO(tmp_path / "out.json").imgs.values()]
    assert sorted(names) == sorted(path.relative_to(folder).as_posix() for path in folder.glob("*/*"))
    # As another tool would save it again, without the digests.
    data = json.loads((tmp_path / "out.json").read_bytes())
    for image in data["images"]:
        del image["picture"]
    data["images"] += [{"id": 90, "file_name": "1.jpg"}, {"id": 91, "file_name": "gone.jpg"}]
    data["images"][0]["width"], data["images"][0]["height"] = map(data["images"][0].get, ("height", "width"))
    (tmp_path / "out.json").write_text(json.dumps(data))
    done = import_labels(own, tmp_path / "out.json")
    assert (done.answers, done.unchanged) == (0, 8)
    assert [line.split(",")[0] for line in done.ignored] == [
        "a/1.jpg: it was labelled on its side",
        "1.jpg: 2 pictures have that name",
        "gone.jpg: it is not indexed",
    ]


def coco_of(collection, samples, **options):
    export = Export(collection, "coco", **options)
    data = json.loads(b"".join(export.chunks()))
    paths = {each["id"]: str(samples / each["file_name"]) for each in data["images"]}
    return (
        export.report,
        set(paths.values()),
        [(paths[each["image_id"]], each) for each in data["annotations"]],
    )


def test_a_set_holds_only_settled_pictures(collection, samples):
    one_box, whole, unboxed, background, one_no, refused = sorted(map(str, (samples / "evening").iterdir()))[
        :6
    ]
    labelling = collection.labelling(["dog", "cat", "outdoors"])
    for path in one_box, whole, unboxed:
        labelling.answer(path, "dog", box=BOX)
        labelling.answer(path, "outdoors")
    labelling.answer(whole, "cat", box=BOX)
    labelling.answer(unboxed, "cat")
    labelling.answer(one_no, "dog", relevant=False)
    labelling.answer(refused, "dog", relevant=False, box=BOX)
    labelling.answer(refused, "cat", relevant=False)
    labelling.complete(whole), labelling.complete(background)

    report, paths, annotations = coco_of(collection, samples)
    assert paths == {whole, background} and len(annotations) == 2
    assert (report.unsettled, report.unboxed, report.unboxed_labels) == (4, (unboxed,), ("outdoors",))
    assert "more than is boxed: 4." in report.notes()[0]
    assert {each.path: each.labels for each in labelling.unsettled()} == {
        one_box: ("dog", "cat"),
        unboxed: ("dog", "cat"),
        one_no: ("cat",),
        refused: ("dog",),
    }
    assert coco_of(collection, samples, labels=["dog"])[1] == {whole, background, one_no}
    assert coco_of(collection, samples, within=samples / "mountains")[1] == set()
    assert labelling.unsettled(samples / "mountains") == []

    labelling.answer(unboxed, "cat", box=BOX)
    for each in labelling.unsettled():
        labelling.complete(each.path)
    report, paths, _ = coco_of(collection, samples)
    assert (len(paths), report.unsettled, labelling.unsettled()) == (6, 0, [])


@pytest.mark.parametrize("predictions", [False, True])
def test_an_old_no_that_may_have_been_about_a_box_is_never_background(collection, samples, predictions):
    first, second = sorted(map(str, (samples / "evening").iterdir()))[:2]
    labelling = collection.labelling(["dog", "cat"])
    labelling.answer_all([Said(first, "dog", boxes=[BOX]), Said(second, "cat", boxes=[BOX])], [first, second])
    old = MarkRow(collection.images.find(second), "no", unsure=True)
    marks.add(collection.db, [(labels.find(collection.db, "dog"), old)])
    report, paths, _ = coco_of(collection, samples, predictions=predictions)
    assert second not in paths and report.unsettled == 1
    labelling.answer(second, "dog", relevant=False)
    assert second in coco_of(collection, samples, predictions=predictions)[1]


def test_every_export_has_the_boxes_and_scores_of_the_detections(collection, samples, subjects):
    labelling, (taught, untaught) = (
        collection.labelling(["dog"]),
        (samples / "countryside", samples / "evening"),
    )
    for path, box in subjects["dog"].items():
        if not path.startswith(str(untaught)):
            labelling.answer(path, "dog", box=box, complete=True)
    for path in sorted(set(map(str, taught.iterdir())) - subjects["dog"].keys())[:10]:
        labelling.answer(path, "dog", relevant=False)
    expected = sorted(
        (path, round(each.score, 4), *each.box)
        for path, found in labelling.detections(untaught).items()
        for each in found
    )
    table = b"".join(Export(collection, "csv", within=untaught).chunks()).decode("utf-8-sig")
    rows = csv.DictReader(table.splitlines())
    listed = [(row["path"], *(float(row[key]) for key in ("score", "x0", "y0", "x1", "y1"))) for row in rows]
    assert expected and sorted(listed) == expected
    report, _, annotations = coco_of(collection, samples, within=untaught, predictions=True)
    assert sorted((path, each["score"]) for path, each in annotations) == [each[:2] for each in expected]
    assert report.partial == report.pictures
    assert coco_of(collection, samples, within=untaught, predictions=True, complete_only=True)[1] == set()


@pytest.mark.parametrize("form", READERS)
def test_a_trainers_loader_finds_every_object_and_no_unsettled_picture(collection, subjects, form, tmp_path):
    labelling, truth = collection.labelling(["dog"]), dict(list(subjects["dog"].items())[:5])
    *settled, one_box, refused = truth
    for path in settled:
        labelling.answer(path, "dog", box=truth[path], complete=True)
    labelling.answer(one_box, "dog", box=truth[one_box])
    labelling.answer(refused, "dog", relevant=False, box=(0, 0, 0.1, 0.1))
    labelling.answer(empty := min(set(collection.paths()) - subjects["dog"].keys()), "dog", relevant=False)
    Export(collection, form, with_pictures=True).save(out := tmp_path / "set")
    load, *parts = {
        "coco": (DetectionDataset.from_coco, "", "annotations.json"),
        "yolo": (DetectionDataset.from_yolo, "images", "labels", "data.yaml"),
        "voc": (DetectionDataset.from_pascal_voc, "JPEGImages", "Annotations"),
    }[form]
    loaded = {
        Path(path).name: found.xyxy / (image.shape[1::-1] * 2)
        for path, image, found in load(*(str(out / part) for part in parts))
    }
    assert loaded.keys() == {Path(path).name for path in [*settled, empty]}
    assert len(loaded[Path(empty).name]) == 0
    for path in settled:
        assert loaded[Path(path).name] == pytest.approx(np.array([truth[path]]), abs=0.01)


def test_a_lone_coco_file_names_the_pictures_that_a_plain_reader_gets_wrong(own, folder):
    report = Export(own, "coco").report
    assert report.misread == (str(folder / "a/on its side.jpg"),) and "--with-pictures" in report.notes()[0]
    assert Export(own, "coco", with_pictures=True).report.notes() == []
    with pytest.raises(CbirError, match="is a folder"):
        Export(own, "yolo").chunks()


def test_near_copies_stay_on_one_side_and_every_label_is_on_both(samples, tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    for source in (samples / "originals").iterdir():
        image = Image.open(source)
        image.save(folder / f"{source.stem}-whole.jpg")
        image.reduce(2).save(folder / f"{source.stem}-small.jpg", quality=50)
        ImageOps.mirror(image).save(folder / f"{source.stem}-mirrored.jpg")
    with index(folder, tmp_path / "own") as collection:
        for path in folder.iterdir():
            label = "rare" if path.name.startswith(("cat", "dog")) else "common"
            collection.labelling([label]).answer(path, label, box=BOX)
        collection.labelling().answer_all([], folder.iterdir())
        Export(collection, "yolo", split=0.3).save(tmp_path / "set")
    train, val = (
        {p.name.split("-")[0] for p in (tmp_path / "set/images" / part).iterdir()}
        for part in ("train", "val")
    )
    assert (len(train), len(val)) == (5, 2) and len(val & {"cat", "dog"}) == 1


def test_an_export_replaces_its_own_files_and_no_others(own, tmp_path):
    Export(own, "yolo", split=0.4).save(tmp_path / "set")
    (tmp_path / "set/labels/notes.md").write_text("mine")
    Export(own, "voc").save(tmp_path / "set")
    assert [path.name for path in (tmp_path / "set/labels").iterdir()] == ["notes.md"]
    assert not (tmp_path / "set/images").exists()
    (tmp_path / "set/data.yaml").write_text("mine")
    before = contents(tmp_path / "set")
    with pytest.raises(CbirError, match=r"data\.yaml is in the way"):
        Export(own, "yolo").save(tmp_path / "set")
    assert contents(tmp_path / "set") == before


def test_a_failed_export_leaves_what_was_there(own, folder, tmp_path):
    (out := tmp_path / "out").mkdir()
    Export(own, "yolo").save(out / "set")
    Export(own, "csv").save(out / "labels.csv")
    (out / "set/JPEGImages").write_text("a file where the last moves need a folder")
    before = contents(out)
    with pytest.raises(CbirError, match="Cannot write"):
        Export(own, "voc").save(out / "set")
    late, table = Export(own, "yolo"), Export(own, "csv")
    (folder / "b/1.jpg").unlink()
    for target in "set", "new":
        with pytest.raises(CbirError, match=r"Cannot read .*1\.jpg"):
            late.save(out / target)
    own.db.rows("DROP TABLE marks")
    with pytest.raises(CbirError):
        table.save(out / "labels.csv")
    assert contents(out) == before


@pytest.mark.parametrize("form", ["csv", "yolo"])
def test_answered_files_that_are_gone_or_changed_are_named(own, folder, form, tmp_path):
    gone, changed = folder / "b/1.jpg", folder / "a/classes.webp"
    gone.unlink(), (folder / "a/1.jpg").unlink()
    Image.new("RGB", (64, 64), "red").save(changed)
    assert Export(own, form).report.gone == [str(changed), str(gone)]
    index(folder, tmp_path / "own").close()
    assert Export(own, form).report.gone == [str(changed), str(gone)]


def test_an_edit_of_one_copys_row_is_not_guessed_at(own, tmp_path):
    lines = b"".join(labels_csv(own, False)).splitlines()
    lines.remove(next(line for line in lines if b"copy.jpg" in line and b'"no"' in line))
    (tmp_path / "in.csv").write_bytes(b"\n".join(lines))
    with pytest.raises(CbirError, match="edit both alike"):
        import_labels(own, tmp_path / "in.csv")


def test_each_frame_of_a_video_keeps_its_own_answer(tmp_path):
    (folder := tmp_path / "videos").mkdir()
    path = str(video(folder / "a.mp4", shots(1, 0.6, 1.2, rate=25), rate=25))
    with index(folder, tmp_path / "own") as collection:
        labelling = collection.labelling(["dog"])
        frames = sorted(
            collection.search(path)._results(None).hits(collection.corpus().ids), key=lambda hit: hit.time
        )
        labelling.answer(frames[0].path, "dog", relevant=False)
        for hit, box in zip(frames[1:], [BOX, (0, 0, 0.5, 0.5)], strict=True):
            labelling.answer(hit.path, "dog", box=box, complete=True)
        assert labelling.scores()[path]["dog"] > 0
        assert {each.time for each in labelling.detections()[path]} == {hit.time for hit in frames[1:]}
        for form in "csv", "yolo":
            Export(collection, form).save(tmp_path / form)
            assert import_labels(collection, tmp_path / form, complete=True).unchanged == 3
        with pytest.raises(CbirError, match="with-pictures"):
            Export(collection, "coco")


def test_an_imported_set_comes_out_whole(collection, samples, tmp_path):
    names = ["evening/001.jpg", "evening/002.jpg", "evening/003.jpg"]
    shapes = [(0, 1, [10, 20, 30, 40]), (0, 1, [100, 20, 30, 40]), (1, 3, [5, 5, 50, 50])]
    given = {
        "categories": [{"id": i, "name": name} for i, name in enumerate(["dog", "unseen", "cat"], 1)],
        "images": [{"id": i, "file_name": name} for i, name in enumerate(names)],
        "annotations": [{"image_id": i, "category_id": k, "bbox": box} for i, k, box in shapes],
    }
    (tmp_path / "in.json").write_text(json.dumps(given))
    import_labels(collection, tmp_path / "in.json", samples)
    report, paths, annotations = coco_of(collection, samples)
    assert paths == {str(samples / name) for name in names} and report.notes() == []
    assert [(each["image_id"] - 1, each["category_id"], each["bbox"]) for _, each in annotations] == shapes
