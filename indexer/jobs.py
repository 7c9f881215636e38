"""What the writer asks of a worker, and what comes back."""

import os
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cbir.core.errors import CbirError
from cbir.core.moments import at
from cbir.storage.files import Stamp

if TYPE_CHECKING:
    from cbir.features.records import Description

JOBS_PER_WORKER = 8
"""Enough in hand that no worker waits while the writer commits."""
DECODE_SECONDS = 120
"""A decoder that takes longer has hung."""


class WorkerError(CbirError):
    """A worker or a cluster cannot do its work, whatever the file."""


@dataclass(frozen=True)
class Job:
    """One picture: the file at `path`, at `time` if it is a video, or else the encoded `data`.

    A worker stops early at bytes whose hash is among `contents` (at any, if that is None), and at
    pixels whose look is `look`. `stamp` and `picture` are for the writer's own use. With the picture's
    `size`, the job is to find its things.
    """

    path: bytes = b""
    data: bytes = b""
    contents: frozenset[bytes] | None = frozenset()
    look: str | None = None
    stamp: Stamp = (0, 0, 0)
    picture: int = 0
    size: tuple[int, int] | None = None
    time: float | None = None

    @property
    def file(self) -> str:
        return at(os.fsdecode(self.path), self.time)


@dataclass(frozen=True)
class Setup:
    """What all the jobs of a run share."""

    preset: str
    model_dir: str | None
    decode_seconds: float


@dataclass(frozen=True)
class Outcome:
    """As much as the worker had to find out, or the `reason` it failed, which may be `passing`.

    A video has `frames`, each a time and an outcome. The clip of a live photo is `passed_over`.
    """

    content: bytes | None = None
    digest: str | None = None
    look: str = ""
    essence: bytes = b""
    things: bytes = b""
    description: Description | None = None
    reason: str | None = None
    passing: bool = False
    frames: tuple[tuple[float, Outcome], ...] = ()
    passed_over: bool = False


@dataclass(frozen=True)
class Executor:
    """`capacity` says how many jobs to keep in flight just now; `result` reads a finished one."""

    submit: Callable[[Job], Future[Any]]
    capacity: Callable[[], int]
    result: Callable[[Future[Any]], Outcome] = Future.result
