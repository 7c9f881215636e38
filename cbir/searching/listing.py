"""A search's results as a person pages through them, with duplicates folded away."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from cbir.core.moments import time_of
from cbir.ranking.hits import Hit
from cbir.ranking.ranker import Ranker
from cbir.ranking.scope import Within
from cbir.ranking.threads import one_thread
from cbir.searching.order import Place
from cbir.searching.search import Search
from cbir.storage import pictures
from cbir.storage.database import Database

Fold = Literal["none", "exact", "near"]


@dataclass
class Group:
    """The best of some look-alikes. `exact` files hold the very same pixels; `near` ones a changed copy."""

    best: Hit
    exact: list[Hit] = field(default_factory=list)
    near: list[Hit] = field(default_factory=list)


class Listing:
    def __init__(self, db: Database) -> None:
        self._db = db

    @one_thread
    def unmarked(
        self, search: Search, within: Within, fold: Fold, offset: int, n: int
    ) -> tuple[list[Group], bool]:
        """A page of the pictures that have no yes or no, and whether there are more."""
        ranker, places = _by_video(search, within, offset + n + 1)
        # A row is a score, the pictures that it shows, and which of the first one's files, if only one.
        rows: list[tuple[float, list[int], int | None]] = [(score, ids, None) for score, ids in places]
        if fold != "near":
            rows = [(score, [each], None) for score, ids, _ in rows for each in ids]
        if fold == "none":
            holders = ranker.corpus.holders([ids[0] for _, ids, _ in rows])
            rows = [(score, ids, i) for score, ids, _ in rows for i in range(len(holders.get(ids[0], [])))]
        page = rows[offset : offset + n]
        shown = pictures.rows(self._db, [each for _, ids, _ in page for each in ids])
        files: dict[str, list[Hit]] = {row.digest: [] for row in shown.values()}
        for hit in ranker.hits(np.array(list(shown), np.int64)):
            files[hit.picture].append(hit)
        groups = []
        for score, ids, only in page:
            own, *near = ([replace(hit, score=score) for hit in files[shown[each].digest]] for each in ids)
            if own := own if only is None else own[only : only + 1]:
                groups.append(Group(own[0], own[1:], [hit for hits in near for hit in hits]))
        return groups, len(rows) > offset + n


def _by_video(search: Search, within: Within, count: int) -> tuple[Ranker, list[Place]]:
    """The first `count` places, where a video has only that of its best frame."""
    depth = count
    while True:
        ranker, places = search.places(depth, within)
        holders, shown, kept = ranker.corpus.holders([each for _, ids in places for each in ids]), set(), []
        for score, ids in places:
            own = []
            for picture in ids:
                paths = [file.path for file in holders.get(picture, [])]
                if any(time_of(path) is None or path not in shown for path in paths):
                    own.append(picture)
                    shown.update(paths)
            kept += [Place(score, own)] if own else []
        if len(kept) >= count or len(places) < depth:
            return ranker, kept[:count]
        depth *= 2
