"""Which pictures a label learns from. An import may bring any number of answers."""

import numpy as np

from cbir.learning.labels import background_size
from cbir.learning.mpdd import Concept
from cbir.ranking.corpus import Corpus
from cbir.storage.marks import MarkRow

_MOST_YES = 300
_MOST_NO = 500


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
