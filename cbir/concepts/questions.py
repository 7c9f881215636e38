"""MIML-AL chooses what to ask: a concept, a picture, and the key instance to show in it.

Equation numbers are those of Huang, Gao and Chen. Each thing that an unboxed example may mean is a temporary
label, and a yes or no to one crop tells which is meant.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from cbir.concepts.models import Model
from cbir.concepts.results import Results
from cbir.core.boxes import Box
from cbir.features.outline import Thing
from cbir.features.thing_records import ThingWeights, thing_boxes
from cbir.learning import calibration, selection
from cbir.ranking.corpus import Corpus, Ranking
from cbir.ranking.hits import Hit

_AIM = 8.0
"""Margins are measured from this score over the number of yeses, since another yes teaches more than a no."""
_VARIETY = 2
"""Once there are two yeses, variety picks each question from so many unsure pictures."""
_RUNNING, _UNSURE = 8, 5
"""At most so many labels, each with so many unsure pictures, compete for one question."""
_TEMPER = 2.0


def _margins(model: Model, scores: np.ndarray) -> np.ndarray:
    """Return Eq. 2. Until a second yes, the surest pictures come first."""
    if len(model.yes) < 2:
        return np.exp(-np.logaddexp(0, scores))
    return selection.label_margin(scores - _AIM / len(model.yes))


def _unsure(model: Model, results: Results, count: int, done: Sequence[int]) -> Ranking:
    found = results.ranker.candidates(count, [*done, *(row.picture for row in model.said)])
    return found.take(np.argsort(_margins(model, found.scores - results.line), kind="stable")[:count])


def _about_meanings(model: Model, corpus: Corpus, count: int, done: list[int]) -> dict[int, Box | None]:
    """Let the meanings take turns in proportion to their odds. Each asks about its nearest thing."""
    points, odds = model.fit.meanings
    if not (count and len(points) and len(ids := corpus.holding_likes(points, count, done))):
        return {}
    things = corpus.bags.stored(ids).things
    scores = ThingWeights(points)(things.instances)
    nearness, keys = things.max(scores), things.argmax(scores)
    shares, turns, chosen = np.exp((odds - odds.max()) / _TEMPER), np.ones(len(odds)), dict[int, Box | None]()
    for _ in range(min(count, len(ids))):
        meaning = int((shares / turns).argmax())
        bag = int(nearness[:, meaning].argmax())
        nearness[bag], turns[meaning] = -np.inf, turns[meaning] + 2
        chosen[int(ids[bag])] = Box(*thing_boxes(things.instances[keys[bag, meaning]]).tolist())
    return chosen


def choose(model: Model, results: Results, count: int, done: Sequence[int] = ()) -> dict[int, Box | None]:
    """Return up to `count` pictures to ask about. One that has no box is shown with its best objects."""
    leader = _unsure(model, results, min(1, count), done).ids.tolist() if len(model.yes) < 2 else []
    chosen: dict[int, Box | None] = dict.fromkeys(leader)
    said = [*done, *chosen, *(row.picture for row in model.said)]
    chosen |= _about_meanings(model, results.corpus, count - len(chosen), said)
    if left := count - len(chosen):
        breadth = _VARIETY if len(model.yes) > 1 else 1
        ids = _unsure(model, results, breadth * left, [*done, *chosen]).ids
        if breadth > 1:
            wholes, answered = (results.corpus.bags(each).whole for each in (ids, list(model.answers)[-100:]))
            ids = ids[selection.select_varied(np.arange(len(ids)), wholes, answered, left)]
        chosen |= dict.fromkeys(ids.tolist())
    return chosen


def as_hits(results: Results, chosen: dict[int, Box | None]) -> list[Hit]:
    """Return a hit for one file of each chosen picture."""
    holders = results.corpus.holders(list(chosen))
    boxes = [box for picture, box in chosen.items() if holders.get(picture)]
    first = {hit.picture: hit for hit in reversed(results.hits(list(chosen)))}
    return [
        replace(hit, box=box, boxes=[box], scores=[hit.score], region=Thing(box)) if box else hit
        for hit, box in zip(reversed(first.values()), boxes, strict=False)
    ]


def _need(model: Model) -> float:
    """Rate how much a label would gain from an answer, by how badly its held-out answers are predicted."""
    if not model.yes:  # It needs a first yes most of all, unless there is none to find.
        return 3 / (3 + len(model.said))
    truths = np.isin(model.fit.pictures, model.yes)
    errors = np.abs(calibration.probability(model.fit.held_out) - truths).sum()
    return float((errors + 1) / (errors + 2 * len(model.yes) + 1)) ** 2


def choose_label(
    models: Sequence[Model], results: Callable[[int], Results]
) -> tuple[int, int, Box | None] | None:
    """Return a label's place among `models`, a picture and a box, by the paper's Algorithm 1.

    The weaker a label, the more often it is in the running: Eq. 2 alone never picks one that is wrongly sure.
    """
    rng = np.random.default_rng(sum(len(model.said) for model in models))
    needs = np.array([_need(model) for model in models])
    while needs.any():
        weak = np.flatnonzero(needs > rng.random() * needs.max())
        running: list[int] = rng.permutation(weak)[:_RUNNING].tolist()
        chosen = [choose(models[i], results(i), 1 if len(models[i].yes) < 2 else _UNSURE) for i in running]
        if not (ids := list(dict.fromkeys(picture for each in chosen for picture in each))):
            needs[running] = 0
            continue
        scores = np.column_stack([results(i).ranker.scores(ids) - results(i).line for i in running])
        asked = np.array([np.isin(ids, [row.picture for row in models[i].said]) for i in running]).T
        closed = np.column_stack([~np.isin(ids, list(each)) for each in chosen])
        usual = sum(results(i).ranker.likely(results(i).line) / results(i).corpus.size for i in running)
        margins = np.column_stack(
            [_margins(models[i], column) for i, column in zip(running, scores.T, strict=True)]
        )
        if pair := selection.select_pair(selection.bag_value(scores, asked, usual), margins, closed, rng):
            return running[pair[1]], ids[pair[0]], chosen[pair[1]][ids[pair[0]]]
    return None
