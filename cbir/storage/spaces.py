"""Fitted feature spaces. They are derived from the bags, and can always be made again."""

import hashlib
import io
from collections.abc import Callable

import numpy as np

from cbir.storage import pictures
from cbir.storage.database import Database

_VERSION = 1
"""Raise this when fitting changes."""

Arrays = dict[str, np.ndarray]


def fitted(
    db: Database, kind: str, maker: str, sample: Callable[[], list[int]], fit: Callable[[list[int]], Arrays]
) -> Arrays:
    """What `fit` makes of the pictures that `sample` draws. `maker` names the models that described them."""
    with db.transaction(write=False):
        rows = pictures.rows(db, ids := sample())
        stamp = hashlib.sha256(repr([_VERSION, maker, *(rows[each][:2] for each in ids)]).encode()).digest()
        if kept := db.value("SELECT arrays FROM spaces WHERE kind = ? AND stamp = ?", kind, stamp):
            return dict(np.load(io.BytesIO(kept), allow_pickle=False))
        arrays, file = fit(ids), io.BytesIO()
    np.savez(file, **arrays)  # type: ignore[arg-type]
    db.write_if_free("INSERT OR REPLACE INTO spaces VALUES (?, ?, ?)", kind, stamp, file.getvalue())
    return arrays


def forget(db: Database) -> None:
    db.rows("DELETE FROM spaces")
