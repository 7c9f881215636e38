"""Multi-instance multi-label data sets in which each instance's label is known."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.papers.mimlal import NO_KEY
from cbir.features.texture import region_features
from cbir.learning.bags import Bags

TITLES = {
    "letter_frost": "Letter Frost",
    "letter_carroll": "Letter Carroll",
    "bird_song": "Bird Song",
    "msrc": "MSRC",
}
SMALLEST_REGION = 200  # Pixels; the masks are painted, and leave specks.
COLOUR_BINS = 8


@dataclass(frozen=True)
class Dataset:
    """truth: (n_bags, n_labels) bool. instance_labels: (n_instances,), -1 where unknown."""

    bags: Bags
    truth: np.ndarray
    instance_labels: np.ndarray

    @cached_property
    def keys(self) -> np.ndarray:
        """(n_bags, n_labels) the oracle's key: of the instances with the label, that nearest their mean."""
        instances = self.bags.instances
        member = self.instance_labels[:, None] == np.arange(self.truth.shape[1])
        means = member.T @ instances / np.maximum(member.sum(axis=0), 1)[:, None]
        nearness = np.where(member, -((instances[:, None] - means) ** 2).sum(axis=2), -np.inf)
        keys = self.bags.argmax(nearness) - self.bags.starts[:, None]
        return np.where(self.bags.max(member) & self.truth, keys, NO_KEY)

    def take(self, indices: np.ndarray) -> Dataset:
        labels = replace(self.bags, instances=self.instance_labels).take(indices).instances
        return Dataset(self.bags.take(indices), self.truth[indices], labels)

    def split(self, rng: np.random.Generator) -> tuple[Dataset, Dataset]:
        """A shuffled pool of 80% and a test set, centred and scaled by the pool to instances of length 1."""
        order = rng.permutation(len(self.bags))
        test, pool = np.split(order, [round(0.2 * len(order))])
        seen = self.bags.take(pool).instances
        scale = np.maximum(seen.std(axis=0), 1e-6) * np.sqrt(seen.shape[1])
        instances = ((self.bags.instances - seen.mean(axis=0)) / scale).astype(np.float32)
        scaled = replace(self, bags=replace(self.bags, instances=instances))
        return scaled.take(pool), scaled.take(test)


def load(data: Path, name: str) -> Dataset:
    """`name` is a key of TITLES; `data` holds bags/ and msrc/."""
    if name == "msrc":
        return _msrc(data / "msrc")
    with np.load(data / "bags" / f"{name}.npz") as file:
        order = np.argsort(file["bag"], kind="stable")
        sizes = np.bincount(file["bag"])
        bags = Bags(file["X"][order], sizes, np.zeros((len(sizes), 0), np.float32))
        return Dataset(bags, file["Y"] > 0, file["instance_label"][order])


def _msrc(folder: Path) -> Dataset:
    n_labels = len((folder / "classes.txt").read_text().split()) - 1  # The first is "void".
    bags, labels = [], []
    for path in sorted((folder / "masks").glob("*.png")):
        with Image.open(path) as mask, Image.open(folder / "images" / f"{path.stem}.jpg") as image:
            regions, classes = _mask_regions(np.asarray(mask))
            pixels = np.asarray(image.convert("RGB"))
        if classes:
            features = np.hstack([region_features(pixels, regions), _colour_histograms(pixels, regions)])
            bags.append(features[1:].astype(np.float32))
            labels.append(np.array(classes) - 1)
    truth = np.array([np.isin(np.arange(n_labels), bag) for bag in labels])
    return Dataset(Bags.of(bags), truth, np.concatenate(labels))


def _mask_regions(mask: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """(h, w) classes to (h, w) connected regions, with 0 for void and specks, and the others' classes."""
    regions = np.zeros(mask.shape, np.intp)
    classes: list[int] = []
    for value in np.flatnonzero(np.bincount(mask.ravel())[1:]) + 1:
        _, parts, stats, _ = cv2.connectedComponentsWithStats((mask == value).astype(np.uint8))
        for part in np.flatnonzero(stats[1:, cv2.CC_STAT_AREA] >= SMALLEST_REGION) + 1:
            classes.append(int(value))
            regions[parts == part] = len(classes)
    return regions, classes


def _colour_histograms(pixels: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """(n_regions, 3 x COLOUR_BINS) square roots of the hue, saturation and value histograms."""
    hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL) // (256 // COLOUR_BINS)
    cells = (regions[..., None] * 3 + np.arange(3)) * COLOUR_BINS + hsv
    count = int(regions.max()) + 1
    totals = np.bincount(cells.ravel(), minlength=count * 3 * COLOUR_BINS).reshape(count, -1)
    return np.sqrt(3 * totals / np.maximum(totals.sum(axis=1, keepdims=True), 1))
