"""MIML-AL for a collection that has no fully labelled bag."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cbir.learning import selection
from cbir.learning.bags import Bags
from cbir.learning.mimlal import Answers, MimlAl, Settings, positive_means
from cbir.learning.mpdd import Concept
from cbir.learning.odds import calibration

MOST_BACKGROUND = 500
_FOLDS = 4
_SETTINGS = Settings(constant_dummy=True, pull=1.0, instance_weight=0.1)
_AIM = 4.0
_MANY_NOES = 150
"""With more than these, a label's look-alikes are known, and its start matters less."""


class Fit(NamedTuple):
    """Scores are calibrated. held_out: (n_bags,) each bag's, from a model that was not told its answer."""

    concept: Concept
    held_out: np.ndarray


def background_size(yes: int, no: int) -> int:
    """How many random bags a label with so many answers should learn from."""
    return int(np.clip(100 * _one_sidedness(yes, no), 100, MOST_BACKGROUND))


def _one_sidedness(yes: float, no: float) -> float:
    """Random bags stand in for the noes that nobody gave, so they count for more the fewer there are."""
    return yes / (10 + no)


def fit_label(
    bags: Bags, values: np.ndarray, keys: np.ndarray, counts: np.ndarray, hint: np.ndarray | None
) -> Fit:
    """values, keys: (n_bags,) as in `Answers`; a bag with no answer is a random one, and a faint "no".

    counts: (n_bags,) how many answers each stands for. hint: (d + w,) a start for a label with no "yes".
    """
    yes, no = counts[values > 0].sum(), counts[values < 0].sum()
    folds, lack = np.arange(len(bags)) % _FOLDS, _one_sidedness(yes, no)
    # A model for each fold costs little more than one alone, as they all share each pass over the bags.
    told = np.column_stack([np.ones(len(bags), bool), folds[:, None] != np.arange(_FOLDS)])
    answers = Answers(
        told * np.where(values, values, -1)[:, None], np.repeat(keys[:, None], 1 + _FOLDS, axis=1)
    )
    start, width = positive_means(bags, answers), bags.instances.shape[1]
    unlike = _unlike(_concept(start[0], width).scores(bags), values)
    answers = replace(
        answers, weights=told * np.where(values, 1, unlike * np.clip(0.1 * lack, 0.03, 0.5))[:, None]
    )
    if hint is not None:
        start[:, :-1] = hint
    settings = replace(_SETTINGS, pull=_MANY_NOES / max(int((values < 0).sum()), _MANY_NOES))
    model = MimlAl(settings, np.random.default_rng(0)).fit(bags, answers, start)
    held_out = model.scores(bags)[np.arange(len(bags)), 1 + folds]
    # A lone yes, held out, leaves nothing to learn from.
    trust = np.where(values, counts, _unlike(held_out, values) * min(0.3 * lack, 0.5)) * (yes > 1)
    factor, offset = calibration(held_out, values > 0, trust)
    concept = _concept(factor * model.vectors[0] @ model.shared, width)
    return Fit(replace(concept, bias=concept.bias + offset), factor * held_out + offset)


def _concept(weights: np.ndarray, width: int) -> Concept:
    return Concept(weights[None, :width], weights[width:-1], float(weights[-1]))


def _unlike(scores: np.ndarray, values: np.ndarray) -> np.ndarray:
    """False for the random bags that are likely to have the label.

    Half of those that have it outscore the middle yes, which tells about how many they are. It errs low.
    """
    random = scores[values == 0]
    if not (len(random) and (values > 0).any()):
        return np.ones(len(scores), bool)
    share = min(1.5 * (random > np.median(scores[values > 0])).mean(), 0.5)
    return scores <= np.quantile(random, 1 - share)


def margins(scores: np.ndarray, yeses: np.ndarray | int) -> np.ndarray:
    """Eq. 2, from a little above the line: with few yeses, another one teaches more than a "no"."""
    return selection.label_margin(scores - _AIM / np.sqrt(np.maximum(yeses, 1)))
