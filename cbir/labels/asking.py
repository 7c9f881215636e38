"""Which question to ask next: Algorithm 1 of MIML-AL, among the least sure pictures of the weaker labels."""

import numpy as np

from cbir.labels.model import LabelModel
from cbir.learning import selection
from cbir.learning.labels import margins
from cbir.ranking.corpus import Corpus

_SAMPLE = 300
_NEAR_BOUNDARY = 5
_PATIENCE = 3


def next_question(models: list[LabelModel], corpus: Corpus, only: int | None) -> tuple[int, int] | None:
    """A picture, and a label's place in `models`. The weaker a label, the more often it is in the running."""
    rng = np.random.default_rng(sum(len(model.asked) for model in models))
    needs = np.array([_need(model, corpus) if only in (None, i) else 0 for i, model in enumerate(models)])
    if not needs.any():
        return None
    unsure = {
        i: _unsure(models[i], corpus) for i in np.flatnonzero(needs > rng.random() * needs.max()).tolist()
    }
    ids = np.array(list(dict.fromkeys(np.concatenate(list(unsure.values())).tolist())), np.int64)
    bags = corpus.bags(ids)
    scores = np.column_stack([model.scores(ids, bags) for model in models])
    asked = np.column_stack([np.isin(ids, model.asked) for model in models])
    closed = np.column_stack([~np.isin(ids, unsure.get(i, [])) for i in range(len(models))])
    usual = np.column_stack([model.decided(*model.census(corpus).take(slice(_SAMPLE))) for model in models])
    values = selection.bag_value(scores, asked, selection.mean_label_count(np.zeros_like(usual), usual))
    yeses = np.array([len(model.lesson.yes) for model in models])
    chosen = selection.select_pair(values, margins(scores, yeses), closed, rng)
    return chosen and (int(ids[chosen[0]]), chosen[1])


def _need(model: LabelModel, corpus: Corpus) -> float:
    """Above 0 unless there is nothing left to ask."""
    progress = model.progress(corpus)
    if progress.yes + progress.no + progress.skipped >= corpus.size:
        return 0
    if not model.taught:  # It needs a first yes most of all, unless there is none to find.
        return _PATIENCE / (_PATIENCE + len(model.asked))
    f1 = 2 * progress.precision * progress.recall / max(progress.precision + progress.recall, 1e-9)
    return (1.01 - f1) ** 2


def _unsure(model: LabelModel, corpus: Corpus) -> np.ndarray:
    skipped = [row.picture for row in model.answers if row.verdict in ("skip", "open")]
    ids, scores = model.lesson.ranker(corpus).candidates(_NEAR_BOUNDARY, skipped)
    nearness = margins(model.decided(ids, scores), len(model.lesson.yes))
    return ids[np.argsort(nearness, kind="stable")[:_NEAR_BOUNDARY]]
