"""The last step of every command that changes a collection."""

import json

from cbir.core.atomic import sweep
from cbir.storage import ledger, searches, things
from cbir.storage.database import Database
from cbir.storage.files import stamp
from indexer.control import Control


def finish(db: Database, control: Control) -> None:
    """Forget what has long been gone, and bring the faiss file up to date.

    Loading faiss takes longer than an unchanged run, so the state that the last update left is
    kept. It differs after any change, even an interrupted run's, and when the file is lost or altered.
    """
    ledger.expire(db)
    searches.expire(db)
    if db.meta("finished") != _state(db):
        control.meter("Updating the search index")
        from cbir.ranking.keeper import update_index

        sweep(db.directory)
        update_index(db)
        db.set_meta(finished=_state(db))


def _state(db: Database) -> str:
    return json.dumps(
        [db.generation, things.latest(db), *(stamp(file.stat()) for file in db.directory.glob("*.faiss"))]
    )
