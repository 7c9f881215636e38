"""One indexing run: look for changes, describe what is new, and update the search index."""

import threading
from collections.abc import Iterable
from contextlib import ExitStack, closing

from cbir.storage.database import Database
from cbir.storage.files import PathLike
from cbir.storage.folders import known, remember
from indexer import folders as followed
from indexer.control import Control, Stopped
from indexer.executors import open_executor, prepare_model
from indexer.finish import finish
from indexer.folders import Folders
from indexer.lock import sole_writer
from indexer.opening import open_collection
from indexer.pipeline import Pipeline
from indexer.progress import OnProgress
from indexer.scan import Scan
from indexer.summary import Summary, counted


def open_for_indexing(
    folders: Folders,
    collection: PathLike | None = None,
    preset: str | None = None,
    model_dir: PathLike | None = None,
) -> Database:
    """Check the folders and any `model_dir`, and create or open the collection. Nothing is downloaded."""
    control = Control(model_dir)
    with ExitStack() as on_error:
        db = open_collection(followed.keys(folders), collection, preset, control, with_model=bool(model_dir))
        on_error.enter_context(closing(db))
        if model_dir:
            prepare_model(db.preset, control)
        on_error.pop_all()
    return db


def index_folders(
    folders: Folders = (),
    collection: PathLike | None = None,
    *,
    preset: str | None = None,
    excludes: Iterable[str] = (),
    reset_excludes: bool = False,
    model_dir: PathLike | None = None,
    cluster: str | None = None,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Summary:
    """Bring a collection in step with some folders or, given none, with all that it knows.

    Any thread may call this, and `on_progress` is called in that thread. It waits while another
    indexer holds the collection. Setting `stop` ends it promptly; the next run carries on.
    """
    control, summary = Control(model_dir, cluster, workers, on_progress, stop), Summary()
    named = followed.keys(folders)
    try:
        db = open_collection(named, collection, preset, control)
    except Stopped:  # While the model downloaded.
        return Summary(stopped=True)
    with closing(db):
        try:
            with sole_writer(db, control):
                patterns = [excludes] if isinstance(excludes, str) else excludes
                remember(db, named or known(db), patterns, reset_excludes)
                update(db, followed.within(db, named), control, summary)
        except Stopped:
            summary.stopped = True
        return counted(db, summary)


def update(db: Database, roots: list[bytes], control: Control, summary: Summary) -> None:
    """Index known folders, adding to `summary`. The caller is the sole writer."""
    if not db.is_current:
        from indexer.redescribe import redescribe  # Loads NumPy, which an unchanged run does without.

        redescribe(db, db.preset, control, summary)
    scan = Scan(db, control)
    scan.run(roots)
    summary.reused += scan.returned
    summary.removed += scan.removed
    summary.unreachable = scan.unreachable
    if scan.queue:
        _take_in(db, scan, control, summary)
    finish(db, control)


def _take_in(db: Database, scan: Scan, control: Control, summary: Summary) -> None:
    from indexer.intake import Intake  # Loads NumPy, which an unchanged run does without.

    intake = Intake(db)
    try:
        with open_executor(db.preset, control) as executor:
            pipeline = Pipeline(db, executor, intake.store, control.meter("Indexing", len(scan.queue)))
            pipeline.run((intake.job(*each) for each in scan.queue), control)
    finally:
        summary.described += intake.described
        summary.reused += intake.reused
