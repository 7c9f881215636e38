"""Compose sample_images/ from freely licensed photographs; sample_images/CREDITS.md lists them.

Needs the `bench` and `video` extras, and Debian's lomiri-wallpapers-16.04, installed or only unpacked:

    apt-get download lomiri-wallpapers-16.04 && dpkg -x lomiri-wallpapers-16.04_*.deb wallpapers
    python -m scripts.make_samples wallpapers/usr/share/backgrounds
"""

import csv
import itertools
import random
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import click
import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from cbir.decoding.decode import decode
from scripts.sample_facts import BILBAO, BUDAPEST, FLORENCE, INNSBRUCK, LISBON, Outing, exif_of, video_tags
from scripts.sample_signs import SIGNS, WIDE, Box, Scene, with_signs, write_video

SEED = 7
SIZE = (512, 384)
QUALITY = 78
SCENES_PER_BACKDROP = 14
TRAIL_SCENES = 32
SUBJECTS_PER_SCENE = (1, 2, 1, 2, 1, 2, 0)


@dataclass(frozen=True)
class Subject:
    label: str
    source: str
    outline: str  # Rough, as x,y in thousandths of the source.
    slack: int = 4  # How many pixels GrabCut may move the outline.
    feather: float = 1.0
    grounded: bool = False  # Cut off below in its source, so it must stand on a scene's lower edge.


@dataclass(frozen=True)
class Backdrop:
    folder: str
    source: str
    outing: Outing
    area: Box = (0, 0, 1, 1)
    zoom: float = 0.5  # The smallest crop, as a share of the largest; small sources bear less.


SUBJECTS = (
    Subject(
        "astronaut",
        "skimage.data/astronaut.png",
        "408,31 472,41 530,71 571,122 584,178 566,235 530,265 512,306 497,342 540,365 581,413 597,467 "
        "650,505 686,548 704,625 709,681 778,668 867,693 938,752 976,829 994,918 997,1000 115,1000 61,964 "
        "46,880 48,765 51,663 89,561 133,474 204,421 222,400 224,357 260,311 311,291 359,291 344,250 "
        "311,204 298,140 311,87 357,46",
        grounded=True,
    ),
    Subject(
        "cat",
        "skimage.data/chelsea.png",
        "809,500 798,624 763,740 708,839 636,915 552,963 462,979 372,963 289,915 217,839 161,740 127,624 "
        "115,500 127,376 161,261 217,162 289,86 372,38 462,22 552,38 636,86 708,162 763,261 798,376",
        slack=0,
        feather=4,
    ),
    Subject(
        "coffee",
        "skimage.data/coffee.png",
        "477,42 564,65 629,117 662,176 690,166 708,189 697,268 749,352 786,457 799,571 784,692 738,809 "
        "662,904 575,956 477,972 368,956 270,894 190,793 142,669 127,538 144,408 190,300 249,222 294,183 "
        "329,114 394,62",
        slack=2,
    ),
    Subject(
        "dahlia",
        "sklearn.datasets.images/flower.jpg",
        "693,523 686,605 664,682 631,747 587,798 536,830 481,841 426,830 375,798 331,747 297,682 276,605 "
        "269,523 276,440 297,364 331,298 375,247 426,216 481,205 536,216 587,247 631,298 664,364 686,440",
        slack=14,
    ),
    Subject(
        "dog",
        "friends_by_Aitzol_Berasategi.jpg",
        "385,232 429,235 461,245 483,267 504,280 519,315 519,357 508,387 487,402 458,402 451,390 458,367 "
        "444,375 419,376 390,364 376,382 340,388 311,379 306,333 304,280 322,252 354,238",
        slack=7,
        feather=1.5,
    ),
    Subject(
        "dog",
        "friends_by_Aitzol_Berasategi.jpg",
        "540,445 581,449 612,462 635,483 665,506 673,536 665,571 664,601 635,607 605,601 603,574 587,581 "
        "554,576 528,574 501,574 479,550 467,518 476,476 497,455",
        slack=5,
        feather=1.5,
    ),
    Subject(
        "fig",
        "Picture_0B_by_freespace.jpg",
        "415,456 452,452 486,443 518,405 550,371 589,357 631,366 667,401 693,454 700,510 690,572 674,633 "
        "652,698 625,735 592,748 557,735 524,697 494,642 475,572 468,501 446,491 415,489",
        slack=6,
    ),
    Subject(
        "pagoda",
        "sklearn.datasets.images/china.jpg",
        "321,67 337,79 339,141 386,208 447,254 500,272 496,300 464,321 464,379 515,400 513,428 498,440 "
        "504,541 549,584 547,608 529,630 535,776 117,776 127,660 99,630 105,602 147,569 154,446 131,428 "
        "133,397 186,370 186,315 152,297 152,254 213,238 268,190 302,134 304,79",
        slack=6,
        grounded=True,
    ),
)

BACKDROPS = (
    Backdrop("mountains", "aitzgorri_by_Aitzol_Berasategi.jpg", Outing("2018-10-20", *BILBAO)),
    Backdrop("mountains", "picosdeeuropa_by_Aitzol_Berasategi.jpg", Outing("2021-07-09", *INNSBRUCK)),
    Backdrop("countryside", "life_by_Aitzol_Berasategi.jpg", Outing("2019-04-18", *BILBAO)),
    Backdrop("countryside", "seeding_by_Clements_Engelhardt.jpg", Outing("2017-05-12", *BUDAPEST)),
    Backdrop(
        "countryside",
        "sklearn.datasets.images/china.jpg",
        Outing("2017-08-20", *BUDAPEST),
        (0.59, 0.2, 1, 1),
        zoom=0.95,
    ),
    Backdrop("evening", "sunset_by_Aitzol_Berasategi.jpg", Outing("2020-09-03", *FLORENCE)),
    Backdrop("evening", "skimage.data/rocket.jpg", Outing("2022-03-14", *LISBON), zoom=0.75),
    Backdrop("evening", "skimage.data/hubble_deep_field.jpg", Outing("2022-12-01", *BUDAPEST)),
)
TRAILS = [BACKDROPS[i] for i in (0, 1, 2, 5)]


def load(source: str, wallpapers: Path) -> Image.Image:
    """Open `package/file` from a Python package, or a bare file name from the wallpapers."""
    package, _, name = source.rpartition("/")
    file = files(package) / name if package else wallpapers / name
    return Image.fromarray(decode(file.read_bytes(), max_side=2400).pixels)


def fitted_mask(photo: Image.Image, subject: Subject) -> NDArray[np.uint8]:
    """The subject's outline, filled, and moved onto the photograph's own edges by GrabCut."""
    points = np.array([point.split(",") for point in subject.outline.split()], dtype=float)
    mask = np.zeros((photo.height, photo.width), np.uint8)
    cv2.fillPoly(mask, [np.rint(points * photo.size / 1000).astype(np.int32)], (1,))
    if not subject.slack:
        return mask
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * subject.slack + 1,) * 2)
    zones = [cv2.erode(mask, disc) > 0, mask > 0, cv2.dilate(mask, disc) > 0]
    guess = np.select(zones, [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD], cv2.GC_BGD).astype(np.uint8)
    # Only the near surroundings should teach GrabCut what background looks like.
    x, y, width, height = cv2.boundingRect(cv2.dilate(mask, disc, iterations=3))
    near = np.s_[y : y + height, x : x + width]
    cv2.setRNGSeed(SEED)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    pixels = np.asarray(photo)[near].copy()
    cut = cv2.grabCut(pixels, guess[near].copy(), (0, 0, 0, 0), *models, 3, cv2.GC_INIT_WITH_MASK)[0]
    mask[near] = np.isin(cut, (cv2.GC_FGD, cv2.GC_PR_FGD))
    return mask


def cut_out(photo: Image.Image, subject: Subject) -> Image.Image:
    """The whole photograph, transparent outside the subject."""
    alpha = Image.fromarray(fitted_mask(photo, subject) * 255).filter(ImageFilter.MedianFilter(5))
    # Feathering inward only, so that no rim of the old background comes along.
    alpha = alpha.filter(ImageFilter.GaussianBlur(2 * subject.feather)).point(lambda v: max(0, 2 * v - 255))
    return Image.merge("RGBA", (*photo.split(), alpha))


def view_of(
    photo: Image.Image, backdrop: Backdrop, rng: random.Random, size: tuple[int, int] = SIZE
) -> Image.Image:
    left, top, right, bottom = (
        share * side for share, side in zip(backdrop.area, photo.size * 2, strict=True)
    )
    scale = min((right - left) / size[0], (bottom - top) / size[1]) * rng.uniform(backdrop.zoom, 1)
    width, height = size[0] * scale, size[1] * scale
    x, y = rng.uniform(left, right - width), rng.uniform(top, bottom - height)
    return vary(photo.resize(size, Image.Resampling.LANCZOS, (x, y, x + width, y + height)), rng)


def vary(image: Image.Image, rng: random.Random) -> Image.Image:
    image = ImageEnhance.Brightness(image).enhance(rng.uniform(0.92, 1.05))
    image = ImageEnhance.Color(image).enhance(rng.uniform(0.9, 1.15))
    return ImageOps.mirror(image) if rng.random() < 0.5 else image


def pose(cutout: Image.Image, subject: Subject, room: int, rng: random.Random) -> Image.Image:
    """The subject at a new size and tilt, at most `room` pixels wide."""
    sprite = vary(cutout.crop(cutout.getbbox()), rng)
    if subject.grounded:
        # The feathered last rows would show the backdrop beneath it.
        sprite = sprite.crop((0, 0, sprite.width, sprite.height - 8))
    else:
        sprite = sprite.rotate(rng.uniform(-18, 18), Image.Resampling.BICUBIC, expand=True)
        sprite = sprite.crop(sprite.getbbox())
    height = round(SIZE[1] * (rng.uniform(0.48, 0.75) if subject.grounded else rng.uniform(0.33, 0.58)))
    return ImageOps.contain(sprite, (room, height), Image.Resampling.LANCZOS)


def paste(scene: Image.Image, sprite: Image.Image, x: int, y: int) -> Box:
    shadow = Image.new("L", SIZE)
    shadow.paste(110, (x + 3, y + 5), sprite)
    scene.paste((0, 0, 0), mask=shadow.filter(ImageFilter.GaussianBlur(6)))
    scene.paste(sprite, (x, y), sprite)
    return fractions((x, y, x + sprite.width, y + sprite.height), SIZE)


def fractions(box: Box, size: tuple[int, int]) -> Box:
    return box[0] / size[0], box[1] / size[1], box[2] / size[0], box[3] / size[1]


def compose(view: Image.Image, cast: list[tuple[Subject, Image.Image]], rng: random.Random) -> Scene:
    """Give each subject a column of its own, so that none hides another."""
    labels = []
    room, margin = SIZE[0] // max(1, len(cast)), 8
    for column, (subject, cutout) in enumerate(cast):
        sprite = pose(cutout, subject, room - 2 * margin, rng)
        x = column * room + rng.randint(margin, room - margin - sprite.width)
        lowest = SIZE[1] - sprite.height
        y = lowest if subject.grounded else rng.randint(margin, lowest - margin)
        labels.append((subject.label, paste(view, sprite, x, y)))
    return view, labels


def casts(rng: random.Random) -> Iterator[list[Subject]]:
    """Who appears in each scene. The least used labels go first, so all recur equally, on every backdrop."""
    uses = dict.fromkeys((subject.label for subject in SUBJECTS), 0)
    for count in itertools.cycle(SUBJECTS_PER_SCENE):
        labels = sorted(uses, key=lambda label: uses[label] + 1.5 * rng.random())[:count]
        uses.update({label: uses[label] + 1 for label in labels})
        yield [rng.choice([subject for subject in SUBJECTS if subject.label == label]) for label in labels]


def original(photo: Image.Image, cutouts: dict[Subject, Image.Image]) -> Scene:
    boxes = ((subject.label, cutout.getbbox()) for subject, cutout in cutouts.items())
    labels = [(label, fractions(box, photo.size)) for label, box in boxes if box]
    return ImageOps.contain(photo, (min(photo.width, SIZE[0]), SIZE[0]), Image.Resampling.LANCZOS), labels


def trail(photos: dict[str, Image.Image], backdrop: Backdrop, labels: list[str], rng: random.Random) -> Scene:
    return with_signs(view_of(photos[backdrop.source], backdrop, rng, WIDE), labels, rng)


def write_extras(photos: dict[str, Image.Image], out: Path) -> None:
    """A video with a sign in two of its shots, and two copies to tidy away."""
    rng, casts = random.Random(SEED), [["arrow sign"], [], ["warning sign"]]
    shots = [trail(photos, backdrop, cast, rng)[0] for backdrop, cast in zip(TRAILS, casts, strict=False)]
    write_video(out / "trails/walk.mp4", shots, video_tags(TRAILS[1].outing))
    (out / "sent").mkdir(exist_ok=True)
    shutil.copyfile(out / "mountains/005.jpg", out / "sent/005 copy.jpg")
    Image.open(out / "evening/001.jpg").resize((320, 240)).save(out / "sent/001 small.jpg", quality=QUALITY)


def scenes(photos: dict[str, Image.Image]) -> Iterator[tuple[str, Scene, Outing | None]]:
    """Each picture's file name and content. Names say nothing of what a composed scene shows."""
    rng = random.Random(SEED)
    cutouts = {subject: cut_out(photos[subject.source], subject) for subject in SUBJECTS}
    for label, source in {subject.label: subject.source for subject in SUBJECTS}.items():
        shown = {subject: cutout for subject, cutout in cutouts.items() if subject.source == source}
        yield f"originals/{label}.jpg", original(photos[source], shown), None
    # Shuffled numbers mix a folder's backdrops, which makes browsing by name less monotonous.
    total = len(BACKDROPS) * SCENES_PER_BACKDROP
    numbers = rng.sample(range(1, total + 1), total)
    for index, (number, subjects) in enumerate(zip(numbers, casts(rng), strict=False)):
        backdrop = BACKDROPS[index // SCENES_PER_BACKDROP]
        view = view_of(photos[backdrop.source], backdrop, rng)
        cast = [(subject, cutouts[subject]) for subject in subjects]
        yield f"{backdrop.folder}/{number:03}.jpg", compose(view, cast, rng), backdrop.outing
    for number in range(TRAIL_SCENES):
        backdrop, labels = TRAILS[number % len(TRAILS)], rng.sample(SIGNS, rng.choice((0, 1, 1, 1, 2, 2)))
        yield f"trails/{number + 1:02}.jpg", trail(photos, backdrop, labels, rng), backdrop.outing


@click.command(help=__doc__)
@click.argument("wallpapers", type=click.Path(exists=True, path_type=Path), default="/usr/share/backgrounds")
@click.option("--out", type=click.Path(path_type=Path), default=Path(__file__).parents[1] / "sample_images")
def main(wallpapers: Path, out: Path) -> None:
    rows, rng = [], random.Random(SEED)
    photos = {item.source: load(item.source, wallpapers) for item in SUBJECTS + BACKDROPS}
    for name, (image, labels), outing in scenes(photos):
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        exif = exif_of(outing, rng) if outing else b""
        image.save(out / name, quality=QUALITY if image.size != WIDE else 66, optimize=True, exif=exif)
        rows += [[name, label, *(f"{edge:.3f}" for edge in box)] for label, box in labels]
    write_extras(photos, out)
    with open(out / "labels.csv", "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(
            [["file", "label", "x0", "y0", "x1", "y1"], *sorted(rows)]
        )


if __name__ == "__main__":
    main()
