"""A search's questions about things: MIML-AL chooses the picture, and the thing in it to show.

Until a thing has been confirmed, each reading of the examples is a label of its own, and a yes or no to
one crop settles which is meant.
"""

import numpy as np

from cbir.learning import keys, selection
from cbir.learning.bags import Bags
from cbir.learning.evidence import Evidence
from cbir.learning.mimlal import NO_KEY, Answers, MimlAl, Settings

_SETTINGS = Settings(constant_dummy=True, pull=1.0, instance_weight=0.1)
_STEPS = 10
_READINGS = 10
_LATEST = 30
_RIVALS = 2
_WEAK = 0.05
_AIM = 5.0
"""Far above the dummy label: while a reading is only a guess, a yes settles more than a no."""
_OPEN = 2
"""With more positives than this, what they share says what is meant."""
_TEMPER = 2.0


def open_readings(evidence: Evidence) -> np.ndarray:
    """The rows of the positives' things that are worth asking about: none once it is clear what is meant."""
    positives = evidence.positives.of_things
    if evidence.thing_text is not None or (positives.sizes == 1).any() or len(positives) > _OPEN:
        return np.zeros(0, np.intp)
    return keys.readings(positives, evidence.merits, _READINGS)


def _fitted(evidence: Evidence, rows: np.ndarray) -> MimlAl:
    """A label for each reading, whose key instance is the thing that it comes from."""
    positives, readings = evidence.positives.of_things, evidence.positives.of_things.instances[rows]
    negatives = evidence.negatives.of_things.take(range(len(evidence.negatives))[-_LATEST:])
    others = Bags.join([negatives, evidence.background.of_things])
    others = others.take(np.flatnonzero(others.sizes))
    bags = Bags.join([positives, others.strongest(others.dot(readings), _RIVALS)])
    values, key = np.zeros((len(bags), len(rows)), np.int8), np.full((len(bags), len(rows)), NO_KEY)
    own = positives.owner[rows], np.arange(len(rows))
    values[len(positives) :], values[own], key[own] = -1, 1, rows - positives.starts[own[0]]
    weights = np.ones(values.shape)
    weights[len(positives) + np.count_nonzero(negatives.sizes) :] = _WEAK
    scaled = 4 * readings / np.square(readings).sum(axis=1, keepdims=True)
    start = np.column_stack([scaled, np.full(len(rows), -2)])
    return MimlAl(_SETTINGS, np.random.default_rng(0)).fit(bags, Answers(values, key, weights), start, _STEPS)


def ask_readings(evidence: Evidence, rows: np.ndarray, candidates: Bags, count: int) -> list[tuple[int, int]]:
    """Up to `count` (candidate, thing) pairs. The readings take turns in proportion to their odds.

    Each asks about the candidate nearest to its dummy label (Eq. 2), and shows that one's key instance.
    """
    model = _fitted(evidence, rows)
    margins, key = selection.label_margin(model.scores(candidates) - _AIM), model.key_instances(candidates)
    odds, turns, chosen = (
        np.exp((evidence.merits[rows] - evidence.merits[rows].max()) / _TEMPER),
        np.ones(len(rows)),
        [],
    )
    for _ in range(min(count, len(candidates))):
        label = int((odds / turns).argmax())
        bag = int(margins[:, label].argmin())
        margins[bag], turns[label] = np.inf, turns[label] + 2
        chosen.append((bag, int(key[bag, label])))
    return chosen
