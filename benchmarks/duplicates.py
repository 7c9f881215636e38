"""Duplicates: how many edits are found, beside imagehash; and how the time grows.

python -m benchmarks.duplicates edits DATA/corel [--preset classic]
python -m benchmarks.duplicates growth
"""

import argparse
import tempfile
import time
from collections import Counter
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from benchmarks.data import WORK
from cbir import Collection
from cbir.core.presets import preset_named
from cbir.decoding.decode import Picture
from cbir.features.describe import Describer
from cbir.features.records import whole_type
from cbir.storage import ledger, pictures
from cbir.storage.database import Database
from cbir.storage.files import stamp
from indexer import index_folders


def cropped(image, random, least=0.6):
    width, height = (round(side * random.uniform(least, 0.9)) for side in image.size)
    left, top = int(random.integers(image.width - width)), int(random.integers(image.height - height))
    return image.crop((left, top, left + width, top + height))


def brightened(image, random):
    return ImageEnhance.Brightness(image).enhance(float(random.choice([0.7, 1.2, 1.4])))


EDITS = {
    "halved": lambda image, random: image.resize((image.width // 2, image.height // 2)),
    "recompressed": lambda image, random: image,
    "cropped": cropped,
    "mirrored": lambda image, random: ImageOps.mirror(image),
    "turned": lambda image, random: image.rotate(90 * int(random.integers(1, 4)), expand=True),
    "tilted": lambda image, random: image.rotate(random.uniform(2, 10), Image.Resampling.BICUBIC),
    "brightened": brightened,
    "combined": lambda image, random: brightened(ImageOps.mirror(cropped(image, random, 0.8)), random),
}


def edits(data, preset, each=40):
    """Every edit is of another picture, so that none is found by way of a second."""
    originals, random = sorted(data.resolve().glob("*/*.jpg")), np.random.default_rng(1)
    (folder := WORK.resolve() / "edits").mkdir(parents=True, exist_ok=True)
    truth = {}
    for i, chosen in enumerate(random.permutation(len(originals))[: each * len(EDITS)]):
        name = list(EDITS)[i % len(EDITS)]
        edited, path = EDITS[name](Image.open(originals[chosen]).convert("RGB"), random), folder / f"{i}.jpg"
        if not path.exists():
            edited.save(path, quality=40 if name == "recompressed" else 85)
        truth[frozenset([str(originals[chosen]), str(path)])] = name
    index_folders([data, folder], store := WORK / f"edits-{preset}", preset=preset, workers=1, detail=False)
    with Collection.open(store) as collection:
        start, groups = time.process_time(), collection.find_duplicates()
        seconds = time.process_time() - start
    found = {frozenset(pair): group.kind for group in groups for pair in combinations(group.files, 2)}
    report("cbir", found, truth, seconds)
    print("  kinds:", dict(Counter((name, found[pair]) for pair, name in truth.items() if pair in found)))
    named = [group.best for group in groups if group.best and frozenset(group.files) in truth]
    wrong = sum(Path(best).parent == folder for best in named)
    print(f"  originals named: {len(named) - wrong} rightly, {wrong} wrongly")
    print("  others:", [(kind, *pair) for pair, kind in found.items() if pair not in truth])
    peer([*map(str, originals), *map(str, folder.iterdir())], truth)


def peer(paths, truth):
    """pHash, plain and over all eight turns, at the widest distance with at most 10 other pairs."""
    import imagehash

    start = time.process_time()
    greys = (Image.open(path).convert("L").resize((32, 32), Image.Resampling.LANCZOS) for path in paths)
    turns = [[grey, *(grey.transpose(turn) for turn in Image.Transpose)] for grey in greys]
    bits = np.array([[imagehash.phash(each).hash.ravel() for each in turned] for turned in turns]) * 2.0 - 1
    distances = (64 - bits[:, 0] @ bits.transpose(1, 2, 0)) / 2
    seconds = time.process_time() - start
    for name, table in ("pHash", distances[0]), ("pHash, 8 turns", distances.min(axis=0)):
        for most in range(20, -1, -2):
            found = {frozenset([paths[i], paths[j]]) for i, j in np.argwhere(table <= most) if i != j}
            if len(found - truth.keys()) <= 10:
                break
        report(f"{name}, {most} bits", found, truth, seconds)


def report(name, found, truth, seconds):
    hits, total = Counter(edit for pair, edit in truth.items() if pair in found), Counter(truth.values())
    print(f"{name}: {hits.total() / len(truth):.3f}, {len(found) - hits.total()} others, {seconds:.1f} s CPU")
    print("  " + ", ".join(f"{edit} {hits[edit] / total[edit]:.2f}" for edit in EDITS))


def growth(sizes):
    """Synthetic: random colours and fingerprints, and one real mirrored pair in every 500 pictures."""
    preset, random = preset_named("classic"), np.random.default_rng(0)
    describer, themes = Describer(preset), random.gamma(0.2, size=(300, 512))
    with tempfile.TemporaryDirectory() as scratch:
        db = Database(Path(scratch, "store"), preset)
        plain, made = describer(Picture(np.zeros((8, 8, 3), np.uint8), 8, 8)), 0
        for size in sizes:
            with db.transaction():
                for i in range(made, size):
                    path = Path(scratch, f"{i}.png").resolve()
                    if i % 500 == 0:
                        blots = Image.fromarray(random.integers(0, 256, (12, 16, 3), np.uint8)).resize(
                            (384, 256)
                        )
                    if i % 500 < 2:
                        (image := ImageOps.mirror(blots) if i % 2 else blots).save(path)
                        described, status = (
                            describer(Picture(np.asarray(image), *image.size)),
                            stamp(path.stat()),
                        )
                    else:
                        whole, counts = (
                            np.zeros(1, whole_type(preset)),
                            themes[i % 300] + random.gamma(0.1, size=512),
                        )
                        whole["histogram"], status = 255 * np.sqrt(counts / counts.sum()), (0, 0, 0)
                        own = {
                            "digest": f"{i:024x}",
                            "fingerprint": random.bytes(32),
                            "whole": whole.tobytes(),
                        }
                        described = replace(plain, **own)
                    ledger.settle(db, bytes(path), status, b"%d" % i, [(None, pictures.add(db, described))])
            made, start = size, time.process_time()
            groups = Collection(db).find_duplicates()
            print(f"{size:,} pictures: {len(groups)} groups in {time.process_time() - start:.1f} s of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["edits", "growth"])
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--preset", default="standard")
    arguments = parser.parse_args()
    edits(arguments.data, arguments.preset) if arguments.what == "edits" else growth([1000, 10_000, 100_000])
