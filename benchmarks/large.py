"""Large collections, mixed from the bags of a real one.

A mixed picture takes its masks and thumbnail from one real picture. Each of its regions is one of that
picture's, or with a chance of up to a half one of a second picture's, blended with up to 40% of a third
region, as a shifted boundary would. Its whole block blends the two pictures' in the same proportion.
Its things are swapped in the same way, and each takes up to 40% of its values from a third thing.
The files lie in ten folders that do not exist, and were taken in ten years and fifty towns.
"""

from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.data import WORK, Dataset
from cbir import Collection
from cbir.core.boxes import Box
from cbir.features.records import StoredBags, neural, put_neural
from cbir.images import PictureId
from cbir.learning.bags import Bags
from cbir.metadata.values import PLACE_LEVELS, Facts
from cbir.ranking.keeper import update_index
from cbir.storage import facts, files, pictures, things
from cbir.storage.database import Database

ROOT = "/mixed"
_BATCH = 100


def _blend(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    mixed, share = first.copy(), share.astype(np.float32)[:, None]
    put_neural(mixed, neural(first) * (1 - share) + neural(second) * share)
    mixed["classic"] = first["classic"] * (1 - share) + second["classic"] * share
    if "histogram" in first.dtype.names:
        squares = [each["histogram"].astype(np.float32) ** 2 for each in (first, second)]
        mixed["histogram"] = np.sqrt(squares[0] * (1 - share) + squares[1] * share)
    return mixed


def _mix(real: StoredBags, rng: np.random.Generator) -> tuple[np.ndarray, StoredBags]:
    """A batch of mixed bags, and the real picture that each is based on."""
    layout = Bags(np.arange(len(real.regions)), real.sizes, np.zeros((len(real.sizes), 0)))
    (first, second), share = rng.integers(len(layout), size=(2, _BATCH)), rng.uniform(0, 0.5, _BATCH)
    own = layout.take(first)
    foreign = layout.starts[second[own.owner]] + rng.integers(layout.sizes[second[own.owner]])
    rows = np.where(rng.random(len(foreign)) < share[own.owner], foreign, own.instances)
    third = rng.integers(len(real.regions), size=len(rows))
    regions = _blend(real.regions[rows], real.regions[third], rng.uniform(0, 0.4, len(rows)))
    regions["mask"] = real.regions["mask"][own.instances]
    return first, StoredBags(_blend(real.whole[first], real.whole[second], share), regions, own.sizes)


def _mix_things(real: Bags, base: int, rng: np.random.Generator) -> bytes:
    mixed, other = real.bag(base).copy(), real.bag(int(rng.integers(len(real))))
    swapped = np.flatnonzero(rng.random(min(len(mixed), len(other))) < rng.uniform(0, 0.5))
    mixed["codes"][swapped] = other["codes"][swapped]
    third, length = (
        real.instances[rng.integers(len(real.instances), size=len(mixed))],
        mixed["codes"].shape[1],
    )
    taken = rng.permutation(length) < rng.uniform(0, 0.4, (len(mixed), 1)) * length
    mixed["codes"] = np.where(taken, third["codes"], mixed["codes"])
    return mixed.tobytes()


def fill(db: Database, real: Collection, size: int, detailed: bool = True) -> None:
    ids, rng = np.sort(real.corpus().ids), np.random.default_rng(size)
    bags, rows = pictures.bags(real.db, real.preset, ids), pictures.rows(real.db, ids)
    thumbnails = [real.images.thumbnail(each) for each in ids.tolist()]
    detail = things.read(real.db, ids)
    things.drop_stale(db)
    db.set_meta(detail=int(detailed))
    db.rows("PRAGMA journal_mode = OFF")
    db.rows("PRAGMA cache_size = -500000")
    with db.transaction():
        db.rows("INSERT INTO folders (path) VALUES (?)", ROOT.encode())
        for start in range(1, size + 1, _BATCH):
            bases, mixed = _mix(bags, rng)
            regions = np.split(mixed.regions, np.cumsum(mixed.sizes))
            for i, base in enumerate(bases):
                row, picture = rows[ids[base]], start + i
                shape = (row.width, row.height)
                db.rows(
                    "INSERT INTO pictures VALUES (?, ?, ?, ?, ?)",
                    picture,
                    rng.bytes(12).hex(),
                    *shape,
                    rng.bytes(32),
                )
                db.rows("INSERT INTO thumbnails VALUES (?, ?)", picture, thumbnails[base])
                bag = (mixed.whole[i].tobytes(), regions[i].tobytes())
                db.rows("INSERT INTO bags VALUES (?, ?, ?, ?)", picture, real.preset.name, *bag)
                db.rows(
                    "INSERT INTO files (path, size, mtime_ns, content, picture) VALUES (?, 0, 0, ?, ?)",
                    *(f"{ROOT}/{picture % 10}/{picture:07}.jpg".encode(), rng.bytes(16), picture),
                )
                if detailed and detail.sizes[base]:
                    things.add(db, picture, _mix_things(detail, base, rng))
    db.rows("PRAGMA journal_mode = WAL")


class Oracle:
    """Answers for a mixed picture as for the real one that it is based on, known by its thumbnail."""

    def __init__(self, dataset: Dataset, real: Collection, mixed: Collection) -> None:
        self._dataset, self._mixed = dataset, mixed
        held = files.holding(real.db, np.sort(real.corpus().ids))
        self._real_path = {real.images.thumbnail(picture): each[0].path for picture, each in held.items()}

    def __call__(self, picture: str, label: str) -> tuple[bool, Box | None]:
        images, boxes = self._mixed.images, self._dataset.boxes[label]
        path = self._real_path[images.thumbnail(images.find(PictureId(picture)))]
        return path in boxes, boxes.get(path)

    def example(self, label: str, nth: int = 0) -> tuple[str, Box | None]:
        """A relevant picture, and its box."""
        digests = self._mixed.db.column("SELECT digest FROM pictures WHERE id <= 3000 ORDER BY id")
        relevant = ((digest, answer[1]) for digest in digests if (answer := self(digest, label))[0])
        return next(islice(relevant, nth, None))


def _date(db: Database) -> None:
    rng = np.random.default_rng(0)
    with db.transaction():
        for path, _ in facts.unread(db, b"", -1):
            taken, town = (
                f"{rng.integers(2015, 2025)}-{rng.integers(1, 13):02}-01",
                f"Town {rng.integers(50)}",
            )
            facts.put(db, path, Facts("photo", taken, places=((PLACE_LEVELS[0], town),)))


def mixed_collection(real: Collection, size: int, detailed: bool = True) -> Path:
    """Made once, and kept."""
    directory = WORK / f"mixed-{real.preset.name}-{size}{'' if detailed else '-quick'}"
    db = Database(directory, real.preset)
    if not db.value("SELECT count(*) FROM folders"):
        fill(db, real, size, detailed)
    _date(db)
    update_index(db)
    db.close()
    return directory
