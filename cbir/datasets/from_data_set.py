"""Works out what a data set says of a collection's pictures."""

from collections import defaultdict
from functools import cache

from cbir.core.errors import InvalidInput, NotFound
from cbir.datasets.annotations import Annotated, DataSet
from cbir.datasets.changes import Stated, Statements
from cbir.datasets.finding import Finder, Found
from cbir.storage import labels
from cbir.storage.database import Database


def from_data_set(db: Database, data: DataSet, finder: Finder) -> Statements:
    """Name and leave out pictures that cannot be found, since a person often has only part of a set."""
    told = Statements(ignored=list(data.notes))
    for name in filter(str.strip, data.labels):
        told.label(name)
    if not data.pictures:
        raise InvalidInput(f"It annotates no picture{_first(told.ignored)}.")
    missing: list[str] = []
    if not (found := finder.all(data.pictures, missing)):
        raise NotFound(
            f"It names no indexed picture{_first(missing)}; index them, or say where they are with --root."
        )
    told.ignored += missing
    scores = {shape.score for each in data.pictures for shape in each.shapes} - {None}
    # Some converters give every box of a person's the score 1, which no detector does.
    if scores == {1} and not any(each.picture for each in data.pictures):
        for entry, _ in found:
            entry.shapes = [shape._replace(score=None) for shape in entry.shapes]
    for entry, place in found:
        _add(told, entry, place)
    for entry, place in found:
        _withdraw_deleted(db, told, entry, place.picture)
    _keep_to_vocabularies(told, found)
    if scores - {1} and not told.said:  # A picture in which a detector found nothing is no answer either.
        told.pictures.clear()
    told.implied &= told.pictures - {place.picture for entry, place in found if _has_predictions(entry)}
    if not told.names:
        raise InvalidInput("It holds no label of a kind that is read; export its boxes as COCO.")
    return told


def _withdraw_deleted(db: Database, told: Statements, entry: Annotated, picture: int) -> None:
    """Take back what an export said of a picture and no longer does. A complete label becomes a no."""
    for name in entry.exported:
        if name not in (*entry.boxed, *entry.absent) and labels.find(db, name):
            gone = Stated(False, complete=True) if name in entry.complete else Stated(None)
            told.said.setdefault((told.label(name), picture), gone)


def _keep_to_vocabularies(told: Statements, found: list[tuple[Annotated, Found]]) -> None:
    """Leave a picture open for the labels that only other files of the set declare."""
    vocabularies: dict[int, set[tuple[str, ...]]] = defaultdict(set)
    for entry, place in found:
        if entry.vocabulary:
            vocabularies[place.picture].add(entry.vocabulary)

    @cache
    def undeclared(lists: frozenset[tuple[str, ...]]) -> set[str]:
        return {*told.names.values()} - {told.label(name) for each in lists for name in each if name.strip()}

    for picture, lists in vocabularies.items():
        told.partial.update((name, picture) for name in undeclared(frozenset(lists)))


def _first(notes: list[str]) -> str:
    return f" ({notes[0]})" if notes else ""


def _has_predictions(entry: Annotated) -> bool:
    return any(shape.score is not None for shape in entry.shapes)


def _add(told: Statements, entry: Annotated, found: Found) -> None:
    picture, shapes = found.picture, defaultdict(list)
    for shape in entry.shapes:
        if shape.score is None:
            shapes[told.label(shape.label)].append(shape.box(found.size))
        else:
            told.predictions += 1
            told.partial.add((told.label(shape.label), picture))
    if shapes or entry.tags or entry.absent or not _has_predictions(entry):
        told.pictures.add(picture)
    if not (entry.picture or entry.unvisited):  # An export of ours says for itself what is settled.
        told.implied.add(picture)
    for label in map(told.label, entry.absent):
        told.said.setdefault((label, picture), Stated(False, complete=True))
    for label in map(told.label, entry.tags):
        shapes.setdefault(label, [])
    for label, given in shapes.items():
        earlier = told.said.get((label, picture), Stated(None)).boxes or ()
        boxes = tuple(dict.fromkeys([*earlier, *filter(None, given)]))
        if None in given:
            told.partial.add((label, picture))
            told.ignored.append(f"{entry.name}: a {label} that is a crowd, or has no box with an area")
        settled = label in entry.complete or label in entry.absent
        told.said[label, picture] = Stated(True, boxes or None, settled or None)
