"""Reads the facts of the files that are new or changed, or whose sidecars are. It needs no model."""

import os

from cbir.metadata.values import Facts, Known, Place, kind_of, places_of
from cbir.storage import facts, places
from cbir.storage.database import Database
from indexer.control import Control
from indexer.progress import Meter

_PAGE = 200


def read_unread(db: Database, control: Control, meter: Meter | None = None) -> None:
    last = b""
    while page := facts.unread(db, last, _PAGE):
        control.check()
        # Files are opened before the transaction, so that a slow drive keeps no mark waiting.
        found = [(path, *_read(os.fsdecode(path), is_video)) for path, is_video in page]
        for place in {place for _, each, _ in found for place in places_of(each)}:
            if not places.id_of(db, place):
                _known(place)  # The gazetteer is slow to load, and it remembers its answers.
        with db.transaction():
            for path, each, is_final in found:
                facts.put(db, path, each, is_final, _known)
        last = page[-1][0]
        if meter:
            meter.advance(len(page))


def _known(place: Place) -> Known:
    from cbir.metadata.place_names import known  # A collection with no places never loads the gazetteer.

    return known(place)


def _read(path: str, is_video: bool) -> tuple[Facts, bool]:
    """Return a file's facts and whether they are final. If it cannot be read, the next run tries again."""
    from cbir.metadata.gather import read_facts

    try:
        return read_facts(path, is_video), True
    except OSError:
        return Facts(kind_of(path, is_video)), False
