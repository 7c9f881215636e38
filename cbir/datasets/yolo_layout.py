"""Finds a YOLO set's classes, and which label file goes with which picture, as Ultralytics' loader does."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import yaml

from cbir.core.errors import InvalidInput
from cbir.datasets.documents import MAX_LABELS, contents, files_below, head, lines, reading, within
from cbir.datasets.naming import STILLS, split_of

_YAML = (".yaml", ".yml")
_CLASS_LIST = re.compile(r"(classes|labels)\.txt|.*\.(names|labels)", re.IGNORECASE)
_SPLITS = ("train", "val", "valid", "validation", "test", "minival")
_ROW = re.compile(r"\s*\d+(\.0*)?([ \t]+[-+.\deE]+){4,}[ \t]*($|[\r\n])")
_OTHER_ANNOTATIONS = (".xml", ".json", ".csv")
_NO_LABELS = "Put them in `labels` beside `images`, or each beside its picture."


class Description(NamedTuple):
    """A `data.yaml` or a list of classes says this of its set."""

    file: Path
    names: dict[int, str]
    settings: dict[str, Any]


class Pair(NamedTuple):
    """A picture with no label file is background, and a label file may have come without its picture."""

    label: Path | None
    picture: Path | None


def may_describe(file: Path) -> bool:
    return file.suffix.lower() in _YAML or bool(_CLASS_LIST.fullmatch(file.name))


def holds_rows(file: Path) -> bool:
    """Tell whether a text file starts with a class and at least four numbers."""
    return file.suffix.lower() == ".txt" and bool(_ROW.match(head(file)))


def described(file: Path) -> Description | None:
    """Return None for a YAML file about something else, such as a model or a training run."""
    with reading(file, "a list of YOLO classes"):
        if file.suffix.lower() not in _YAML:
            names = [line.strip() for line in lines(file)]
            return None if holds_rows(file) else Description(file, dict(enumerate(names)), {})
        try:
            # The base loader leaves all as text, so that classes such as `no` and `007` keep their names.
            settings = yaml.load(contents(file), yaml.BaseLoader)
        except yaml.YAMLError as error:
            raise ValueError(str(error)) from error
        if not isinstance(settings, dict) or not (settings.get("names") or {"nc", "train"} <= set(settings)):
            return None
        listed = settings.get("names")
        listed = listed or [f"class_{i}" for i in range(min(int(settings["nc"]), MAX_LABELS + 1))]
        if isinstance(listed, str):
            raise ValueError("its `names` are not a list")
        numbered = enumerate(listed) if isinstance(listed, list) else listed.items()
        return Description(file, {int(number): name.strip() for number, name in numbered}, settings)


def swapped(folder: Path, old: str, new: str) -> Path | None:
    """Replace the last folder of a path that has one name, as `images` is replaced by `labels`."""
    parts = list(folder.parts)
    if not (found := [i for i, part in enumerate(parts) if part.lower() == old]):
        return None
    parts[found[-1]] = new.capitalize() if parts[found[-1]].istitle() else new
    return Path(*parts)


class Layout:
    """Pairs the files of the set in a folder. Nothing outside `fence` is opened, if there is one."""

    def __init__(self, description: Description, folder: Path, fence: Path | None) -> None:
        self._description, self._folder, self._fence = description, folder, fence
        self._listing = cache(self._list)
        self._label_folder = cache(self._find_label_folder)
        self.notes: list[str] = []

    def pairs(self) -> list[Pair]:
        """List the pictures of the splits or, if none is named, all that have labels."""
        with reading(self._description.file, "a description of a YOLO set"):
            given = [self._description.settings.get(split) or [] for split in _SPLITS]
            values = [each for value in given for each in ([value] if isinstance(value, str) else value)]
            values = [each.replace("\\", "/") for each in dict.fromkeys(values) if each not in ("null", "~")]
            found = self._of_splits(values) if values else self._below(self._folder, in_split=False)
            return list(dict.fromkeys(found))

    def _of_splits(self, values: list[str]) -> Iterator[Pair]:
        path = self._description.settings.get("path", "").replace("\\", "/")
        roots = [self._folder / path, self._folder, *(self._folder / tail for tail in _tails(path))]
        # Roboflow writes `../train/images` for `train/images`.
        places = [self._located([value.removeprefix("../"), value], roots) for value in values]
        if not any(places):  # The paths are those of the machine that the set came from.
            places = [self._located(_tails(value), roots) for value in values]
        if not any(places):
            raise InvalidInput(
                f"{self._description.file} names folders that are not there, such as {values[0]}; correct it."
            )
        for value, place in zip(values, places, strict=True):
            if not place:
                self.notes.append(f"{value}: {self._description.file.name} names it, but it is not there")
            elif place.suffix.lower() == ".txt":
                yield from self._of_list(place, roots)
            elif place.suffix.lower() in STILLS:
                yield from self._paired([place], in_split=True)
            else:
                yield from self._below(place, in_split=True)

    def _of_list(self, file: Path, roots: list[Path]) -> Iterator[Pair]:
        pictures = []
        for line in filter(None, (line.strip().replace("\\", "/") for line in lines(file))):
            if place := self._located([line, *_tails(line)], [file.parent, *roots]):
                pictures.append(place)
            else:
                self.notes.append(f"{line}: {file.name} lists it, but it is not there and has no label file")
        return self._paired(pictures, in_split=True)

    def _located(self, spellings: list[str], roots: list[Path]) -> Path | None:
        """Return the first folder or picture that is there, or whose labels are."""
        for place in (Path(os.path.normpath(root / each)) for each in spellings for root in roots):
            labels = swapped(place, "images", "labels")
            if place.suffix.lower() in STILLS:
                labels = (labels or place).with_suffix(".txt")
            if any(each and within(each, self._fence) and os.path.exists(each) for each in (place, labels)):
                return place if within(place, self._fence) else None
        return None

    def _below(self, top: Path, in_split: bool) -> Iterator[Pair]:
        """Pair the pictures below a folder, and then add the label files that are left over."""
        tops = [top, swapped(top, "images", "labels") if in_split else None]
        found = [file for each in tops if each and self._is_folder(each) for file in files_below(each)]
        # Ultralytics saves its predictions under `runs`, in the same form as labels.
        found = [file for file in found if "runs" not in file.parts[len(top.parts) :]]
        pairs = list(self._paired([file for file in found if file.suffix.lower() in STILLS], in_split))
        yield from pairs
        used = {pair.label for pair in pairs}
        for folder in dict.fromkeys(file.parent for file in found if file.suffix.lower() == ".txt"):
            left = [file for file in self._texts(folder).values() if file not in used]
            if "labels" in map(str.lower, folder.parts[-2:]):
                yield from (Pair(file, None) for file in left if not _is_about_the_set(file))
            elif self._label_folder(folder, False) == folder:
                yield from (Pair(file, None) for file in left if holds_rows(file) or not head(file).strip())

    def _paired(self, pictures: list[Path], in_split: bool) -> Iterator[Pair]:
        by_folder = defaultdict(list)
        for picture in pictures:
            by_folder[picture.parent].append(picture)
        for folder, listed in by_folder.items():
            if not (labels := self._label_folder(folder, in_split)):
                if in_split:
                    self.notes.append(f"{folder}: its pictures have no label files")
                continue
            texts = self._texts(labels)
            others = {f.stem: f for f in self._listing(labels) if f.suffix.lower() in _OTHER_ANNOTATIONS}
            for picture in listed:
                label = texts.get(picture.stem) or texts.get(picture.name)
                if not label and picture.stem in others:
                    raise InvalidInput(
                        f"{others[picture.stem]} is not a YOLO label file; convert it, or move it away."
                    )
                if label or in_split or labels != folder:
                    yield Pair(label, picture)

    def _find_label_folder(self, pictures: Path, in_split: bool) -> Path | None:
        """Prefer `labels` for `images`, since text files beside the pictures may be captions."""
        usual = swapped(pictures, "images", "labels") or swapped(pictures, "jpegimages", "labels")
        if usual and self._texts(usual):
            return usual
        if any(map(holds_rows, self._texts(pictures).values())):
            return pictures
        if not in_split:
            return None
        stems = {file.stem for file in self._listing(pictures)}
        siblings = [
            each
            for each in self._siblings(pictures)
            if any(holds_rows(file) for stem, file in self._texts(each).items() if stem in stems)
        ]
        if len(siblings) > 1:
            raise InvalidInput(
                f"Both {siblings[0]} and {siblings[1]} hold labels for {pictures}. {_NO_LABELS}"
            )
        return siblings[0] if siblings else None

    def _siblings(self, pictures: Path) -> list[Path]:
        """List the folders that stand where `labels` would, under any name."""
        part = pictures.name if split_of([pictures.name]) else ""
        above = pictures.parent.parent if part else pictures.parent
        if not (above.is_relative_to(self._folder) and self._is_folder(above)):
            return []
        names = [each for each in sorted(above.iterdir()) if not split_of([each.name])]
        return [each / part for each in names if not re.match(r"\.|runs|pred", each.name)]

    def _is_folder(self, path: Path) -> bool:
        return within(path, self._fence) and os.path.isdir(path)

    def _list(self, folder: Path) -> list[Path]:
        found = sorted(folder.iterdir()) if self._is_folder(folder) else []
        return [file for file in found if not file.name.startswith(".") and file.is_file()]

    def _texts(self, folder: Path) -> dict[str, Path]:
        texts = [file for file in self._listing(folder) if file.suffix.lower() == ".txt"]
        return {file.stem: file for file in texts if not may_describe(file) or holds_rows(file)}


def _tails(path: str) -> list[str]:
    """List a path without its first folder, without its first two, and so on."""
    parts = PurePosixPath(path).parts
    return ["/".join(parts[i:]) for i in range(1, len(parts))]


def _is_about_the_set(file: Path) -> bool:
    return file.stem.lower().startswith("readme") or (bool(split_of([file.stem])) and not holds_rows(file))


def without_labels(description: Description) -> InvalidInput:
    return InvalidInput(
        f"{description.file} names classes, but the set has no YOLO label files. {_NO_LABELS} "
        "For class folders, give --format folders."
    )
