"""The work done for one picture, the same on this machine and on a cluster.

Imports are put off until they are needed: recognising a moved file takes only a hash.
"""

import hashlib
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from cbir.core.errors import ModelUnavailable, UnreadableImage
from cbir.core.presets import preset_named
from cbir.decoding import placeholders
from cbir.storage.files import stamp
from indexer.jobs import Job, Outcome, Setup
from indexer.live_photos import is_live_clip

if TYPE_CHECKING:
    from cbir.decoding.decode import Picture
    from cbir.features.describe import Describer

Guard = Callable[[float], AbstractContextManager[None]]
"""Wraps the decoder, which may crash or hang, and takes its time limit."""


def examine(setup: Setup, job: Job, guard: Guard) -> Outcome:
    if job.size or job.time is not None or not job.path:
        return _describe(setup, job, guard)
    try:
        before = stamp(status := os.stat(job.path))
        if placeholders.is_placeholder(status):
            return Outcome(reason=placeholders.REASON, passing=True)
        with guard(setup.decode_seconds):
            if is_live_clip(job.file):
                return Outcome(passed_over=True)
        content = _hash(job.path)
        known = job.contents is None or content in job.contents
        outcome = Outcome() if known else _describe(setup, job, guard)
        # Otherwise one version's hash could be stored with another's picture.
        if stamp(os.stat(job.path)) != before:
            return Outcome(reason="changed while it was being read: index again", passing=True)
    except OSError as error:
        reason = f"cannot be read ({error.strerror}): check its permissions and its drive"
        return Outcome(reason=reason, passing=True)
    return replace(outcome, content=content)


def _hash(path: bytes) -> bytes:
    # A pipe may have taken the file's place since the walk.
    if not os.path.isfile(path):
        return b""
    with open(path, "rb", buffering=0) as file:
        return hashlib.file_digest(file, "sha256").digest()[:16]


def _describe(setup: Setup, job: Job, guard: Guard) -> Outcome:
    from cbir.decoding.decode import decode_all
    from cbir.features.things import side_needed

    frames: list[tuple[float, Outcome]] = []
    with closing(
        decode_all(job.file or job.data, *([side_needed(*job.size)] if job.size else []))
    ) as pictures:
        while True:
            try:
                with guard(setup.decode_seconds):
                    time, picture = next(pictures, (None, None))
            except UnreadableImage as error:
                return Outcome(reason=str(error), passing=error.passing)
            if picture is None:
                return Outcome(frames=tuple(frames))
            outcome = _described(setup, picture, job if time is None else Job())
            if time is None or outcome.reason:
                return outcome
            frames.append((time, outcome))


def _described(setup: Setup, picture: Picture, job: Job) -> Outcome:
    import numpy as np

    outcome = Outcome() if job.size else Outcome(None, picture.digest, picture.look, picture.essence)
    if outcome.look == job.look:
        return outcome
    describer = _describer(setup)
    try:
        if job.size:
            return Outcome(things=describer.things(picture).tobytes())
        description = describer(picture)
    except ModelUnavailable:
        raise
    except Exception as error:  # One odd picture should not end a run of a million.
        describer.bag(np.full((8, 8, 3), 128, np.uint8))  # But a broken model should: it fails on this too.
        return Outcome(reason=f"cannot be described ({type(error).__name__}): please report it", passing=True)
    return replace(outcome, description=description)


@lru_cache(1)
def _describer(setup: Setup) -> Describer:
    from cbir.features.describe import Describer

    return Describer(preset_named(setup.preset), model_dir=setup.model_dir)
