"""Matrix products of bytes, which ONNX Runtime does several times as fast as NumPy does floats."""

from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

GRAPH = files("cbir.core") / "products.onnx"
"""scripts/write_products.py makes it, since the library that writes graphs is slow to import."""


@cache
def _session() -> InferenceSession:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(GRAPH.read_bytes(), options, providers=["CPUExecutionProvider"])


def product(levels: np.ndarray, weights: np.ndarray, scales: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """(n, d) uint8 @ (d, k) int8 * (k,) + (k,), as float32.

    x86 without VNNI sums pairs of products in 16 bits, so there one side has to keep to 7 bits.
    """
    return _session().run(None, {"levels": levels, "weights": weights, "scales": scales, "shifts": shifts})[0]


@cache
def takes_eight_bits() -> bool:
    """Trying a product is surer than reading processor flags."""
    ones = np.ones(64, np.float32)
    total = product(np.full((64, 64), 255, np.uint8), np.full((64, 64), 127, np.int8), ones, 0 * ones)
    return bool((total == 64 * 255 * 127).all())
