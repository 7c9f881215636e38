"""The counts that triggers keep, under any changes to the files."""

import numpy as np
import pytest

from cbir.metadata.values import Facts
from cbir.storage import facts, files, ledger, listings, things
from tests.indexer.helpers import assert_totals

PATHS = [
    b"/p/" + folder + name for folder in (b"", b"a/", b"a/b/", b"\xe9/", b"c\\d/") for name in (b"x", b"\xa9")
]


@pytest.mark.parametrize("seed", range(3))
def test_totals_are_what_a_scan_finds(collection, seed):
    db, rng = collection.db, np.random.default_rng(seed)
    db.rows("PRAGMA synchronous = OFF")
    for _ in range(120):
        path, (one, other) = PATHS[rng.integers(len(PATHS))], rng.integers(1, 5, 2).tolist()
        held = db.value("SELECT 1 FROM searchable WHERE path = ?", path)
        match rng.integers(9):
            case 0 | 1:
                ledger.settle(db, path, (1, 1, 1), rng.bytes(4), [(None, one)])
            case 2:
                ledger.settle(db, path, (1, 1, 1), rng.bytes(4), [(0.0, one), (1.0, other)])
            case 3:
                ledger.mark_gone(db, path)
            case 4:
                ledger.revive(db, path) if rng.random() < 0.7 else ledger.postpone(db, path, "busy")
            case 5:
                things.add(db, one, b"") if rng.random() < 0.7 else db.rows("DELETE FROM things")
            case 6 if held:
                facts.put(db, path, Facts("photo", [None, "2017", "2017-06-01"][one % 3]))
            case 7:
                db.rows("UPDATE pictures SET digest = ? WHERE id = ?", rng.bytes(12).hex(), one)
            case 8:
                ledger.remove_some_below(db, b"/p/a")
        assert_totals(db.directory)
        for folder in listings.subfolders(db, b"/p"):
            below = f"SELECT count(*) FROM searchable WHERE frame = 0 AND {files.UNDER}"
            assert folder.images == db.value(below, *files.key_bounds(files.folder_key(folder.path))) > 0
