"""Which pictures and things a label learns from. An import may bring any number of answers."""

import numpy as np

from cbir.core.overlaps import overlaps
from cbir.features.thing_records import thing_boxes
from cbir.images import Images
from cbir.learning.bags import Bags
from cbir.learning.detection import Told
from cbir.learning.labels import background_size
from cbir.learning.mpdd import Concept
from cbir.ranking.corpus import Corpus
from cbir.storage import things
from cbir.storage.marks import MarkRow

_MOST_YES = 300
_MOST_NO = 500
_SAME, _NEAREST, _APART = 0.6, 0.45, 0.2
"""A thing's overlap with a box if it is that object, if it is the nearest to it, and if it is another."""
_FEW_KEYS = 2


def teaching(corpus: Corpus, yes: list[MarkRow], no: list[MarkRow]) -> list[tuple[MarkRow, float]]:
    """Answers, each with how many it stands for, and then random pictures that have none.

    The answers come in the order of their digests, so the first few are a random sample, and always the same.
    """
    near = _look_alikes(corpus, yes[:_MOST_YES], no) if yes and len(no) > _MOST_NO else set()
    hard, others = ([row for row in no if (row.picture in near) == side] for side in (True, False))
    sample = corpus.sample(background_size(len(yes), len(no)))
    unanswered = sample[~np.isin(sample, [row.picture for row in yes + no])].tolist()
    return [
        *_some(yes, _MOST_YES),
        *_some(hard, len(hard)),
        *_some(others, _MOST_NO - len(hard)),
        *((MarkRow(picture, "cleared"), 1) for picture in unanswered),
    ]


def _some(rows: list[MarkRow], most: int) -> list[tuple[MarkRow, float]]:
    return [(row, max(1, len(rows) / most)) for row in rows[:most]]


def _look_alikes(corpus: Corpus, yes: list[MarkRow], no: list[MarkRow]) -> set[int]:
    """The noes that are most like the yeses, which a sample would miss."""
    ids = [row.picture for row in yes]
    bags = corpus.bags(ids)
    like = Concept(bags.instances.mean(axis=0, keepdims=True), bags.whole.mean(axis=0), 0)
    ranked = corpus.rank(like, _MOST_NO, ids).ids
    return set(ranked[np.isin(ranked, [row.picture for row in no])][: _MOST_NO // 2].tolist())


def told_of_things(
    images: Images, corpus: Corpus, taught: list[MarkRow], counts: np.ndarray, found: Bags
) -> Told:
    """found: the pictures' things. Those that nobody boxed are negatives only in a complete yes."""
    verdicts = np.array([row.verdict for row in taught])
    yes = [row for row in taught if row.relevant]
    records = Bags.bare(*things.read(corpus.db, [row.picture for row in yes]))
    keys, negative, unsure = (verdicts[found.owner] == each for each in ("", "no", "cleared"))
    objectness = np.zeros(len(keys), np.float32)
    missed = []
    for i, row in enumerate(yes):
        # A picture may have been detailed since its bag was read.
        own, place = (
            records.bag(i)[: found.sizes[i]],
            slice(found.starts[i], found.starts[i] + found.sizes[i]),
        )
        objectness[place] = own["objectness"]
        if row.boxes:
            fits = overlaps(thing_boxes(own), np.array(row.boxes))
            best = fits.max(axis=0, initial=0)
            keys[place] = (fits >= best.clip(_NEAREST, _SAME)).any(axis=1)
            (negative if row.complete else unsure)[place] = fits.max(axis=1) < _APART
            missed += [(i, box) for box, fit in zip(row.boxes, best, strict=True) if fit < _NEAREST]
    unboxed = np.array([row.relevant and not row.boxes for row in taught]) & (found.sizes > 0)
    told = Told(found, objectness, keys, negative, unsure, counts, unboxed)
    # Describing a box that no thing fits takes a run of the models, which only a first example is worth.
    wanted = missed[: max(0, _FEW_KEYS - int(keys.sum()))]
    return (
        _with_keys(told, [(i, images.things(yes[i].picture, box)) for i, box in wanted], corpus)
        if wanted
        else told
    )


def _with_keys(told: Told, extra: list[tuple[int, np.ndarray]], corpus: Corpus) -> Told:
    """extra: a bag's place, and the record of a key to add to it."""
    assert corpus.bags.thing_space
    places = [place for place, _ in extra]
    at = told.things.starts[places]
    vectors = corpus.bags.thing_space.codes(np.concatenate([record for _, record in extra]))
    sizes = told.things.sizes + np.bincount(places, minlength=len(told.things))
    return told._replace(
        things=Bags.bare(np.insert(told.things.rows, at, vectors, axis=0), sizes),
        objectness=np.insert(told.objectness, at, 0),
        keys=np.insert(told.keys, at, True),
        negative=np.insert(told.negative, at, False),
        unsure=np.insert(told.unsure, at, False),
    )
