"""Switches a collection to another preset.

New bags go in beside the old ones, under the same picture ids. Searches therefore work throughout,
marks need no conversion, and an interrupted rebuild carries on from the pictures that lack one.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice

from cbir.errors import NotFound, StoreError
from cbir.presets import Preset, preset_named
from cbir.storage import pictures
from cbir.storage.database import IN_LIST, Database, as_list
from cbir.storage.files import PathLike
from cbir.storage.location import collection_directory
from indexer import folders, ledger
from indexer.control import Control, Stopped
from indexer.executors import Executor, open_executor
from indexer.jobs import Job, Outcome
from indexer.lock import sole_writer
from indexer.pipeline import Pipeline
from indexer.progress import OnProgress
from indexer.run import Summary, counted, update
from indexer.scan import Scan, unreachable

_PAGE = 1000
_LACKS_BAG = "NOT EXISTS (SELECT 1 FROM bags WHERE bags.picture = pictures.id AND preset = ?)"
_HAS_FILE = "EXISTS (SELECT 1 FROM searchable WHERE picture = pictures.id)"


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
                    _Rebuild(db, wanted, control, summary).run()
                _drop_other_bags(db, control)
                update(db, list(folders.known(db)), control, summary)
        except Stopped:
            summary.stopped = True
        return counted(db, summary)


class _Rebuild:
    def __init__(self, db: Database, preset: Preset, control: Control, summary: Summary) -> None:
        self._db, self._preset, self._control, self._summary = db, preset, control, summary

    def run(self) -> None:
        self._check_reachable()
        scan = Scan(self._db, self._control)
        scan.run(list(folders.known(self._db)))
        self._summary.removed += scan.removed
        with open_executor(self._preset, self._control) as executor:
            # A round leaves some: pictures whose first file had changed, and examples uploaded meanwhile.
            while not self._switch():
                if self._count(_HAS_FILE):
                    self._describe(executor, _HAS_FILE, self._from_file)
                else:
                    self._forget_gone()
                    self._describe(executor, f"NOT {_HAS_FILE}", self._from_store)

    def _check_reachable(self) -> None:
        for folder in unreachable(self._db, list(folders.known(self._db))):
            raise NotFound(
                f"{folder} is missing or empty, and a rebuild needs its files. Plug its drive in, or forget "
                "it with `cbir remove`; then rebuild again."
            )

    def _count(self, where: str = "1") -> int:
        sql = f"SELECT count(*) FROM pictures WHERE {where} AND {_LACKS_BAG}"
        return self._db.value(sql, self._preset.name)

    def _lacking(self, where: str = "1") -> Iterator[int]:
        sql = f"SELECT id FROM pictures WHERE id > ? AND {where} AND {_LACKS_BAG} ORDER BY id LIMIT ?"
        last = 0
        while page := self._db.column(sql, last, self._preset.name, _PAGE):
            yield from page
            last = page[-1]

    def _switch(self) -> bool:
        """Checking and switching are one transaction, so that no upload slips in between."""
        with self._db.transaction():
            if any(self._lacking()):
                return False
            self._db.set_preset(self._preset)
        return True

    def _describe(self, executor: Executor, where: str, source: Callable[[int], Job]) -> None:
        meter = self._control.meter(f"Rebuilding as {self._preset.name}", self._count(where))
        jobs = (source(picture) for picture in self._lacking(where))
        Pipeline(self._db, executor, self._store, meter).run(jobs, self._control)

    def _from_file(self, picture: int) -> Job:
        path = self._db.value("SELECT path FROM searchable WHERE picture = ? LIMIT 1", picture)
        return Job(path, picture=picture)

    def _from_store(self, picture: int) -> Job:
        data = pictures.original(self._db, picture) or pictures.thumbnail(self._db, picture)
        return Job(data=data or b"", picture=picture)

    def _forget_gone(self) -> None:
        """Files that are away lose their rows, so that they are described from their pixels on return."""
        lacking = self._lacking(f"NOT {_HAS_FILE}")
        while ids := list(islice(lacking, _PAGE)):
            ledger.forget(self._db, f"picture {IN_LIST}", as_list(ids))

    def _store(self, job: Job, outcome: Outcome) -> None:
        digest = self._db.value("SELECT digest FROM pictures WHERE id = ?", job.picture)
        if digest is None:  # An example whose search was deleted meanwhile.
            return
        if outcome.description and (not job.path or outcome.digest == digest):
            pictures.add_bag(self._db, job.picture, outcome.description)
            self._summary.described += 1
        elif job.path:
            self._check_reachable()
            # The file has changed or cannot be read. The run that follows the switch looks at it again.
            ledger.retire(self._db, job.path)
        else:
            raise StoreError(f"A picture kept in {self._db.directory} cannot be read: {outcome.reason}.")


def _drop_other_bags(db: Database, control: Control) -> None:
    """A range of ids at a time: one transaction for them all would keep marks waiting."""
    preset = db.preset.name
    for start in range(0, db.value("SELECT max(picture) FROM bags") or 0, _PAGE):
        control.check()
        db.rows(
            "DELETE FROM bags WHERE picture > ? AND picture <= ? AND preset != ?",
            start,
            start + _PAGE,
            preset,
        )
