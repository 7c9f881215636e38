"""Make sample_images/ from the photographs in Debian's gcompris-qt-data 3.1, installed or only unpacked.

apt-get download gcompris-qt-data && dpkg -x gcompris-qt-data_*.deb gcompris
python -m scripts.samples gcompris/usr/share/gcompris-qt/rcc
"""

import csv
import random
import re
import shutil
import tomllib
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path

import click
from PIL import Image, ImageOps

from scripts.samples.facts import PLACES, Outing, exif_of, video_tags
from scripts.samples.gcompris import Photograph, photographs
from scripts.samples.signs import WIDE, with_signs, write_video

HERE = Path(__file__).parent
OUT, MONTAGES = HERE.parents[1] / "sample_images", HERE.parents[1] / "tests" / "montages"
SEED, SIDE, QUALITY = 7, 720, 76
WARNING, NO_ENTRY, ARROW, VIEWPOINT = "warning sign", "no entry sign", "arrow sign", "viewpoint sign"
STILL_SIGNS = [
    *([WARNING], [ARROW], [NO_ENTRY, VIEWPOINT], [WARNING, ARROW], [], [NO_ENTRY]),
    *([VIEWPOINT, WARNING], [ARROW], [WARNING], [VIEWPOINT], [NO_ENTRY, WARNING], []),
    *([ARROW, NO_ENTRY], [WARNING], [VIEWPOINT], [NO_ENTRY], [WARNING], [ARROW, VIEWPOINT]),
]
VIDEO_SIGNS = [[ARROW], [], [WARNING]]
LICENCES = {
    "public domain": "public domain",
    "cc0 1.0": "[CC0]",
    "cc by 2.0": "[CC BY 2.0]",
    "cc by 3.0": "[CC BY 3.0]",
    "cc by sa 4.0": "[CC BY-SA 4.0]",
}


class Writer:
    """Writes the pictures, and gathers their labels and credits."""

    def __init__(self) -> None:
        self.rng = random.Random(SEED)
        self.labels: list[list[str]] = []
        self.credits: list[str] = []

    def photograph(self, folder: str, name: str, photo: Photograph, outing: Outing) -> None:
        stem = re.sub(r"(?<=[a-z])(?=[A-Z]|of[A-Z])|_", "-", name).lower()
        path = f"{folder}/{stem}.jpg"
        if (OUT / path).exists():
            path = f"{folder}/{stem}2.jpg"
        image = photo.image.convert("RGB")
        image.thumbnail((SIDE, SIDE), Image.Resampling.LANCZOS)
        self._save(path, image, photo, outing)

    def trails(self, photos: list[Photograph], outing: Outing) -> None:
        views = [ImageOps.fit(each.image.convert("RGB"), WIDE, Image.Resampling.LANCZOS) for each in photos]
        scenes = [with_signs(*each, self.rng) for each in zip(views, STILL_SIGNS + VIDEO_SIGNS, strict=True)]
        stills = len(STILL_SIGNS)
        for number, ((image, signs), photo) in enumerate(zip(scenes[:stills], photos, strict=False), 1):
            self._save(path := f"trails/{number:02}.jpg", image, photo, outing)
            self.labels += [[path, label, *(f"{edge:.3f}" for edge in box)] for label, box in signs]
        write_video(OUT / "trails/walk.mp4", [image for image, _ in scenes[stills:]], video_tags(outing))
        for photo in photos[stills:]:
            self._credit("trails/walk.mp4", photo)

    def _save(self, path: str, image: Image.Image, photo: Photograph, outing: Outing) -> None:
        image.save(OUT / path, quality=QUALITY, optimize=True, exif=exif_of(outing, self.rng))
        self._credit(path, photo)

    def _credit(self, path: str, photo: Photograph) -> None:
        licence = LICENCES[photo.licence.lower().replace("-", " ")]
        self.credits.append(f"| `{path}` | {photo.author} | {licence} | <{photo.source}> |\n")


def chosen(rcc: Path) -> Iterator[tuple[str, Outing, list[tuple[str, Photograph]]]]:
    """Yield each folder's name, its made-up outing, and its photographs with their names."""
    activity = cache(lambda name: photographs(rcc / f"{name}.rcc"))
    for folder, entry in tomllib.loads((HERE / "selection.toml").read_text()).items():
        sources = entry["photographs"].items()
        named = [(name, activity(source)[name]) for source, names in sources for name in names.split()]
        yield folder, Outing(entry["day"], PLACES.get(entry.get("place"))), named


def write_copies() -> None:
    """Write an exact copy, a smaller one and a cropped one, as if they had been sent to someone."""
    (sent := OUT / "sent").mkdir()
    shutil.copyfile(OUT / "wildlife/kingfisher.jpg", sent / "kingfisher copy.jpg")
    Image.open(OUT / "countryside/sheep.jpg").reduce(2).save(sent / "sheep small.jpg", quality=QUALITY)
    cropped = ImageOps.crop(Image.open(OUT / "cities/berlin-cathedral.jpg"), (60, 10, 60, 50))
    cropped.save(sent / "berlin-cathedral cropped.jpg", quality=QUALITY)


def write_labels(signs: list[list[str]]) -> None:
    """Answer every label for the originals and the trails, so that they can be exported as a training set."""
    montages = csv.reader((MONTAGES / "labels.csv").read_text().splitlines())
    boxes = signs + [row for row in montages if row[0].startswith("originals/")]
    names = [
        f"{path.parent.name}/{path.name}"
        for each in ("originals", "trails")
        for path in (OUT / each).glob("*.jpg")
    ]
    absent = set(product(names, {row[1] for row in boxes})) - {(row[0], row[1]) for row in boxes}
    rows = [[name, label, "yes", "yes", *box] for name, label, *box in boxes]
    rows += [[name, label, "no", *[""] * 5] for name, label in absent]
    with open(OUT / "labels.csv", "w", newline="") as file:
        header = ["file", "label", "relevant", "complete", "x0", "y0", "x1", "y1"]
        csv.writer(file, lineterminator="\n").writerows([header, *sorted(rows)])


@click.command(help=__doc__)
@click.argument("rcc", type=click.Path(exists=True, path_type=Path), default="/usr/share/gcompris-qt/rcc")
def main(rcc: Path) -> None:
    folders, writer = list(chosen(rcc)), Writer()
    shutil.rmtree(OUT, ignore_errors=True)
    shutil.copytree(MONTAGES / "originals", OUT / "originals")
    for folder, outing, named in folders:
        (OUT / folder).mkdir()
        if folder == "trails":
            writer.trails([photo for _, photo in named], outing)
        else:
            for name, photo in named:
                writer.photograph(folder, name, photo, outing)
    write_copies()
    write_labels(writer.labels)
    credits = (HERE / "credits.md").read_text("utf-8").replace("ROWS\n", "".join(writer.credits))
    (OUT / "CREDITS.md").write_text(credits, "utf-8")


if __name__ == "__main__":
    main()
