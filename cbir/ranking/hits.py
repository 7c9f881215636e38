"""Pictures as a search hands them back."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from cbir.boxes import Box
from cbir.images import Region
from cbir.storage import files, pictures
from cbir.storage.database import Database
from cbir.storage.files import PathLike
from cbir.storage.labels import AnswerRow
from cbir.storage.searches import MarkRow


@dataclass(frozen=True)
class Hit:
    """A file, its score (above 0 is a likely match), and the part of it that matched.

    `picture` names its content, so copies share it. `width` and `height` are of the upright picture.
    """

    path: str
    score: float
    box: Box
    picture: str
    width: int = field(repr=False)
    height: int = field(repr=False)
    region: Region = field(repr=False, compare=False)


@dataclass(frozen=True)
class Mark:
    """What was said of a picture. `path` is None when no indexed file holds it, as for an upload."""

    picture: str
    path: str | None
    verdict: str
    box: Box | None
    width: int = field(repr=False)
    height: int = field(repr=False)


def hits_for(
    db: Database, ids: np.ndarray, scores: np.ndarray, regions: list[Region], within: PathLike | None
) -> list[Hit]:
    """A hit for each file below `within` that holds one of the pictures."""
    holders, rows = files.holding(db, ids, within), pictures.rows(db, ids)
    found = []
    for picture, score, region in zip(ids.tolist(), scores.tolist(), regions, strict=True):
        row = rows[picture]
        for file in holders.get(picture, []):
            found.append(Hit(file.path, score, region.box, row.digest, row.width, row.height, region))
    return found


def marks_for(db: Database, said: Sequence[MarkRow | AnswerRow]) -> list[Mark]:
    ids = [each.picture for each in said]
    rows = pictures.rows(db, ids)
    paths = {picture: holders[0].path for picture, holders in files.holding(db, ids).items()}
    return [
        Mark(row.digest, paths.get(row.id), each.verdict, each.box, row.width, row.height)
        for each, row in zip(said, map(rows.__getitem__, ids), strict=True)
    ]
