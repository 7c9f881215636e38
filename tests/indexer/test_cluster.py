"""A real scheduler and real worker processes, on loopback."""

import json
import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest
from distributed import Client

from indexer import cluster, pipeline
from indexer.jobs import WorkerError
from tests.indexer.helpers import assert_sound, contents, fill, put, skipped, wait_until

HIDE_FOLDER = """
import os, sys
def hide(event, args):
    if event == "open" and b"/photos" in os.fsencode(str(args[0])):
        raise FileNotFoundError(2, "No such file or directory")
sys.addaudithook(hide)
os.access = lambda path, mode: b"/photos" not in os.fsencode(path)
"""


class Dask:
    def __init__(self, home, stack):
        self._home, self._stack, file = home, stack, home / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        self.address = json.loads(wait_until(lambda: file.exists() and file.read_text()))["address"]

    def _start(self, *arguments, **environment):
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, *local],
            env={**os.environ, **environment},
            cwd=self._home,
            stderr=subprocess.DEVNULL,
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        return process

    def worker(self, **environment):
        return self._start("worker", self.address, "--nthreads", "1", "--no-nanny", **environment)

    def wait_for(self, count):
        with Client(self.address, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == count)


@pytest.fixture
def dask(tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "_COMMIT_SECONDS", 0)
    with ExitStack() as stack:
        yield Dask(tmp_path, stack)


def kill_midway(process):
    return lambda progress: progress.stage == "Indexing" and progress.done and process.kill()


def test_losing_a_worker_and_then_the_scheduler_loses_and_duplicates_nothing(photos, store, index, dask):
    victim, _ = dask.worker(), dask.worker()
    fill(photos, 60)
    put(photos / "bad.jpg", b"bad")
    dask.wait_for(2)
    assert index(cluster=dask.address, on_progress=kill_midway(victim)).described == 60
    assert victim.wait() < 0

    fill(photos, 100, start=60)
    with pytest.raises(WorkerError, match="run the command again"):
        index(cluster=dask.address, on_progress=kill_midway(dask.scheduler))
    assert 0 < index().described < 100
    index(collection=store.with_name("local"))
    assert contents(store) == contents(store.with_name("local"))
    assert skipped(store).keys() == {"bad.jpg"}
    assert_sound(store)


def test_a_worker_of_another_version_or_without_the_folder_is_named(photos, store, index, dask, tmp_path):
    fill(photos, 2)
    old = put(tmp_path / "old" / "cbir-0.0.1.dist-info" / "METADATA", b"Name: cbir\nVersion: 0.0.1\n")
    worker = dask.worker(PYTHONPATH=str(old.parent.parent))
    with pytest.raises(WorkerError, match=r"cbir is 0\.0\.1 on the worker tcp://"):
        index(cluster=dask.address)
    worker.kill()
    dask.wait_for(0)

    dask.worker(PYTHONPATH=str(put(tmp_path / "blind" / "sitecustomize.py", HIDE_FOLDER.encode()).parent))
    with pytest.raises(WorkerError, match="must see the folders at the same paths"):
        index(cluster=dask.address)
    assert skipped(store) == {}


def test_a_local_cluster_listens_on_loopback_only_and_equals_a_local_run(photos, store, index):
    fill(photos, 5)

    def listening():
        found = psutil.Process().net_connections()
        return {each.laddr for each in found if each.status == psutil.CONN_LISTEN}

    before, during = listening(), set()
    index(cluster="local", workers=1, on_progress=lambda _: during.update(listening()))
    assert {address.ip for address in during - before} == {"127.0.0.1"}
    index(collection=store.with_name("local"))
    assert contents(store) == contents(store.with_name("local"))


def test_an_address_without_a_scheduler_gets_one_line(photos, index, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.5)
    put(photos / "a.png", 1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(WorkerError, match="Cannot reach a Dask scheduler"):
            index(cluster=f"tcp://127.0.0.1:{unused.getsockname()[1]}")
