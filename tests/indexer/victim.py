"""Indexes and marks in a child process, and kills it with SIGKILL after a delay.

Each line on stdin is [photos, store, log, delay]; the answer is [exit status, seconds]. The child is
forked with everything imported, and describes pictures in its own threads, so that a kill lands in
the writer's work and not in seconds of start-up. Each acknowledged mark is a line in the log.
"""

import contextlib
import json
import os
import signal
import sys
import threading
import time
import traceback
from pathlib import Path

import cbir.features.describe  # noqa: F401
import indexer.intake  # noqa: F401
from cbir import Collection
from cbir.core.errors import NotFound
from cbir.ranking import corpus
from indexer import index_folders, pipeline
from indexer.examine import examine
from indexer.pool import Pool


def mark_for_ever(photos, store, log):
    with contextlib.suppress(NotFound), open(log, "a", buffering=1) as acknowledged:
        collection = Collection.open(store)
        while True:
            search = collection.search(Path(photos, "anchor.png"))
            acknowledged.write(f"{search.id}\n")
            time.sleep(0.01)


def child(photos, store, log):
    try:
        threading.Thread(target=mark_for_ever, args=(photos, store, log), daemon=True).start()
        index_folders([photos], store, preset="classic", workers=1)
        os._exit(0)
    finally:
        traceback.print_exc()
        os._exit(1)


if __name__ == "__main__":
    Pool.examine = lambda self, setup, job: examine(setup, job, lambda seconds: contextlib.nullcontext())
    pipeline._COMMIT_SECONDS, corpus.EXACT_LIMIT = 0.01, 15
    for line in sys.stdin:
        *arguments, delay = json.loads(line)
        started = time.monotonic()
        if not (pid := os.fork()):
            child(*arguments)
        if delay is not None:
            time.sleep(delay)
            os.kill(pid, signal.SIGKILL)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        print(json.dumps([status, time.monotonic() - started]), flush=True)
