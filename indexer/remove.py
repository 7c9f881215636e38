"""Takes folders out of a collection."""

import glob
import os
from contextlib import closing

from cbir.errors import NotFound
from cbir.storage import files, pictures
from cbir.storage.database import IN_LIST, Database, as_list
from cbir.storage.files import PathLike
from cbir.storage.location import collection_directory
from indexer import folders as followed
from indexer.control import Control
from indexer.finish import finish
from indexer.folders import Folders
from indexer.lock import sole_writer
from indexer.progress import OnProgress
from indexer.run import Summary, counted

_CHUNK = 1000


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
        named = followed.keys(folders, followed.known(db))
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
    has_files = db.value(f"SELECT 1 FROM files WHERE {files.UNDER} LIMIT 1", *files.key_bounds(folder))
    if not has_files and not followed.within(db, [folder]):
        raise NotFound(f"Nothing is indexed below {os.fsdecode(folder)}; `cbir status` lists the folders.")


def _remove_chunk(db: Database, folder: bytes, forget_marks: bool) -> int:
    with db.transaction():
        held = db.column(
            f"DELETE FROM files WHERE id IN (SELECT id FROM files WHERE {files.UNDER} LIMIT {_CHUNK}) "
            "RETURNING picture",
            *files.key_bounds(folder),
        )
        ids = sorted({picture for picture in held if picture})
        orphans = sorted(set(ids) - files.holding(db, ids).keys())
        # The paths that a picture was moved from would otherwise keep its thumbnail for months.
        db.rows(f"DELETE FROM files WHERE picture {IN_LIST} AND gone_at IS NOT NULL", as_list(orphans))
        crops = _forget_marks(db, orphans) if forget_marks else []
        pictures.forget_unused(db, orphans + crops)
        db.touch()
    return len(held)


def _forget_marks(db: Database, ids: list[int]) -> list[int]:
    """Returns the crops that the marks had."""
    db.rows(f"DELETE FROM answers WHERE picture {IN_LIST}", as_list(ids))
    crops = db.column(f"DELETE FROM marks WHERE picture {IN_LIST} RETURNING crop", as_list(ids))
    return [crop for crop in crops if crop]


def _stop_following(db: Database, folder: bytes) -> None:
    with db.transaction():
        db.for_each("DELETE FROM folders WHERE path = ?", [(each,) for each in followed.within(db, [folder])])
        followed.remember(db, followed.around(db, folder), [glob.escape(os.fsdecode(folder))])
