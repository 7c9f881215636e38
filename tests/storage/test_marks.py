"""The log against a plain list of steps."""

import random

import pytest

from cbir import Collection
from cbir.core.boxes import Box
from cbir.core.errors import InvalidInput
from cbir.searching.marking import Said
from cbir.storage import labels, marks, searches
from cbir.storage.marks import MarkRow


@pytest.mark.parametrize("kind", ["search", "label"])
@pytest.mark.parametrize("seed", range(3))
def test_marks_are_the_latest_of_the_steps_not_undone(collection, kind, seed):
    db, rng, done, undone, seen = collection.db, random.Random(seed), [], [], {}
    owner, bystander = (
        [searches.concept_of(db, searches.create(db, None)) for _ in "ab"]
        if kind == "search"
        else labels.add(db, "ab")
    )
    with db.transaction():
        for _ in range(80):
            marks.add(db, [(bystander, MarkRow(1, "yes"))])
            if (draw := rng.random()) < 0.5:
                boxes = (Box(0, 0, 0.5, 0.5), Box(0.1, 0.2, 1, 1))[: rng.randrange(3)]
                step = [
                    MarkRow(i, rng.choice(["yes", "no", "cleared"]), boxes)
                    for i in rng.sample(range(1, 6), 2)
                ]
                marks.add(db, [(owner, mark) for mark in step])
                done, undone = [*done, step], []
            else:
                source, target = (undone, done) if (redo := draw > 0.8) else (done, undone)
                ahead = marks.next_step(db, [owner], redo)
                assert (ahead and [mark for _, mark in ahead.marks]) == (source[-1] if source else None)
                assert marks.undo(db, [owner], redo) == bool(source)
                target += [source.pop()] if source else []
            latest = {mark.picture: mark for step in done for mark in step}
            expected = [mark for mark in latest.values() if mark.verdict != "cleared"]
            assert marks.current(db, owner) == expected == seen.setdefault(marks.version(db, owner), expected)


def test_marks_are_read_afresh_after_any_change_or_rollback(collection, samples):
    search = collection.search(samples / "originals/dog.jpg")
    with pytest.raises(InvalidInput):
        search.mark_all([Said(samples / "originals/dog.jpg", "no")], keep_query=True)
    assert search.tally() == (1, 0)
    with Collection.open(collection.db.directory) as other:
        other.open_search(search.id).mark(samples / "originals/cat.jpg", False)
    assert search.tally() == (1, 1)
    search.undo()
    assert search.tally() == (1, 0)
