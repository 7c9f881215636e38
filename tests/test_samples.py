"""The README's three jobs, on the samples that `scripts/demo` serves, with the real models."""

import csv
import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

from cbir import Collection
from cbir.cli import main
from cbir.core.overlaps import overlaps
from indexer import index_folders
from tests.conftest import SAMPLES


@pytest.fixture(scope="module")
def trails(tmp_path_factory):
    home = tmp_path_factory.mktemp("trails").resolve()
    index_folders([shutil.copytree(SAMPLES / "trails", home / "trails")], home / "store")
    with Collection.open(home / "store") as opened:
        yield opened


def signs(collection, label):
    with (SAMPLES / "labels.csv").open(newline="") as file:
        rows = [row for row in csv.reader(file) if row[1] == label]
    return {str(collection.db.directory.parent / row[0]): tuple(map(float, row[2:])) for row in rows}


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

    trails.labelling().add_from_search(search, "warning")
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


def test_the_samples_have_dates_places_a_video_and_copies(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(main, [*arguments, "--collection", tmp_path]).stdout

    run("index", str(SAMPLES), "--preset", "classic")
    assert len(run("search", "--place", "Budapest", "--taken", "2017", "--matches").splitlines()) == 28
    assert run("search", "--kind", "video", "--place", "Austria", "--taken", "2021").endswith("walk.mp4\n")
    groups = {each["kind"]: each["files"] for each in json.loads(run("duplicates", "--json"))}
    assert groups["exact"][1].endswith("005 copy.jpg") and groups["resized"][1].endswith("001 small.jpg")
