"""Tells which videos are copies of one another: in another container, smaller or compressed again."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import cv2
import numpy as np

from cbir.core.errors import UnreadableImage
from cbir.decoding.decode import playing
from cbir.decoding.frame import Frame
from cbir.decoding.read_video import Track
from cbir.decoding.sizes import Allowance
from cbir.duplicates.derivation import FULL_SIDE
from cbir.duplicates.edits import View
from cbir.storage.stock import Stocked

_LENGTH_SLACK, _STEP, _TIME_SLACK = 0.5, 0.2, 0.1
"""These are seconds. Containers count sound into a length, and a new frame rate moves the frames."""
_NEAREST, _MOST_GLANCE_CHANGE = 4, 25
_SIDE, _MOST_CHANGE, _MOST_MEAN_CHANGE = 256, 40, 5


def candidates(videos: Sequence[Stocked], view: Callable[[int], View]) -> Iterator[tuple[Stocked, Stocked]]:
    """Pair each video with the few that are as long, have its shape and begin most like it."""
    timed = sorted(
        (length, each) for each in videos if videos[1:] and (length := _length(each.path)) is not None
    )
    lengths, shapes = (
        np.array([each[0] for each in timed]),
        np.log([each.width / each.height for _, each in timed]),
    )
    glances = np.array(
        [cv2.resize(view(each.id).grey, (8, 8), interpolation=cv2.INTER_AREA) for _, each in timed], float
    )
    for i, (length, video) in enumerate(timed):
        later = np.arange(i + 1, np.searchsorted(lengths, length + _LENGTH_SLACK, "right"))
        later = later[np.abs(shapes[later] - shapes[i]) < 0.05]
        changes = np.abs(glances[later] - glances[i]).mean(axis=(1, 2))
        for j in np.argsort(changes, kind="stable")[:_NEAREST]:
            if changes[j] <= _MOST_GLANCE_CHANGE:
                yield video, timed[later[j]][1]


def _length(path: str) -> float | None:
    with suppress(UnreadableImage), playing(path) as track:
        return track.length
    return None


def are_copies(one: Stocked, other: Stocked) -> bool:
    """Play two videos side by side, and stop as soon as they differ. Their sound is not compared."""
    smaller = min(one, other, key=lambda each: each.area)
    scale = min(0.5, _SIDE / max(smaller.width, smaller.height))
    size = max(1, round(smaller.width * scale)), max(1, round(smaller.height * scale))
    with suppress(UnreadableImage), playing(one.path) as first, playing(other.path) as second:
        sparse, dense = sorted((first, second), key=lambda track: track.rate)
        missed = False
        for frame, near in _in_step(sparse, dense):
            grey = sparse.grey(frame, size)
            is_shown = any(_are_alike(grey, dense.grey(each, size)) for each in near)
            # An encoder may spoil one frame after a cut, but not the next that is compared too.
            if missed and not is_shown:
                return False
            missed = not is_shown
        return not missed
    return False


def _in_step(one: Track, other: Track) -> Iterator[tuple[Any, list[Any]]]:
    """Yield five frames a second of one video, each with the other's near that time, the nearest first."""
    others, held, due = _from_zero(other), deque[tuple[float, Any]](), 0.0
    slack = max(_TIME_SLACK, 1 / one.rate)
    for time, frame in _from_zero(one):
        if time < due:
            continue
        while (not held or held[-1][0] < time + slack) and (more := next(others, None)):
            held.append(more)
        # A screen recording shows a frame for as long as nothing changes.
        while len(held) > 1 and held[1][0] < time - slack:
            held.popleft()
        due = time + _STEP
        yield frame, [each for _, each in sorted(held, key=lambda timed: abs(timed[0] - time))]


def _from_zero(track: Track) -> Iterator[tuple[float, Any]]:
    frames = track.frames()
    start, first = next(frames)
    return ((time - start, frame) for time, frame in chain([(start, first)], frames))


def _are_alike(one: np.ndarray, other: np.ndarray) -> bool:
    change = np.abs(cv2.GaussianBlur(one.astype(np.float32) - other, (0, 0), 1))
    return bool(change.max() <= _MOST_CHANGE and change.mean() <= _MOST_MEAN_CHANGE)


def same_frame(path: str, other: str) -> list[Frame]:
    """Return one frame as each of two copies has it, a few seconds in if they last so long."""
    with playing(path) as first, playing(other) as second, Allowance(FULL_SIDE) as allowance:
        tracks = sorted((first, second), key=lambda track: track.rate)
        ((frame, near),) = deque(islice(_in_step(*tracks), 15), maxlen=1)
        frames = [tracks[0].reduced(frame, allowance), tracks[1].reduced(near[0], allowance)]
        return frames if tracks[0] is first else frames[::-1]
