"""Where jobs run. This is all that differs between a local run and a cluster's."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager

from cbir.core.errors import InvalidInput
from cbir.core.presets import Preset
from indexer import jobs
from indexer.control import Control
from indexer.jobs import JOBS_PER_WORKER, Executor, Setup
from indexer.pool import Pool

_GPU_WORKERS = 4
"""Each worker has its own CUDA context and copy of the model, and they take turns on the card."""


def prepare_model(preset: Preset, control: Control) -> None:
    """Once, here, where the download's progress shows and its failure stops the run."""
    if preset.model:
        from cbir.models import checkpoints
        from cbir.models.runtime import best_precision

        if not checkpoints.is_prepared(preset.checkpoint, best_precision()):
            control.meter(f"Preparing {preset.model}")
            with control.downloading():
                checkpoints.prepare(preset, best_precision(), control.model_dir)


def open_executor(preset: Preset, control: Control) -> AbstractContextManager[Executor]:
    prepare_model(preset, control)
    model_dir = os.path.abspath(control.model_dir) if control.model_dir else None
    setup, workers = Setup(preset.name, model_dir, jobs.DECODE_SECONDS), worker_count(preset, control.workers)
    if not control.cluster:
        return _local(setup, workers)
    try:
        from indexer import cluster
    except ModuleNotFoundError as error:
        raise InvalidInput("--cluster needs Dask: install cbir with its `cluster` extra.") from error
    return cluster.connect(setup, workers, control)


def worker_count(preset: Preset, asked: int | None = None) -> int:
    if (wanted := asked if asked is not None else os.environ.get("CBIR_WORKERS") or None) is not None:
        if not str(wanted).isdecimal() or int(wanted) < 1:
            raise InvalidInput(f"The number of workers must be 1 or more, not {wanted!r}.")
        return int(wanted)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _GPU_WORKERS) if preset.model and _has_gpu() else cores


def _has_gpu() -> bool:
    from cbir.models.runtime import device

    return device() == "gpu"


@contextmanager
def _local(setup: Setup, workers: int) -> Iterator[Executor]:
    pool, threads = Pool(), ThreadPoolExecutor(workers, "indexer")
    try:
        yield Executor(
            lambda job: threads.submit(pool.examine, setup, job), lambda: JOBS_PER_WORKER * workers
        )
    finally:
        pool.abort()
        threads.shutdown(cancel_futures=True)
        pool.release()
