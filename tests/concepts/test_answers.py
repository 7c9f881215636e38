"""An answer means only what was said, and the same through a search as through a label."""

import random

import pytest
from click.testing import CliRunner
from PIL import Image

from cbir import Box, Collection
from cbir.commands.labels import add_label
from cbir.core.errors import InvalidInput, Outdated
from cbir.labels.answers import Said
from cbir.searching import marking
from cbir.storage import concepts, labels, marks, pictures
from server.app import create_app
from server.background import Job
from server.guards import Access
from server.site import Site
from tests.storage.test_migrations import FORMAT_2, unpacked

ONE, TWO, THREE = Box(0.1, 0.1, 0.3, 0.3), Box(0.5, 0.5, 0.9, 0.9), Box(0, 0.6, 0.2, 1)


@pytest.fixture
def paths(samples):
    return sorted(map(str, (samples / "evening").iterdir()))


@pytest.fixture
def labelling(collection):
    return collection.labelling(["dog"])


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ([("no", [ONE])], ("open", (), (ONE,), False)),
        ([("no", None)], ("no", (), (), True)),
        ([("yes", [ONE])], ("yes", (ONE,), (), False)),
        ([("yes", [ONE], True)], ("yes", (ONE,), (), True)),
        ([("yes", None, True)], ("yes", (), (), False)),
        ([("yes", [ONE, TWO]), ("no", [ONE])], ("yes", (TWO,), (ONE,), False)),
        ([("yes", [ONE], True), ("no", [TWO])], ("yes", (ONE,), (TWO,), True)),
        ([("yes", [ONE], True), ("no", [ONE])], ("open", (), (ONE,), False)),
        ([("yes", None), ("no", [ONE])], ("yes", (), (ONE,), False)),
        ([("no", None), ("no", [ONE])], ("no", (), (ONE,), True)),
        ([("no", [ONE]), ("yes", [ONE])], ("yes", (ONE,), (), False)),
        ([("yes", [ONE]), ("no", [ONE]), ("yes", None)], ("yes", (), (ONE,), False)),
        ([("yes", [ONE, TWO], True), ("yes", [ONE])], ("yes", (ONE,), (), False)),
        ([("yes", [ONE], True), ("skip", None)], ("yes", (ONE,), (), True)),
        ([("no", None), ("skip", None)], ("no", (), (), True)),
        ([("no", [ONE]), ("skip", None)], ("skip", (), (ONE,), False)),
    ],
)
def test_what_follows_from_answers(labelling, paths, said, expected):
    for each in said:
        labelling.answer_all([Said(paths[0], "dog", *each)])
    mark = labelling.answer_to(paths[0], "dog")
    assert (mark.verdict, mark.boxes, mark.refused, mark.settled) == expected


@pytest.mark.parametrize("seed", range(3))
def test_both_doors_store_the_same_and_no_box_is_both_confirmed_and_refused(
    collection, labelling, paths, seed
):
    rng, search = random.Random(seed), collection.search(paths[0])
    labelling.answer(paths[0], "dog")
    for _ in range(40):
        path, verdict = rng.choice(paths[1:3]), rng.choice(["yes", "yes", "no", "no", "skip", "cleared"])
        boxes = rng.sample([ONE, TWO, THREE], rng.randrange(3)) or None
        search.mark_all([marking.Said(path, verdict, boxes)])
        labelling.answer_all([Said(path, "dog", verdict, boxes)])
        assert search.marks()[1:] == labelling.answers("dog")[1:]
        assert not any(set(mark.boxes) & set(mark.refused) for mark in search.marks())


@pytest.mark.parametrize("relevant", ["no", None, 0, 1])
def test_relevant_is_a_bool(collection, labelling, paths, relevant):
    search = collection.search(paths[0])
    with pytest.raises(InvalidInput, match="True or False"):
        labelling.answer(paths[1], "dog", relevant)
    with pytest.raises(InvalidInput, match="True or False"):
        search.mark(paths[1], relevant)
    assert labelling.answers("dog") == [] and len(search.marks()) == 1


def test_a_new_label_is_the_search_that_it_was_made_from(collection, paths):
    db, search = collection.db, collection.search(paths[0], box=TWO)
    search.mark(paths[1], False, ONE)
    search.mark(paths[2], False)
    search.skip(paths[3])
    search.emphasis = "colour"
    search.move_line(0.5)
    collection.labelling().add_from_search(search, "dusk")
    label = labels.find(db, "dusk")
    assert marks.current(db, label) == marks.current(db, search.concept_id)
    assert concepts.get(db, label)[3:] == (None, None, "colour", "{}", 0.5, None)
    search.delete()
    assert pictures.rows(db, [marks.current(db, label)[0].crop])
    assert collection.labelling().answers("dusk")[0].verdict == "yes"


def test_words_follow_a_rename_unless_they_were_given(collection, labelling):
    db, label = collection.db, labels.find(collection.db, "dog")
    labelling.rename("dog", "hound")
    assert concepts.get(db, label).words == "hound" and labelling.description("hound") is None
    concepts.update(db, label, words="a small dog")
    labelling.rename("hound", "pup")
    assert labelling.description("pup") == "a small dog"
    with pytest.raises(InvalidInput, match="no model that reads words"):
        labelling.add("cat", describe="a cat")
    assert collection.labelling().labels == ["pup"]


def test_the_command_and_http_describe_a_label(tmp_path):
    unpacked("standard", tmp_path, FORMAT_2)
    done = CliRunner().invoke(
        add_label, ["Sign", "--describe", "a yellow diamond", "--collection", str(tmp_path)]
    )
    assert done.output == "Added the label 'Sign'.\n"
    with Collection.open(tmp_path) as collection:
        assert collection.labelling().description("sign") == "a yellow diamond"
        client = create_app(Site(collection, Job()), Access()).test_client()
        assert client.post("/api/labels", json={"label": "sign", "describe": "a red disc"}).status_code == 201
        assert client.get("/api/labels/description?label=Sign").json == {"description": "a red disc"}


def test_undo_names_its_step_and_refuses_another(labelling, paths):
    labelling.answer(paths[0], "dog", boxes=[ONE, TWO])
    seen = labelling.next_step()
    labelling.answer(paths[0], "dog", False, box=ONE)
    assert (seen.text, labelling.next_step().text) == (
        "Yes for “dog” on 001.jpg",
        "No to a box for “dog” on 001.jpg",
    )
    with pytest.raises(Outdated):
        labelling.undo(seen.id)
    assert labelling.undo(labelling.next_step().id) and labelling.undo(seen.id)
    labelling.skip(paths[1], "dog")
    with pytest.raises(Outdated):
        labelling.undo(seen.id)


def test_asking_about_an_outside_picture_stores_nothing(collection, labelling, paths, tmp_path):
    Image.open(paths[0]).rotate(90, expand=True).save(outside := tmp_path / "outside.png")
    search = collection.search(paths[0])
    before = pictures.count(collection.db)
    for source in (outside, outside.read_bytes()):
        mark = labelling.answer_to(source, "dog")
        assert (mark.verdict, (mark.width, mark.height)) == ("cleared", Image.open(outside).size)
        assert labelling.last_boxes(source, "dog") == () and search.marks_on([source]) == []
    assert pictures.count(collection.db) == before
    labelling.answer(outside, "dog", box=ONE)
    assert labelling.answer_to(outside, "dog").boxes == (ONE,)
