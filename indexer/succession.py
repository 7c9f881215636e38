"""Lets marks follow a file whose picture is a new version of its last: turned, or read in a better way."""

import numpy as np
from PIL import Image

from cbir.decoding.decode import decode
from cbir.decoding.orientation import turned, turned_box, turned_size
from cbir.storage import files, identities, marks, pictures
from cbir.storage.database import Database

_SIDE = 32
_SAME = 5.0  # The mean difference in grey levels that two thumbnails of one picture may have.


def hand_on(db: Database, old: int, new: int, same_file: bool = False) -> None:
    """Give `new` the marks of `old` if it shows the same, as it must if it comes from the `same_file`."""
    if old == new or not marks.any_on(db, old):
        return
    (old_look, old_essence), (look, essence) = identities.of(db, old), identities.of(db, new)
    errors = {1: 0.0} if old_look == look else _errors(db, old, new)
    turn = min(errors, key=errors.__getitem__, default=1)
    is_turned = turn != 1 and errors[turn] <= min(_SAME, errors.get(1, np.inf) / 2)
    if old_look == look or old_essence == essence or is_turned or same_file:
        turn = turn if is_turned or old_essence == essence else 1
        marks.copy(db, old, new, lambda box: turned_box(box, turn))
        if not files.holding(db, [old]):
            marks.forget(db, [old])


def _errors(db: Database, old: int, new: int) -> dict[int, float]:
    """How unlike the two are under each turn of the old one that gives it the new one's size."""
    rows = pictures.rows(db, [old, new])
    sizes = {picture: (row.width, row.height) for picture, row in rows.items()}
    before, after = (
        Image.fromarray(decode(pictures.thumbnail(db, each)).pixels).resize((_SIDE, _SIDE))
        for each in (old, new)
    )
    return {
        turn: float(np.abs(np.asarray(turned(before, turn), int) - np.asarray(after)).mean())
        for turn in range(1, 9)
        if turned_size(sizes[old], turn) == sizes[new]
    }
