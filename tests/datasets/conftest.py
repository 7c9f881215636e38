import shutil

import pytest
from PIL import Image

from cbir import Collection
from cbir.label_import import import_labels
from indexer import index_folders
from tests.datasets.writing import picture, put


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """A few indexed pictures of 200 x 100. Two share a name, and `tall.jpg` is stored on its side."""
    top = tmp_path_factory.mktemp("archive").resolve()
    names = ["shed.jpg", "gate.jpg", "old barn (2).jpg", "train/1.jpg", "valid/1.jpg", "holiday/000002.png"]
    put(top / "farm", {name: picture(seed) for seed, name in enumerate(names)})
    exif = Image.Exif()
    exif[0x0112] = 6
    picture(9).save(top / "farm/tall.jpg", exif=exif)
    index_folders([top / "farm"], top / "collection", preset="classic", workers=1)
    return top


@pytest.fixture
def farm(archive):
    return archive / "farm"


@pytest.fixture
def own(archive, tmp_path):
    with Collection.open(shutil.copytree(archive / "collection", tmp_path / "collection")) as opened:
        yield opened


@pytest.fixture
def take(own, farm, tmp_path):
    """Imports a folder of files. Content such as "@shed.jpg" is a copy of that indexed picture."""

    def take(files, source="", **options):
        files = {name: farm / each[1:] if str(each).startswith("@") else each for name, each in files.items()}
        return import_labels(own, put(tmp_path / "set", files) / source, **options)

    return take
