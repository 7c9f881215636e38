"""Fixtures that several test folders share."""

import csv
import shutil
from pathlib import Path

import pytest

from cbir import Collection

SAMPLES = Path(__file__).parent / "montages"


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """A copy of the 119 small stills, no two alike. The demo's photographs are in test_samples.py."""
    return shutil.copytree(SAMPLES, tmp_path_factory.mktemp("samples").resolve() / "sample_images")


@pytest.fixture(scope="session")
def indexed_samples(tmp_path_factory, samples):
    """The sample images under `classic`. Tests copy this; none writes to it."""
    from indexer import index_folders

    directory = tmp_path_factory.mktemp("indexed") / "collection"
    index_folders([samples], directory, preset="classic")
    return directory


@pytest.fixture
def collection(indexed_samples, tmp_path):
    with Collection.open(shutil.copytree(indexed_samples, tmp_path / "collection")) as opened:
        yield opened


@pytest.fixture(scope="session")
def subjects(samples):
    """Each subject of the samples: {label: {path: box}}."""
    found = {}
    with (samples / "labels.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            box = tuple(float(row[edge]) for edge in ("x0", "y0", "x1", "y1"))
            found.setdefault(row["label"], {})[str(samples / row["file"])] = box
    return found
