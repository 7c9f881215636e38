"""The evaluation sets: `pool/` and `test/` images, with labels.csv and queries.csv."""

import csv
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from cbir import Collection
from cbir.core.boxes import Box
from cbir.core.overlaps import overlaps
from indexer import index_folders

WORK = Path(__file__).parent / "work"
"""Collections and other things that are slow to make are kept here between runs."""


class Dataset:
    """`boxes[label]` maps each relevant path to its largest box that is not difficult, or to None."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.pool, self.test = self.folder / "pool", self.folder / "test"
        self.queries = [(str(self.folder / row["file"]), row["label"]) for row in self._rows("queries.csv")]
        self.boxes: dict[str, dict[str, Box | None]] = defaultdict(dict)
        self._every: dict[tuple[str, str], list[Box]] = defaultdict(list)
        self._difficult: dict[str, set[str]] = defaultdict(set)
        for row in self._rows("labels.csv"):
            path, label = str(self.folder / row["file"]), row["label"]
            box = Box(*(float(row[edge]) for edge in Box._fields)) if row["x0"] else None
            self._every[path, label] += [box] if box else []
            if row["difficult"] == "1":
                self._difficult[label].add(path)
                continue
            known = self.boxes[label].get(path)
            self.boxes[label][path] = known if known and box and known.area >= box.area else box

    def _rows(self, name: str) -> list[dict[str, str]]:
        with (self.folder / name).open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def truth(self, path: str, label: str) -> bool | None:
        """None where the only instances are difficult: such an image is neither marked nor ranked."""
        return path in self.boxes[label] or (None if path in self._difficult[label] else False)

    def is_right(self, path: str, label: str, box: Box) -> bool:
        """Whether a box has an IoU of 0.5 with a true one."""
        true = np.reshape(self._every[path, label], (-1, 4))
        return bool(overlaps(np.array([box]), true).max(initial=0) >= 0.5)

    def average_precision(self, ranked: Iterable[str], label: str) -> float:
        relevant = np.array([truth for path in ranked if (truth := self.truth(path, label)) is not None])
        precision = np.cumsum(relevant) / np.arange(1, len(relevant) + 1)
        return float(precision[relevant].mean()) if relevant.any() else np.nan

    def collection(self, preset: str) -> Collection:
        directory = WORK / f"{self.folder.name}-{preset}"
        index_folders([self.pool, self.test], directory, preset=preset)
        return Collection.open(directory)
