"""Kills, full disks, failing decoders and rivals."""

import json
import os
import random
import resource
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pillow_heif
import psutil
import pytest

from cbir import Collection
from cbir.core.errors import NotFound
from cbir.storage.database import Database
from indexer import executors, index_folders, jobs
from indexer.control import Control
from indexer.jobs import WorkerError
from indexer.lock import sole_writer
from indexer.pool import Pool
from tests.indexer.helpers import (
    CBIR,
    assert_sound,
    contents,
    fill,
    names,
    put,
    query,
    results,
    skipped,
    stop_at,
    wait_until,
)

HEIC = b"\0\0\0\x18ftypheic"
FAULTY_DECODER = """
import ctypes, os, re
open(os.path.join(os.path.dirname(__file__), "entered"), "w").close()
if os.environ["FAULT"] == "crash":
    ctypes.string_at(0)
re.match("(a+)+$", "a" * 99 + "b")
"""


@pytest.fixture
def faulty_decoder(tmp_path, monkeypatch):
    """A stand-in for the HEIC library that does as $FAULT says. Gives a file that shows it was entered."""
    monkeypatch.syspath_prepend(put(tmp_path / "site" / "pillow_heif.py", FAULTY_DECODER.encode()).parent)
    return tmp_path / "site" / "entered"


def images(store):
    with suppress(NotFound):
        return query(store, "SELECT count(*) FROM searchable")[0][0]
    return 0


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize(("fault", "reason"), [("crash", "crashed its decoder"), ("hang", "not decoded in")])
def test_a_decoder_that_crashes_or_hangs_costs_only_its_file(
    photos, store, faulty_decoder, monkeypatch, fault, reason
):
    monkeypatch.setenv("FAULT", fault)
    if fault == "hang":
        monkeypatch.setattr(jobs, "DECODE_SECONDS", 3)
    fill(photos, 4)
    put(photos / "0001.heic", HEIC)
    assert index_folders([photos], store, preset="classic", workers=1).images == 4
    assert reason in skipped(store)["0001.heic"]
    faulty_decoder.unlink()
    index_folders([], store)
    assert not faulty_decoder.exists()


def test_a_file_whose_decoder_is_missing_is_tried_again(photos, store, tmp_path, monkeypatch, index):
    pillow_heif.from_bytes("RGB", (64, 64), bytes(64 * 64 * 3)).save(photos / "a.heic")
    site = put(tmp_path / "site" / "pillow_heif.py", b"raise ModuleNotFoundError(name='pillow_heif')").parent
    with monkeypatch.context() as patch:
        patch.syspath_prepend(site)
        patch.setattr(executors, "Pool", Pool)
        assert index().skipped == 1
    again = index()
    assert (again.images, again.skipped) == (1, 0)


def test_a_worker_that_cannot_start_stops_the_run_and_blames_no_file(photos, store, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(put(tmp_path / "site" / "cv2.py", b"import os; os._exit(3)").parent)
    fill(photos, 2)
    with pytest.raises(WorkerError, match="status 3"):
        index_folders([photos], store, preset="classic", workers=1)
    assert skipped(store) == {}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_keeps_what_was_done_and_leaves_no_worker(photos, store, index, faulty_decoder, how):
    """The signal comes while a decoder hangs, which keeps the run from ending first."""
    fill(photos, 3)
    stuck = put(photos / "stuck.heic", HEIC)
    faulty_decoder.with_name("pillow_heif.py").write_text("import time; time.sleep(600)")
    command = [*CBIR, "index", photos, "--preset", "classic", "--workers", "1", "--collection", store]
    environment = {**os.environ, "PYTHONPATH": str(faulty_decoder.parent)}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as run:
        try:
            wait_until(lambda: images(store) == 3)
            workers = psutil.Process(run.pid).children()
        finally:
            run.send_signal(how)
        assert how == signal.SIGKILL or run.stderr.read().splitlines()[-1].startswith("Stopped.")
    assert workers
    wait_until(lambda: all(map(has_ended, workers)), 60)
    put(stuck, 9)
    assert index().described == 1


def test_kills_at_fifty_random_moments_lose_no_mark_and_leave_no_trace(photos, tmp_path, index):
    chance, kills, seeds = random.Random(0), 0, iter(range(1, 10**6))
    anchor = put(photos / "anchor.png", 0)

    def change_folder():
        paths = sorted(photos.glob("[0-9]*"))
        for path in chance.sample(paths, min(len(paths), 3)):
            chance.choice([path.unlink, lambda p=path: p.rename(photos / f"{next(seeds)}.png")])()
        for _ in range(3):
            put(photos / f"{next(seeds) % 25}.png", next(seeds))

    def run(store, delay=None):
        print(json.dumps([str(photos), str(store), f"{store}.log", delay]), file=victim.stdin, flush=True)
        return json.loads(victim.stdout.readline())

    one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-P", Path(__file__).with_name("victim.py")]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=one_thread
    ) as victim:
        change_folder()
        _, seconds = run(tmp_path / "timed")
        while kills < 50:
            store = tmp_path / f"store-{next(seeds)}"
            for _ in range(12):
                change_folder()
                status, _ = run(store, chance.uniform(0, 1.5 * seconds))
                assert status in (0, -signal.SIGKILL)
                kills += status != 0
            assert run(store)[0] == 0
            assert_sound(store)
            marked = {
                search
                for (search,) in query(store, "SELECT key FROM marks JOIN concepts ON concepts.id = concept")
            }
            assert set(Path(f"{store}.log").read_text().split()) <= marked
            index(collection=store), index(collection=f"{store}-fresh")
            assert contents(store) == contents(f"{store}-fresh")
            assert results(store, anchor) == results(f"{store}-fresh", anchor)


def test_a_full_disk_gives_one_line_and_the_next_run_carries_on(photos, store, index):
    fill(photos, 3)
    index()
    fill(photos, 100, start=3)
    limit = (store / "collection.sqlite").stat().st_size
    run = subprocess.run(
        [*CBIR, "index", "--workers", "1", "--collection", store],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert (run.returncode, "Traceback" in run.stderr) == (1, False)
    assert run.stderr.splitlines()[-1].startswith("Error: Cannot use the collection")
    assert_sound(store)
    assert index().images == 103


def test_a_second_indexer_says_who_holds_the_collection_and_waits(photos, store, index):
    index()
    put(photos / "a.png", 1)
    stages = []
    with closing(Database(store)) as db, ThreadPoolExecutor(1) as thread:
        with sole_writer(db, Control()):
            second = thread.submit(index, on_progress=lambda progress: stages.append(progress.stage))
            assert f"process {os.getpid()}" in wait_until(lambda: stages)[0]
            stop = threading.Event()
            assert index(stop=stop, on_progress=stop_at(stop, "Waiting", 0)).stopped
            assert names(store, photos) == []
        assert second.result().images == 1


def test_eight_clients_search_and_mark_while_indexing_runs(photos, store, index):
    paths = fill(photos, 8)
    index()
    started, finished = threading.Barrier(9, timeout=120), threading.Event()

    def client(collection, example):
        search, marked = collection.search(example), set()
        started.wait()
        while not (marked and finished.wait(0.2)):
            for hit in search.results(5) + search.questions(2):
                search.mark(hit.path, relevant=hit.score > 0 or hit.path == str(example))
                marked.add(hit.picture)
        return marked <= {mark.picture for mark in search.marks()}

    with Collection.open(store) as collection, ThreadPoolExecutor(8) as threads:
        clients = [threads.submit(client, collection, path) for path in paths]
        try:
            started.wait()
            for batch in range(1, 4):
                fill(photos, 30, start=100 * batch)
                index()
        finally:
            finished.set()
        assert all(each.result() for each in clients)
        assert len(collection.search(paths[0]).results(1000)) == 98
