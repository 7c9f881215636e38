"""Training sets, out of a collection and into one."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image, ImageOps
from pycocotools.coco import COCO

from cbir import CbirError, Collection
from cbir.datasets import coco, voc, yolo
from cbir.label_export import Export, labels_csv
from cbir.label_import import import_labels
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


def test_a_set_holds_only_what_a_trainer_will_not_misread(collection, samples, subjects):
    boxed, whole, unboxed, background, unsure = sorted(map(str, (samples / "evening").iterdir()))[:5]
    labelling = collection.labelling(["dog", "cat", "outdoors"])
    for path in boxed, whole, unboxed:
        labelling.answer(path, "dog", box=BOX)
        labelling.answer(path, "outdoors")
    labelling.answer(whole, "cat", box=BOX)
    labelling.answer(unboxed, "cat")
    labelling.answer(unsure, "dog", relevant=False)
    labelling.complete(whole), labelling.complete(background)

    def listed(**options):
        export = Export(collection, "coco", **options)
        data = json.loads(b"".join(export.chunks()))
        return (
            export.report,
            {str(samples / each["file_name"]) for each in data["images"]},
            data["annotations"],
        )

    report, paths, annotations = listed()
    assert paths == {boxed, whole, background} and len(annotations) == 3
    assert (report.partial, report.unboxed, report.unboxed_labels) == (1, (unboxed,), ("outdoors",))
    assert listed(complete_only=True)[1] == {whole, background}
    assert listed(within=samples / "mountains")[1] == set()
    shown = {hit.path for hit in labelling.predictions("dog", 500) if hit.score > 0}
    assert shown and listed(labels=["dog"], predictions=True)[1] == shown | paths | {unboxed, unsure}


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
    own.labelling().delete("no")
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
            collection.search(path)._ranker(None).hits(collection.corpus().ids), key=lambda hit: hit.time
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
