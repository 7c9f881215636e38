"""Which frames of a video to keep: one for each shot, and more within a long one."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

EVERY = 4.0
_BURST, _PER_SECOND = 10, 0.5
_LOOK_EVERY = 0.15
_SETTLED = 0.3
"""A shot's first frames may be a fade, or a camera finding its exposure."""
# Mean changes in grey levels. A cut is a jump, and a pan is a run of like changes.
_CUT, _JUMP = 12, 2.5
_DRIFTED, _DRIFT_SECONDS = 40, 1.5


def chosen[T](
    frames: Iterable[tuple[float, T]], sketch: Callable[[T], np.ndarray]
) -> Iterator[tuple[float, T]]:
    """Choose among (time, frame) pairs whose times only rise. `sketch` gives a frame's pixels, very small.

    Every frame of a time-lapse looks like a cut, so a token bucket spreads at most 40 over any minute.
    """
    tokens, last = float(_BURST), 0.0
    for time, frame in _of_shots(frames, sketch):
        tokens, last = min(_BURST, tokens + (time - last) * _PER_SECOND), time
        if tokens >= 1:
            tokens -= 1
            yield time, frame


def _of_shots[T](
    frames: Iterable[tuple[float, T]], sketch: Callable[[T], np.ndarray]
) -> Iterator[tuple[float, T]]:
    looked = start = kept_at = -np.inf
    last: np.ndarray = np.zeros(0)
    kept = last
    pace, waiting = 0.0, None
    for time, frame in frames:
        if time < looked + _LOOK_EVERY:
            continue
        now = sketch(frame).astype(float)
        change = _change(now, last) if last.size else 0.0
        if not last.size or change > max(_CUT, _JUMP * pace):
            if waiting:  # The shot was over before it settled.
                yield waiting
            start, waiting = time, (time, frame)
        looked, last, pace = time, now, change
        if waiting:
            waiting, due = (time, frame), time >= start + _SETTLED
        else:
            due = time >= kept_at + (_DRIFT_SECONDS if _change(now, kept) > _DRIFTED else EVERY)
        if due:
            yield time, frame
            kept_at, kept, waiting = time, now, None
    if waiting:
        yield waiting


def _change(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.abs(one - other).mean())
