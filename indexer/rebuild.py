"""Switches a collection to another preset."""

import threading
from contextlib import closing

from cbir.core.presets import preset_named
from cbir.storage import folders, rebuilding
from cbir.storage.database import Database
from cbir.storage.files import PathLike
from cbir.storage.location import collection_directory
from indexer.control import Control, Stopped
from indexer.detail import add_detail
from indexer.lock import sole_writer
from indexer.progress import OnProgress
from indexer.redescribe import redescribe
from indexer.run import update
from indexer.summary import Summary, counted


def rebuild_collection(
    preset: str,
    collection: PathLike | None = None,
    *,
    model_dir: PathLike | None = None,
    cluster: str | None = None,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Summary:
    """Describe every picture under `preset`, switch to it, then index the known folders' changes."""
    wanted, summary = preset_named(preset), Summary()
    control = Control(model_dir, cluster, workers, on_progress, stop)
    with closing(Database(collection_directory(collection))) as db:
        try:
            with sole_writer(db, control):
                if wanted != db.preset:
                    redescribe(db, wanted, control, summary)
                for _ in rebuilding.drop_other_bags(db):
                    control.check()
                update(db, list(folders.known(db)), control, summary)
            add_detail(db, control, summary)
        except Stopped:
            summary.stopped = True
        return counted(db, summary)
