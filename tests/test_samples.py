"""The README's three jobs, on the samples that `scripts/demo` serves, with the real models."""

import csv
import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from cbir import Collection
from cbir.cli import main
from cbir.core.overlaps import overlaps
from indexer import index_folders
from tests.manual import blocks

SAMPLES = Path(__file__).parent.parent / "sample_images"


@pytest.fixture(scope="module")
def trails(tmp_path_factory):
    home = tmp_path_factory.mktemp("trails").resolve()
    index_folders([shutil.copytree(SAMPLES / "trails", home / "trails")], home / "store")
    with Collection.open(home / "store") as opened:
        yield opened


def signs(collection, label):
    with (SAMPLES / "labels.csv").open(newline="") as file:
        rows = [row for row in csv.reader(file) if row[1:3] == [label, "yes"]]
    return {str(collection.db.directory.parent / row[0]): tuple(map(float, row[4:])) for row in rows}


def test_a_few_answers_find_one_kind_of_small_sign_in_stills_and_in_the_video(trails, tmp_path):
    boxes = signs(trails, "warning sign")
    assert max((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in boxes.values()) < 0.002
    first = next(iter(boxes))
    search = trails.search(first, box=boxes[first])
    for _ in range(3):
        for question in (each for each in search.questions(4) if each.time is None):
            search.mark(question.path, question.path in boxes, boxes.get(question.path))
    best = search.results(len(boxes) + 2)
    found = [
        hit
        for hit in best
        if hit.path in boxes and overlaps(np.array([hit.box]), np.array([boxes[hit.path]])) > 0.5
    ]
    assert len(found) >= len(boxes) - 2
    assert [hit.time >= 4 for hit in best if hit.time is not None] == [True]

    labelling = trails.labelling()
    labelling.add_from_search(search, "warning")
    for answer in labelling.answers("warning"):
        labelling.complete(answer.path)
    export = [
        "labels",
        "export",
        str(tmp_path / "set"),
        "--format",
        "yolo",
        "--collection",
        trails.db.directory,
    ]
    assert CliRunner().invoke(main, export).exit_code == 0
    lines = [
        line for path in (tmp_path / "set/labels").rglob("*.txt") for line in path.read_text().splitlines()
    ]
    assert len(lines) == search.tally()[0]


@pytest.fixture(scope="module")
def classic(tmp_path_factory):
    """The directory of a collection of all the samples, under `classic`."""
    directory = tmp_path_factory.mktemp("demo") / "collection"
    index_folders([SAMPLES], directory, preset="classic")
    return directory


def run(collection, *arguments):
    done = CliRunner().invoke(main, [*arguments, "--collection", collection])
    assert done.exit_code == 0, done.output
    return done.stdout


def test_the_samples_have_dates_places_and_a_video(classic):
    found = run(classic, "search", "--place", "Budapest", "--taken", "2017", "--matches").splitlines()
    assert len(found) == len(os.listdir(SAMPLES / "countryside"))
    assert run(classic, "search", "--kind", "video", "--place", "Austria", "--taken", "2021").endswith(
        "walk.mp4\n"
    )


def test_the_only_duplicates_are_the_copies_that_were_sent(classic):
    groups = json.loads(run(classic, "duplicates", "--json"))
    assert sorted((each["kind"], sorted(Path(file).stem for file in each["files"])) for each in groups) == [
        ("edited", ["berlin-cathedral", "berlin-cathedral cropped"]),
        ("exact", ["kingfisher", "kingfisher copy"]),
        ("resized", ["sheep", "sheep small"]),
    ]


def test_the_manuals_python_examples_work_on_the_samples(classic, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CBIR_COLLECTION", str(shutil.copytree(classic, tmp_path / "default")))
    shutil.copytree(classic, "my-collection")
    Path("sample_images").symlink_to(SAMPLES)
    names = {}
    for page in "python-api.md", "indexing.md", "archive.md", "labelling.md":
        for code in blocks(page, "python"):
            exec(code, names)
    assert names["summary"].described == 0
    assert len(names["scores"]) == len(os.listdir(SAMPLES / "mountains"))
    assert names["hits"] and list(Path("set/labels").rglob("*.txt"))


def test_every_picture_is_credited_and_together_they_are_small():
    files = [path for path in SAMPLES.glob("*/*") if path.parent.name != "sent"]
    credited = re.findall(r"^\| `(.+?)` \|", (SAMPLES / "CREDITS.md").read_text("utf-8"), re.MULTILINE)
    assert {SAMPLES / name for name in credited} == set(files)
    assert sum(path.stat().st_size for path in SAMPLES.rglob("*")) < 10_000_000
