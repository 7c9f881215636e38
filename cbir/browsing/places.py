"""Explains a place that none of a collection's files is from."""

import difflib

from cbir.core.errors import NotFound
from cbir.metadata.values import key
from cbir.storage import places
from cbir.storage.database import Database

_SUGGESTIONS = 3


def check_place(db: Database, name: str) -> str | None:
    """Return a remark if no file is from a real place. Raises NotFound for a name that is no place at all."""
    if places.find(db, name):
        return None
    from cbir.metadata.place_names import exists  # The gazetteer is slow to load.

    narrowest, names = name.split(",")[0], places.names(db)
    close = difflib.get_close_matches(key("place", narrowest), names, 10 * _SUGGESTIONS, 0.7)
    nearest = list(dict.fromkeys(names[each] for each in close))[:_SUGGESTIONS]
    advice = (
        f"The nearest names here: {'; '.join(nearest)}."
        if nearest
        else "`cbir counts place` lists those here."
    )
    if not exists(narrowest):
        raise NotFound(f'No place called "{name}" is known. {advice}')
    return f'No file is from "{name}". {advice}'
