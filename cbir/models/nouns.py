"""Some hundreds of everyday nouns, as the models read them. scripts/write_nouns.py makes the file."""

from functools import cache
from pathlib import Path

import numpy as np

from cbir.thing_records import Words

FILE = Path(__file__).with_name("nouns.npz")


@cache
def _vectors(name: str) -> np.ndarray:
    with np.load(FILE) as arrays:
        vectors = arrays[name].astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def nouns() -> Words:
    return Words(_vectors("encoder"), _vectors("detector"))


def general_nouns() -> np.ndarray:
    """(n, 512) the detector's vectors for such words as "object" and "animal"."""
    return _vectors("general")
