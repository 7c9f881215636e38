"""Knows how annotation tools name pictures and folders, and where they put the pictures."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Self
from urllib.parse import unquote

from cbir.core.text import folded
from cbir.datasets.annotations import Annotated, Shape, Size
from cbir.decoding.signatures import EXTENSIONS

STILLS = frozenset(
    f".{suffix}"
    for suffixes in ("jpg jpeg jfif mpo png bmp gif tif tiff webp", "heic heif avif jp2 jxl dng pgm ppm pfm")
    for suffix in suffixes.split()
)
"""Annotation tools open these, so a name without an extension means one of them."""
_SAME_SUFFIX = {".jpeg": ".jpg", ".tiff": ".tif"}
_SPLIT = re.compile(r"(train|val|test)(?:ing|id|idation|val)?(?:[ _-]?(?:set|data|images|dev))?[ _-]?\d*")
_LAYOUT = re.compile(r"(?:jpeg|png)?images?|imgs?|labels?|annotations?|masks|data|obj(?:_\w+_data)?")
_GENERIC = {"photos", "pictures", "dataset", "default", "..", ""}
_URL = re.compile(r"file:|\w\w+://[^/]*|/data/local-files/\?d=")
_UPLOAD_FOLDER = re.compile(r".*\bupload/(?:\d+/)?(?=[^/]*$)")
# Label Studio puts eight random hexadecimal digits before a name. A date or a counter is part of the name.
_UPLOAD_PREFIX = re.compile(r"^(?:(?!(?:19|20)\d\d[01]\d[0-3]\d|000\d{5})[0-9a-f]{8}(?:-|__))+(?=.)")
_ROBOFLOW_SUFFIX = re.compile(r"_[a-z]{3,4}\.rf\.\w+$")


def split_of(folders: Sequence[str]) -> str:
    """Return "train", "val" or "test" for the last of some folder names that is a split's, or else ""."""
    return next((found[1] for name in reversed(folders) if (found := _SPLIT.fullmatch(name.lower()))), "")


def is_layout(folder: str) -> bool:
    """Tell whether a folder's name belongs to a data set's layout, as `train` and `images` do."""
    return bool(split_of([folder]) or _LAYOUT.fullmatch(folder.lower()))


def is_generic(folder: str) -> bool:
    """Tell whether a folder's name says nothing about which pictures it holds."""
    return folder in _GENERIC or is_layout(folder)


class Name(NamedTuple):
    """A path is compared by these parts, all case-folded. A `foreign` one starts on another machine."""

    folders: tuple[str, ...]
    stem: str
    suffix: str
    foreign: bool

    @classmethod
    def of(cls, path: str) -> Self:
        path = folded(path.replace("\\", "/"))
        *folders, last = [part for part in path.split("/") if part != "."] or [""]
        stem, suffix = without_suffix(last)
        foreign = bool(folders) and (folders[0] in ("", "..") or folders[0].endswith(":"))
        return cls(tuple(folders), stem, _SAME_SUFFIX.get(suffix, suffix), foreign)

    @property
    def key(self) -> str:
        """Return what is left of the stem however a tool has renamed the file on upload or on export."""
        return re.sub(r"[\W_]", "", _ROBOFLOW_SUFFIX.sub("", _UPLOAD_PREFIX.sub("", self.stem)))

    def calls(self, file: Name, any_suffix: bool = False) -> bool:
        """Tell whether this names a file, leaving their folders aside."""
        if self.suffix != file.suffix and (file.suffix not in STILLS or (self.suffix and not any_suffix)):
            return False
        uploaded = _UPLOAD_PREFIX.sub("", self.stem)
        return file.stem == self.stem or (uploaded != self.stem and _stored(uploaded) == _stored(file.stem))


def _stored(stem: str) -> str:
    """Return a stem as Label Studio stores an upload, without spaces or punctuation."""
    return re.sub(r"[^-\w.]", "", stem.replace(" ", "_"))


def without_suffix(name: str) -> tuple[str, str]:
    """Split a picture's extension off a file name. Any other ending is a part of the stem."""
    stem, dot, suffix = name.rpartition(".")
    return (stem, dot + suffix) if (dot + suffix).lower() in EXTENSIONS else (name, "")


def spellings(entry: Annotated) -> list[str]:
    """List the paths that an entry may mean: as it is written, and then without a URL's dress."""
    found = []
    for name in filter(None, (entry.name, entry.alias)):
        path = name.strip().replace("\\", "/")
        if url := _URL.match(path):
            path = "/" + path[url.end() :].partition("?")[0].lstrip("/")
        found += [name, path, unquote(path), _UPLOAD_FOLDER.sub("", unquote(path))]
    return [path for path in dict.fromkeys(found) if "\0" not in path]


@lru_cache(64)
def picture_folders(home: Path, part: str = "") -> tuple[Path, ...]:
    """List where tools put the pictures of the annotation files in a folder, the likeliest place first."""
    above, found = home.parent, [home, home / "images", home / "data"]
    if part:
        found = [home / "images" / part, home / part, *found]
    if split_of([home.name]):
        found += [above / "images" / part, above.parent / "images" / home.name]
    elif re.search(r"ann|label|xml|json", home.name, re.IGNORECASE):
        found += [above / "images" / part, above / part / "images", above / part] if part else []
        found += [above / "JPEGImages", above / "images", above]
    return tuple(dict.fromkeys(found))


@lru_cache(1)
def _part_of(file: Path) -> str:
    """Return the split that a file of many pictures is for, by its own name or by its folder's."""
    words = [*file.parent.parts[-2:], *re.split(r"[\W_]+", file.stem)]
    return next((word for word in reversed(words) if split_of([word]) or word == "default"), "")


def listed_in(
    file: Path, name: str, size: Size | None, shapes: Sequence[Shape] = (), part: str = ""
) -> Annotated:
    """Make the entry of a picture that a file lists among others."""
    part = part or _part_of(file)
    return Annotated(name, size, list(shapes), part=part, folders=picture_folders(file.parent, part))


def paired_with(file: Path, inner: str, size: Size | None, shapes: list[Shape]) -> Annotated:
    """Make the entry of a picture that has an annotation file to itself, in which it is called `inner`.

    Such files get renamed in pairs while the name inside stays, so the file's own name comes first.
    """
    own = without_suffix(file.stem)[0]
    stem, suffix = without_suffix(PurePosixPath(inner.strip().replace("\\", "/")).name)
    name = inner if stem == own else own + suffix
    part, folders = split_of(file.parent.parts[-2:]), picture_folders(file.parent)
    return Annotated(name, size, shapes, part=part, folders=folders, paired=True, alias=inner)
