"""Reads the facts of the files that are new or changed, or whose sidecars are. It needs no model."""

import os

from cbir.metadata.values import Facts, kind_of
from cbir.storage import facts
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
        with db.transaction():
            for each in found:
                facts.put(db, *each)
        last = page[-1][0]
        if meter:
            meter.advance(len(page))


def _read(path: str, is_video: bool) -> tuple[Facts, bool]:
    """And whether that is final. A file that cannot be read now is tried again by the next run."""
    from cbir.metadata.gather import read_facts

    try:
        return read_facts(path, is_video), True
    except OSError:
        return Facts(kind_of(path, is_video)), False
