"""Whether more answers would still change a search's matches."""

import numpy as np

from cbir.concepts.results import Results
from cbir.storage.marks import MarkRow

RECENT = 6
"""So many of the latest answers are judged."""
_FEWEST = 12
_FEWEST_YESES, _PLENTY = 5, 30
"""With few yeses, a search that has not yet found its way stands still too."""
_MOST_CHANGED = 0.04


def can_tell(said: list[MarkRow]) -> bool:
    """Of a search's yeses and noes."""
    taught = sum(mark.relevant for mark in said) >= _FEWEST_YESES or len(said) >= _PLENTY
    return taught and len(said) >= _FEWEST and any(mark.relevant for mark in said[:-RECENT])


def is_settled(before: Results, now: Results) -> bool:
    """Tell whether hardly any picture has crossed the line. A sample stands for a large corpus."""
    old, new = (results.ranker.candidates(1, []) for results in (before, now))
    _, in_old, in_new = np.intersect1d(old.ids, new.ids, return_indices=True)
    was, still = old.scores[in_old] > before.line, new.scores[in_new] > now.line
    surprises = int((np.isin(old.ids, now.ranker.yes) & (old.scores <= before.line)).sum())
    matches = int((was | still).sum()) + len(now.ranker.yes_inside)
    return int((was != still).sum()) + surprises <= max(1, _MOST_CHANGED * matches)
