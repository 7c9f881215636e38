import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from cbir.commands.vectors import vectors
from indexer import index_folders


def test_each_file_has_a_vector_beside_its_path(samples, tmp_path):
    folder = shutil.copytree(samples / "originals", tmp_path / "pictures")
    Image.open(folder / "cat.jpg").reduce(2).save(folder / "z犬.png")
    index_folders([folder], tmp_path / "collection", preset="classic", workers=1)
    done = CliRunner().invoke(vectors, [f"{tmp_path}/out.npz", "--collection", f"{tmp_path}/collection"])
    assert done.exit_code == 0, done.output
    with np.load(tmp_path / "out.npz") as saved:
        paths, rows = saved["paths"].tolist(), saved["vectors"]
    assert paths == sorted(map(str, folder.iterdir()))
    assert np.linalg.norm(rows, axis=1) == pytest.approx(1, abs=1e-5)
    assert paths[np.argmax(rows[:-1] @ rows[-1])] == str(folder / "cat.jpg")
