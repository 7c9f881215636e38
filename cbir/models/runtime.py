"""Runs ONNX graphs on the best device at hand."""

from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from cbir.models.graph import Graph
from cbir.models.precision import Precision

_CUDA = "CUDAExecutionProvider"


def open_session(graph: Path | bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    """`threads` is per call; 0 means every core."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers = [_CUDA] if _CUDA in onnxruntime.get_available_providers() else []
    return onnxruntime.InferenceSession(graph, options, providers=[*providers, "CPUExecutionProvider"])


@cache
def best_precision() -> Precision:
    """fp32 on a GPU, which has no kernel for dynamic quantisation; else the faster exact 8-bit form.

    x86 without VNNI sums pairs of u8 x s8 products in 16 bits, which saturate. Trying one is
    surer than reading processor flags.
    """
    graph = Graph(Precision.INT8)
    ones = np.ones((64, 64), np.float32)
    x = graph.input("x", np.float32, [64, 64])
    session = open_session(graph.finish(graph.linear(x, (ones, np.zeros(64, np.float32)))))
    if _CUDA in session.get_providers():
        return Precision.FLOAT
    (total,) = session.run(None, {"x": ones})
    return Precision.INT8 if np.allclose(total, 64, rtol=0.01) else Precision.UINT8
