"""Vectors kept in a byte for each value: a quarter of the memory, and quicker to copy and score."""

import numpy as np

from cbir.core.products import product

_ZERO, _STEPS = 128, 200
"""The code for 0, and the codes in a length of 1. A unit vector of some hundred axes stays within range."""
_TOP = 63
_PART = 1024


def is_coded(rows: np.ndarray) -> bool:
    return rows.dtype == np.uint8


def put_directions(vectors: np.ndarray, codes: np.ndarray) -> None:
    """Write (n, d) vectors, which are overwritten, into (n, d) codes at unit length."""
    vectors *= (_STEPS / np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(1e-6))[:, None]
    vectors += _ZERO + 0.5
    np.clip(vectors, 0, 255, out=codes, casting="unsafe")


def decoded(rows: np.ndarray) -> np.ndarray:
    """Rows that are not coded stay as they are."""
    if not is_coded(rows):
        return rows
    values = np.subtract(rows, _ZERO, dtype=np.float32)
    values /= _STEPS
    return values


def in_bytes(axes: np.ndarray, top: int = 127) -> tuple[np.ndarray, np.ndarray]:
    """(k, d) to (d, k) int8 of at most `top`, and the (k,) scales that restore them."""
    scales = (np.abs(axes).max(axis=1, initial=1e-20) / top).astype(np.float32)
    return np.rint(axes.T / scales).astype(np.int8, order="C"), scales


def scores(codes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(n, d) codes times (k, d) points. Each point is taken in two parts, the second for its rounding."""
    first, scales = in_bytes(points, _TOP)
    second, finer = in_bytes(points - (first * scales).T, _TOP)
    weights, scales = np.hstack([first, second]), np.append(scales, finer) / _STEPS
    shifts = -_ZERO * scales * weights.sum(axis=0, dtype=np.float32)
    parts = np.empty((len(codes), len(scales)), np.float32)
    for start in range(0, len(codes), _PART):
        # The product reads in stripes, which is slow from memory. A copy brings the rows into the cache.
        parts[start : start + _PART] = product(codes[start : start + _PART].copy(), weights, scales, shifts)
    return parts[:, : len(points)] + parts[:, len(points) :]
