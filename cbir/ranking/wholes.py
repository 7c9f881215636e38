"""One vector for each picture, for other tools."""

from typing import NamedTuple

import numpy as np

from cbir.core.vectors import unit
from cbir.features.records import neural
from cbir.ranking.corpus import Corpus
from cbir.storage import pictures

_CHUNK = 1000


class Vectors(NamedTuple):
    """A row for each file, by path. pictures: digests, which copies share. vectors: of unit length."""

    paths: np.ndarray
    pictures: np.ndarray
    vectors: np.ndarray


def whole_vectors(corpus: Corpus) -> Vectors:
    """The model's vector of the whole picture; with no model, the roots of its colour histogram."""
    with corpus.db.transaction(write=False):
        held = sorted(
            (file.path, file.picture) for each in corpus.holders(corpus.ids).values() for file in each
        )
        ids, parts = [picture for _, picture in held], []
        for start in range(0, max(len(ids), 1), _CHUNK):
            whole = pictures.wholes(corpus.db, ids[start : start + _CHUNK])
            parts.append(
                unit(neural(whole) if corpus.preset.width else whole["histogram"].astype(np.float32))
            )
        rows = pictures.rows(corpus.db, ids)
    paths, digests = [path for path, _ in held], [rows[picture].digest for picture in ids]
    return Vectors(np.array(paths, str), np.array(digests, str), np.vstack(parts))
