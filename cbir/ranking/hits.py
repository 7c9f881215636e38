"""Pictures as a search hands them back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cbir.core.boxes import Box
from cbir.core.moments import time_of
from cbir.features.outline import Part
from cbir.ranking.corpus import Corpus
from cbir.storage import files, pictures, whereabouts
from cbir.storage.database import Database
from cbir.storage.marks import MarkRow


@dataclass(frozen=True)
class Hit:
    """A file, its score (above 0 is a likely match), and the part of it that matched.

    `boxes` are all the objects that match, each with one of `scores`, and `box` is the best.
    `picture` names its content, so copies share it. `width` and `height` are of the upright picture.
    """

    path: str
    score: float
    box: Box
    boxes: list[Box] = field(repr=False, hash=False)
    picture: str
    width: int = field(repr=False)
    height: int = field(repr=False)
    region: Part = field(repr=False, compare=False)
    scores: list[float] = field(repr=False, hash=False)

    @property
    def time(self) -> float | None:
        """Seconds into a video; None for a still."""
        return time_of(self.path)


@dataclass(frozen=True)
class Mark:
    """What was said of a picture. `path` is None when no indexed file holds it, as for an upload.

    `last_path` is then where it was, if its file has gone or changed. `boxes` are instances, and `refused`
    are boxes that are not; where only that is known, the verdict is "open". A picture is `settled` when
    its boxes are `complete`, or it is known to have none.
    """

    picture: str
    path: str | None
    verdict: str
    box: Box | None
    boxes: tuple[Box, ...] = field(repr=False)
    width: int = field(repr=False)
    height: int = field(repr=False)
    complete: bool = field(repr=False)
    last_path: str | None
    refused: tuple[Box, ...] = field(repr=False)
    settled: bool = field(repr=False)

    @property
    def time(self) -> float | None:
        return time_of(self.path)


def marks_for(db: Database, said: Sequence[MarkRow], corpus: Corpus | None = None) -> list[Mark]:
    """With a corpus, only the marks on its pictures."""
    if corpus:
        inside = set(corpus.among([each.picture for each in said]).tolist())
        said = [each for each in said if each.picture in inside]
    ids = [each.picture for each in said]
    rows, held = pictures.rows(db, ids), corpus.holders(ids) if corpus else files.holding(db, ids)
    paths = {picture: holders[0].path for picture, holders in held.items()}
    last_paths = whereabouts.last_paths(db, set(ids) - paths.keys())
    return [
        Mark(
            row.digest,
            paths.get(row.id),
            each.verdict,
            each.box,
            each.boxes,
            row.width,
            row.height,
            each.complete,
            last_paths.get(row.id),
            each.refused,
            each.settled,
        )
        for each, row in zip(said, map(rows.__getitem__, ids), strict=True)
    ]
