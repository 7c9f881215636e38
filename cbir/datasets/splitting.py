"""Sets some pictures aside for validation, without leaking the training set into it."""

from collections import Counter, defaultdict

import numpy as np

from cbir.core.vectors import unit
from cbir.datasets.annotations import Annotated
from cbir.ranking.embedder import Embedder
from cbir.storage import pictures

_MOST_BITS = 40
"""Resized copies' fingerprints differ in up to 12 bits, and different photographs' in 80 or more."""
_LEAST_LIKENESS = 0.9
_BLOCK = 256


def near_copies(bags: Embedder, digests: list[str]) -> np.ndarray:
    """A group's number for each picture. It errs toward joining: edits, crops and bursts count."""
    from scipy.sparse import coo_array, csgraph

    rows = pictures.by_digest(bags.db, digests)
    prints = np.frombuffer(b"".join(row.fingerprint for row in rows), np.uint64).reshape(len(rows), -1)
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(rows), _BLOCK)]
    looks = unit(np.vstack([bags([row.id for row in rows[block]]).whole for block in blocks]))
    pairs = []
    for block in blocks:
        bits = np.bitwise_count(prints[block, None] ^ prints).sum(axis=2)
        close = (bits <= _MOST_BITS) | (looks[block] @ looks.T >= _LEAST_LIKENESS)
        pairs.append(np.argwhere(close) + np.array([block.start, 0]))
    links = np.vstack(pairs).T
    graph = coo_array((np.ones(links.shape[1], bool), tuple(links)), (len(rows), len(rows)))
    return csgraph.connected_components(graph, directed=False)[1]


def split(entries: list[Annotated], groups: np.ndarray, share: float) -> None:
    """Set each picture's `part`. Groups stay whole, and are dealt out by their rarest label."""
    members: dict[int, list[Annotated]] = defaultdict(list)
    for each, group in sorted(zip(entries, groups.tolist(), strict=True), key=lambda pair: pair[0].picture):
        members[group].append(each)
    counts = Counter(label for each in entries for label in {shape.label for shape in each.shapes})

    def rarest(group: list[Annotated]) -> tuple[int, str]:
        return min(((counts[s.label], s.label) for each in group for s in each.shapes), default=(0, ""))

    seen, aside, trained = 0, 0, set()
    for group in sorted(members.values(), key=rarest):
        seen += len(group)
        chosen = rarest(group) in trained and aside + len(group) / 2 <= share * seen
        aside += chosen * len(group)
        trained.add(rarest(group))
        for each in group:
            each.part = "val" if chosen else "train"
