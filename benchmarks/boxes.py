"""Every true box of a set, and how well detections find them."""

import csv
from collections import defaultdict

import numpy as np

from benchmarks.data import Dataset
from cbir.core.boxes import Box
from cbir.core.overlaps import overlaps
from cbir.labels.labelling import Detection

RIGHT = 0.5


class Truth:
    """`boxes[label][path]` lists the objects, and `difficult` those of them that are not scored."""

    def __init__(self, dataset: Dataset, nameless: bool = False) -> None:
        self.boxes: dict[str, dict[str, list[Box]]] = defaultdict(lambda: defaultdict(list))
        self.difficult: set[tuple[str, Box]] = set()
        with (dataset.folder / "labels.csv").open(newline="", encoding="utf-8") as file:
            for row in csv.DictReader(file):
                path, box = (
                    str(dataset.folder / row["file"]),
                    Box(*(float(row[edge]) for edge in Box._fields)),
                )
                if box.area > 0:
                    self.boxes[row["label"]][path].append(box)
                if row["difficult"] == "1":
                    self.difficult.add((path, box))
        self.names = list(self.boxes)
        if nameless:
            self.boxes = {f"k{i}": boxes for i, boxes in enumerate(self.boxes.values())}

    def of(self, path: str, label: str) -> list[Box]:
        return self.boxes[label].get(path, [])

    def measure(self, found: dict[str, list[Detection]], labels: list[str]) -> tuple[float, float]:
        """Over the labels that the files show: mean AP at an IoU of 0.5, and mean F1 at a score of 0."""
        ranked = defaultdict(list)
        for path, detections in found.items():
            for each in detections:
                ranked[each.label].append((each.score, path, each.box))
        results = []
        for label in labels:
            wanted = sum((path, box) not in self.difficult for path in found for box in self.of(path, label))
            if wanted:
                scores, right = self._judged(sorted(ranked[label], reverse=True), label)
                precision = np.maximum.accumulate((right.cumsum() / np.arange(1, len(right) + 1))[::-1])[::-1]
                f1 = 2 * right[scores > 0].sum() / (wanted + (scores > 0).sum())
                results.append((precision @ right / wanted, f1))
        return tuple(np.mean(results, axis=0))

    def _judged(self, ranked: list[tuple[float, str, Box]], label: str) -> tuple[np.ndarray, np.ndarray]:
        """As in PASCAL VOC: an object's second detection is wrong, and a difficult one's is ignored."""
        judged, taken = [], set()
        for score, path, box in ranked:
            true = self.of(path, label)
            fits = overlaps(np.array([box]), np.array(true))[0] if true else np.zeros(1)
            hit = (path, true[fits.argmax()]) if fits.max() >= RIGHT else None
            if hit not in self.difficult:
                judged.append((score, hit is not None and hit not in taken))
                taken.add(hit)
        return tuple(np.reshape(judged, (-1, 2)).T)
