"""Finds the picture that an annotation means. Its name, folders, size and digest must all agree."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import ExifTags

from cbir.core.errors import NotFound, UnreadableImage
from cbir.core.moments import at, time_of
from cbir.datasets.annotations import FRACTIONS, Annotated, Size
from cbir.datasets.documents import within
from cbir.datasets.namesakes import NameIndex, folders_agree, likeliest, the_only
from cbir.datasets.naming import Name, is_generic, spellings
from cbir.decoding.decode import decode
from cbir.decoding.metadata import blocks
from cbir.decoding.signatures import EXTENSIONS
from cbir.images import Images
from cbir.storage import files, identities, pictures
from cbir.storage.database import Database
from cbir.storage.files import PathLike

_NOT_INDEXED = "it is not indexed"
_MOST_NAMED = 50
"""Only this many pictures are named as not indexed, so that they do not bury the other notes."""
_COMPARED_SIDE = 48
_MOST_CHANGE, _MOST_MEAN_CHANGE = 28, 4
"""Saving or resizing a picture changes its reduced grey levels by less than these."""
_OVERHANG = 0.1
"""A box may hang over the edge by this share of the picture before it shows that the size is another."""


class Found(NamedTuple):
    """`size` is that of the upright file that was annotated. A `loose` match rests on a part of the name."""

    picture: int
    size: Size
    loose: bool = False


def picture_at(db: Database, base: PathLike, path: str) -> int | None:
    """Return the indexed picture at a path, as a person or another system may have written it."""
    typed = path.strip().replace("\\", "/")
    forms = [path, typed, unicodedata.normalize("NFC", typed), unicodedata.normalize("NFD", typed)]
    found = (
        files.picture_at(db, at(os.path.join(base, form), time_of(path))) for form in dict.fromkeys(forms)
    )
    return None if "\0" in path else next(filter(None, found), None)


class Finder:
    """A data set's pictures may be indexed where it lies, be copies of indexed ones, or only be named.

    `root` is where a person says that the names start. `listed` are the files of the set's own folder.
    Nothing outside `fence` and `root` is opened.
    """

    def __init__(
        self, db: Database, root: PathLike | None, listed: Sequence[Path] = (), fence: Path | None = None
    ) -> None:
        self._db, self._fence = db, fence
        self._root = Path(os.fsdecode(files.stored_folder(db, root))) if root else None
        self._own = NameIndex((str(file), file) for file in listed if file.suffix.lower() in EXTENSIONS)
        self._listing = cache(self._list)

    def all(self, entries: Sequence[Annotated], ignored: list[str]) -> list[tuple[Annotated, Found]]:
        """Find the pictures of a whole set, and add a line to `ignored` for each that is left out."""
        results: list[Found | str] = []
        claims = defaultdict(list)
        for entry in entries:
            try:
                results.append(found := self.one(entry))
                claims[found.picture].append(entry)
            except NotFound as error:
                results.append(str(error))
        pairs = list(zip(entries, results, strict=True))
        turned = [
            (entry, each.size) for entry, each in pairs if isinstance(each, Found) and _swapped(entry, each)
        ]
        # A tool draws on all its pictures either upright or as stored, and one box may show which.
        upright = any(_fits(entry, size) and not _fits(entry, size[::-1]) for entry, size in turned)
        upright &= all(_fits(entry, size) for entry, size in turned)
        kept, absent = [], 0
        for entry, result in pairs:
            if isinstance(result, Found):
                problem = _rival(entry, result, claims[result.picture]) or self._misfit(
                    entry, result, upright
                )
                if not problem:
                    size = result.size if _swapped(entry, result) else entry.size or result.size
                    kept.append((entry, result._replace(size=size)))
                    continue
                result = problem
            absent += result == _NOT_INDEXED
            if result != _NOT_INDEXED or absent <= _MOST_NAMED:
                ignored.append(f"{entry.name}: {result}")
        if absent > _MOST_NAMED:
            ignored.append(f"{absent - _MOST_NAMED:,} more pictures that are not indexed")
        return kept

    def one(self, entry: Annotated) -> Found:
        """Find a picture by the file that the entry names, or else by its digest, or else by its name."""
        exported = identities.named(self._db, entry.picture) if entry.picture else None
        paths = spellings(entry)
        names = [Name.of(path) for path in paths]
        if place := self._place(entry, paths, names):
            return self._held_by(place[0], exported)._replace(loose=place[1] and not exported)
        if exported:
            others = {picture for name in names for _, picture in self._agreeing(entry, name, self._indexed)}
            if others and exported not in others:
                raise NotFound("another picture has that name than the one that was exported")
            return Found(exported, self._size(exported))
        found = self._by_name(entry, names)
        if entry.picture:
            raise NotFound("the picture of that name is not the one that was exported")
        return found

    def _place(self, entry: Annotated, paths: list[str], names: list[Name]) -> tuple[Path, bool] | None:
        """Return the file that an entry names among the set's own, and whether the match is loose."""
        folders = [self._root] if self._root else entry.folders
        for path, name in zip(paths, names, strict=True):
            for folder in folders:
                if self._may_open(file := folder / path) and os.path.isfile(file):
                    return file, path not in (entry.name, entry.alias)
                listing = self._listing(folder, os.path.dirname(path))
                if found := listing.called(name, entry.paired):
                    return the_only([file for _, file in found]), found[0][0].stem != name.stem
        for name in names:
            # A path from another machine may end in a file that has since been put beside its annotations.
            if name.folders and (name.foreign or is_generic(name.folders[-1])):
                for folder in folders:
                    if found := self._listing(folder, "").called(name, entry.paired):
                        return the_only([file for _, file in found]), True
            if not self._root and (found := self._agreeing(entry, name, self._own)):
                return the_only(likeliest(entry, name, found)), True
        return None

    def _may_open(self, path: Path) -> bool:
        return within(path, self._fence) or bool(self._root and within(path, self._root))

    def _list(self, base: Path, inner: str) -> NameIndex[Path]:
        folder, found = base / inner, []
        if self._may_open(folder):
            with suppress(OSError, ValueError):
                found = [file for file in folder.iterdir() if file.suffix.lower() in EXTENSIONS]
        return NameIndex((file.name, file) for file in found)

    def _held_by(self, file: Path, exported: int | None) -> Found:
        """Return the picture that a file is, or is a resized or re-encoded copy of."""
        picture = picture_at(self._db, "", str(file))
        if picture and exported in (None, picture):
            return Found(picture, self._size(picture))
        try:
            read = decode(file)
        except UnreadableImage as error:
            raise NotFound(f"its file cannot be read: {error}") from error
        size, picture = (read.width, read.height), identities.find(self._db, read.digest, read.look)
        if picture and exported in (None, picture):
            return Found(picture, size)
        namesakes = {each for _, each in self._indexed.like(Name.of(file.name))}
        alike = [
            each for each in ({exported} if exported else namesakes) if self._looks_like(read.pixels, each)
        ]
        if len(alike) == 1:
            return Found(alike[0], size)
        raise NotFound("its file is not the picture that was exported" if exported else _NOT_INDEXED)

    def _looks_like(self, pixels: np.ndarray, picture: int) -> bool:
        first, second = (
            cv2.resize(
                cv2.cvtColor(each, cv2.COLOR_RGB2GRAY), (_COMPARED_SIDE,) * 2, interpolation=cv2.INTER_AREA
            )
            for each in (pixels, Images(self._db).pixels(picture))
        )
        change = cv2.absdiff(first, second)
        return bool(change.max() <= _MOST_CHANGE and change.mean() <= _MOST_MEAN_CHANGE)

    def _by_name(self, entry: Annotated, names: list[Name]) -> Found:
        """With no file to look at, a declared size must be the picture's very size."""
        problem = _NOT_INDEXED
        for name in names:
            found = self._agreeing(entry, name, self._indexed)
            sized = [each for each in found if _may_measure(entry, self._size(each[1]))]
            if sized:
                picture = the_only(likeliest(entry, name, sized))
                return Found(picture, self._size(picture), loose=True)
            if found:
                raise NotFound(_other_size(entry, self._size(found[0][1])))
            if self._indexed.called(name, entry.paired):
                problem = "a picture of that name is in another folder; if it is meant, give that as --root"
        raise NotFound(problem)

    def _agreeing[T](self, entry: Annotated, name: Name, among: NameIndex[T]) -> list[tuple[Name, T]]:
        found = among.called(name, entry.paired)
        if self._root and name.foreign:
            return found
        return [(file, value) for file, value in found if folders_agree(name, file, entry.size)]

    @cached_property
    def _indexed(self) -> NameIndex[int]:
        only = files.Filter(os.fsencode(self._root)) if self._root else files.ALL
        held = files.holding(self._db, files.pictures(self._db, only), only).values()
        return NameIndex(
            (file.path, file.picture) for each in held for file in each if time_of(file.path) is None
        )

    def _size(self, picture: int) -> Size:
        row = pictures.rows(self._db, [picture])[picture]
        return row.width, row.height

    def _misfit(self, entry: Annotated, found: Found, upright: bool) -> str | None:
        """Say how an entry's size or its boxes disagree with its picture, if they do."""
        (width, height), declared = found.size, entry.size
        if not declared:
            fits = _fits(entry, found.size, _OVERHANG)
            return None if fits else f"its boxes lie outside the picture, which is {width} x {height}"
        if _swapped(entry, found):
            drawn_upright = (upright or entry.upright or not entry.shapes) and _fits(entry, found.size)
            if drawn_upright and self._is_stored_on_its_side(found.picture):
                return None
            return f"it was labelled on its side, as {declared[0]:g} x {declared[1]:g}; label it upright"
        # A picture that was resized after it was labelled keeps its shape, to within a pixel.
        skew = abs(declared[0] * height - declared[1] * width)
        same_shape = declared == FRACTIONS or skew <= max(*declared, width, height)
        return None if same_shape else _other_size(entry, found.size)

    def _is_stored_on_its_side(self, picture: int) -> bool:
        for file in files.holding(self._db, [picture]).get(picture, []):
            with suppress(OSError), open(file.path, "rb") as opened:
                if blocks(opened).main.number(ExifTags.Base.Orientation) in (5, 6, 7, 8):
                    return True
        return False


def _may_measure(entry: Annotated, size: Size) -> bool:
    return entry.size in (None, FRACTIONS, size, size[::-1])


def _swapped(entry: Annotated, found: Found) -> bool:
    return entry.size != found.size and entry.size == found.size[::-1]


def _fits(entry: Annotated, size: Size, overhang: float = 0.01) -> bool:
    edges = (pair for shape in entry.shapes for pair in zip(shape.corners or (), size * 2, strict=False))
    return all(edge <= side * (1 + overhang) + 1 for edge, side in edges)


def _other_size(entry: Annotated, size: Size) -> str:
    width, height = entry.size or size
    return f"it was labelled at {width:g} x {height:g}, and the picture of that name is {size[0]} x {size[1]}"


def _rival(entry: Annotated, found: Found, claims: list[Annotated]) -> str | None:
    """Refuse a loose match when an entry with another name or from another folder has the same picture."""
    for other in claims if found.loose else ():
        if (other.name, other.folders) != (entry.name, entry.folders) and other.shapes != entry.shapes:
            return "another entry of that name fits the same picture, and they differ"
    return None
