"""A worker process: reads jobs from its parent on stdin, and answers on stdout.

It sends True as it enters a decoder and False as it leaves, so that the parent knows whether a
death was the file's doing. Then it sends the Outcome, or an error.
"""

import faulthandler
import os
import pickle
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

from cbir.core.errors import CbirError
from indexer.examine import examine
from indexer.jobs import WorkerError


def _send(pipe: BinaryIO, message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


@contextmanager
def _guard(pipe: BinaryIO, seconds: float) -> Iterator[None]:
    _send(pipe, True)
    # This timer ends the process even while a decoder holds the interpreter's lock.
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
        _send(pipe, False)


def _end_with(parent: int) -> None:
    """Even in the middle of a job, and after kill -9. On Windows, the closed pipe ends it after the job.

    No thread waits on stdin for this: on Windows, that hangs any other thread that imports NumPy.
    """
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(0)


def main() -> None:
    # What a library prints must not land among the answers.
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    threading.Thread(target=_end_with, args=[os.getppid()], daemon=True).start()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        setup, job = pickle.load(sys.stdin.buffer)
        try:
            _send(pipe, examine(setup, job, partial(_guard, pipe)))
        except CbirError as error:
            _send(pipe, error)
        except Exception as error:
            _send(pipe, WorkerError(f"A worker cannot describe pictures: {error!r}."))


if __name__ == "__main__":
    main()
