"""This wrote the collection beside it, and a list of what that held. It runs under commit 40c40a6.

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
from cbir.label_import import import_labels
from indexer import index_folders

HERE, FOLDER = Path(__file__).parent, Path("/tmp/pictures")
NAMES = ["cat", "coffee", "dahlia", "dog"]
BOX, OTHER = (0.25, 0.2, 0.75, 0.85), (0.0, 0.0, 0.2, 0.3)


def said(marks):
    return [[mark.picture, mark.path, mark.verdict, mark.boxes, mark.complete] for mark in marks]


def fill(collection, work):
    cat, coffee, dahlia, dog = (FOLDER / f"{name}.png" for name in NAMES)
    search = collection.search(dahlia, box=BOX, text="a flower")
    search.mark(cat, relevant=False, box=OTHER)
    search.mark(coffee, relevant=False)
    search.skip(dog)
    search.name, search.emphasis, search.scope = "Flowers", "colour", FOLDER
    search.move_line(0.25)
    other = collection.search(dog)
    other.take_top(2)
    other.questions(1)
    labelling = collection.labelling(["dog", "cat"])
    labelling.answer(dog, "dog", boxes=[BOX, OTHER])
    labelling.complete(dog)
    labelling.answer(coffee, "dog", relevant=False)
    labelling.answer(cat, "cat", box=BOX)
    labelling.skip(cat, "cat")
    (work / "labels.csv").write_text(f"path,label,relevant\n{dahlia},dog,no\n")
    import_labels(collection, work / "labels.csv")
    labelling.answer(dahlia, "cat")
    labelling.undo()
    labelling.answer_to(work / "asked about.png", "dog")
    collection.images.things(collection.images.find(dahlia), search.examples()[0].box)
    return {
        "searches": {each.id: said(each.marks()) for each in (search, other)},
        "labels": {label: said(labelling.answers(label)) for label in labelling.labels},
        "things": {
            path.name: [part.box for part in collection.images.regions(collection.images.find(path))[:3]]
            for path in (cat, coffee, dahlia, dog)
        },
    }


if __name__ == "__main__":
    FOLDER.mkdir()
    work = Path(tempfile.mkdtemp())
    for name in NAMES:
        Image.open(Path(sys.argv[1], f"originals/{name}.jpg")).resize((64, 48)).save(FOLDER / f"{name}.png")
    Image.open(FOLDER / "dahlia.png").rotate(180).save(work / "asked about.png")
    index_folders([FOLDER], work / "standard", preset="standard", detail=True, workers=1)
    with Collection.open(work / "standard") as collection:
        collection.db.rows("DELETE FROM meta WHERE key = 'indexer'")
        held = fill(collection, work)
        collection.db.rows("DELETE FROM spaces")  # They are large, and are fitted again when needed.
        collection.db.rows("VACUUM")
    data = (work / "standard" / "collection.sqlite").read_bytes()
    (HERE / "standard.sqlite.xz").write_bytes(lzma.compress(data))
    (HERE / "held.json").write_text(json.dumps(held) + "\n")
    shutil.rmtree(FOLDER)
