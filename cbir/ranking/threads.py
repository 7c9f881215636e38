"""Keeps a click's arithmetic on one thread.

Its products are small, and NumPy, SciPy and faiss each bring a thread pool that spins between them.
Left alone, they make a round more than twice as slow.
"""

import sys
import threading
from contextlib import ContextDecorator, ExitStack
from functools import lru_cache

from threadpoolctl import ThreadpoolController


@lru_cache(1)
def _found(with_scipy: bool) -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def thread_pools() -> ThreadpoolController:
    """Only labels load SciPy, and its pool can be found only once it is loaded."""
    return _found("scipy.linalg" in sys.modules)


class _OneThread(ContextDecorator):
    """The limit is the whole process's, so the first thread in sets it and the last one out lifts it."""

    def __init__(self) -> None:
        self._lock, self._limit, self._inside = threading.Lock(), ExitStack(), 0
        self._limited: ThreadpoolController | None = None

    def __enter__(self) -> None:
        with self._lock:
            if (pools := thread_pools()) is not self._limited:
                self._limit.enter_context(pools.limit(limits=1))
                self._limited = pools
            self._inside += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.close()
                self._limited = None


one_thread = _OneThread()
