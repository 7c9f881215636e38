"""MIML-AL's way of asking and its rivals. All of them train the product's model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.svm import SVC

from benchmarks.papers import hausdorff
from benchmarks.papers.datasets import Dataset
from benchmarks.papers.mimlal import NO_KEY, MimlAl
from cbir.learning.bags import Bags
from cbir.learning.selection import bag_value, label_margin, mean_label_count, select_pair

# A source of questions sees the model and the answers (n_bags, n_labels) change between its yields.
Questions = Iterator[tuple[int, int]]
Asker = Callable[[MimlAl, Bags, np.ndarray, np.random.Generator], Questions]
Oracle = Callable[[Dataset, int, int, np.random.Generator], int]


def ask_by_algorithm_1(model: MimlAl, bags: Bags, answers: np.ndarray, rng: np.random.Generator) -> Questions:
    while True:
        scores, asked = model.scores(bags), answers != 0
        pair = select_pair(
            bag_value(scores, asked, mean_label_count(answers)), label_margin(scores), asked, rng
        )
        if pair is None:
            return
        yield pair


def ask_at_random(model: MimlAl, bags: Bags, answers: np.ndarray, rng: np.random.Generator) -> Questions:
    yield from map(tuple, rng.permutation(np.argwhere(answers == 0)))


def ask_whole_bags(model: MimlAl, bags: Bags, answers: np.ndarray, rng: np.random.Generator) -> Questions:
    """Every label of the bag that MIMLSVM is least sure of, at one query a label.

    MIMLSVM describes a bag by its Hausdorff distances to medoid bags, and has an SVM for each label.
    """
    distances = hausdorff.maximal(bags, bags)
    points = distances[:, _medoids(distances, round(0.2 * len(bags)), rng)]
    while not (labelled := answers.all(axis=1)).all():
        candidates = np.flatnonzero(~labelled)
        margins = np.full(len(candidates), np.inf)
        for column in answers[labelled].T:
            if column.min() < column.max():
                svm = SVC().fit(points[labelled], column)
                margins = np.minimum(margins, np.abs(svm.decision_function(points[candidates])))
        for label in rng.permutation(answers.shape[1]):
            yield candidates[margins.argmin()], label


def _medoids(distances: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    medoids = rng.choice(len(distances), count, replace=False)
    for _ in range(10):
        member = distances[:, medoids].argmin(axis=1)[:, None] == np.arange(count)
        spread = np.where(member, distances @ member.astype(distances.dtype), np.inf)
        medoids = np.where(member.any(axis=0), spread.argmin(axis=0), medoids)
    return medoids


def true_key(pool: Dataset, bag: int, label: int, rng: np.random.Generator) -> int:
    return int(pool.keys[bag, label])


def random_key(pool: Dataset, bag: int, label: int, rng: np.random.Generator) -> int:
    return int(rng.integers(pool.bags.sizes[bag]))


def no_key(pool: Dataset, bag: int, label: int, rng: np.random.Generator) -> int:
    """Without keys the loss on instances has no terms, which leaves MIMLfast's."""
    return NO_KEY


@dataclass(frozen=True)
class Method:
    name: str
    ask: Asker
    key: Oracle


# AUDI's criterion is the one that Eq. 1 and 2 adopt, so it differs from MIML-AL only in having no keys.
METHODS = (
    Method("MIML-AL", ask_by_algorithm_1, true_key),
    Method("MIML-ABRI", ask_by_algorithm_1, random_key),
    Method("MIML-RBAI", ask_at_random, true_key),
    Method("MIML-AUDI", ask_by_algorithm_1, no_key),
    Method("MIML-TMLA", ask_whole_bags, no_key),
    Method("MIMLfast", ask_at_random, no_key),
)
