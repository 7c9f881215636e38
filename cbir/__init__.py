"""Image search that learns what you mean."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from cbir.core.errors import CbirError

if TYPE_CHECKING:
    from cbir.collection import Collection
    from cbir.core.boxes import Box
    from cbir.ranking.hits import Hit
    from cbir.ranking.scope import Scope
    from cbir.searching.search import Search

__all__ = ["Box", "CbirError", "Collection", "Hit", "Scope", "Search"]

# These libraries report on their users unless this is set before they load. Workers come here too.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")


def __getattr__(name: str) -> Any:
    """Import on first use, so that `cbir --help` loads nothing heavy."""
    if name in __all__:
        return getattr(import_module("cbir.collection"), name)
    raise AttributeError(f"module 'cbir' has no attribute {name!r}")
