"""Read the flattened copy that a Photoshop file keeps, a band at a time.

Pillow reads only 8 bits, takes a saved selection for transparency, and misreads files with spare channels.
"""

import io
import struct
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from cbir.decoding.frame import Frame, band_rows
from cbir.decoding.light import BT709, LINEAR, from_code_points, from_lab
from cbir.decoding.raster import Raster
from cbir.decoding.read_plain import read_plain
from cbir.decoding.sizes import Allowance

_CMYK, _LAB = 4, 9
_MODES = {1: "L", 3: "RGB", _CMYK: "CMYK", 7: "L", 8: "L", _LAB: "RGB"}
_PROFILE = b"8BIM\x04\x0f\0\0"
_MAX_RESOURCES, _LAYERS_HEAD = 16 << 20, 4096


def read_psd(file: BinaryIO, allowance: Allowance) -> Frame:
    version, channels, height, width, bits, model = struct.unpack(">4xH6xHIIHH", file.read(26))
    if model not in _MODES:  # One bit, or a palette. Neither has layers.
        return read_plain(file, allowance, "PSD")
    target = allowance.target((width, height), 0)
    mode, dtype = _MODES[model], np.dtype({8: "u1", 16: ">u2", 32: ">f4"}[bits])
    _section(file, 4, keep=0)
    profile = _section(file, 4, keep=_MAX_RESOURCES).partition(_PROFILE)[2]
    # Version 2 is PSB, whose lengths are twice as wide. Deep files keep their layers in a tagged block.
    layers = _section(file, 4 * version, keep=_LAYERS_HEAD)
    has_layers = any(layers[: 4 * version]) or b"8BIMLr" in layers or b"8B64Lr" in layers
    packed = {b"\0\0": False, b"\0\1": True}[file.read(2)]
    rows, start = len(mode) * height, file.tell()
    lengths = np.full(rows, width * dtype.itemsize)
    if packed:
        lengths = np.frombuffer(file.read(2 * version * rows), f">u{2 * version}", rows).astype(np.int64)
        start += 2 * version * channels * height
    starts = np.cumsum([start, *lengths])

    def plane(top: int, bottom: int) -> NDArray:
        file.seek(starts[top])
        data = file.read(min(starts[bottom] - starts[top], 2 * (bottom - top) * (width + 1) * dtype.itemsize))
        return np.frombuffer(imagecodecs.packbits_decode(data) if packed else data, dtype)

    def bands() -> Iterator[NDArray]:
        for top, bottom in band_rows((width, height)):
            planes = (plane(first + top, first + bottom) for first in range(0, rows, height))
            band = np.dstack([each.reshape(bottom - top, width) for each in planes])
            yield ~band if model == _CMYK else band

    linear = from_code_points(BT709, LINEAR) if bits == 32 else None
    convert = partial(from_lab, bits=bits) if model == _LAB else linear
    frame = Raster(bands, (width, height), mode, dtype, 1 if bits == 32 else 2**bits - 1, convert).reduce(
        target
    )
    return replace(
        frame,
        partial=has_layers or channels > len(mode),
        profile=None if convert else profile[4 : 4 + int.from_bytes(profile[:4])],
    )


def _section(file: BinaryIO, length_bytes: int, keep: int) -> bytes:
    """Pass over a section, and return its start."""
    length = int.from_bytes(file.read(length_bytes))
    kept = file.read(min(length, keep))
    file.seek(length - len(kept), io.SEEK_CUR)
    return kept
