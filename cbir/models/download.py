"""Finds a published checkpoint, in a folder or on the model hub, and checks it."""

import hashlib
import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from cbir.core.errors import ModelUnavailable
from cbir.core.presets import Checkpoint

WEIGHTS = "model.safetensors"
ANSWER_SECONDS = 30
STALL_SECONDS = 300  # The hub's client counts in steps of 10 MB, which take a while on a slow line.

Report = Callable[[str, int, int], object]
"""Takes a checkpoint's name, and the bytes that are done and due; both are 0 until its host answers."""
_report: ContextVar[Report] = ContextVar("report", default=lambda *_: None)


class DownloadFailed(ModelUnavailable):
    """The model hub could not be reached, or did not deliver an intact checkpoint."""


@contextmanager
def reporting(report: Report) -> Iterator[None]:
    """Have this thread's downloads call `report` several times a second. It may raise to give up."""
    token = _report.set(report)
    try:
        yield
    finally:
        _report.reset(token)


def _given(folder: str | os.PathLike[str] | None) -> str | os.PathLike[str] | None:
    return folder or os.environ.get("CBIR_MODEL_DIR")


def fetch(checkpoint: Checkpoint, folder: str | os.PathLike[str] | None = None) -> Path:
    """Its directory: `folder` or $CBIR_MODEL_DIR, or their subfolder of its name; else a download."""
    if not (local := _given(folder)):
        return _download(checkpoint)
    named = Path(local, checkpoint.short_name)
    return _local(checkpoint, named if named.is_dir() else Path(local))


def is_at_hand(checkpoint: Checkpoint, folder: str | os.PathLike[str] | None = None) -> bool:
    """Whether `fetch` would find its weights without the network."""
    if local := _given(folder):
        return any(Path(local, part, WEIGHTS).is_file() for part in ("", checkpoint.short_name))
    return _is_cached(checkpoint, WEIGHTS)


def _is_cached(checkpoint: Checkpoint, name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    return isinstance(try_to_load_from_cache(checkpoint.name, name, revision=checkpoint.revision), str)


def _intact(checkpoint: Checkpoint, found: Path) -> bool:
    with (found / WEIGHTS).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == checkpoint.sha256


def _local(checkpoint: Checkpoint, folder: Path) -> Path:
    for name in [WEIGHTS, *checkpoint.other_files]:
        if not (folder / name).is_file():
            raise ModelUnavailable(f"{folder} has no {name}; it should be a copy of {checkpoint.name}.")
    if not _intact(checkpoint, folder):
        raise ModelUnavailable(f"{folder / WEIGHTS} is damaged, or is not the file from {checkpoint.name}.")
    return folder


def _download(checkpoint: Checkpoint) -> Path:
    advice = "Try again online, give a copy with --model-dir, or use --preset classic, which needs none."
    for again in (False, True):
        for name in [WEIGHTS, *checkpoint.other_files]:
            fetched = _fetched(checkpoint, name, again)
            if error := fetched.exception():  # The hub's client lets its HTTP library's own errors through.
                cause = (
                    error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
                )
                raise DownloadFailed(f"Cannot download {checkpoint.name} ({cause}).", advice) from error
        if _intact(checkpoint, found := Path(fetched.result()).parent):
            return found
    raise DownloadFailed(f"The download of {checkpoint.name} arrived damaged.", advice)


def _fetched(checkpoint: Checkpoint, name: str, again: bool) -> Future[str]:
    """Download one file in a thread. Left alone, the hub's client waits silently for minutes."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
    from huggingface_hub.utils import tqdm

    outcome: Future[str] = Future()
    bars: list[tqdm] = []

    class Counter(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **{**options, "disable": True})
            bars.append(self)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0

    def work() -> None:
        try:
            if again or not _is_cached(checkpoint, name):
                # This asks once, where the download itself would keep retrying a host that is out of reach.
                get_hf_file_metadata(hf_hub_url(checkpoint.name, name, revision=checkpoint.revision))
            outcome.set_result(
                hf_hub_download(
                    checkpoint.name,
                    name,
                    revision=checkpoint.revision,
                    force_download=again,
                    tqdm_class=Counter,
                )
            )
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, name="download", daemon=True).start()
    done, since = 0, time.monotonic()
    while wait([outcome], timeout=0.2).not_done:
        if (now := max((int(bar.n) for bar in bars), default=0)) != done:
            done, since = now, time.monotonic()
        if time.monotonic() - since > (limit := STALL_SECONDS if bars else ANSWER_SECONDS):
            stalled: Future[str] = Future()
            stalled.set_exception(TimeoutError(0, f"no answer for {limit} seconds"))
            return stalled
        _report.get()(checkpoint.name, done, max((int(bar.total or 0) for bar in bars), default=0))
    return outcome
