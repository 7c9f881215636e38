"""Which pictures and boxes a detector can safely be trained on."""

import os
import re
from collections import defaultdict
from pathlib import PurePath
from typing import NamedTuple

from cbir.core.errors import NotFound
from cbir.core.moments import time_of
from cbir.core.text import folded
from cbir.datasets.annotations import Annotated, DataSet, Shape
from cbir.datasets.portable import portable_suffix
from cbir.labels.labelling import Labelling
from cbir.ranking.hits import Hit, Mark
from cbir.ranking.scope import Within
from cbir.storage import files, pictures
from cbir.storage.database import Database

_LONGEST_STEM = 200


class Exported(NamedTuple):
    """partial: pictures that may show more than is boxed, as they are not marked complete.

    gone: answered files that have since gone or changed. unboxed: files left out for a yes that has no box.
    unboxed_labels: labels left out, as they have no box at all. root: where COCO's file names start.
    """

    pictures: int
    boxes: int
    gone: list[str]
    validation: int = 0
    partial: int = 0
    unboxed: tuple[str, ...] = ()
    unboxed_labels: tuple[str, ...] = ()
    root: str | None = None

    def notes(self) -> list[str]:
        """A line for each thing that is not in the export."""
        return [
            *(f"Gone or changed since it was answered: {path}" for path in self.gone),
            *(f"Left out, as a yes has no box: {path}" for path in self.unboxed),
            *(f"Left out, as it has no boxes: the label {label}" for label in self.unboxed_labels),
        ]


class TrainingSet(NamedTuple):
    """Each picture is named by the path of a file that holds it."""

    data: DataSet
    report: Exported


def intact_files(db: Database, said: list[Mark]) -> tuple[dict[str, str], list[str]]:
    """By digest, a file that still holds each answered picture; and the last path of each that has none."""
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
    db: Database, labelling: Labelling, within: Within, predictions: bool, complete_only: bool
) -> TrainingSet:
    """A trainer takes whatever is not boxed for background. So a picture is left out if it has a yes with no
    box, and one with no boxes is in only if it is a no for every label. Copies are in once.
    """
    with db.transaction(write=False):
        answers = {label: labelling.answers(label, within) for label in labelling.labels}
    intact, gone = intact_files(db, [mark for said in answers.values() for mark in said])
    if gone and not intact:
        raise NotFound(f"Every answered file has gone or changed, such as {gone[0]}; is its drive there?")
    entries: dict[str, Annotated] = {}
    unboxed: dict[str, set[str]] = defaultdict(set)

    def entry(each: Mark | Hit, path: str) -> Annotated:
        return entries.setdefault(
            each.picture, Annotated(path, (each.width, each.height), picture=each.picture)
        )

    def add(each: Mark | Hit, path: str, label: str, score: float | None = None) -> None:
        scale = (each.width, each.height) * 2
        for box in each.boxes:
            corners = [edge * side for edge, side in zip(box, scale, strict=True)]
            entry(each, path).shapes.append(Shape(label, corners, score))

    for label, said in answers.items():
        for mark in (mark for mark in said if mark.picture in intact):
            path = intact[mark.picture]
            add(mark, path, label)
            if mark.verdict == "no":
                entry(mark, path).absent.append(label)
            elif mark.complete:
                entry(mark, path).complete.append(label)
            elif mark.verdict == "yes" and not mark.boxes:
                unboxed[label].add(mark.picture)
        if predictions and intact:
            for hit in {
                hit.picture: hit for hit in labelling.predicted(label, within) if _unchanged(db, hit.path)
            }.values():
                add(hit, hit.path, label, round(hit.score, 4))

    boxed = {shape.label for each in entries.values() for shape in each.shapes}
    labels = [label for label in answers if label in boxed or not unboxed[label]]
    unsafe = {picture for label in labels for picture in unboxed[label]}
    kept, partial = [], 0
    for each in sorted(entries.values(), key=lambda each: each.name):
        each.absent = [label for label in each.absent if label in labels]
        complete = boxed <= {*each.absent, *each.complete}
        if boxed and each.picture not in unsafe and (complete or (each.shapes and not complete_only)):
            kept.append(each)
            partial += not complete
    report = Exported(
        len(kept),
        sum(len(each.shapes) for each in kept),
        gone,
        partial=partial,
        unboxed=tuple(sorted(intact[picture] for picture in unsafe)),
        unboxed_labels=tuple(label for label in answers if label not in labels),
    )
    return TrainingSet(DataSet(labels, kept), report)


def _unchanged(db: Database, path: str) -> bool:
    return os.path.exists(path) and files.picture_at(db, path) is not None


def flat_names(entries: list[Annotated], suffix: str | None) -> list[str]:
    """For copies in one folder: each file's own name, made safe and unique on any system."""
    names, taken = [], set()
    for each in entries:
        stem = re.sub(r'[\s<>:"/\\|?*\x00-\x1f\ud800-\udfff]|^\.', "_", PurePath(each.name).stem)
        stem = stem.encode()[:_LONGEST_STEM].decode(errors="ignore")
        if (time := time_of(each.name)) is not None:
            stem += f"-{round(1000 * time)}ms"
        if folded(stem) in taken or re.fullmatch(r"(?i)classes|con|prn|aux|nul|(com|lpt)\d", stem):
            stem += f"-{each.picture}"
        taken.add(folded(stem))
        names.append(stem + (suffix or portable_suffix(each.name)))
    return names
