"""Worker processes, each lent to one thread at a time.

They are plain subprocesses. `multiprocessing` would run the caller's script again in each, and
its pools cannot say which job killed a worker.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time

from indexer.jobs import Job, Outcome, Setup, WorkerError

ONE_THREAD = dict.fromkeys(
    (
        *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
        "OPENCV_FOR_THREADS_NUM",
    ),
    "1",
)
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**24), "MALLOC_TRIM_THRESHOLD_": str(2**26)}
"""glibc would hand each picture's arrays back to the system, and fault them in again for the next."""
_KILLED = -9


class _Died(Exception):
    """`decoding` is how many seconds the worker had been in a decoder, or None if it was not in one."""

    def __init__(self, status: int, decoding: float | None) -> None:
        self.status, self.decoding = status, decoding


class _Process:
    def __init__(self) -> None:
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-m", "indexer.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={
                **os.environ,
                **ONE_THREAD,
                **KEEP_MEMORY,
                "PYTHONPATH": os.pathsep.join(map(str, sys.path)),
            },
            # Ctrl-C is for the parent, which saves what is done. Windows ignores the session.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def ask(self, setup: Setup, job: Job) -> Outcome | Exception:
        jobs, answers = self._popen.stdin, self._popen.stdout
        assert jobs and answers
        entered = None
        try:
            pickle.dump((setup, job), jobs)
            jobs.flush()
            while isinstance(answer := pickle.load(answers), bool):
                entered = time.monotonic() if answer else None
        except EOFError, OSError, pickle.UnpicklingError:
            raise _Died(self.close(), entered and time.monotonic() - entered) from None
        return answer

    def kill(self) -> None:
        self._popen.kill()

    def close(self) -> int:
        """End the process, and return its exit status."""
        with contextlib.suppress(OSError), self._popen:
            self.kill()
        return self._popen.wait()


class Pool:
    """Starts a process whenever all are busy, so there are as many as there are calling threads."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Process] = []
        self._busy: set[_Process] = set()
        self._closed = False

    def examine(self, setup: Setup, job: Job) -> Outcome:
        """A crash gets a second try in a new process: the first may have been an earlier file's doing."""
        for _ in range(2):
            try:
                return self._ask(setup, job)
            except _Died as error:
                death = error
            if death.decoding and death.decoding >= 0.9 * setup.decode_seconds:
                return Outcome(reason=f"not decoded in {setup.decode_seconds:g} seconds: save it again")
        if death.decoding is None:
            raise WorkerError(
                f"A worker keeps stopping (status {death.status}). If memory is short, use fewer --workers."
            )
        if death.status == _KILLED:
            return Outcome(
                reason="its decoder was killed, perhaps for lack of memory: free some", passing=True
            )
        return Outcome(reason="crashed its decoder: restore it or save it again")

    def _ask(self, setup: Setup, job: Job) -> Outcome:
        with self._lock:
            if self._closed:
                raise WorkerError("The workers have been stopped.")
            process = self._idle.pop() if self._idle else _Process()
            self._busy.add(process)
        try:
            answer = process.ask(setup, job)
        finally:
            with self._lock:
                self._busy.remove(process)
        with self._lock:
            self._idle.append(process)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def release(self) -> None:
        """End the idle processes, and with them their copies of the model."""
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def abort(self) -> None:
        """Make every call, under way or to come, fail at once."""
        with self._lock:
            self._closed = True
            for process in self._busy:
                process.kill()
