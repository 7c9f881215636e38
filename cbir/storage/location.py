"""Where a collection lives."""

import os
from pathlib import Path

import platformdirs


def collection_directory(given: str | os.PathLike[str] | None = None) -> Path:
    """The directory given, else CBIR_COLLECTION, else one in the user's data directory."""
    chosen = given or os.environ.get("CBIR_COLLECTION") or platformdirs.user_data_path("cbir") / "collection"
    return Path(chosen).expanduser().resolve()
