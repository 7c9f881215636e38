"""A concept's results in a corpus: their order, the line among them, and their boxes.

The page, the exports and Python all read these. Copies stand together, at the score of the best of them, so
that no line parts them.
"""

import threading
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cbir.concepts.ranker import DEPTH, Ranker
from cbir.ranking.corpus import Ranking
from cbir.ranking.hits import Hit
from cbir.storage import pictures
from cbir.storage.pictures import Ids

_ROUNDING, _HAIR = 1e-4, 1e-9


class Place(NamedTuple):
    """A picture and its near copies share a place, with the original first."""

    score: float
    ids: list[int]


class Walk(NamedTuple):
    """These are the places given out so far, and their pictures. Moving the line leaves them as they are."""

    lock: threading.Lock
    places: list[Place]
    seen: set[int]


class Results:
    """The matches are the yeses and what scores above `line` or, if `top` is set, so many in all."""

    def __init__(
        self,
        ranker: Ranker,
        walk: Walk,
        copies: Callable[[list[int]], dict[int, list[int]]],
        line: float,
        top: int | None,
    ) -> None:
        self.ranker, self.corpus, self._copies, self._line, self._top = (
            ranker,
            ranker.corpus,
            copies,
            line,
            top,
        )
        self._lock, self._places, self._seen = walk

    @cached_property
    def line(self) -> float:
        if self._top is None:
            return self._line
        count = max(0, self._top - len(self.ranker.yes_inside))
        if not (places := self.places(count + 1)):
            return 0.0
        above = min(
            int(np.searchsorted(np.cumsum([0] + [len(each.ids) for each in places]), count)), len(places)
        )
        # The line lies halfway between two places, where rounding moves neither across it.
        scores = [places[0].score + _ROUNDING, *(each.score for each in places), places[-1].score - _ROUNDING]
        return (scores[above] + scores[above + 1]) / 2

    def placed(self, ids: list[int]) -> dict[int, list[int]]:
        """Return each picture with those of its copies that are unmarked and in scope."""
        groups = self._copies(ids)
        free = set(self.corpus.among(list(groups)).tolist()).difference(self.ranker.marked)
        return {
            each: [copy for copy in groups.get(each, [each]) if copy == each or copy in free] for each in ids
        }

    def places(self, count: int) -> list[Place]:
        """Return the first `count`. Once given they stay, so that pages join up whatever comes later."""
        places, seen = self._places, self._seen
        while (wanted := count - len(places)) > 0:
            # Past the first page the depth doubles, or each page would rank anew.
            depth = len(seen) + wanted
            ranking = self.ranker.unmarked(1 << depth.bit_length() if depth > 2 * DEPTH else depth)
            fresh = ranking.without(list(seen)).take(slice(wanted))
            if not len(fresh.ids):
                break
            placed = self.placed(fresh.ids.tolist())
            with self._lock:
                for picture, score in zip(fresh.ids.tolist(), fresh.scores.tolist(), strict=True):
                    if picture not in seen:
                        places.append(Place(score, [each for each in placed[picture] if each not in seen]))
                        seen.update(placed[picture])
        return places[:count]

    def matches(self, line: float | None = None) -> dict[int, float | None]:
        """Return the yeses and the pictures above the line. Each that has copies comes with their score."""
        above = self.ranker.above(self.line if line is None else line)
        found: dict[int, float | None] = dict.fromkeys(
            [*self.ranker.yes_inside.tolist(), *above.ids.tolist()]
        )
        return found | self.shared_scores(above)

    def count(self) -> int:
        """Estimate how many pictures match. Once the line has been moved, the count is exact."""
        return len(self.matches()) if self.line else self.ranker.likely(0)

    def shared_scores(self, ranking: Ranking) -> dict[int, float]:
        """Give those of some unmarked pictures that have copies, and the copies, the best of their scores.

        Each lesser copy's is a hair lower, so that the original comes first.
        """
        placed, shared = self.placed(ranking.ids.tolist()), dict[int, float]()
        for picture, score in zip(ranking.ids.tolist(), ranking.scores.tolist(), strict=True):
            if len(placed[picture]) > 1 and picture not in shared:
                shared |= {copy: score - i * _HAIR for i, copy in enumerate(placed[picture])}
        return shared

    def count_through(self, picture: int) -> int:
        """Return how many matches there are if a picture is the last of them."""
        score, count = float(self.ranker.scores([picture])[0]), DEPTH
        while len(places := self.places(count)) == count and places[-1].score > score - _ROUNDING:
            count *= 2
        own = (i + 1 for i, place in enumerate(places) if picture in place.ids)
        above = places[: next(own, sum(place.score >= score for place in places))]
        return sum(len(place.ids) for place in above) + len(self.ranker.yes_inside)

    def hits(self, ids: Ids | Mapping[int, float | None], line: float | None = None) -> list[Hit]:
        """Return a hit for each file that holds one of the pictures, in their order.

        A mapping gives a picture, and so its best box, another score than its own.
        """
        scores = ids if isinstance(ids, Mapping) else dict.fromkeys(np.asarray(ids, np.int64).tolist())
        wanted, found = list(scores), []
        holders, rows = self.corpus.holders(wanted), pictures.rows(self.corpus.db, wanted)
        seen = self.ranker.objects(wanted, self.line if line is None else line)
        for picture, (boxes, own, part) in zip(wanted, seen, strict=True):
            own = own if (shared := scores[picture]) is None else [shared, *own[1:]]
            _, digest, width, height, _ = rows[picture]
            for file in holders.get(picture, []):
                found.append(Hit(file.path, own[0], boxes[0], boxes, digest, width, height, part, own))
        return found


def best_first(hits: list[Hit]) -> list[Hit]:
    """Sort hits, and keep one for each file. Ties go by size and content, so indexing order does not show."""
    first: dict[str, Hit] = {}
    for hit in sorted(hits, key=lambda hit: (-hit.score, -hit.width * hit.height, hit.picture)):
        first.setdefault(hit.path, hit)
    return list(first.values())
