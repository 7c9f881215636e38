"""Some hundreds of everyday nouns, as the models read them. scripts/write_nouns.py makes the file."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

FILE = Path(__file__).with_name("nouns.npz")


class Words(NamedTuple):
    """This is what two models make of words: (..., 2, 768) as from `Encoder.text`, and (..., 512)."""

    encoder: np.ndarray
    detector: np.ndarray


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


def phrase(text: str) -> str:
    """Words as the preset's model is given them, wherever they are compared with the nouns."""
    return f"a photo of a {text}."


def translated(words: Words) -> Words:
    """The detector reads only English. Where the two models disagree on which nouns the words are like, its
    vector gives way to those of the nouns that the preset's model finds nearest."""
    known, own = nouns(), words.encoder[0] / np.linalg.norm(words.encoder[0])
    likeness = known.encoder[:, 0] @ own
    trust = np.clip((np.corrcoef(likeness, known.detector @ words.detector)[0, 1] - 0.1) / 0.3, 0, 1)
    mean = known.encoder[:, 0].mean(axis=0)
    centred = known.encoder[:, 0] - mean
    nearness = centred @ (own - mean) / np.linalg.norm(centred, axis=1) / np.linalg.norm(own - mean)
    nearest = np.exp(20 * nearness) @ known.detector
    return Words(words.encoder, trust * words.detector + (1 - trust) * nearest / np.linalg.norm(nearest))
