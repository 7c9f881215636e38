"""Writes the axes along which things are stored, from the sample photographs and the everyday nouns.

python scripts/write_thing_axes.py

New axes change what every stored thing means, so they need a new `things_id` and a migration.
"""

from pathlib import Path

import numpy as np
from PIL import Image

from cbir.core.boxes import Box
from cbir.core.presets import PRESETS
from cbir.decoding.decode import decode
from cbir.features.describe import Describer
from cbir.features.thing_records import AXES_FILE, WIDTHS
from cbir.features.things import side_needed
from cbir.models.nouns import nouns

SAMPLES = Path(__file__).parent.parent / "sample_images"
PROPOSALS = 200
WHITENING = 0.7
"""Each axis is divided by this power of its spread, so that fine detail counts without amplifying noise."""
WORDS = 0.3
"""The nouns add this share of the variance, so that the axes hold what words ask for."""


def blocks_of(describer: Describer, path: Path) -> list[np.ndarray]:
    picture = decode(path, side_needed(*Image.open(path).size))
    found = describer.detector.propose(picture.pixels)
    kept = np.argsort(-found.objectness)[:PROPOSALS]
    return describer.things.blocks(picture, Box(0, 0, 1, 1), found.boxes[kept], found.vectors[kept])


def axes_of(rows: np.ndarray, texts: np.ndarray | None, width: int) -> np.ndarray:
    covariance = np.cov(rows.T)
    if texts is not None:
        covariance += WORDS * np.trace(covariance) / texts.var(axis=0).sum() * np.cov(texts.T)
    variances, axes = np.linalg.eigh(covariance)
    spreads = np.sqrt(variances[-width:] / variances.mean() + 0.02)
    # A random rotation gives every axis the same spread, so that two bits suit them all.
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(width, width)))[0]
    return np.vstack([rows.mean(axis=0), rotation @ (axes[:, -width:] / spreads**WHITENING).T])


if __name__ == "__main__":
    describer = Describer(PRESETS["standard"])
    found = [blocks_of(describer, path) for path in sorted(SAMPLES.rglob("*.jpg"))]
    texts = {"detector": nouns().detector, "patches": nouns().encoder[:, 1]}
    arrays = {
        name: axes_of(np.vstack(rows), texts.get(name), width).astype(np.float16)
        for (name, width), rows in zip(WIDTHS.items(), zip(*found, strict=True), strict=True)
    }
    np.savez_compressed(AXES_FILE, **arrays)
