"""A search's results as a person pages through them, with duplicates folded away."""

from cbir.browsing.duplicates import Duplicates, Fold, Group
from cbir.ranking.scope import Within
from cbir.searching.search import Search
from cbir.storage.database import Database

_SPARE = 10


class Listing:
    def __init__(self, db: Database) -> None:
        self._duplicates = Duplicates(db)

    def unmarked(self, search: Search, within: Within, fold: Fold, count: int) -> list[Group]:
        """The best `count` groups of the pictures that have no yes or no."""
        depth = count + _SPARE
        while count:
            hits = search.unmarked(depth, within)
            groups = self._duplicates.fold(hits, fold)
            if len(groups) >= count or len(hits) < depth:
                return groups[:count]
            depth *= 2
        return []
