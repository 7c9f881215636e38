"""Fitted models. They are derived from the answers, and can always be made again."""

import io
from collections.abc import Callable

import numpy as np

from cbir.storage import files, things
from cbir.storage.database import Database
from cbir.storage.spaces import Arrays

_GROWTH = 0.25
"""A model stays until the collection, or its detailed part, has changed by this share."""


def kept(db: Database, concept: int, by_things: bool, stamp: bytes, fit: Callable[[], Arrays]) -> Arrays:
    """Return a model's arrays, which `fit` makes unless some concept has them under this stamp."""
    now = files.count_pictures(db), things.latest(db) if by_things else 0
    found = db.rows(
        """SELECT concept, size, detailed, arrays FROM fits
           WHERE stamp = ?1 AND by_things = ?2 AND abs(?3 - size) <= ?5 * size
               AND abs(?4 - detailed) <= ?5 * min(size, detailed)
           ORDER BY concept = ?6 DESC LIMIT 1""",
        *(stamp, by_things, *now, _GROWTH, concept),
    )
    if found:
        owner, *row = found[0]
    else:
        np.savez(file := io.BytesIO(), **fit())  # type: ignore[arg-type]
        owner, row = None, [*now, file.getvalue()]
    if owner != concept:
        sql = "INSERT OR REPLACE INTO fits SELECT id, ?, ?, ?, ?, ? FROM concepts WHERE id = ?"
        db.write_if_free(sql, by_things, stamp, *row, concept)
    return dict(np.load(io.BytesIO(row[-1]), allow_pickle=False))
