"""A search's results as a person pages through them, with duplicates folded away."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np

from cbir.concepts.results import Place, Results
from cbir.core.moments import time_of
from cbir.ranking.hits import Hit
from cbir.ranking.scope import Within
from cbir.ranking.threads import one_thread
from cbir.searching.search import Search
from cbir.storage import files, pictures
from cbir.storage.database import Database
from cbir.storage.files import FileRow

Fold = Literal["none", "exact", "near"]


@dataclass
class Group:
    """One result stands for its copies: `exact` files hold the same pixels, and `near` ones a re-save."""

    best: Hit
    exact: list[Hit] = field(default_factory=list)
    near: list[Hit] = field(default_factory=list)


class _Row(NamedTuple):
    """A result is shown by its first file, and the other files are folded under it."""

    score: float
    files: list[FileRow]


class Listing:
    def __init__(self, db: Database) -> None:
        self._db = db

    @one_thread
    def unmarked(
        self, search: Search, within: Within, fold: Fold, offset: int, n: int
    ) -> tuple[list[Group], bool]:
        """Return a page of the pictures that have no yes or no, and whether there are more."""
        depth = offset + n + 1
        while True:
            results, places = search.places(depth, within)
            rows = list(self._rows(results, places, fold))
            if len(rows) > offset + n or len(places) < depth:
                return self._groups(results, rows[offset : offset + n]), len(rows) > offset + n
            depth *= 2  # Some of the places were frames of one video.

    def _rows(self, results: Results, places: list[Place], fold: Fold) -> Iterator[_Row]:
        """Give each video one row, at its best frame.

        Videos that share a frame may differ in all the others, so only those with the same bytes fold.
        """
        holders = results.corpus.holders([each for place in places for each in place.ids])
        frames = [file.id for held in holders.values() for file in held if time_of(file.path) is not None]
        videos, shown = files.contents(self._db, frames), set[str]()
        for score, ids in places:
            folded: dict[object, list[FileRow]] = {}
            for file in (file for each in ids for file in holders.get(each, [])):
                if file.path not in shown:
                    shown.add(file.path)
                    keys = {"none": file.id, "exact": file.picture, "near": None}
                    folded.setdefault((videos.get(file.id), keys[fold]), []).append(file)
            yield from (_Row(score, each) for each in folded.values())

    def _groups(self, results: Results, rows: list[_Row]) -> list[Group]:
        shown = pictures.rows(self._db, [file.picture for row in rows for file in row.files])
        ids = {row.digest: row.id for row in shown.values()}
        hits = {(ids[hit.picture], hit.path): hit for hit in results.hits(np.array(list(shown), np.int64))}
        groups = []
        for score, held in rows:
            keys = ((file.picture, file.path) for file in held)
            if found := [replace(hits[key], score=score) for key in keys if key in hits]:
                exact = [hit for hit in found[1:] if hit.picture == found[0].picture]
                groups.append(Group(found[0], exact, found[1 + len(exact) :]))
        return groups
