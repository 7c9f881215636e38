"""Relevance feedback: from a search's evidence to a concept."""

from dataclasses import replace

import numpy as np

from cbir.features.space import Space
from cbir.learning import mpdd
from cbir.learning.bags import Bags
from cbir.learning.evidence import Evidence, weighted
from cbir.learning.mpdd import Concept

LENIENCE = 0.3
"""Added to every score. Learning sees a bag's smooth maximum, which is above the true one that ranks it."""
_NEIGHBOURS = 10
_FEW_MARKS = 8
_TEXT_ANCHOR = 6


def neighbours_wanted(evidence: Evidence, collection_size: int) -> int:
    """How many of the best unmarked results should serve as weak positives, while marks are few."""
    if not len(evidence.positives):
        return min(_NEIGHBOURS, max(1, collection_size // 20))
    return min(_NEIGHBOURS, collection_size // 20) if evidence.marks < _FEW_MARKS else 0


def _stressed(bags: Bags, stress: np.ndarray) -> Bags:
    if (stress == 1).all():
        return bags
    width = bags.instances.shape[1]
    return replace(bags, rows=bags.instances * stress[:width], whole=bags.whole * stress[width:])


def _keyed(evidence: Evidence) -> Bags:
    """The positives, each cut down to its key instance where that is known.

    One picture alone cannot show what it has in common with others, so then the guess has to do.
    """
    positives = evidence.positives
    if not len(positives):
        return positives
    alone = len(positives) == 1 and evidence.text is None
    keyed = [
        focus.instance[None] if focus.boxed or alone else positives.bag(i)
        for i, focus in enumerate(evidence.focuses)
    ]
    return replace(Bags.of(keyed, positives.whole), things=positives.things)


def _start(space: Space, evidence: Evidence, positives: Bags, others: Bags, count: int) -> Concept:
    """Points at the positives' mean focus and at what else they share, moved by the words if any."""
    width, stress = others.instances.shape[1], space.stress(evidence.emphasis, evidence.boxed)
    points, whole = np.zeros((1, width), np.float32), np.zeros(others.whole.shape[1], np.float32)
    if len(positives):
        focus = np.mean([each.instance for each in evidence.focuses], axis=0)
        points = space.points_at(focus[None] * stress[:width], stress)
        # Pointing at a part says that the rest of the picture matters less.
        whole = positives.whole.mean(axis=0) * (2 - 1.5 * evidence.boxed)
        if len(open_bags := np.flatnonzero(positives.sizes > 1)) > 1:
            few, rivals = positives.take(open_bags[:20]), others.take(range(min(40, len(others))))
            points = mpdd.spread_starts(space.points_at(few.instances, stress), few, rivals, points, count)
    if evidence.text is not None:
        anchor = _TEXT_ANCHOR * evidence.text
        points, whole = points + anchor[:width], whole + anchor[width:]
    return Concept(points, whole, 0.0)


def learn(
    space: Space,
    evidence: Evidence,
    neighbours: Bags | None = None,
    points: int = mpdd.POINTS,
    things: np.ndarray | None = None,
    caution: float = 1,
) -> Concept:
    """A concept whose score is above 0 for a likely match. neighbours: see `neighbours_wanted`.

    things: (j, t) points to start from among the bags' things, which are otherwise not looked at.
    caution: how many times as hard as usual the start pulls.
    """
    stress = space.stress(evidence.emphasis, evidence.boxed)
    positives, negatives, background = (
        _stressed(bags, stress) for bags in (_keyed(evidence), evidence.negatives, evidence.background)
    )
    concept = replace(
        _start(space, evidence, positives, Bags.join([negatives, background]), points), things=things
    )
    wanted = [(positives, 1.0)]
    if neighbours is not None and len(neighbours):
        trust = 3 * (1 - min(evidence.marks, _FEW_MARKS - 1) / _FEW_MARKS)
        share = trust / (trust + len(positives))
        wanted = [(positives, 1 - share), (_stressed(neighbours, stress), share)]
    if evidence.marks < _FEW_MARKS:
        # Some of a random sample are matches, and with few marks they would push the concept away.
        order = np.argsort(concept.scores(background), kind="stable")
        background = background.take(order[: len(order) - len(order) // 10])
    bags, weights = weighted(wanted, negatives, background)
    if (weights > 0).any():
        # A start that was pointed at deserves more trust than a guess.
        pull = caution * 0.01 * (1 + evidence.boxed)
        concept = mpdd.Density(bags, np.sign(weights), np.abs(weights), concept, space.squares, pull).climb()
    width = concept.points.shape[1]
    return Concept(
        concept.points * stress[:width],
        concept.whole * stress[width:],
        concept.bias + LENIENCE,
        concept.things,
        emphasised=evidence.emphasis != "subject",
    )
