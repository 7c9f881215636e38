"""Labels on things, from end to end: `standard` with its detail pass, on a few made-up scenes."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image

from cbir import Collection
from cbir.core.overlaps import overlaps
from cbir.label_export import labels_coco
from indexer import index_folders

SPOTS = [(0.05, 0.1), (0.4, 0.6), (0.7, 0.15)]


@pytest.fixture(scope="module")
def scenes(samples, subjects, tmp_path_factory):
    """A collection's directory, and {path: the boxes of its 0 to 3 flowers}."""
    folder, truth = tmp_path_factory.mktemp("scenes"), {}
    flower = Image.open(samples / "originals/dahlia.jpg")
    flower = flower.crop(np.multiply((0.25, 0.15, 0.75, 0.9), flower.size * 2).round().tolist())
    grounds = [
        path for path in sorted((samples / "mountains").iterdir()) if str(path) not in subjects["dahlia"]
    ]
    for i, ground in enumerate(grounds[:12]):
        scene, path = Image.open(ground).resize((500, 400)), str(folder / f"{i}.png")
        truth[path] = [(x, y, x + 0.2, y + 0.25) for x, y in SPOTS[: (i + 1) % 4]]
        for x, y, *_ in truth[path]:
            scene.paste(flower.resize((100, 100)), (round(500 * x), round(400 * y)))
        scene.save(path)
    index_folders([folder], directory := tmp_path_factory.mktemp("collection"))
    return directory, truth


@pytest.fixture
def detailed(scenes, tmp_path):
    with Collection.open(shutil.copytree(scenes[0], tmp_path / "collection")) as collection:
        yield collection


@pytest.mark.parametrize("name", ["flower", "k7"])
def test_every_object_is_detected_proposed_and_exported(detailed, scenes, name):
    labelling, truth = detailed.labelling([name]), scenes[1]
    for path in list(truth)[:8]:
        labelling.answer(path, name, bool(truth[path]), boxes=truth[path], complete=True)
    found = labelling.detections()
    right = [
        overlaps(np.array([each.box]), np.array(truth[path])).max() > 0.5
        for path in truth
        for each in found[path]
    ]
    assert all(right) and len(right) == sum(map(len, truth.values()))
    assert [each.box for each in found[list(truth)[1]]] == truth[list(truth)[1]]
    predicted = list(labelling.predicted(name))
    assert {hit.path for hit in predicted} == set(list(truth)[8:11])
    assert all(hit.boxes == [each.box for each in found[hit.path]] for hit in predicted)
    assert len(json.loads(b"".join(labels_coco(detailed, predictions=True)))["annotations"]) == len(right)
    assert sum(map(len, labelling.detections(threshold=-20).values())) > 40


def test_a_name_alone_finds_a_first_question_with_its_box(detailed, scenes):
    labelling = detailed.labelling(["flower"])
    question = labelling.question()
    assert overlaps(np.array([question.box]), np.array(scenes[1][question.path])).max() > 0.5
    assert labelling.predictions("flower", 1)[0].score > 0
    assert not any(seen for path, seen in labelling.detections().items() if not scenes[1][path])


def test_an_upload_teaches_by_its_box(detailed, scenes, samples):
    labelling = detailed.labelling(["k7"])
    labelling.answer((samples / "originals/dahlia.jpg").read_bytes(), "k7", box=(0.25, 0.15, 0.75, 0.9))
    for hit in labelling.predictions("k7", 4):
        assert overlaps(np.array([hit.box]), np.array(scenes[1][hit.path])).max() > 0.5


def test_with_no_things_a_detection_is_the_best_region_and_answers_decide(collection, subjects):
    labelling = collection.labelling(["dahlia"])
    for path, box in list(subjects["dahlia"].items())[:8]:
        labelling.answer(path, "dahlia", box=box, complete=True)
    labelling.answer(refused := labelling.predictions("dahlia", 1)[0].path, "dahlia", relevant=False)
    found = {path: [each.box for each in seen] for path, seen in labelling.detections().items() if seen}
    assert refused not in found and len(found) > 8
    assert found == {
        each.path: list(each.boxes)
        for each in [*labelling.predicted("dahlia"), *labelling.answers("dahlia")]
        if each.boxes
    }


@pytest.mark.parametrize("state", ["outside", "undetailed"])
def test_proposals_look_properly_at_a_picture_that_has_no_stored_things(detailed, scenes, tmp_path, state):
    labelling, truth = detailed.labelling(["k7"]), scenes[1]
    for path in list(truth)[:8]:
        labelling.answer(path, "k7", bool(truth[path]), boxes=truth[path], complete=True)
    path = image = list(truth)[10]
    if state == "outside":
        Image.open(path).save(image := tmp_path / "new.jpg", quality=95)
    else:
        detailed.db.rows("DELETE FROM things WHERE picture = ?", detailed.images.find(path))
    boxes = np.array([each.box for each in labelling.proposals(image)])
    assert len(boxes) == 3 and overlaps(np.array(truth[path]), boxes).max(axis=1).min() > 0.5
