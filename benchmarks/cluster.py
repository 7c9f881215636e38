"""What a cluster costs, and how much one writer can take: `python -m benchmarks.cluster --help`."""

import multiprocessing
import os
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from multiprocessing.connection import Connection
from pathlib import Path

import click
from distributed import Client

from benchmarks.indexing import count_option, make_pictures, our_rate, scratch, seconds, source_option
from cbir.core.presets import PRESETS
from cbir.features.records import Description, region_type, whole_type
from cbir.storage.database import Database
from indexer.cluster import local_cluster
from indexer.control import Control
from indexer.intake import Intake
from indexer.jobs import Executor, Job, Outcome
from indexer.pipeline import Pipeline

_STANDARD = PRESETS["standard"]
_REGIONS, _THUMBNAIL_BYTES, _IN_FLIGHT = 10, 8000, 256


@click.group()
def main() -> None:
    """The cost of `--cluster`, and the most that one writer can take."""


@main.command()
@count_option(40)
@click.option("--preset", type=click.Choice(list(PRESETS)), default="standard", show_default=True)
@source_option
def overhead(count: int, preset: str, source: Path) -> None:
    """`--cluster local` against a local run, after start-up."""
    with scratch() as folder:
        make_pictures(folder, source, count)
        local, cluster = our_rate(folder, preset), our_rate(folder, preset, cluster="local")
    click.echo(
        f"local {local:.2f} images/s, cluster {cluster:.2f} images/s, overhead {local / cluster - 1:.1%}"
    )


def ready_outcome(job: Job) -> Outcome:
    """Random bytes of the sizes that `standard` stores, made in no time."""
    sizes = (32, _THUMBNAIL_BYTES, whole_type(_STANDARD).itemsize, _REGIONS * region_type(_STANDARD).itemsize)
    fingerprint, thumbnail, whole, regions = map(os.urandom, sizes)
    description = Description(
        os.urandom(12).hex(), 500, 375, fingerprint, thumbnail, "standard", whole, regions
    )
    return Outcome(os.urandom(16), description.digest, description=description)


def _at_once(job: Job) -> Future[Outcome]:
    (future := Future[Outcome]()).set_result(ready_outcome(job))
    return future


def _serve_cluster(pipe: Connection) -> None:
    with local_cluster(2) as cluster:
        pipe.send(cluster.scheduler_address)
        pipe.recv()


@contextmanager
def _through_dask() -> Iterator[Executor]:
    """The scheduler and the worker are in another process, as they would be on other machines."""
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_serve_cluster, args=[theirs], daemon=True)
    process.start()
    with Client(ours.recv()) as client:
        executor = client.get_executor(pure=False)
        yield Executor(lambda job: executor.submit(ready_outcome, job), lambda: _IN_FLIGHT)
    ours.send("stop")
    process.join()


def _write(name: str, executor: Executor, count: int) -> None:
    with scratch() as store, closing(Database(store, create_as=_STANDARD)) as db:
        intake, control, cpu = Intake(db), Control(), time.process_time()
        jobs = (intake.job(b"/photos/%09d.jpg" % number, (number, 0, 0)) for number in range(count))
        pipeline = Pipeline(db, executor, intake.store, control.meter("Indexing"))
        wall = seconds(lambda: pipeline.run(jobs, control))
        cpu = time.process_time() - cpu
    click.echo(f"{name}: {count / wall:,.0f} images/s; {count / cpu:,.0f} for each second of its own CPU")


@main.command()
@count_option(5000)
def ceiling(count: int) -> None:
    """The writer's rate when workers take no time, alone and behind Dask."""
    _write("writer alone", Executor(_at_once, lambda: _IN_FLIGHT), count)
    with _through_dask() as executor:
        _write("writer behind Dask", executor, count)


if __name__ == "__main__":
    # Dask would send a function of `__main__` whole with every job; an imported one goes by name.
    from benchmarks import cluster

    cluster.main()
