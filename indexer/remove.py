"""Takes folders out of a collection."""

import glob
import os
from contextlib import closing, suppress

from cbir.core.errors import NotFound, UnreadableImage
from cbir.decoding.decode import decode
from cbir.storage import directories, files, identities, ledger, marks, pictures, spaces, whereabouts
from cbir.storage.database import Database
from cbir.storage.files import PathLike
from cbir.storage.folders import forget, known, remember
from cbir.storage.location import collection_directory
from indexer import folders as followed
from indexer.control import Control
from indexer.excludes import Excludes
from indexer.finish import finish
from indexer.folders import Folders
from indexer.lock import sole_writer
from indexer.progress import OnProgress
from indexer.summary import Summary, counted
from indexer.walk import walk


def remove_folders(
    folders: Folders,
    collection: PathLike | None = None,
    *,
    forget_marks: bool = False,
    on_progress: OnProgress | None = None,
) -> Summary:
    """Forget the pictures below some folders, which need not exist any more.

    A picture with a mark or an answer stays, out of the results, unless `forget_marks` is set. That
    erases all that was ever in the folders, and may follow a plain removal.

    A subfolder of an indexed folder is also excluded from it, so that the next run leaves it out.
    """
    control = Control(on_progress=on_progress)
    with closing(Database(collection_directory(collection))) as db, sole_writer(db, control):
        named = [_as_stored(db, folder, forget_marks) for folder in followed.keys(folders, known(db))]
        before, held = files.count(db), pictures.count(db)
        for folder in named:
            meter = control.meter(f"Removing {os.fsdecode(folder)}")
            while count := _remove_chunk(db, folder):
                meter.advance(count)
            # Before the paths go, so that an interrupted run can be repeated.
            if forget_marks:
                _forget(db, whereabouts.once_below(db, folder) + _unplaced_in(db, folder), marks_too=True)
            whereabouts.forget_below(db, folder, marked_too=forget_marks)
            _stop_following(db, folder)
        if forget_marks or pictures.count(db) < held:
            for index in db.directory.glob("*.faiss"):  # It has their rows, and `finish` makes it anew.
                index.unlink()
            spaces.forget(db)  # They are averages of pictures.
            db.touch()
        finish(db, control)
        db.scrub(thoroughly=forget_marks)
        return counted(db, Summary(removed=before - files.count(db)))


def _as_stored(db: Database, folder: bytes, forget_marks: bool) -> bytes:
    """Its path, which may be stored in another Unicode form. Refuses one that there is nothing to do for."""
    for key in (folder, files.stored_folder(db, os.fsdecode(folder))):
        if any(ledger.rows_below(db, key)) or followed.within(db, [key]):
            return key
    if forget_marks and (whereabouts.once_below(db, folder) or os.path.isdir(folder)):
        return folder
    raise NotFound(f"Nothing is indexed below {os.fsdecode(folder)}; `cbir status` lists the folders.")


def _remove_chunk(db: Database, folder: bytes) -> int:
    with db.transaction():
        held = ledger.remove_some_below(db, folder)
        _forget(db, [picture for picture in held if picture], marks_too=False)
    return len(held)


def _forget(db: Database, ids: list[int], marks_too: bool) -> None:
    """Those of the pictures that are not indexed elsewhere."""
    with db.transaction():
        orphans = sorted(set(ids) - files.holding(db, ids).keys())
        # The paths that a picture was moved from would otherwise keep its thumbnail for months.
        ledger.forget_gone(db, orphans)
        if marks_too:
            marks.forget(db, orphans)
        pictures.forget_unused(db, orphans)
        db.touch()


def _unplaced_in(db: Database, folder: bytes) -> list[int]:
    """The pictures that are kept without a path, but that the folder's files hold. Only decoding tells."""
    unplaced, found = whereabouts.unplaced(db), set()
    for path, _ in walk(folder, Excludes()) if unplaced else ():
        with suppress(UnreadableImage):
            picture = decode(os.fsdecode(path))
            found.add(identities.find(db, picture.digest, picture.look))
    return [picture for picture in unplaced if picture in found]


def _stop_following(db: Database, folder: bytes) -> None:
    with db.transaction():
        forget(db, followed.within(db, [folder]))
        directories.update(db, {}, gone=directories.below(db, folder))
        remember(db, followed.around(db, folder), [glob.escape(os.fsdecode(folder))])
