"""Labelling from Python, on the samples under `classic`."""

import csv
import io

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

from cbir import Collection
from cbir.concepts import sample
from cbir.core.errors import InvalidInput, NotFound
from cbir.label_export import labels_csv
from cbir.label_import import import_folders
from cbir.labels.answers import Said
from cbir.learning import selection
from cbir.storage.marks import MarkRow

NAMES = ["dahlia", "coffee", "astronaut"]


@pytest.fixture
def labelling(collection, subjects):
    labelling = collection.labelling(NAMES)
    for name in NAMES:
        path, box = next(iter(subjects[name].items()))
        labelling.answer(path, name, relevant=True, box=box)
    return labelling


def answer_some(labelling, subjects, count):
    asked = []
    for _ in range(count):
        question = labelling.question()
        known = subjects[question.label]
        labelling.answer(question.path, question.label, question.path in known, known.get(question.path))
        asked.append((question.path, question.label))
    return asked


def test_answers_improve_the_pictures_not_asked_about(labelling, subjects):
    before = labelling.scores()
    asked = answer_some(labelling, subjects, 80)
    assert len(set(asked)) == 80 and {label for _, label in asked} == set(NAMES)

    def precision(scores, name):
        paths = [path for path in scores if (path, name) not in asked]
        return average_precision_score(
            [path in subjects[name] for path in paths], [scores[path][name] for path in paths]
        )

    gains = [precision(labelling.scores(), name) - precision(before, name) for name in NAMES]
    assert np.mean(gains) > 0.05


def test_scores_depend_on_the_answers_alone_and_agree_with_them(labelling, collection, subjects):
    asked = answer_some(labelling, subjects, 12)
    scores = labelling.scores()
    assert all((scores[path][label] > 0) == (path in subjects[label]) for path, label in asked)
    with Collection.open(collection.db.directory) as reopened:
        assert reopened.labelling(NAMES).scores() == scores


def test_undo_restores_the_question_and_the_scores(labelling):
    scores, question = labelling.scores(), labelling.question()
    labelling.answer(question.path, question.label, relevant=False)
    assert labelling.scores() != scores
    assert labelling.undo()
    assert (labelling.scores(), labelling.question()) == (scores, question)


def test_a_skip_teaches_nothing_and_is_not_asked_again(labelling, samples):
    scores, folder, seen = labelling.scores(), samples / "originals", set()
    while question := labelling.question(within=folder):
        assert (question.path, question.label) not in seen
        seen.add((question.path, question.label))
        labelling.skip(question.path, question.label)
    assert len(seen) >= 3 * len(list(folder.iterdir())) - 3
    assert labelling.scores() == scores


def test_labels_with_no_example_are_asked_about_and_predict_nothing(collection):
    labelling, asked = collection.labelling(["cat", "sofa"]), []
    for _ in range(12):
        question = labelling.question()
        labelling.answer(question.path, question.label, relevant=False)
        asked.append(question.label)
    assert min(asked.count("cat"), asked.count("sofa")) >= 3
    assert max(score for each in labelling.scores().values() for score in each.values()) < 0


def test_labels_are_renamed_with_their_answers_and_deleted_with_them(labelling, collection):
    labelling.rename("coffee", "cup")
    assert len(labelling.answers("cup")) == 1
    with pytest.raises(InvalidInput, match="already a label"):
        labelling.rename("cup", "dahlia")
    labelling.delete("cup")
    assert collection.labelling().labels == ["dahlia", "astronaut"]
    with pytest.raises(NotFound, match="no label 'cup'"):
        labelling.answers("cup")


def test_a_search_becomes_a_label(collection, subjects):
    (first, box), (second, _) = list(subjects["dahlia"].items())[:2]
    search, labelling = collection.search(first, box=box), collection.labelling()
    search.mark(second, relevant=False)
    labelling.add_from_search(search, "flower")
    search.delete()
    assert [(each.path, each.verdict, each.box) for each in labelling.answers("flower")] == [
        (first, "yes", box),
        (second, "no", None),
    ]


def truthful(subjects, paths):
    return [
        Said(path, name, "yes" if path in subjects[name] else "no", [box] if box else None)
        for name in NAMES
        for path in paths
        for box in [subjects[name].get(path)]
    ]


@pytest.mark.parametrize("most", [500, 20])
def test_the_order_of_answers_does_not_matter(collection, subjects, monkeypatch, most):
    monkeypatch.setattr(sample, "_MOST_NO", most)
    answers, seen = truthful(subjects, sorted(collection.vectors().paths.tolist())[::2]), []
    for order in 1, -1:
        labelling = collection.labelling(NAMES[::order])
        for each in answers[::order]:
            labelling.answer_all([each])
        seen.append((labelling.scores(), labelling.question(), labelling.doubts(), set(labelling.progress())))
        for name in NAMES:
            labelling.delete(name)
    assert seen[0] == seen[1]


def test_of_many_noes_the_look_alikes_teach_and_the_rest_stand_for_all(collection, samples, monkeypatch):
    monkeypatch.setattr(sample, "_MOST_NO", 20)
    evening = [str(path) for path in sorted((samples / "evening").iterdir())]
    rows = {path: MarkRow(collection.images.find(path), "no") for path in collection.vectors().paths.tolist()}
    yes, alike = [rows.pop(path)._replace(verdict="yes") for path in evening[:20]], evening[20:]
    no = sorted(rows.values(), key=lambda row: row in map(rows.get, alike))
    drawn = sample.Sample.draw(collection.corpus(), yes + no, [rows[path].picture for path in alike])
    taught = {row: count for row, count in zip(drawn.rows, drawn.counts, strict=True) if row in no}
    assert len(taught) == 20 and sum(taught.values()) == pytest.approx(len(no))
    assert sum(rows[path] in taught for path in alike) >= 5


def test_what_is_shown_counted_and_exported_is_the_same(labelling, collection, subjects):
    answer_some(labelling, subjects, 20)
    rows = list(csv.DictReader(io.StringIO(b"".join(labels_csv(collection)).decode("utf-8-sig"))))
    for progress in labelling.progress():
        shown = [hit for hit in labelling.predictions(progress.label, 500) if hit.score > 0]
        exported = [row for row in rows if (row["label"], row["source"]) == (progress.label, "prediction")]
        assert len(shown) == progress.predicted - progress.yes
        assert sorted((hit.path, box) for hit in shown for box in hit.boxes) == [
            (row["path"], tuple(float(row[edge]) for edge in ("x0", "y0", "x1", "y1"))) for row in exported
        ]


def test_wrong_answers_are_the_most_doubtful(collection, samples):
    import_folders(collection, samples)
    labelling = collection.labelling(["evening", "mountains"])
    flipped = {(str(samples / "evening/001.jpg"), "evening"), (str(samples / "evening/002.jpg"), "mountains")}
    for path, label in flipped:
        labelling.answer(path, label, relevant=label == "mountains")
    assert flipped <= {(each.path, each.label) for each in labelling.doubts(12)}
    assert {each.label for each in labelling.doubts(5, samples / "evening", "mountains")} == {"mountains"}


def test_questions_go_most_to_the_weakest_label_and_estimates_tell_which_it_is(collection, samples):
    labelling, rng = collection.labelling(["evening", "noise", "nothing"]), np.random.default_rng(0)
    paths = collection.vectors().paths.tolist()
    truth = {"evening": {path for path in paths if "/evening/" in path}, "noise": set(rng.choice(paths, 50))}
    for name, having in truth.items():
        labelling.answer_all([Said(path, name, "yes" if path in having else "no") for path in paths[::3]])
    strong, weak, nothing = labelling.progress()
    assert strong.precision > 0.85 and strong.recall > 0.85 and weak.precision * weak.recall < 0.7
    assert (nothing.predicted, nothing.precision, nothing.recall) == (0, 0, 0)
    labelling.answer(paths[0], "nothing")
    assert labelling.progress()[2].recall < 0.51
    labelling.delete("nothing")
    asked = []
    for _ in range(30):
        asked.append((question := labelling.question()).label)
        labelling.answer(question.path, question.label, question.path in truth[question.label])
    assert asked.count("noise") >= 22


def test_eq_1_of_mimlal_chooses_among_the_labels_unsure_pictures(labelling, subjects, monkeypatch):
    answer_some(labelling, subjects, 20)
    changed, value = 0, selection.bag_value
    for _ in range(8):
        with monkeypatch.context() as patch:
            patch.setattr(selection, "bag_value", lambda *given: -value(*given))
            opposite = labelling.question()
        changed += opposite != labelling.question()
        answer_some(labelling, subjects, 1)
    assert changed >= 4
