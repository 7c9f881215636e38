"""The order in which a search's unmarked pictures are shown, and where its line falls among them.

Copies stand together, at the score of the best of them, so that no line parts them.
"""

import threading
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from cbir.duplicates.copies import Duplicates
from cbir.ranking.corpus import Ranking
from cbir.ranking.ranker import DEPTH, Ranker

_ROUNDING, _HAIR = 1e-4, 1e-9


class Place(NamedTuple):
    """A picture and its near copies, the largest first."""

    score: float
    ids: list[int]


class Order:
    def __init__(self, duplicates: Duplicates) -> None:
        self._duplicates, self._lock = duplicates, threading.Lock()
        self._walks: WeakKeyDictionary[Ranker, tuple[list[Place], set[int]]] = WeakKeyDictionary()

    def copies(self, ids: list[int]) -> dict[int, list[int]]:
        return self._duplicates.groups(ids)

    def placed(self, ranker: Ranker, ids: list[int]) -> dict[int, list[int]]:
        """Each picture with those of its copies that are unmarked and in scope."""
        groups = self.copies(ids)
        free = set(ranker.corpus.among(list(groups)).tolist()).difference(ranker.marked)
        return {
            each: [copy for copy in groups.get(each, [each]) if copy == each or copy in free] for each in ids
        }

    def places(self, ranker: Ranker, count: int) -> list[Place]:
        """The first `count`. Once given they stay, so pages join up even if a deeper ranking differs."""
        with self._lock:
            places, seen = self._walks.setdefault(ranker, ([], set()))
        while (wanted := count - len(places)) > 0:
            # Past the first page the depth doubles, or each page would rank anew.
            depth = len(seen) + wanted
            ranking = ranker.unmarked(1 << depth.bit_length() if depth > 2 * DEPTH else depth)
            fresh = ranking.without(list(seen)).take(slice(wanted))
            if not len(fresh.ids):
                break
            placed = self.placed(ranker, fresh.ids.tolist())
            with self._lock:
                for picture, score in zip(fresh.ids.tolist(), fresh.scores.tolist(), strict=True):
                    if picture not in seen:
                        places.append(Place(score, [each for each in placed[picture] if each not in seen]))
                        seen.update(placed[picture])
        return places[:count]

    def matches(self, ranker: Ranker, line: float) -> dict[int, float | None]:
        """The pictures marked yes, and those above the line. Each that has copies has their score."""
        found: dict[int, float | None] = dict.fromkeys(ranker.matches(line).tolist())
        above = ranker.unmarked(0)
        return found | self.shared_scores(ranker, above.take(above.scores > line))

    def shared_scores(self, ranker: Ranker, ranking: Ranking) -> dict[int, float]:
        """For those of some unmarked pictures that have copies, and the copies: the best of their scores.

        Each lesser copy's is a hair lower, so that the original comes first.
        """
        placed, shared = self.placed(ranker, ranking.ids.tolist()), dict[int, float]()
        for picture, score in zip(ranking.ids.tolist(), ranking.scores.tolist(), strict=True):
            if len(placed[picture]) > 1 and picture not in shared:
                shared |= {copy: score - i * _HAIR for i, copy in enumerate(placed[picture])}
        return shared

    def line_under_top(self, ranker: Ranker, top: int) -> float:
        """The line that makes `top` matches, or the few more that are their copies or are marked yes."""
        count = max(0, top - len(ranker.yes_inside))
        if not (places := self.places(ranker, count + 1)):
            return 0.0
        above = min(
            int(np.searchsorted(np.cumsum([0] + [len(each.ids) for each in places]), count)), len(places)
        )
        # Halfway between two places, where rounding moves neither across it.
        scores = [places[0].score + _ROUNDING, *(each.score for each in places), places[-1].score - _ROUNDING]
        return (scores[above] + scores[above + 1]) / 2

    def count_through(self, ranker: Ranker, picture: int) -> int:
        """How many matches there are if a picture is the last."""
        score, count = float(ranker.concept.scores(ranker.corpus.bags([picture]))[0]), DEPTH
        while len(places := self.places(ranker, count)) == count and places[-1].score > score - _ROUNDING:
            count *= 2
        own = (i + 1 for i, place in enumerate(places) if picture in place.ids)
        above = places[: next(own, sum(place.score >= score for place in places))]
        return sum(len(place.ids) for place in above) + len(ranker.yes_inside)
