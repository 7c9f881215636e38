"""Describes every picture again, under another preset or another model.

New bags go in under the same picture ids, so marks need no conversion, and an interrupted run carries on
from the pictures that lack one. Another preset's bags stay until the switch, so searches work throughout.
"""

import os
from collections.abc import Callable
from itertools import islice

from cbir.core.errors import NotFound, StoreError
from cbir.core.moments import time_of
from cbir.core.presets import Preset
from cbir.storage import files, folders, ledger, pictures, rebuilding
from cbir.storage.database import Database
from indexer.control import Control
from indexer.executors import open_executor
from indexer.jobs import Job, Outcome
from indexer.pipeline import Pipeline
from indexer.scan import Scan, unreachable
from indexer.summary import Summary


def redescribe(db: Database, preset: Preset, control: Control, summary: Summary) -> None:
    def from_file(picture: int) -> Job:
        path = files.holding(db, [picture])[picture][0].path
        return Job(os.fsencode(path), picture=picture, time=time_of(path))

    def from_store(picture: int) -> Job:
        return Job(
            data=pictures.original(db, picture) or pictures.thumbnail(db, picture) or b"", picture=picture
        )

    def store(job: Job, outcome: Outcome) -> None:
        row = pictures.rows(db, [job.picture]).get(job.picture)
        if row is None:  # An example whose search was deleted meanwhile.
            return
        # An outdated file keeps its bytes but not its digest.
        same = (
            not job.path or outcome.digest == row.digest or outcome.content == ledger.content_at(db, job.path)
        )
        if outcome.description and same:
            pictures.add_bag(db, job.picture, outcome.description)
            summary.described += 1
        elif job.path:
            _check_reachable(unreachable(db, list(folders.known(db))))
            # The file has changed or cannot be read. The run that follows the switch looks at it again.
            ledger.retire(db, job.path)
        else:
            raise StoreError(f"A picture kept in {db.directory} cannot be read: {outcome.reason}.")

    def describe(has_file: bool, source: Callable[[int], Job]) -> None:
        meter = control.meter(f"Rebuilding as {preset.name}", rebuilding.count_lacking(db, preset, has_file))
        Pipeline(db, executor, store, meter).run(
            map(source, rebuilding.lacking(db, preset, has_file)), control
        )

    scan = Scan(db, control)
    scan.run(list(folders.known(db)))
    summary.removed += scan.removed
    _check_reachable(scan.unreachable)
    with open_executor(preset, control) as executor:
        rebuilding.begin(db, preset)
        # A round leaves some: pictures whose first file had changed, and examples uploaded meanwhile.
        while not rebuilding.switch(db, preset):
            if any(rebuilding.lacking(db, preset, True)):
                describe(True, from_file)
                continue
            # Files that are away lose their rows, so that they are described from their pixels on return.
            away = rebuilding.lacking(db, preset, False)
            while ids := list(islice(away, rebuilding.PAGE)):
                ledger.forget_gone(db, ids)
            describe(False, from_store)


def _check_reachable(away: list[str]) -> None:
    for folder in away:
        raise NotFound(
            f"{folder} is missing or empty, and a rebuild needs its files. Plug its drive in, or forget "
            "it with `cbir remove`; then rebuild again."
        )
