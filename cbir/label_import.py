"""Takes in labels that exist already, as class folders or a CSV. An import is all or nothing."""

import os
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cbir.boxes import Box
from cbir.browsing.catalogue import Catalogue
from cbir.errors import InvalidInput, NotFound
from cbir.formats.label_csv import Row, on_line, read_rows
from cbir.storage import files, labels, marks, pictures
from cbir.storage.database import Database
from cbir.storage.files import PathLike
from cbir.storage.marks import MarkRow
from cbir.text import checked_text

if TYPE_CHECKING:
    from cbir.collection import Collection


class Imported(NamedTuple):
    """`answers` counts those that were new or changed; `predictions`, the rows left out as predictions."""

    labels: list[str]
    answers: int
    unchanged: int
    predictions: int = 0


class _Said(NamedTuple):
    relevant: bool
    box: Box | None = None
    line: int = 0


def import_folders(collection: "Collection", folder: PathLike, exclusive: bool = False) -> Imported:
    """Each subfolder's name is a label of the indexed pictures below it.

    With `exclusive`, a picture also gets a no for every label whose folder does not hold it.
    """
    db, shown = collection.db, os.fspath(folder)
    members: dict[str, set[int]] = {}
    for each in Catalogue(db).subfolders(os.fsdecode(files.stored_folder(db, folder))):
        name = checked_text(os.path.basename(each.path), f"The name of the folder {each.path!r}")
        members.setdefault(name, set()).update(files.pictures(db, files.Filter(os.fsencode(each.path))))
    if not members:
        raise NotFound(f"No subfolder of {shown} holds an indexed picture; run `cbir index {shown}` first.")
    everything = set().union(*members.values())
    said = {
        (name, picture): _Said(picture in inside)
        for name, inside in members.items()
        for picture in sorted(everything if exclusive else inside)
    }
    return _store(db, said)


def import_csv(
    collection: "Collection", file: PathLike, root: PathLike | None = None, encoding: str | None = None
) -> Imported:
    """Paths that are not absolute start from `root`, or else from the file's folder."""
    try:
        data = Path(file).read_bytes()
    except OSError as error:
        raise NotFound(f"Cannot read {os.fspath(file)}: {error.strerror}.") from error
    db, base = collection.db, os.fspath(root or Path(file).parent)
    spellings = _Spellings(list(labels.by_name(db)))
    said: dict[tuple[str, int], _Said] = {}
    predictions = 0
    for row in read_rows(data, encoding):
        predictions += row.predicted
        if not row.predicted:
            with on_line(row.line):
                key = spellings.of(checked_text(row.label, "A label")), _picture(db, base, row)
                said[key] = _merged(said.get(key), _Said(row.relevant, row.box, row.line))
    return _store(db, said)._replace(predictions=predictions)


class _Spellings:
    """People type "Dog" in one row and "dog" in the next. Labels that exist keep their differences."""

    def __init__(self, known: list[str]) -> None:
        self._known = set(known)
        self._first = {self._plain(name): name for name in reversed(known)}

    def of(self, name: str) -> str:
        return name if name in self._known else self._first.setdefault(self._plain(name), name)

    @staticmethod
    def _plain(name: str) -> str:
        return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def _picture(db: Database, base: str, row: Row) -> int:
    """By its path; for an exported row whose file has since moved or changed, by its digest."""
    typed = row.path.strip().replace("\\", "/")
    forms = [row.path, typed, unicodedata.normalize("NFC", typed), unicodedata.normalize("NFD", typed)]
    for path in dict.fromkeys(forms) if "\0" not in typed else []:
        if picture := files.picture_at(db, os.path.join(base, path)):
            return picture
    if picture := pictures.find(db, row.picture):
        return picture
    raise NotFound(
        f"{os.path.join(base, typed)!r} is not an indexed picture; index it, or check the path and --root."
    )


def _merged(earlier: _Said | None, later: _Said) -> _Said:
    """An answer has one box: of several objects in a picture, the largest."""
    if earlier and earlier.relevant != later.relevant:
        raise InvalidInput(f"It contradicts line {earlier.line}, which is about the same picture and label.")
    return earlier if earlier and _area(earlier.box) >= _area(later.box) else later


def _area(box: Box | None) -> float:
    return (box.x1 - box.x0) * (box.y1 - box.y0) if box else 0


def _store(db: Database, said: dict[tuple[str, int], _Said]) -> Imported:
    names = list(dict.fromkeys(name for name, _ in said))
    with db.transaction():
        ids = dict(zip(names, labels.add(db, names), strict=True))
        held = {(label, row.picture): row for label in ids.values() for row in marks.current(db, label)}
        rows = [
            (ids[name], MarkRow(picture, "yes" if each.relevant else "no", (each.box,) if each.box else ()))
            for (name, picture), each in said.items()
        ]
        new = [(label, row) for label, row in rows if _adds_to(held.get((label, row.picture)), row)]
        marks.add(db, new)
    return Imported(names, len(new), len(rows) - len(new))


def _adds_to(held: MarkRow | None, row: MarkRow) -> bool:
    """The same verdict with no box must not wipe out a box that someone drew."""
    return held is None or held.verdict != row.verdict or row.box not in (None, held.box)
