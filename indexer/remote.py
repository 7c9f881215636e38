"""What runs inside a Dask worker. Its threads use the same pool of processes as a local run's."""

import os
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

from distributed import get_worker

from indexer.jobs import Job, Outcome, Setup
from indexer.pool import Pool

MUST_MATCH = ("cbir", "distributed", "numpy", "opencv-python-headless", "pillow")
"""Other versions of these could give a picture another digest or bag."""
_POOL = Pool()


class Report(NamedTuple):
    """An outcome, with what the writer needs to trust it. `unseen` is a path that could not be read."""

    outcome: Outcome
    worker: str
    versions: dict[str, str]
    unseen: bytes | None


@cache
def own_versions() -> dict[str, str]:
    return {name: version(name) for name in MUST_MATCH}


def examine(setup: Setup, job: Job) -> Report:
    outcome = _POOL.examine(setup, job)
    unseen = job.path if outcome.passing and not os.access(job.path, os.R_OK) else None
    return Report(outcome, get_worker().address, own_versions(), unseen)


def release() -> None:
    _POOL.release()
