"""A search's results as a person pages through them: filtered, with duplicates folded away."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cbir.browsing.duplicates import Duplicates, Fold, Group
from cbir.ranking.hits import Hit

if TYPE_CHECKING:
    from cbir.collection import Collection
    from cbir.searching.search import Search

_SPARE = 10
_MOST_PASSED_OVER = 3000
"""A filter that hardly anything passes must not turn a page into a scan of the whole collection."""


@dataclass(frozen=True)
class Filters:
    """Only files below `folder`, and only pictures that have `label`."""

    folder: str | None = None
    label: str | None = None
    fold: Fold = "near"


class Listing:
    def __init__(self, collection: "Collection") -> None:
        self._collection = collection
        self._duplicates = Duplicates(collection.db)

    def unmarked(self, search: "Search", filters: Filters, count: int) -> list[Group]:
        """The best `count` groups of the pictures that have no yes or no."""
        depth = count + _SPARE
        while count:
            hits = search.unmarked(depth, filters.folder)
            groups = self._duplicates.fold(self._labelled(hits, filters), filters.fold)
            if len(groups) >= count or len(hits) < depth or depth > 2 * count + _MOST_PASSED_OVER:
                return groups[:count]
            depth *= 2
        return []

    def matches(self, search: "Search", filters: Filters) -> list[Hit]:
        """Every matching file; copies are not folded."""
        return self._labelled(search.matches(filters.folder), filters)

    def _labelled(self, hits: list[Hit], filters: Filters) -> list[Hit]:
        return hits if filters.label is None else self._collection.labelling().having(filters.label, hits)
