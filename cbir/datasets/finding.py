"""Which picture a label file means by a name."""

import os
import unicodedata
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from operator import eq
from pathlib import Path, PurePath

from cbir.core.errors import NotFound, UnreadableImage
from cbir.core.moments import at, time_of
from cbir.core.text import folded
from cbir.datasets.annotations import Annotated
from cbir.decoding.decode import decode
from cbir.storage import files, identities
from cbir.storage.database import Database
from cbir.storage.files import PathLike


def picture_at(db: Database, base: PathLike, path: str) -> int | None:
    """The indexed picture at a path, as a person or another system may have written it."""
    typed = path.strip().replace("\\", "/")
    forms = [path, typed, unicodedata.normalize("NFC", typed), unicodedata.normalize("NFD", typed)]
    found = (
        files.picture_at(db, at(os.path.join(base, form), time_of(path))) for form in dict.fromkeys(forms)
    )
    return None if "\0" in path else next(filter(None, found), None)


class Finder:
    """A data set's pictures may be indexed where it lies, or be copies of ones that are indexed elsewhere."""

    def __init__(self, db: Database, root: PathLike | None) -> None:
        self._db, self._root = db, root

    def __call__(self, entry: Annotated) -> int:
        places = [Path(self._root, entry.name)] if self._root else entry.places
        found = (picture_at(self._db, "", str(place)) for place in places)
        if picture := next(filter(None, found), None) or identities.named(self._db, entry.picture):
            return picture
        for place in filter(os.path.isfile, places):
            with suppress(UnreadableImage):
                read = decode(place)
                if picture := identities.find(self._db, read.digest, read.look):
                    return picture
            raise NotFound("it is not indexed")
        return self._by_name(PurePath(entry.name))

    def _by_name(self, name: PurePath) -> int:
        """The one picture whose path ends most like it. A YOLO or VOC file does not tell the extension."""
        wanted = _backwards(name)
        likeness: dict[tuple[int, bool], set[int]] = defaultdict(set)
        for file in self._by_stem.get(wanted[0], []):
            path = PurePath(file.path)
            shared = sum(takewhile(bool, map(eq, _backwards(path), wanted, strict=False)))
            if shared == len(wanted) or name.is_absolute() or ":" in name.parts[0] or ".." in name.parts:
                likeness[shared, folded(path.suffix) == folded(name.suffix)].add(file.picture)
        if not likeness:
            raise NotFound("it is not indexed")
        if len(best := likeness[max(likeness)]) > 1:
            raise NotFound(f"{len(best)} pictures have that name, and --root would say which")
        return best.pop()

    @cached_property
    def _by_stem(self) -> dict[str, list[files.FileRow]]:
        only = files.Filter(files.stored_folder(self._db, self._root)) if self._root else files.ALL
        found = defaultdict(list)
        for holders in files.holding(self._db, files.pictures(self._db, only), only).values():
            for file in holders:
                found[folded(PurePath(file.path).stem)].append(file)
        return found


def _backwards(path: PurePath) -> list[str]:
    return [folded(part) for part in (path.stem, *reversed(path.parent.parts))]
