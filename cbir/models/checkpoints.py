"""Fetches a preset's checkpoint once, and keeps the graphs built from it."""

import os
from pathlib import Path

import platformdirs
from filelock import FileLock

from cbir.atomic import replacing
from cbir.errors import ModelUnavailable
from cbir.models.download import WEIGHTS, fetch
from cbir.models.precision import Precision
from cbir.presets import Preset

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
                _build(preset, precision, fetch(preset.checkpoint, folder), directory)
                ready.touch()
    except OSError as error:
        raise ModelUnavailable(f"Cannot keep the model in {cache}: {error.strerror}.") from error
    return directory


def _build(preset: Preset, precision: Precision, checkpoint: Path, directory: Path) -> None:
    from safetensors import safe_open

    from cbir.models import towers
    from cbir.models.graph import Graph

    def write(name: str, data: bytes) -> None:
        with replacing(directory / name) as file:
            file.write(data)

    with safe_open(checkpoint / WEIGHTS, "np") as weights:
        if preset.reads_text:
            write("vision.onnx", towers.siglip_vision(weights.get_tensor, Graph(precision)))
            write("text.onnx", towers.siglip_text(weights.get_tensor, Graph(precision)))
            write(TOKENIZER, (checkpoint / TOKENIZER).read_bytes())
        else:
            write("vision.onnx", towers.dino_vision(weights.get_tensor, Graph(precision)))
