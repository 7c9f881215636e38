"""Writes cbir/models/nouns.npz from nouns.txt. Run it after a change to either, or to a model.

python scripts/write_nouns.py
"""

from pathlib import Path

import numpy as np

from cbir.core.presets import PRESETS
from cbir.features.describe import Describer
from cbir.models import nouns

GENERAL, *_groups = (
    line.split(", ") for line in Path(__file__).with_name("nouns.txt").read_text().splitlines()
)
NOUNS = [noun for group in _groups for noun in group]


def in_8_bits(vectors: list[np.ndarray]) -> np.ndarray:
    return np.rint(vectors / np.abs(vectors).max(axis=-1, keepdims=True) * 127).astype(np.int8)


if __name__ == "__main__":
    detector = Describer(PRESETS["standard"], threads=0).detector
    general, particular = ([detector.words(noun) for noun in each] for each in (GENERAL, NOUNS))
    np.savez_compressed(
        nouns.FILE,
        general=in_8_bits([each.detector for each in general]),
        detector=in_8_bits([each.detector for each in particular]),
        encoder=in_8_bits([each.encoder for each in particular]),
    )
