"""Finds and reads the JSON file that Google Takeout puts beside each picture."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any

_SUPPLEMENT = ".supplemental-metadata"
_LONGEST_STEM = 46
"""Takeout cuts a JSON file's name to this many characters, and then adds a copy's number and ".json"."""
_LARGEST = 1_000_000
_NUMBERED = re.compile(r"(.*?)(\(\d+\))?", re.DOTALL)
_EDITED = re.compile(
    r"-(edited|effects|bearbeitet|bewerkt|edytowane|modifié|modificato|(ha )?editado)$", re.I
)


def read(path: str) -> dict[str, Any]:
    """Return what Takeout says of a picture, or nothing. Raises OSError if its JSON cannot be read."""
    folder, name = os.path.split(path)
    for candidate, original in dict.fromkeys(_candidates(name)):
        if os.path.isfile(beside := os.path.join(folder, candidate)):
            with open(beside, "rb") as file:
                data = file.read(_LARGEST)
            try:
                record = json.loads(data) if b"photoTakenTime" in data else None
            except ValueError, RecursionError:
                continue
            if isinstance(record, dict) and (original in candidate or _is_titled(record, original)):
                return record
    return {}


def _candidates(name: str) -> Iterator[tuple[str, str]]:
    """Yield the names that a picture's JSON may have, each with the picture's name in Google Photos."""
    whole, suffix = os.path.splitext(name)
    stem, number = _split_number(whole)
    for base, copy in ((whole, ""), (stem, number), (_EDITED.sub("", stem), number)):
        for start in (base + suffix + _SUPPLEMENT, base + suffix, base + _SUPPLEMENT, base):
            for kept in (start, start[:_LONGEST_STEM]):
                yield f"{kept}{copy}.json", base + suffix


def _split_number(stem: str) -> tuple[str, str]:
    found = _NUMBERED.fullmatch(stem)
    assert found
    return found[1], found[2] or ""


def _is_titled(record: dict[str, Any], name: str) -> bool:
    """Tell whether a record is of this picture, when its file's name is too short to show that."""
    title = str(record.get("title", ""))
    (stem, suffix), (own_stem, own_suffix) = (os.path.splitext(each.lower()) for each in (title, name))
    # Takeout cuts long names of pictures too, and replaces some of their punctuation.
    is_alike = re.sub(r"\W", "_", stem).startswith(re.sub(r"\W", "_", own_stem))
    return is_alike and suffix in ("", own_suffix)


def start_of_names(path: str) -> str:
    """Return what the paths of the pictures that a JSON file may speak of all start with."""
    folder, name = os.path.split(path)
    stem = _split_number(os.path.splitext(name)[0])[0]
    rest, dot, last = stem.rpartition(".")
    if rest and _SUPPLEMENT.startswith(dot + last):
        stem = rest
    return os.path.join(folder, os.path.splitext(stem)[0])
