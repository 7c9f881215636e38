"""The detail pass. It only adds things to pictures, so other indexers need not wait for it."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, takewhile

from cbir.core.errors import InvalidInput, ModelUnavailable
from cbir.core.moments import time_of
from cbir.core.presets import DETECTOR, DETECTOR_MEGABYTES
from cbir.storage import attention, files, things
from cbir.storage.database import Database
from indexer.control import Control
from indexer.executors import open_executor, prepare_model, worker_count
from indexer.finish import finish
from indexer.jobs import JOBS_PER_WORKER, Job, Outcome
from indexer.lock import sole_detailer, sole_writer
from indexer.pipeline import Pipeline
from indexer.summary import Summary

STAGE = "Looking for small things"
NOTICE = "Every picture can be searched now."
_QUICK_PASSES = 7
"""About what the detail pass costs."""
_SEARCHING_SECONDS = 10
_FIRST_BATCH, _BATCH = 300, 5000
"""Pictures between updates of the search index."""


def choose(db: Database, detail: bool | None) -> None:
    """Remember whether the collection is to be detailed. None leaves that as it is."""
    if detail and not db.preset.finds_things:
        raise InvalidInput(f"The {db.preset.name} preset has no detail pass; it needs --preset standard.")
    if detail is not None:
        db.set_meta(detail=int(detail))


def add_detail(
    db: Database, control: Control, summary: Summary, go_on: Callable[[], bool] = lambda: True
) -> None:
    """Detail the pictures that lack it, for as long as `go_on` says so."""
    things.drop_stale(db)
    former = things.is_wanted(db) and things.queue_former(db)
    if not things.is_wanted(db) or not any(_readable(db, things.lacking(db))):
        return
    with sole_detailer(db, control):
        try:
            _prepare(db, control, bool(former))
        except ModelUnavailable as error:
            summary.no_detail = error.cause
            return
        _run(db, control, summary, takewhile(lambda _: go_on(), _jobs(db)))


def _prepare(db: Database, control: Control, again: bool) -> None:
    from cbir.models.checkpoints import is_prepared, prepare_detector
    from cbir.models.runtime import best_precision

    prepare_model(db.preset, control)
    download = not is_prepared(DETECTOR, best_precision())
    if download or again or not things.latest(db):
        count = things.count_lacking(db)
        seconds = count * _QUICK_PASSES * _quick_seconds(db) / worker_count(db.preset, control.workers)
        needs = f"downloads {DETECTOR.name} ({DETECTOR_MEGABYTES} MB) and " if download else ""
        control.meter(
            f"{NOTICE} A closer look at {count:,}, for small things, {needs}takes {_roughly(seconds)} "
            "on this machine. It can be stopped and resumed; `cbir index --no-detail` turns it off."
        )
    with control.downloading():
        prepare_detector(best_precision(), control.model_dir)


def _quick_seconds(db: Database) -> float:
    import numpy as np

    from cbir.features.describe import Describer

    encoder, blank = Describer(db.preset).encoder, np.zeros((8, 8, 3), np.uint8)
    encoder.image(blank)
    start = time.perf_counter()
    encoder.image(blank)
    return 1.2 * (time.perf_counter() - start)


def _roughly(seconds: float) -> str:
    if seconds < 90:
        return "a minute or so"
    return (
        f"about {round(seconds / 60)} minutes" if seconds < 5400 else f"about {round(seconds / 3600):,} hours"
    )


def _is_unchanged(db: Database, path: str, picture: int) -> bool:
    return os.path.isfile(path) and files.picture_at(db, path) == picture


def _readable(db: Database, lacking: Iterable[things.Undetailed]) -> Iterator[Job]:
    for picture, width, height in lacking:
        paths = (file.path for file in files.holding(db, [picture]).get(picture, []))
        if path := next((path for path in paths if _is_unchanged(db, path, picture)), None):
            yield Job(os.fsencode(path), picture=picture, size=(width, height), time=time_of(path))


def _jobs(db: Database) -> Iterator[Job]:
    """Each picture once; at every turn, first those that lead a person's search."""
    rest, given = _readable(db, things.lacking(db)), set[int]()
    while True:
        leaders = [picture for picture in attention.pictures(db) if picture not in given]
        waiting = chain(_readable(db, things.lacking_among(db, leaders)), rest)
        if not (job := next((job for job in waiting if job.picture not in given), None)):
            return
        given.add(job.picture)
        yield job


def _run(db: Database, control: Control, summary: Summary, jobs: Iterator[Job]) -> None:
    def store(job: Job, outcome: Outcome) -> None:
        if not outcome.passing and _is_unchanged(db, job.file, job.picture):
            things.add(db, job.picture, outcome.things)
            summary.detailed += bool(outcome.things)

    with open_executor(db.preset, control) as executor:

        def capacity() -> int:
            """Few jobs in hand, so that leaders wait little; and half the cores for a person who searches."""
            workers = executor.capacity() // JOBS_PER_WORKER
            return max(1, workers // 2) if attention.seconds_ago(db) < _SEARCHING_SECONDS else 2 * workers

        meter, size = control.meter(STAGE, things.count_lacking(db)), _FIRST_BATCH
        while first := next(jobs, None):
            batch = chain([first], islice(jobs, size))
            Pipeline(db, replace(executor, capacity=capacity), store, meter).run(batch, control)
            with sole_writer(db, control):
                finish(db, control)
            size = _BATCH
