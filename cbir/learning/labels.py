"""MIML-AL for a collection that has no fully labelled bag."""

from typing import NamedTuple

import numpy as np

from cbir.learning import selection
from cbir.learning.bags import Bags
from cbir.learning.mimlal import Answers, MimlAl, Settings, positive_means
from cbir.learning.mpdd import Concept

FOLDS = 4
_SETTINGS = Settings(constant_dummy=True, pull=1.0, instance_weight=0.1)
_WEAK = 0.03


class Fit(NamedTuple):
    """held_out: (n_bags,) each bag's score from a model that was not told its answer."""

    concept: Concept
    held_out: np.ndarray


def fit_label(
    bags: Bags, values: np.ndarray, keys: np.ndarray, folds: np.ndarray, hint: np.ndarray | None = None
) -> Fit:
    """values, keys: (n_bags,) as in `Answers`; a bag with no answer is a random one, and a faint "no".

    folds: (n_bags,) below FOLDS. hint: (d + w,) a start for a label with no "yes".
    """
    # A model for each fold costs little more than one alone, as they all share each pass over the bags.
    told = np.column_stack([np.ones(len(bags), bool), folds[:, None] != np.arange(FOLDS)])
    answers = Answers(
        told * np.where(values, values, -1)[:, None],
        np.repeat(keys[:, None], 1 + FOLDS, axis=1),
        told * np.where(values, 1, _WEAK)[:, None],
    )
    start = positive_means(bags, answers)
    if hint is not None:
        start[:, :-1] = hint
    model = MimlAl(_SETTINGS, np.random.default_rng(0)).fit(bags, answers, start)
    weights, width = model.vectors[0] @ model.shared, bags.instances.shape[1]
    concept = Concept(weights[None, :width], weights[width:-1], float(weights[-1]))
    return Fit(concept, model.scores(bags)[np.arange(len(bags)), 1 + folds])


def choose_question(
    scores: np.ndarray, asked: np.ndarray, open_: np.ndarray, mean_count: float, rng: np.random.Generator
) -> tuple[int, int] | None:
    """The (bag, label) to ask about, by Algorithm 1, among the `open_` pairs. All are (n_bags, n_labels)."""
    values = selection.bag_value(scores, asked, mean_count)
    return selection.select_pair(values, selection.label_margin(scores), asked | ~open_, rng)
