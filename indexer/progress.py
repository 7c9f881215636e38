"""How far a run has come."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

_RATE_SECONDS = 30
_REPORT_SECONDS = 0.1


@dataclass(frozen=True)
class Progress:
    """`stage` is fit to show. `total` is 0 while it is unknown; `rate` is in files, or `unit`s, a second."""

    stage: str
    done: int = 0
    total: int = 0
    rate: float = 0.0
    seconds_left: float | None = None
    unit: str = ""


OnProgress = Callable[[Progress], object]


class Meter:
    """Counts one stage's work, and reports it a few times a second."""

    def __init__(self, on_progress: OnProgress | None, stage: str, total: int = 0, unit: str = "") -> None:
        self._on_progress, self._stage, self._total, self._unit = on_progress, stage, total, unit
        self._done = 0
        self._reported = 0.0
        self._history: deque[tuple[float, int]] = deque()
        self.advance(0)

    def reach(self, done: int, total: int) -> None:
        self._total = total
        self.advance(done - self._done)

    def advance(self, count: int) -> None:
        self._done += count
        now = time.monotonic()
        if self._on_progress and (now - self._reported >= _REPORT_SECONDS or 0 < self._total <= self._done):
            self._reported = now
            rate = self._rate(now)
            left = max(0, self._total - self._done) / rate if self._total and rate else None
            self._on_progress(Progress(self._stage, self._done, self._total, rate, left, self._unit))

    def _rate(self, now: float) -> float:
        """The recent rate, from the first result on: start-up says nothing of the time left."""
        if not self._done:
            return 0.0
        self._history.append((now, self._done))
        while now - self._history[0][0] > _RATE_SECONDS:
            self._history.popleft()
        then, done = self._history[0]
        return (self._done - done) / (now - then) if now > then else 0.0
