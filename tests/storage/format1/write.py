"""Wrote the collections beside it, and what they held. It runs under commit f1bd697, and needs /pictures.

python write.py SAMPLE_IMAGES
"""

import json
import lzma
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image

from cbir import Collection
from indexer import index_folders

HERE, FOLDER = Path(__file__).parent, Path("/pictures")
NAMES = ["cat", "coffee", "dahlia", "dog", "pagoda"]
BOX = (0.25, 0.2, 0.75, 0.85)


def said(marks):
    return [[mark.picture, mark.path, mark.verdict, mark.box] for mark in marks]


def fill(collection, upload):
    cat, coffee, dahlia, dog, _ = (FOLDER / f"{name}.png" for name in NAMES)
    search = collection.search(upload, box=BOX)
    search.mark(dahlia, box=BOX)
    search.mark(coffee)
    search.mark(coffee, relevant=False)
    search.skip(cat)
    search.name, search.emphasis = "Flowers", "colour"
    other = collection.search(dog, text="a dog" if collection.preset.reads_text else None)
    other.mark(cat)
    other.unmark(cat)
    labelling = collection.labelling(["Dog", "flower", "dog", "unused"])
    labelling.answer(dog, "Dog", box=BOX)
    labelling.answer(cat, "dog", relevant=False)
    labelling.answer(upload, "flower")
    labelling.answer(dahlia, "flower", box=BOX)
    labelling.skip(coffee, "flower")
    return {
        "searches": {
            each.id: [each.name, each.text, each.emphasis, said(each.marks())] for each in (search, other)
        },
        "labels": {label: said(labelling.answers(label)) for label in labelling.labels},
        "pictures": {hit.path: hit.picture for hit in search.results(99)},
    }


if __name__ == "__main__":
    FOLDER.mkdir()
    work = Path(tempfile.mkdtemp())
    for name in NAMES:
        Image.open(Path(sys.argv[1], f"originals/{name}.jpg")).resize((64, 48)).save(FOLDER / f"{name}.png")
    shutil.copy(FOLDER / "dog.png", FOLDER / "dog copy.png")
    Image.open(FOLDER / "dahlia.png").rotate(180).save(work / "upload.png")
    held = {}
    for preset in ("standard", "fast", "classic"):
        index_folders([FOLDER], work / preset, preset=preset)
        with Collection.open(work / preset) as collection:
            collection.db.rows("DELETE FROM meta WHERE key = 'indexer'")
            held[preset] = fill(collection, work / "upload.png")
            collection.db.rows("VACUUM")
        data = (work / preset / "collection.sqlite").read_bytes()
        (HERE / f"{preset}.sqlite.xz").write_bytes(lzma.compress(data))
    (HERE / "held.json").write_text(json.dumps(held) + "\n")
    shutil.rmtree(FOLDER)
