"""Labels as XMP keywords, in sidecars. It only adds keywords, and never opens an original for writing."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cbir.core.atomic import replacing
from cbir.core.errors import InvalidInput
from cbir.decoding.companions import sidecars
from cbir.labels.labelling import Labelling
from cbir.metadata import xmp
from cbir.metadata.gather import read_facts
from cbir.metadata.values import kind_of
from cbir.ranking.scope import Scope, Within
from cbir.storage import files, ledger, pictures
from cbir.storage.database import Database
from cbir.storage.files import PathLike


class Written(NamedTuple):
    """How many sidecars were made or added to, and how many had it all. `problems` are lines to show."""

    changed: int
    unchanged: int
    problems: list[str]


def write_sidecars(
    db: Database,
    labelling: Labelling,
    folder: PathLike,
    within: Within = None,
    predictions: bool = False,
) -> Written:
    """Beside the files below `folder`.

    A folder that holds no indexed file gets the sidecars instead, laid out as their files are.
    """
    wanted = _keywords(db, labelling, within, predictions)
    start = end = ""
    if files.any_below(db, key := files.stored_folder(db, folder)):
        wanted = {
            path: words for path, words in wanted.items() if Path(path).is_relative_to(os.fsdecode(key))
        }
    elif wanted:
        if os.path.isfile(folder):
            raise InvalidInput(
                f"{os.fspath(folder)} is a file; sidecars go beside the pictures, or in a folder."
            )
        start, end = os.path.commonpath([os.path.dirname(path) for path in wanted]), os.fspath(folder)
    changed, problems = [], []
    for path, words in sorted(wanted.items()):
        if not os.path.isfile(path) or files.picture_at(db, path) is None:
            problems.append(f"Gone or changed since it was indexed: {path}")
            continue
        for sidecar in _targets(db, path):
            target = Path(end, os.path.relpath(sidecar, start)) if end else Path(sidecar)
            try:
                changed.append(_add(path, target if target.exists() else Path(sidecar), target, words))
            except (OSError, ValueError) as error:
                problems.append(f"Left {target} as it was: {getattr(error, 'strerror', None) or error}.")
    return Written(sum(changed), changed.count(False), problems)


def _keywords(db: Database, labelling: Labelling, within: Within, predictions: bool) -> dict[str, list[str]]:
    """By path. Every copy of a picture has its labels, and a video those of all its frames."""
    found, only = defaultdict(list), Scope().given(within).file_filter(db)
    for label in labelling.labels:
        yes = [mark.picture for mark in labelling.answers(label, within) if mark.verdict == "yes"]
        holders = files.holding(db, [row.id for row in pictures.by_digest(db, yes)], only)
        paths = [file.path for each in holders.values() for file in each]
        paths += [hit.path for hit in labelling.predicted(label, within)] if predictions else []
        for path in set(map(str, paths)):
            found[path].append(label)
    return found


def _targets(db: Database, path: str) -> Iterator[str]:
    """digiKam and darktable read `a.jpg.xmp`. Lightroom reads `a.xmp`, and takes it for the RAW file's."""
    stem, is_raw = os.path.splitext(path)[0], kind_of(path, False) == "raw"
    namesakes = [os.fsdecode(each) for each, _ in ledger.present_named_like(db, os.fsencode(stem))]
    is_shared = any(
        each != path and os.path.splitext(each)[0] == stem and files.picture_at(db, each)
        for each in namesakes
    )
    found = [each for each in sidecars(path) if each[:-4] == path or is_raw or not is_shared]
    yield from found or [f"{path}.xmp", *([f"{stem}.xmp"] if is_raw else [])]


def _add(path: str, source: Path, target: Path, words: list[str]) -> bool:
    old = source.read_bytes() if source.exists() else b""
    # A sidecar's list hides the keywords in the file itself, so a new list begins with them.
    own = () if "dc:subject" in xmp.read(old) else read_facts(path).keywords
    new = xmp.with_keywords(old, [*own, *words])
    if new == old and source == target:
        return False
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as file:
        file.write(new)
    return True
