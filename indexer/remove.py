"""Takes folders out of a collection."""

import glob
import os
from contextlib import closing

from cbir.errors import NotFound
from cbir.storage import files, ledger, marks, pictures
from cbir.storage.database import Database
from cbir.storage.files import PathLike
from cbir.storage.folders import forget, known, remember
from cbir.storage.location import collection_directory
from indexer import folders as followed
from indexer.control import Control
from indexer.finish import finish
from indexer.folders import Folders
from indexer.lock import sole_writer
from indexer.progress import OnProgress
from indexer.summary import Summary, counted


def remove_folders(
    folders: Folders,
    collection: PathLike | None = None,
    *,
    forget_marks: bool = False,
    on_progress: OnProgress | None = None,
) -> Summary:
    """Forget the pictures below some folders, which need not exist any more.

    A picture with a mark or an answer stays, out of the results, unless `forget_marks` is set. A
    subfolder of an indexed folder is also excluded from it, so that the next run leaves it out.
    """
    control = Control(on_progress=on_progress)
    with closing(Database(collection_directory(collection))) as db, sole_writer(db, control):
        named = followed.keys(folders, known(db))
        for folder in named:
            _check_indexed(db, folder)
        before = files.count(db)
        for folder in named:
            meter = control.meter(f"Removing {os.fsdecode(folder)}")
            while count := _remove_chunk(db, folder, forget_marks):
                meter.advance(count)
            _stop_following(db, folder)
        finish(db, control)
        return counted(db, Summary(removed=before - files.count(db)))


def _check_indexed(db: Database, folder: bytes) -> None:
    if not any(ledger.rows_below(db, folder)) and not followed.within(db, [folder]):
        raise NotFound(f"Nothing is indexed below {os.fsdecode(folder)}; `cbir status` lists the folders.")


def _remove_chunk(db: Database, folder: bytes, forget_marks: bool) -> int:
    with db.transaction():
        held = ledger.remove_some_below(db, folder)
        ids = sorted({picture for picture in held if picture})
        orphans = sorted(set(ids) - files.holding(db, ids).keys())
        # The paths that a picture was moved from would otherwise keep its thumbnail for months.
        ledger.forget_gone(db, orphans)
        if forget_marks:
            marks.forget(db, orphans)
        pictures.forget_unused(db, orphans)
        db.touch()
    return len(held)


def _stop_following(db: Database, folder: bytes) -> None:
    with db.transaction():
        forget(db, followed.within(db, [folder]))
        remember(db, followed.around(db, folder), [glob.escape(os.fsdecode(folder))])
