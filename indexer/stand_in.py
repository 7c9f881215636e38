"""Lets a new collection start under `classic` when its model cannot be downloaded, and gain it later."""

from cbir.core.presets import PRESETS, preset_named
from cbir.models.download import DownloadFailed
from cbir.storage import pictures, rebuilding
from cbir.storage.database import Database
from indexer.control import Control
from indexer.executors import prepare_model
from indexer.lock import sole_writer
from indexer.opening import adopt
from indexer.redescribe import redescribe
from indexer.summary import Summary

_STAND_IN = PRESETS["classic"]


def prepare_or_stand_in(db: Database, control: Control) -> str | None:
    """Prepare the model that the collection is meant to have, and switch to it if `classic` has stood in.

    If the download fails, an empty collection becomes `classic`, and the result says what is missing.
    """
    awaited = db.preset == _STAND_IN and db.meta("awaited_preset")
    wanted = preset_named(awaited) if awaited else db.preset
    try:
        prepare_model(wanted, control)
    except DownloadFailed as error:
        if not awaited:
            if not pictures.is_empty(db):
                raise
            db.set_meta(awaited_preset=wanted.name)
            adopt(db, _STAND_IN, control)
        return (
            f"{error.cause} For now, searches go by colour and texture alone (the classic preset): they take "
            "no words, and miss small things. The next start tries again, and keeps your answers."
        )
    if awaited:
        with sole_writer(db, control):
            redescribe(db, wanted, control, Summary())
            for _ in rebuilding.drop_other_bags(db):
                control.check()
    keep_preset(db)
    return None


def keep_preset(db: Database) -> None:
    """Make the collection's present preset its lasting one."""
    if db.meta("awaited_preset"):
        db.set_meta(awaited_preset="")
