"""What is said of labels, and taking it back."""

import numpy as np
import pytest

from cbir import CbirError
from cbir.labels.answers import Said

ONE, TWO = (0.1, 0.1, 0.3, 1 / 3), (0.5, 0.5, 0.9, 0.9)


@pytest.fixture
def paths(samples):
    return sorted(map(str, (samples / "evening").iterdir()))


def test_boxes_are_kept_exactly_until_others_are_given(collection, paths):
    labelling = collection.labelling(["dog"])

    def after(**said):
        labelling.answer(paths[0], "dog", **said)
        return labelling.answers("dog")[0].boxes

    assert after(boxes=[ONE, TWO]) == after() == (ONE, TWO)
    assert after(relevant=False) == () and after() == (ONE, TWO)
    assert after(box=TWO) == (TWO,)
    assert after(boxes=[]) == after() == ()


def test_a_search_adds_to_a_label_and_erases_no_box(collection, paths):
    labelling = collection.labelling(["dog"])
    labelling.answer_all([Said(path, "dog", boxes=[ONE]) for path in paths[:4]])
    search = collection.search(paths[0])
    search.mark(paths[1], relevant=True, box=TWO)
    search.mark(paths[2], relevant=True, box=(0.1, 0.1, 0.3, 0.3))
    search.mark(paths[3], relevant=False)
    search.mark(paths[4], relevant=False)
    labelling.add_from_search(search, "Dog")
    assert [each.boxes for each in labelling.answers("dog")] == [(ONE,), (ONE, TWO), (ONE,), (ONE,), ()]
    assert labelling.next_step().text == "Using a search as a label (2 answers)"


def test_a_complete_picture_is_a_no_for_the_labels_there_were(collection, paths):
    labelling = collection.labelling(["dog", "cat"])
    labelling.answer(paths[0], "dog", box=ONE)
    labelling.complete(paths[0])
    labelling.add("fox")
    labelling.answer(paths[0], "dog", boxes=[ONE, TWO])
    said = [labelling.answer_to(paths[0], label) for label in labelling.labels]
    assert [(each.verdict, each.complete) for each in said] == [
        ("yes", True),
        ("no", False),
        ("cleared", False),
    ]


def test_a_batch_with_a_bad_answer_stores_none(collection, paths):
    labelling = collection.labelling(["dog"])
    with pytest.raises(CbirError):
        labelling.answer_all([Said(paths[0], "dog"), Said(paths[1], "dog", boxes=[(0, 0, 2, 2)])])
    assert labelling.answers("dog") == [] and labelling.next_step() is None


@pytest.mark.parametrize("seed", range(3))
def test_undo_and_redo_go_step_by_step(collection, paths, seed):
    labelling, rng = collection.labelling(["dog", "cat"]), np.random.default_rng(seed)

    def state():
        return [labelling.answers(label) for label in labelling.labels]

    states = [state()]
    for _ in range(8):
        picks = rng.integers([4, 2, 4, 3], size=(rng.integers(1, 5), 4))
        verdicts, boxes = ["yes", "no", "skip", "cleared"], [None, [ONE], [ONE, TWO]]
        labelling.answer_all(
            [Said(paths[p], labelling.labels[k], verdicts[v], boxes[b]) for p, k, v, b in picks]
        )
        states.append(state())
    for earlier in states[-2::-1]:
        step = labelling.next_step()
        assert labelling.undo() and state() == earlier and labelling.next_step(redo=True) == step
    for later in states[1:]:
        assert labelling.redo() and state() == later
    assert not labelling.redo()
