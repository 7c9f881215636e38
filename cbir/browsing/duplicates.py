"""Tells which of some results show the same picture."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

import cv2
import numpy as np

from cbir.ranking.hits import Hit
from cbir.reading.decode import decode
from cbir.storage import pictures
from cbir.storage.database import Database
from cbir.storage.pictures import PictureRow

Fold = Literal["none", "exact", "near"]

# Copies at a quarter of the size or JPEG quality 40 differ in up to 12 bits. Different photographs differ in
# 80 or more, and pages of text under one letterhead in 28 or more.
_MOST_BITS = 16
# Plain pictures (one colour, a gradient, a speck on white) share fingerprints, so the colours must agree too.
_SKETCH_SIDE = 24
_MOST_LOCAL_CHANGE = 36
_MOST_MEAN_CHANGE = 6


@dataclass
class Group:
    """The best of some look-alikes. `exact` files hold the very same pixels; `near` ones a changed copy."""

    best: Hit
    exact: list[Hit] = field(default_factory=list)
    near: list[Hit] = field(default_factory=list)


class Duplicates:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._sketch = lru_cache(4000)(self._draw)

    def fold(self, hits: Iterable[Hit], fold: Fold) -> list[Group]:
        """Group the hits, keeping their order. "near" folds exact copies as well."""
        if fold == "none":
            return [Group(hit) for hit in hits]
        groups: dict[str, Group] = {}
        for hit in hits:
            if hit.picture in groups:
                groups[hit.picture].exact.append(hit)
            else:
                groups[hit.picture] = Group(hit)
        return self._fold_near(groups) if fold == "near" and groups else list(groups.values())

    def _fold_near(self, groups: dict[str, Group]) -> list[Group]:
        rows = pictures.by_digest(self._db, groups)
        prints = np.frombuffer(b"".join(row.fingerprint for row in rows), np.uint64).reshape(len(rows), -1)
        leads = np.zeros(len(rows), bool)
        for i, row in enumerate(rows):
            close = leads[:i] & (np.bitwise_count(prints[:i] ^ prints[i]).sum(axis=1) <= _MOST_BITS)
            lead = next((rows[j] for j in np.flatnonzero(close) if self._alike(rows[j], row)), None)
            if lead:
                groups[lead.digest].near += [groups[row.digest].best, *groups[row.digest].exact]
            leads[i] = lead is None
        return [groups[rows[i].digest] for i in np.flatnonzero(leads)]

    def _alike(self, one: PictureRow, other: PictureRow) -> bool:
        if not 0.95 < one.width * other.height / (one.height * other.width) < 1.05:
            return False
        change = cv2.absdiff(self._sketch(one.id), self._sketch(other.id))
        return bool(change.max() <= _MOST_LOCAL_CHANGE and change.mean() <= _MOST_MEAN_CHANGE)

    def _draw(self, picture: int) -> np.ndarray:
        pixels = decode(pictures.thumbnail(self._db, picture)).pixels
        return cv2.resize(pixels, (_SKETCH_SIDE, _SKETCH_SIDE), interpolation=cv2.INTER_AREA)
