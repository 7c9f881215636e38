"""Runs ONNX graphs on the device that was asked for."""

import os
from functools import cache
from pathlib import Path

import onnxruntime

from cbir.core import products
from cbir.core.errors import InvalidInput, ModelUnavailable
from cbir.models.precision import Precision

_CUDA = "CUDAExecutionProvider"


def device() -> str:
    """$CBIR_DEVICE, else "gpu" if ONNX Runtime's GPU package is installed, else "cpu"."""
    asked = os.environ.get("CBIR_DEVICE", "").lower()
    if asked not in ("", "cpu", "gpu"):
        raise InvalidInput(f"CBIR_DEVICE is cpu or gpu, not {asked!r}.")
    return asked or ("gpu" if _CUDA in onnxruntime.get_available_providers() else "cpu")


@cache
def _load_cuda() -> None:
    """ONNX Runtime does not look among pip's CUDA and cuDNN packages by itself."""
    onnxruntime.preload_dlls()


def open_session(graph: Path | bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    """`threads` is per call; 0 means every core, for a person who is waiting."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Packing the weights takes as long as it saves in a dozen runs.
    options.add_session_config_entry("session.disable_prepacking", str(int(threads == 0)))
    if device() == "cpu":
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    if _CUDA in onnxruntime.get_available_providers():
        _load_cuda()
        session = onnxruntime.InferenceSession(graph, options, providers=[_CUDA, "CPUExecutionProvider"])
        # When CUDA fails to start, or later to run, ONNX Runtime only logs it and goes on without.
        session.disable_fallback()
        if _CUDA in session.get_providers():
            return session
    raise ModelUnavailable(
        "The GPU cannot be used. It needs an NVIDIA driver and `pip install onnxruntime-gpu[cuda,cudnn]`; "
        "or set CBIR_DEVICE=cpu."
    )


@cache
def best_precision() -> Precision:
    """fp32 on a GPU, which has no kernel for dynamic quantisation; else the finest weights that are exact."""
    if device() == "cpu":
        return Precision.INT8 if products.takes_eight_bits() else Precision.INT7
    open_session(products.GRAPH.read_bytes())  # Fails if the GPU cannot be used.
    return Precision.FLOAT
