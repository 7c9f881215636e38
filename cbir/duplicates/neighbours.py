"""Pairs of pictures that may be edits of one another, found from their bags without looking at pixels."""

from collections.abc import Callable, Iterator

import faiss
import numpy as np

from cbir.core.vectors import unit
from cbir.features.records import neural
from cbir.storage import pictures
from cbir.storage.database import Database

_CHUNK, _SAMPLE, _AXES = 5000, 2000, 64
_LIST, _PROBES = 200, 8
"""Every search reads about as many rows, however many there are."""
_CROWD, _NEAREST = 16, 5
# An edit lies much nearer than the crowd of pictures that merely look alike: as a share of its distance.
_BY_SUBJECT, _BY_COLOUR = 0.8, 0.75


def neighbours(db: Database, ids: np.ndarray, among: np.ndarray) -> Iterator[tuple[int, int]]:
    """For each of `ids`, the few of `among` that stand out as near."""
    db.check_current()
    views: list[tuple[Callable[[np.ndarray], np.ndarray], float]] = [
        (_colours, _BY_COLOUR),
        (_hues, _BY_COLOUR),
    ]
    for view, share in views + [(neural, _BY_SUBJECT)] * bool(db.preset.model):
        sample = view(pictures.wholes(db, among[:: -(-len(among) // _SAMPLE)]))
        axes = (
            np.linalg.eigh(sample.T @ sample)[1][:, -_AXES:]
            if len(among) > _AXES
            else np.eye(sample.shape[1])
        )
        rows = _rows(db, among, view, axes)
        index = _index(rows)
        distances, found = index.search(rows if ids is among else _rows(db, ids, view, axes), _CROWD + 1)
        # With no crowd to compare with, the distance is huge and all are near.
        near = (distances <= share**2 * distances[:, -1:]) & (found >= 0)
        for row, column in zip(*np.nonzero(near[:, : _NEAREST + 1]), strict=True):
            yield int(ids[row]), int(among[found[row, column]])


def _colours(whole: np.ndarray) -> np.ndarray:
    return unit(whole["histogram"].astype(np.float32))


def _hues(whole: np.ndarray) -> np.ndarray:
    """Hue and saturation alone, which brightening keeps."""
    return unit(np.linalg.norm(whole["histogram"].reshape(-1, 64, 8).astype(np.float32), axis=2))


def _rows(
    db: Database, ids: np.ndarray, view: Callable[[np.ndarray], np.ndarray], axes: np.ndarray
) -> np.ndarray:
    parts = np.split(ids, range(_CHUNK, len(ids), _CHUNK))
    return np.concatenate([view(pictures.wholes(db, part)) @ axes for part in parts], dtype=np.float32)


def _index(rows: np.ndarray) -> faiss.Index:
    lists = len(rows) // _LIST
    if lists <= 2 * _PROBES:
        index = faiss.IndexFlatL2(rows.shape[1])
    else:
        index = faiss.index_factory(rows.shape[1], f"IVF{lists},Flat")
        index.nprobe, index.cp.niter, index.cp.max_points_per_centroid = _PROBES, 5, 40
        index.train(rows)
    index.add(rows)
    return index
