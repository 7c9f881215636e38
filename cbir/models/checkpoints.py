"""Fetches a preset's checkpoint once, and keeps the graphs built from it."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

import platformdirs
from filelock import FileLock

from cbir.core.atomic import replacing
from cbir.core.errors import ModelUnavailable
from cbir.core.presets import DETECTOR, Checkpoint, Preset
from cbir.models.download import WEIGHTS, fetch, is_at_hand
from cbir.models.precision import Precision

TOKENIZER = "tokenizer.json"
_GRAPHS_VERSION = 2
"""Raise this when a graph changes, so that cached ones are built again."""


def prepare(preset: Preset, precision: Precision, folder: str | os.PathLike[str] | None = None) -> Path:
    """The directory of the preset's graphs. They are built from `folder`, or a download, if need be."""

    def build(checkpoint: Path, directory: Path) -> None:
        from cbir.models import towers

        if preset.reads_text:
            _write_graphs(
                checkpoint, precision, directory, vision=towers.siglip_vision, text=towers.siglip_text
            )
        else:
            _write_graphs(checkpoint, precision, directory, vision=towers.dino_vision)

    return _prepared(preset.checkpoint, precision, folder, build)


def prepare_detector(precision: Precision, folder: str | os.PathLike[str] | None = None) -> Path:
    def build(checkpoint: Path, directory: Path) -> None:
        from cbir.models import owl

        _write_graphs(checkpoint, precision, directory, vision=owl.owl_vision, text=owl.owl_text)

    return _prepared(DETECTOR, precision, folder, build)


def is_prepared(checkpoint: Checkpoint, precision: Precision) -> bool:
    return (_directory(checkpoint, precision) / "ready").exists()


def _directory(checkpoint: Checkpoint, precision: Precision) -> Path:
    cache = Path(os.environ.get("CBIR_CACHE") or platformdirs.user_cache_dir("cbir"))
    return cache / f"{checkpoint.short_name}-{checkpoint.revision[:8]}-{precision.value}-{_GRAPHS_VERSION}"


def _earlier(checkpoint: Checkpoint, precision: Precision) -> Iterator[Path]:
    """Graphs that earlier versions built: slower, but as good. Their "uint8" is exact on any processor."""
    for kind in precision.value, "uint8":
        yield from _directory(checkpoint, precision).parent.glob(
            f"*-{checkpoint.revision[:8]}-{kind}-*/ready"
        )


def _prepared(
    checkpoint: Checkpoint,
    precision: Precision,
    folder: str | os.PathLike[str] | None,
    build: Callable[[Path, Path], None],
) -> Path:
    directory = _directory(checkpoint, precision)
    ready = directory / "ready"
    if ready.exists():
        return directory
    # A machine that was given the checkpoint once may have no way to get it again.
    if (earlier := next(_earlier(checkpoint, precision), None)) and not is_at_hand(checkpoint, folder):
        return earlier.parent
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with FileLock(directory / "build.lock"):
            if not ready.exists():
                build(found := fetch(checkpoint, folder), directory)
                for name in checkpoint.other_files:
                    with replacing(directory / name) as file:
                        file.write((found / name).read_bytes())
                ready.touch()
    except OSError as error:
        raise ModelUnavailable(f"Cannot keep the model in {directory.parent}: {error.strerror}.") from error
    return directory


def _write_graphs(
    checkpoint: Path, precision: Precision, directory: Path, **towers: Callable[..., bytes]
) -> None:
    from safetensors import safe_open

    from cbir.models.graph import Graph, save

    with safe_open(checkpoint / WEIGHTS, "np") as weights:
        for name, tower in towers.items():
            save(tower(weights.get_tensor, Graph(precision)), directory / f"{name}.onnx")
