"""Finds a published checkpoint, in a folder or on the model hub, and checks it."""

import hashlib
import os
from pathlib import Path

from cbir.errors import ModelUnavailable
from cbir.presets import Checkpoint

WEIGHTS = "model.safetensors"


def fetch(checkpoint: Checkpoint, folder: str | os.PathLike[str] | None = None) -> Path:
    """Its directory: `folder` or $CBIR_MODEL_DIR, or their subfolder of its name; else a download."""
    if not (local := folder or os.environ.get("CBIR_MODEL_DIR")):
        return _download(checkpoint)
    named = Path(local, checkpoint.name.partition("/")[2])
    return _local(checkpoint, named if named.is_dir() else Path(local))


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
    from huggingface_hub import hf_hub_download

    def get(again: bool) -> Path:
        names = [WEIGHTS, *checkpoint.other_files]
        paths = [
            hf_hub_download(checkpoint.name, name, revision=checkpoint.revision, force_download=again)
            for name in names
        ]
        return Path(paths[0]).parent

    advice = "Try again online, give a copy with --model-dir, or use --preset classic, which needs none."
    try:
        if _intact(checkpoint, found := get(again=False)) or _intact(checkpoint, found := get(again=True)):
            return found
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
        raise ModelUnavailable(f"Cannot download {checkpoint.name} ({cause}). {advice}") from error
    raise ModelUnavailable(f"The download of {checkpoint.name} arrived damaged. {advice}")
