"""Runs the examples in the manual."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

from click.testing import CliRunner

from cbir.cli import main
from cbir.label_import import import_labels
from indexer import index_folders
from tests.manual import blocks
from tests.programs import program


def test_the_http_examples_work_in_order(server, samples, tmp_path):
    program("curl")
    shutil.copy(samples / "originals" / "cat.jpg", tmp_path / "photo.jpg")
    known = {"URL": server.url.rstrip("/")}
    commands = "".join(blocks("http-api.md", "sh") + blocks("archive.md", "sh")[-1:]).splitlines()
    for command in commands:
        done = subprocess.run(
            f"{command} --silent --show-error --fail-with-body",
            shell=True,
            cwd=tmp_path,
            env={**os.environ, **known},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, (command, done.stdout, done.stderr)
        for name, key in ("SEARCH", "id"), ("PICTURE", "picture"):
            if found := re.findall(rf'"{key}":"(\w+)"', done.stdout):
                known[name] = found[-1]
    assert {"thumbnail.webp", "matches.zip", "labels.json"} <= set(os.listdir(tmp_path))


def test_the_labelling_examples_work(collection, samples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CBIR_COLLECTION", str(collection.db.directory))
    shutil.copytree(samples / "evening", "classes/evening")
    index_folders(["classes"], collection.db.directory, workers=1)
    Path("countryside").symlink_to(samples / "countryside")
    Path("labels.csv").write_text(blocks("importing.md", "csv")[0])
    Path("instances.json").write_text(
        json.dumps(
            {
                "images": [{"id": 1, "file_name": "countryside/004.jpg", "width": 512, "height": 384}],
                "categories": [{"id": 1, "name": "dog"}],
                "annotations": [{"image_id": 1, "category_id": 1, "bbox": [300, 50, 160, 190]}],
            }
        )
    )
    Path("sample_images").symlink_to(samples)
    import_labels(collection, samples / "labels.csv", complete=True)
    commands = "".join(blocks("labelling.md", "sh") + blocks("importing.md", "sh"))
    for command in commands.replace("~/Pictures/", "").splitlines():
        done = CliRunner().invoke(main, shlex.split(command, comments=True)[1:])
        assert done.exit_code == 0, (command, done.output)
    exec(blocks("labelling.md", "python")[0], {})
    assert {"dog", "evening"} <= set(collection.labelling().labels)
    assert Path("labels.json").stat().st_size and Path("set/data.yaml").stat().st_size
