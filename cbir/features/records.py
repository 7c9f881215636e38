"""What the indexer makes of a picture, in the form it is stored in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from cbir.core.presets import Preset

CLASSIC_FEATURES = 15
HISTOGRAM_BINS = 512


@cache
def region_type(preset: Preset) -> np.dtype:
    """A region: its neural vector is `neural` x `scale`; `mask` is grid x grid packed bits."""
    return np.dtype(
        [
            ("scale", "<f4"),
            ("neural", "i1", (preset.width,)),
            ("classic", "<f2", (CLASSIC_FEATURES,)),
            ("mask", "u1", (-(-(preset.grid**2) // 8),)),
        ]
    )


@cache
def whole_type(preset: Preset) -> np.dtype:
    """The whole picture: `histogram` is 255 x the square root of each HSV bin's share."""
    return np.dtype(
        [
            ("scale", "<f4"),
            ("neural", "i1", (preset.width,)),
            ("classic", "<f2", (CLASSIC_FEATURES,)),
            ("histogram", "u1", (HISTOGRAM_BINS,)),
        ]
    )


def put_neural(records: np.ndarray, vectors: np.ndarray) -> None:
    """Store (n, width) vectors at unit length, in 8 bits."""
    if vectors.size:
        peak = np.abs(vectors).max(axis=1)
        records["neural"] = np.rint(vectors * (127 / peak[:, None]))
        records["scale"] = peak / (127 * np.linalg.norm(vectors, axis=1))


def neural(records: np.ndarray) -> np.ndarray:
    """(n, width) float32."""
    vectors = records["neural"].astype(np.float32)
    vectors *= records["scale"][:, None]
    return vectors


def unpacked_masks(regions: np.ndarray, grid: int) -> np.ndarray:
    """(n, grid, grid) bool."""
    return np.unpackbits(regions["mask"], axis=1, count=grid**2).reshape(-1, grid, grid).view(bool)


@dataclass(frozen=True)
class StoredBags:
    """Bags as stored. whole: (n,) of whole_type. regions: (sum of sizes,) of region_type. sizes: (n,)."""

    whole: np.ndarray
    regions: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, preset: Preset, packed: Sequence[Sequence[bytes]]) -> StoredBags:
        """Lay out the bytes of some pictures. Each has its whole block's first, and then its regions'."""
        region = region_type(preset)
        return cls(
            np.frombuffer(b"".join(each[0] for each in packed), whole_type(preset)),
            np.frombuffer(b"".join(each[1] for each in packed), region),
            np.array([len(each[1]) // region.itemsize for each in packed], np.intp),
        )


@dataclass(frozen=True)
class Description:
    """All that is kept of one picture. `whole` and `regions` are the bytes of its bag's records."""

    digest: str
    width: int
    height: int
    fingerprint: bytes
    thumbnail: bytes
    preset: str
    whole: bytes
    regions: bytes
