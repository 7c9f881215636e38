"""Which pictures and boxes a detector can safely be trained on."""

import ntpath
import os
import re
from collections import defaultdict
from pathlib import PurePath
from typing import NamedTuple

from cbir.core.boxes import Box
from cbir.core.errors import NotFound
from cbir.core.moments import time_of
from cbir.core.text import folded
from cbir.datasets.annotations import Annotated, DataSet, Shape
from cbir.datasets.portable import portable_suffix
from cbir.ranking.hits import Mark
from cbir.storage import files, pictures
from cbir.storage.database import Database

_LONGEST_STEM = 200


class Exported(NamedTuple):
    """This says what an export holds, and what it leaves out.

    `unsettled` counts the answered pictures that are left out because they may show more than is boxed, and
    `unboxed` names those of them that have a yes with no box. `partial` counts the pictures that are in only
    because predictions stand in for answers. `gone` are answered files that have since gone or changed.
    `unboxed_labels` are left out for having no box at all. A lone COCO file's names start from `root`, and
    its boxes fit the `misread` files only in a reader that turns pictures upright and knows their formats.
    """

    pictures: int
    boxes: int
    gone: list[str]
    validation: int = 0
    partial: int = 0
    unboxed: tuple[str, ...] = ()
    unboxed_labels: tuple[str, ...] = ()
    root: str | None = None
    unsettled: int = 0
    misread: tuple[str, ...] = ()

    def notes(self) -> list[str]:
        """Return a line for each thing that a person should know before training on the export."""
        unsettled = (
            f"Pictures left out, as they may show more than is boxed: {self.unsettled:,}. "
            'Press "Settle" on the Labels page to go through them.'
        )
        partial = f"Pictures that rest on predictions, which nobody has checked: {self.partial:,}."
        misread = (
            f"Pictures that a plain reader sees rotated, or cannot open: {len(self.misread):,}. Their sizes "
            "and boxes are of the upright picture; --with-pictures exports copies that any reader gets right."
        )
        return [
            *[unsettled] * bool(self.unsettled),
            *[partial] * bool(self.partial),
            *[misread] * bool(self.misread),
            *(f"Rotated, or in an unusual format: {path}" for path in self.misread),
            *(f"Gone or changed since it was answered: {path}" for path in self.gone),
            *(f"Left out, as a yes has no box: {path}" for path in self.unboxed),
            *(f"Left out, as it has no boxes: the label {label}" for label in self.unboxed_labels),
        ]


class Predicted(NamedTuple):
    """A label's model finds this box in a file, and nobody has confirmed it."""

    path: str
    picture: str
    size: tuple[int, int]
    label: str
    box: Box
    score: float


class TrainingSet(NamedTuple):
    """Each picture is named by the path of a file that holds it."""

    data: DataSet
    report: Exported


def intact_files(db: Database, said: list[Mark]) -> tuple[dict[str, str], list[str]]:
    """Return an unchanged file for each answered digest, and the last path of each that has none."""
    marks = {mark.picture: mark for mark in said if mark.verdict != "skip"}
    rows = pictures.by_digest(db, marks)
    holders, intact, gone = files.holding(db, [row.id for row in rows]), {}, []
    for row in rows:
        first = marks[row.digest].path
        paths = sorted((file.path for file in holders.get(row.id, [])), key=lambda path: path != first)
        if found := next((path for path in paths if _unchanged(db, path)), None):
            intact[row.digest] = found
        elif last := first or marks[row.digest].last_path:
            gone.append(last)
    return intact, sorted(gone)


def gather(
    db: Database, answers: dict[str, list[Mark]], boxed: list[str], predicted: list[Predicted] | None
) -> TrainingSet:
    """Choose the pictures that are settled for each of the `boxed` labels. Copies are in once.

    A trainer takes all that is not boxed for background, so any other picture would teach it wrongly. Given
    `predicted` boxes, those stand in for the answers that are missing.
    """
    intact, gone = intact_files(db, [mark for said in answers.values() for mark in said])
    if gone and not intact:
        raise NotFound(f"Every answered file has gone or changed, such as {gone[0]}; is its drive there?")
    entries: dict[str, Annotated] = {}
    held: dict[str, dict[str, Mark]] = defaultdict(dict)
    for label, said in answers.items():
        for mark in (mark for mark in said if mark.picture in intact):
            held[mark.picture][label] = mark
            entry = _entry(entries, intact[mark.picture], mark.picture, (mark.width, mark.height))
            entry.shapes += [_shape(entry, label, box) for box in mark.boxes]
            if mark.settled:
                (entry.complete if mark.boxes else entry.absent).append(label)
    for each in _one_file_each(db, predicted or []):
        entry = _entry(entries, each.path, each.picture, each.size)
        entry.shapes.append(_shape(entry, each.label, each.box, each.score))

    needed = boxed or list(answers)
    settled, filled, left_out = [], [], []
    for entry in sorted(entries.values(), key=lambda each: each.name):
        if {*entry.absent, *entry.complete}.issuperset(needed):
            settled.append(entry)
        elif predicted is not None and _is_filled(entry, held[entry.picture], needed):
            filled.append(entry)
        elif entry.picture in intact:
            left_out.append(entry)
    kept = sorted(settled + filled, key=lambda each: each.name)
    # A class of an imported set may have no object. It keeps its place if it is known to be in no picture.
    labels = [label for label in answers if label in needed or all(label in each.absent for each in kept)]
    for entry in kept:
        entry.absent = [label for label in entry.absent if label in labels]
    report = Exported(
        len(kept),
        sum(len(each.shapes) for each in kept),
        gone,
        partial=len(filled),
        unsettled=len(left_out),
        unboxed=tuple(each.name for each in left_out if _lacks_a_box(each, held[each.picture], needed)),
        unboxed_labels=tuple(label for label in answers if label not in labels),
    )
    return TrainingSet(DataSet(labels, kept), report)


def _entry(entries: dict[str, Annotated], path: str, picture: str, size: tuple[int, int]) -> Annotated:
    return entries.setdefault(picture, Annotated(path, size, picture=picture))


def _shape(entry: Annotated, label: str, box: Box, score: float | None = None) -> Shape:
    assert entry.size
    return Shape(label, [edge * side for edge, side in zip(box, entry.size * 2, strict=True)], score)


def _one_file_each(db: Database, predicted: list[Predicted]) -> list[Predicted]:
    """Keep the boxes of one unchanged file for each picture, since its copies repeat them."""
    places = {(each.path, each.picture): each.path for each in predicted}
    chosen = {picture: path for (_, picture), path in places.items() if _unchanged(db, path)}
    return [each for each in predicted if chosen.get(each.picture) == each.path]


def _lacks_a_box(entry: Annotated, held: dict[str, Mark], needed: list[str]) -> bool:
    present = {label for label in needed if label in held and held[label].verdict == "yes"}
    return bool(present - {shape.label for shape in entry.shapes})


def _is_filled(entry: Annotated, held: dict[str, Mark], needed: list[str]) -> bool:
    """Tell whether predictions make up for a picture's missing answers.

    They cannot where an old no may have been about a box, since nothing is predicted under a no.
    """
    unsure = any(held[label].verdict == "no" and not held[label].settled for label in needed if label in held)
    return bool(entry.shapes) and not unsure and not _lacks_a_box(entry, held, needed)


def _unchanged(db: Database, path: str) -> bool:
    return os.path.exists(path) and files.picture_at(db, path) is not None


def flat_names(entries: list[Annotated], suffix: str | None) -> list[str]:
    """Name the copies in one folder after their files, in a way that is safe and unique on any system."""
    names, taken = [], set()
    for each in entries:
        stem = re.sub(r'[\s<>:"/\\|?*\x00-\x1f\ud800-\udfff]|^\.', "_", PurePath(each.name).stem)
        stem = stem.encode()[:_LONGEST_STEM].decode(errors="ignore")
        if (time := time_of(each.name)) is not None:
            stem += f"-{round(1000 * time)}ms"
        if ntpath.isreserved(f"{stem}.jpg"):
            stem = f"_{stem}"
        if folded(stem) in taken or folded(stem) == "classes":
            stem += f"-{each.picture}"
        taken.add(folded(stem))
        names.append(stem + (suffix or portable_suffix(each.name)))
    return names
