"""Arithmetic on vectors that several packages share."""

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale (..., d) vectors to length 1. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)


def standardised(values: np.ndarray) -> np.ndarray:
    """Return the z-score of each of (n, ...) values among the n."""
    return (values - values.mean(axis=0)) / (values.std(axis=0) + 1e-6)
