"""Fetches a preset's checkpoint once, and keeps the graphs built from it."""

import hashlib
import os
from pathlib import Path

import platformdirs
from filelock import FileLock

from cbir.atomic import replacing
from cbir.errors import ModelUnavailable
from cbir.models.precision import Precision
from cbir.presets import Preset

_WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"
_GRAPHS_VERSION = 1
"""Raise this when a graph changes, so that cached ones are built again."""


def prepare(preset: Preset, precision: Precision, folder: str | os.PathLike[str] | None = None) -> Path:
    """The directory of the preset's graphs. They are built from `folder`, or a download, if need be."""
    cache = Path(os.environ.get("CBIR_CACHE") or platformdirs.user_cache_dir("cbir"))
    directory = cache / f"{preset.name}-{preset.revision[:8]}-{precision.value}-{_GRAPHS_VERSION}"
    ready = directory / "ready"
    if ready.exists():
        return directory
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with FileLock(directory / "build.lock"):
            if not ready.exists():
                local = folder or os.environ.get("CBIR_MODEL_DIR")
                _build(
                    preset, precision, _local(preset, Path(local)) if local else _download(preset), directory
                )
                ready.touch()
    except OSError as error:
        raise ModelUnavailable(f"Cannot keep the model in {cache}: {error.strerror}.") from error
    return directory


def _needed(preset: Preset) -> list[str]:
    return [_WEIGHTS, TOKENIZER] if preset.reads_text else [_WEIGHTS]


def _intact(preset: Preset, checkpoint: Path) -> bool:
    with (checkpoint / _WEIGHTS).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == preset.sha256


def _local(preset: Preset, folder: Path) -> Path:
    for name in _needed(preset):
        if not (folder / name).is_file():
            raise ModelUnavailable(f"{folder} has no {name}; it should be a copy of {preset.model}.")
    if not _intact(preset, folder):
        raise ModelUnavailable(f"{folder / _WEIGHTS} is damaged, or is not the file from {preset.model}.")
    return folder


def _download(preset: Preset) -> Path:
    from huggingface_hub import hf_hub_download

    def fetch(again: bool) -> Path:
        names = _needed(preset)
        paths = [
            hf_hub_download(preset.model, name, revision=preset.revision, force_download=again)
            for name in names
        ]
        return Path(paths[0]).parent

    advice = "Try again online, give a copy with --model-dir, or use --preset classic, which needs none."
    try:
        if _intact(preset, checkpoint := fetch(again=False)) or _intact(
            preset, checkpoint := fetch(again=True)
        ):
            return checkpoint
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
        raise ModelUnavailable(f"Cannot download {preset.model} ({cause}). {advice}") from error
    raise ModelUnavailable(f"The download of {preset.model} arrived damaged. {advice}")


def _build(preset: Preset, precision: Precision, checkpoint: Path, directory: Path) -> None:
    from safetensors import safe_open

    from cbir.models import towers
    from cbir.models.graph import Graph

    def write(name: str, data: bytes) -> None:
        with replacing(directory / name) as file:
            file.write(data)

    with safe_open(checkpoint / _WEIGHTS, "np") as weights:
        if preset.reads_text:
            write("vision.onnx", towers.siglip_vision(weights.get_tensor, Graph(precision)))
            write("text.onnx", towers.siglip_text(weights.get_tensor, Graph(precision)))
            write(TOKENIZER, (checkpoint / TOKENIZER).read_bytes())
        else:
            write("vision.onnx", towers.dino_vision(weights.get_tensor, Graph(precision)))
