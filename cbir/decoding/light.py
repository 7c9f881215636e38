"""Colours that a file describes by code points or as Lab, not by a profile, to 8-bit sRGB.

Code points are those of ITU-T H.273, which HEIF, AVIF, PNG and JPEG XL share.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from cbir.decoding.raster import Convert
from cbir.decoding.tone import to_bytes

BT709, BT2020 = 1, 9
LINEAR, SRGB, PQ, HLG = 8, 13, 16, 18
_WHITE_NITS, _HLG_PEAK_NITS = 203, 1000  # ITU-R BT.2408
_KNEE = 0.9
_D65 = (0.3127, 0.3290)
_P3 = ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060))
_PRIMARIES = {
    BT709: ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060)),
    BT2020: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),
    11: _P3,
    12: _P3,
}
_D50_XYZ_TO_SRGB = np.array(
    [
        [3.1338561, -1.6168667, -0.4906146],
        [-0.9787684, 1.9161415, 0.0334540],
        [0.0719453, -0.2289914, 1.4052427],
    ]
) * (0.96422, 1, 0.82521)


def from_code_points(primaries: int, transfer: int) -> Convert | None:
    """None for sRGB, and for the codes of ordinary video, which viewers show as sRGB."""
    primaries = primaries if primaries in _PRIMARIES else BT709
    if primaries == BT709 and transfer not in _TO_LIGHT:
        return None
    matrix = np.linalg.solve(_to_xyz(BT709), _to_xyz(primaries)).T.astype(np.float32)

    def convert(signal: NDArray) -> NDArray[np.uint8]:
        light = _TO_LIGHT.get(transfer, _from_srgb)(np.fmax(signal, 0))
        light = light @ matrix if light.shape[2] == 3 else light
        return _encoded(_rolled_off(light) if transfer in (PQ, HLG) else light)

    return convert


def from_lab(lab: NDArray, bits: int, signed: bool = False) -> NDArray[np.uint8]:
    """L, a and b as fractions of an unsigned integer's range. Neutral is half-way, or with `signed` zero."""
    chroma = lab[..., 1:] * (256 - 256 / 2**bits)
    a, b = np.moveaxis(np.where(chroma > 127.998, chroma - 256, chroma) if signed else chroma - 128, 2, 0)
    y = (100 * lab[..., 0] + 16) / 116
    roots = np.dstack([y + a / 500, y, y - b / 200])
    xyz = np.where(roots > 6 / 29, roots**3, 3 * (6 / 29) ** 2 * (roots - 4 / 29))
    return _encoded(xyz @ _D50_XYZ_TO_SRGB.T.astype(np.float32))


def _to_xyz(primaries: int) -> NDArray:
    *columns, white = (np.array([x, y, 1 - x - y]) / y for x, y in (*_PRIMARIES[primaries], _D65))
    return np.column_stack(columns) * np.linalg.solve(np.column_stack(columns), white)


def _from_srgb(signal: NDArray) -> NDArray:
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _from_pq(signal: NDArray) -> NDArray:
    root = np.fmin(signal, 1) ** (1 / 78.84375)
    ratio = np.fmax(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)
    return ratio ** (1 / 0.1593017578125) * (10_000 / _WHITE_NITS)


def _from_hlg(signal: NDArray) -> NDArray:
    bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, bright)
    luminance = scene @ np.array([[0.2627], [0.6780], [0.0593]], np.float32) if scene.shape[2] == 3 else scene
    return scene * luminance**0.2 * (_HLG_PEAK_NITS / _WHITE_NITS)


_TO_LIGHT: dict[int, Callable[[NDArray], NDArray]] = {LINEAR: np.asarray, PQ: _from_pq, HLG: _from_hlg}
"""Each gives 1 for white."""


def _rolled_off(light: NDArray) -> NDArray:
    """Bend what is brighter than white into the top of the range, keeping its hue."""
    peak = np.fmax(light.max(axis=2, keepdims=True), _KNEE)
    return light * ((_KNEE + (1 - _KNEE) * np.tanh((peak - _KNEE) / (1 - _KNEE))) / peak)


def _encoded(light: NDArray) -> NDArray[np.uint8]:
    light = light.clip(0, 1)
    return to_bytes(np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055))
