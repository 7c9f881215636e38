"""One indexing run: look for changes, describe what is new, and update the search index."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from cbir.storage.database import Database
from cbir.storage.facts import count_unread
from cbir.storage.files import PathLike
from cbir.storage.folders import known, remember
from indexer import folders as followed
from indexer.control import Control, Stopped
from indexer.detail import add_detail, choose
from indexer.executors import open_executor, prepare_model
from indexer.facts import read_unread
from indexer.finish import finish
from indexer.folders import Folders
from indexer.jobs import Job
from indexer.lock import sole_writer
from indexer.opening import open_collection
from indexer.pipeline import Pipeline
from indexer.progress import OnProgress
from indexer.scan import Scan
from indexer.summary import Summary, counted

_FACTS_EVERY = 100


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
    detail: bool | None = None,
    model_dir: PathLike | None = None,
    cluster: str | None = None,
    workers: int | None = None,
    on_progress: OnProgress | None = None,
    stop: threading.Event | None = None,
) -> Summary:
    """Bring a collection in step with some folders or, given none, with all that it knows.

    Any thread may call this, and `on_progress` is called in that thread. It waits while another
    indexer holds the collection. Setting `stop` ends it promptly; the next run carries on.
    `detail` turns the detail pass on or off, for this run and later ones.
    """
    control, summary = Control(model_dir, cluster, workers, on_progress, stop), Summary()
    named = followed.keys(folders)
    with suppress(Stopped), opened(named, collection, preset, control, summary) as db:
        quick_pass(db, named, excludes, reset_excludes, detail, control, summary)
        add_detail(db, control, summary)
    return summary


@contextmanager
def opened(
    named: list[bytes], collection: PathLike | None, preset: str | None, control: Control, summary: Summary
) -> Iterator[Database]:
    """However the run ends, `summary` then says so, and has the collection's counts."""
    summary.stopped = True
    with closing(open_collection(named, collection, preset, control)) as db:
        with suppress(Stopped):
            yield db
            summary.stopped = False
        counted(db, summary)


def quick_pass(
    db: Database,
    named: list[bytes],
    excludes: Iterable[str],
    reset_excludes: bool,
    detail: bool | None,
    control: Control,
    summary: Summary,
) -> None:
    choose(db, detail)
    with sole_writer(db, control):
        remember(
            db, named or known(db), [excludes] if isinstance(excludes, str) else excludes, reset_excludes
        )
        update(db, followed.within(db, named), control, summary)


def update(
    db: Database, roots: list[bytes], control: Control, summary: Summary, changed: list[bytes] | None = None
) -> None:
    """Index known folders, or what `changed` in them, adding to `summary`. The caller is the sole writer."""
    if not db.is_current:
        from indexer.redescribe import redescribe  # Loads NumPy, which an unchanged run does without.

        redescribe(db, db.preset, control, summary)
    scan = Scan(db, control)
    scan.run(roots, changed)
    summary.reused += scan.returned
    summary.removed += scan.removed
    summary.unreachable, summary.aliases = scan.unreachable, scan.aliases
    summary.placeholders += scan.placeholders
    if unread := count_unread(db):
        read_unread(db, control, control.meter("Reading dates and places", unread))
    if scan.queue:
        _take_in(db, scan, control, summary)
    finish(db, control)


def _take_in(db: Database, scan: Scan, control: Control, summary: Summary) -> None:
    from indexer.intake import Intake  # Loads NumPy, which an unchanged run does without.

    def jobs() -> Iterator[Job]:
        for i, each in enumerate(scan.queue, 1):
            if i % _FACTS_EVERY == 0:
                read_unread(db, control)
            yield intake.job(*each)

    intake = Intake(db)
    try:
        with open_executor(db.preset, control) as executor:
            pipeline = Pipeline(db, executor, intake.store, control.meter("Indexing", len(scan.queue)))
            pipeline.run(jobs(), control)
        read_unread(db, control)
    finally:
        summary.described += intake.described
        summary.reused += intake.reused
        summary.live_clips += intake.live_clips
