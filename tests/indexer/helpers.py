"""Tiny pictures, and ways to run the indexer and look at what it did."""

import io
import os
import re
import sys
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from cbir import Collection
from cbir.storage.database import Database

CBIR = [sys.executable, "-c", "from cbir.cli import main; main()"]


def picture(seed, kind="PNG", note=None):
    """A picture's bytes. As BMP, all have one size."""
    blocks = np.random.default_rng(seed).integers(0, 256, (3, 4, 3), np.uint8)
    info, out = PngImagePlugin.PngInfo(), io.BytesIO()
    if note:
        info.add_text("Comment", note)
    Image.fromarray(blocks.repeat(8, 0).repeat(8, 1)).save(out, kind, pnginfo=info)
    return out.getvalue()


def put(path, content):
    """Write a file: the picture with this seed, or these bytes."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    kind = "BMP" if path.suffix == ".bmp" else "PNG"
    path.write_bytes(content if isinstance(content, bytes) else picture(content, kind))
    return path


def fill(folder, count, start=0):
    return [put(folder / f"{seed:04}.png", seed) for seed in range(start, start + count)]


def query(store, sql, *parameters):
    with closing(Database(Path(store))) as db:
        return db.rows(sql, *parameters)


def names(store, folder):
    """The searchable files, relative to a folder."""
    paths = query(store, "SELECT path FROM searchable")
    return sorted(os.path.relpath(os.fsdecode(path), folder) for (path,) in paths)


def skipped(store):
    with Collection.open(store) as collection:
        return {Path(path).name: reason for path, reason in collection.skipped()}


def contents(store):
    """All that a search could show, without the ids that depend on the order of indexing."""
    return query(
        store,
        """SELECT path, digest, whole, regions, data FROM searchable
           JOIN pictures ON pictures.id = searchable.picture
           LEFT JOIN bags ON bags.picture = pictures.id
               AND preset = (SELECT value FROM meta WHERE key = 'preset')
           LEFT JOIN thumbnails ON thumbnails.picture = pictures.id ORDER BY path""",
    )


def results(store, example):
    with Collection.open(store) as collection:
        search = collection.search(example)
        hits = [(hit.path, round(hit.score, 3), hit.box) for hit in search.results(len(collection))]
        search.delete()
    return hits


def assert_sound(store):
    assert query(store, "PRAGMA integrity_check") == [("ok",)]
    assert query(store, "PRAGMA foreign_key_check") == []
    assert not query(
        store,
        """SELECT id FROM pictures WHERE NOT EXISTS (SELECT 1 FROM bags
           WHERE picture = pictures.id AND preset = (SELECT value FROM meta WHERE key = 'preset'))""",
    )
    assert_totals(store)


def assert_totals(store):
    """What the triggers keep is what a scan finds."""
    paths = [path for (path,) in query(store, "SELECT path FROM searchable WHERE frame = 0")]
    directories = Counter(re.sub(rb"[^/\\]*\Z", b"", path) for path in paths)
    assert dict(query(store, "SELECT * FROM directory_totals")) == directories
    for kept, scanned in (
        ("SELECT value FROM meta WHERE key = 'pictures'", "SELECT count(DISTINCT picture) FROM searchable"),
        (
            "SELECT * FROM month_totals",
            "SELECT coalesce(substr(taken, 1, 7), ''), count(*) FROM facts GROUP BY 1",
        ),
        (
            "SELECT digest FROM undetailed",
            "SELECT digest FROM pictures WHERE id IN (SELECT picture FROM searchable EXCEPT "
            "SELECT picture FROM things)",
        ),
    ):
        assert sorted(query(store, kept)) == sorted(query(store, scanned))


def wait_until(condition, seconds=120):
    """The limit only keeps a failing test from running for ever."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


def stop_at(stop, stage, done=1):
    """An `on_progress` that sets `stop` once a stage has come so far."""
    return lambda progress: progress.stage.startswith(stage) and progress.done >= done and stop.set()
