"""Lets a write clean up after itself when the process is told to end."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

_ENDINGS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@contextmanager
def _handled(numbers: Iterable[int], handler: Callable[[int, object], object]) -> Iterator[None]:
    """Only the main thread may handle signals, so in any other this does nothing."""
    with ExitStack() as restore:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():
            restore.callback(signal.signal, number, signal.signal(number, handler))
        yield


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """Make the signals that would kill the process raise SystemExit, so that `finally` blocks run."""

    def end(number: int, frame: object) -> None:
        raise SystemExit(128 + number)

    with _handled([each for each in _ENDINGS if signal.getsignal(each) == signal.SIG_DFL], end):
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back the signals that end a process until the block is over."""
    held: list[int] = []
    try:
        with _handled(_ENDINGS, lambda number, frame: held.append(number)):
            yield
    finally:
        for number in held:
            signal.raise_signal(number)
