"""MIML-AL for a collection that has no fully labelled bag."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cbir.learning import odds, selection
from cbir.learning.bags import Bags
from cbir.learning.detection import Detector, Told
from cbir.learning.mimlal import Answers, MimlAl, Settings, positive_means
from cbir.learning.mpdd import Concept

MOST_BACKGROUND = 500
_USUAL = odds.Usual(slopes=(7.0,), shift=0.0, trust=(4.0, 1.0))
_MIXES = np.array([[0.55, 0.6, 0.2], [0.15, 1.0, 0.4]])
"""The usual weights of regions and of things, and the shift: where no yes is boxed, and where all are."""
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
    folds, lack = odds.folds(len(bags)), _one_sidedness(yes, no)
    # A model for each fold costs little more than one alone, as they all share each pass over the bags.
    told = odds.told(folds)
    answers = Answers(
        told * np.where(values, values, -1)[:, None], np.repeat(keys[:, None], told.shape[1], axis=1)
    )
    start, width = positive_means(bags, answers), bags.instances.shape[1]
    faint = _unlike(_concept(start[0], width).scores(bags), values) * np.clip(0.1 * lack, 0.03, 0.5)
    answers = replace(answers, weights=told * np.where(values, 1, faint)[:, None])
    if hint is not None:
        start[:, :-1] = hint
    settings = replace(_SETTINGS, pull=_MANY_NOES / max(int((values < 0).sum()), _MANY_NOES))
    model = MimlAl(settings, np.random.default_rng(0)).fit(bags, answers, start)
    held_out = model.scores(bags)[np.arange(len(bags)), 1 + folds]
    (factor,), offset = odds.calibration(
        held_out[:, None], values > 0, _trust(held_out, values, counts), _USUAL
    )
    return _scaled(Fit(_concept(model.vectors[0] @ model.shared, width), held_out), factor, offset)


def with_things(
    fit: Fit, detector: Detector, best: np.ndarray, told: Told, values: np.ndarray, counts: np.ndarray
) -> Fit:
    """Adds a bag's best thing to its score, each part weighed by how well it tells the answers.

    best: (n_bags,) held out, as from `fit_detector`.
    """
    both, detailed = np.column_stack([fit.held_out, best]), told.things.sizes > 0
    unboxed = told.unboxed.sum() / max(1, (detailed & (values > 0)).sum())
    *slopes, shift = (np.array([unboxed, 1 - unboxed]) @ _MIXES).tolist()
    usual = odds.Usual(tuple(slopes), shift, trust=(2.0, 2.0))
    trust = _trust(both @ slopes, values, counts) * detailed
    (regions, things), offset = odds.calibration(both, values > 0, trust, usual)
    concept, held_out = _scaled(fit, regions, offset)
    bias, point = concept.bias + things * detector.bias, things * detector.point[None]
    return Fit(
        replace(concept, bias=bias, things=point, coarse=fit.concept),
        np.where(detailed, held_out + things * best, fit.held_out),
    )


def _scaled(fit: Fit, factor: float, offset: float) -> Fit:
    concept = fit.concept
    scaled = Concept(factor * concept.points, factor * concept.whole, factor * concept.bias + offset)
    return Fit(scaled, factor * fit.held_out + offset)


def _concept(weights: np.ndarray, width: int) -> Concept:
    return Concept(weights[None, :width], weights[width:-1], float(weights[-1]))


def _unlike(scores: np.ndarray, values: np.ndarray) -> np.ndarray:
    return odds.unlike(scores, scores[values > 0], values == 0, 1.5)


def _trust(held_out: np.ndarray, values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each bag's weight in calibration. A lone yes, held out, leaves nothing to learn from."""
    yes, no = counts[values > 0].sum(), counts[values < 0].sum()
    faint = _unlike(held_out, values) * min(0.3 * _one_sidedness(yes, no), 0.5)
    return np.where(values, counts, faint) * (yes > 1)


def margins(scores: np.ndarray, yeses: np.ndarray | int) -> np.ndarray:
    """Eq. 2, from a little above the line: with few yeses, another one teaches more than a "no"."""
    return selection.label_margin(scores - _AIM / np.sqrt(np.maximum(yeses, 1)))
