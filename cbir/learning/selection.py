"""Which question to ask next. Equation numbers are those of Huang, Gao and Chen (IJCAI 2017).

The first functions score candidates; those named `select_` choose among scored ones. `scores` are always
each label's score less its threshold, which the paper calls the dummy label.
"""

import numpy as np


def mean_label_count(answers: np.ndarray, scores: np.ndarray | None = None) -> float:
    """Eq. 1's mean number of labels a bag, from answers (n_bags, n_labels) of +1, -1 and 0 for unknown.

    The paper counts over fully labelled bags. Where there may be none, pass `scores` of the same shape:
    then every bag counts, with predictions in place of the missing answers.
    """
    if scores is None:
        relevant = answers[(answers != 0).all(axis=1)] > 0
    else:
        relevant = np.where(answers != 0, answers, scores) > 0
    if not len(relevant):
        raise ValueError("no fully labelled bag to count labels on, and no scores to stand in")
    return float(relevant.sum() / len(relevant))


def bag_value(scores: np.ndarray, asked: np.ndarray, mean_count: float, xi: float = 0.5) -> np.ndarray:
    """Eq. 1: how unusual a bag's number of predicted labels is, over how often it has been asked about.

    scores, asked: (n_bags, n_labels). Returns (n_bags,); the greatest is the most worth asking.
    """
    return np.abs((scores > 0).sum(axis=1) - mean_count) / np.maximum(xi, asked.sum(axis=1))


def label_margin(scores: np.ndarray) -> np.ndarray:
    """Eq. 2: the distance from the dummy label, in the shape of `scores`; the least is the least sure."""
    return np.abs(scores)


def select_pair(
    values: np.ndarray, margins: np.ndarray, asked: np.ndarray, rng: np.random.Generator
) -> tuple[int, int] | None:
    """Algorithm 1, lines 9 to 11: the bag that Eq. 1 values most, then its label nearest by Eq. 2.

    values: (n_bags,). margins, asked: (n_bags, n_labels). Returns (bag, label), or None if all are asked.
    """
    candidates = np.flatnonzero(~asked.all(axis=1))
    if not len(candidates):
        return None
    # Eq. 1 takes few values, so ties are the rule, and the first of them would favour one end of a folder.
    tied = candidates[values[candidates] == values[candidates].max()]
    bag = int(tied[rng.integers(len(tied))])
    return bag, int(np.where(asked[bag], np.inf, margins[bag]).argmin())


def select_varied(
    margins: np.ndarray, vectors: np.ndarray, marked: np.ndarray, count: int, breadth: int = 3
) -> np.ndarray:
    """Questions for one label, where Eq. 1 says nothing: Eq. 2 makes a shortlist, and variety picks from it.

    Of the `breadth * count` least margins, each pick is the least like the marked and the earlier picks.
    margins: (n,). vectors: (n, d) and marked: (m, d), compared by inner product; m may be 0.
    Returns up to `count` distinct indices into `margins`, in the order picked.
    """
    shortlist = np.argsort(margins, kind="stable")[: breadth * count]
    candidates = vectors[shortlist]
    likeness = (candidates @ marked.T).max(axis=1, initial=-np.inf)
    picks = np.empty(min(count, len(shortlist)), np.intp)
    for turn in range(len(picks)):
        picks[turn] = pick = likeness.argmin()
        likeness = np.maximum(likeness, candidates @ candidates[pick])
        likeness[pick] = np.inf
    return shortlist[picks]
