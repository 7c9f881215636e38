"""Runs jobs on a Dask cluster whose workers see the same folders."""

import logging
import os
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version

from distributed import Client, LocalCluster

from cbir.core.errors import CbirError
from indexer import remote
from indexer.control import Control
from indexer.jobs import JOBS_PER_WORKER, Executor, Job, Outcome, Setup, WorkerError

_CONNECT_SECONDS = 10
_CENSUS_SECONDS = 2
_CARRY_ON = "What was indexed is saved; run the command again to carry on."


@contextmanager
def connect(setup: Setup, workers: int, control: Control) -> Iterator[Executor]:
    """`workers` counts only for the cluster named "local"."""
    control.meter("Connecting to the cluster")
    with ExitStack() as stack:
        address = control.cluster
        if address == "local":
            stack.callback(remote.release)
            address = stack.enter_context(local_cluster(workers)).scheduler_address
        try:
            client = stack.enter_context(Client(address, timeout=_CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError, TypeError) as error:
            raise WorkerError(
                f"Cannot reach a Dask scheduler at {address}; give its address, such as tcp://HOST:8786."
            ) from error
        cluster = _Cluster(client, setup)
        stack.callback(cluster.release)
        cluster.wait_for_workers(control)
        yield Executor(cluster.submit, cluster.capacity, cluster.result)


def local_cluster(workers: int) -> LocalCluster:
    """Dask runs whatever it is sent, so this listens on loopback only and serves no dashboard.

    Its worker needs no process of its own, since each of its threads drives one.
    """
    return LocalCluster(
        host="127.0.0.1",
        protocol="tcp",
        processes=False,
        n_workers=1,
        threads_per_worker=workers,
        memory_limit=0,
        silence_logs=logging.CRITICAL,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


class _Cluster:
    """Dask gives a lost worker's jobs to the others. Only the writer stores, so none counts twice."""

    def __init__(self, client: Client, setup: Setup) -> None:
        self._client, self._setup = client, setup
        self._executor = client.get_executor(pure=False)
        self._threads, self._counted = 0, 0.0

    def wait_for_workers(self, control: Control) -> None:
        while not self._census():
            control.meter("Waiting for the cluster's first worker")
            control.check()
            time.sleep(0.5)
        # By the standard library's own function, which works even where cbir is not installed.
        with self._explained():
            for name in remote.MUST_MATCH:
                for worker, found in self._client.run(version, name, on_error="return").items():
                    _check_versions(worker, {name: found if isinstance(found, str) else "not installed"})

    def submit(self, job: Job) -> Future[remote.Report]:
        with self._explained():
            return self._executor.submit(remote.examine, self._setup, job)

    def capacity(self) -> int:
        """Workers may join and leave during a run."""
        self._check_connected()
        if time.monotonic() - self._counted > _CENSUS_SECONDS:
            self._census()
        return JOBS_PER_WORKER * max(1, self._threads)

    def result(self, future: Future[remote.Report]) -> Outcome:
        with self._explained():
            report = future.result()
        _check_versions(report.worker, report.versions)
        if report.unseen and os.access(report.unseen, os.R_OK):
            raise WorkerError(
                f"The worker {report.worker} cannot read {os.fsdecode(report.unseen)}. Every worker must see "
                "the folders at the same paths as this machine."
            )
        return report.outcome

    def release(self) -> None:
        """Free the workers' memory, if they can still be reached."""
        with suppress(WorkerError), self._explained():
            self._client.run(remote.release, on_error="ignore")

    def _census(self) -> int:
        with self._explained():
            self._threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
        return self._threads

    def _check_connected(self) -> None:
        if self._client.status != "running":
            raise WorkerError(f"The connection to the Dask scheduler was lost. {_CARRY_ON}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        self._check_connected()
        try:
            yield
        except CbirError:
            raise
        except Exception as error:  # Dask passes on its workers' errors, and has many kinds of its own.
            self._check_connected()
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            raise WorkerError(f"The cluster failed ({cause}). {_CARRY_ON}") from error


def _check_versions(worker: str, versions: dict[str, str]) -> None:
    for name, found in versions.items():
        if found != (own := remote.own_versions()[name]):
            raise WorkerError(
                f"{name} is {found} on the worker {worker}, and {own} here. Install the same version on the "
                "scheduler and on every worker."
            )
