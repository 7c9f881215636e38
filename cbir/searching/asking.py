"""Which pictures a search asks about, and which part of each it shows."""

from cbir.core.boxes import Box
from cbir.features.thing_records import thing_boxes
from cbir.learning import questions, thing_questions
from cbir.learning.evidence import Evidence
from cbir.ranking.ranker import Ranker
from cbir.storage import things
from cbir.storage.pictures import Ids

_NEAREST = 6
"""Candidates for each reading."""


def questions_for(ranker: Ranker, evidence: Evidence, count: int, done: Ids) -> dict[int, Box | None]:
    """Up to `count` pictures. Without a box, a question is about the part that matches best."""
    chosen, corpus = dict[int, Box | None](), ranker.corpus
    if (
        count
        and evidence.positives.things is not None
        and len(rows := thing_questions.open_readings(evidence))
    ):
        readings = evidence.positives.of_things.instances[rows]
        ids = corpus.holding_likes(readings, max(count, _NEAREST), [*done, *ranker.marked])
        if len(ids):
            for bag, thing in thing_questions.ask_readings(evidence, rows, corpus.bags(ids).of_things, count):
                boxes = thing_boxes(things.read(corpus.db, ids[[bag]]).records)
                chosen[int(ids[bag])] = Box(*boxes[thing].tolist())
    if left := count - len(chosen):
        found = ranker.candidates(left, [*done, *chosen])
        ids, scores = found.take(questions.worth_asking(evidence, found.scores, left))
        picks = questions.choose_questions(evidence, scores, corpus.bags.wholes(ids), left)
        chosen |= dict.fromkeys(ids[picks].tolist())
    return chosen
