"""Writes labels as XMP keywords in sidecars. It never opens an original for writing."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

from cbir.core.atomic import replacing
from cbir.core.paths import below_common_folder
from cbir.decoding.companions import sidecars
from cbir.labels.labelling import Labelling
from cbir.metadata import xmp, xmp_writing
from cbir.metadata.gather import embedded_description
from cbir.metadata.values import kind_of
from cbir.ranking.scope import Scope, Within
from cbir.storage import facts, files, ledger, pictures
from cbir.storage.database import Database
from cbir.storage.destinations import check_destination
from cbir.storage.files import PathLike


class Written(NamedTuple):
    """This counts the sidecars that were written, and those up to date. `problems` are lines to show."""

    changed: int
    unchanged: int
    problems: list[str]


def write_sidecars(
    db: Database,
    labelling: Labelling,
    folder: PathLike,
    within: PathLike | None = None,
    predictions: bool = False,
    every_label: bool = True,
) -> Written:
    """Bring the keywords up to date in the sidecars of the files below `folder`.

    A folder that holds no indexed file gets the sidecars instead, laid out as their files are. With
    `every_label`, the keywords of labels that were renamed or deleted go too.
    """
    wanted, labels = _keywords(db, labelling, within, predictions), None if every_label else labelling.labels
    paths = sorted({*facts.latest_first(db, Scope(within).file_filter(db), b"", -1), *wanted})
    if files.any_below(db, key := files.stored_folder(db, folder)):
        homes = {path: Path(path).parent for path in paths if Path(path).is_relative_to(os.fsdecode(key))}
    else:
        check_destination(Path(folder), "folder")
        names = below_common_folder([PurePath(path) for path in paths]) if paths else []
        homes = {path: Path(folder, name).parent for path, name in zip(paths, names, strict=True)}
    changed, problems, writer = [], [], db.meta("identity")
    for path, home in homes.items():
        words = wanted.get(path, [])
        if not words and not sidecars(str(home / os.path.basename(path))):
            continue
        if not os.path.isfile(path) or files.picture_at(db, path) is None:
            problems += [f"Gone or changed since it was indexed: {path}"] if words else []
            continue
        for sidecar in map(Path, _targets(db, path)):
            target = home / sidecar.name
            try:
                if words or (target.is_file() and writer.encode() in target.read_bytes()):
                    changed.append(_update(path, sidecar, target, words, writer, labels))
            except (OSError, ValueError) as error:
                problems.append(f"Left {target} as it was: {getattr(error, 'strerror', None) or error}.")
    return Written(sum(changed), changed.count(False), problems)


def _keywords(db: Database, labelling: Labelling, within: Within, predictions: bool) -> dict[str, list[str]]:
    """Return each path's labels. All copies of a picture have them, and a video has those of its frames."""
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


def _update(
    path: str, sidecar: Path, target: Path, words: list[str], writer: str, labels: Iterable[str] | None
) -> bool:
    """Write `target`, which is a picture's sidecar or a copy of it, and tell whether that changed it."""
    old = next((each.read_bytes() for each in (target, sidecar) if each.exists()), b"")
    new = old if old.strip() else embedded_description(path)
    if "dc:subject" not in xmp.read(new):
        # A sidecar's list hides the keywords in the file itself, so a new list begins with them.
        own = xmp.read(embedded_description(path))
        new = xmp_writing.with_defaults(new, {name: own[name] for name in xmp.KEYWORD_LISTS if own.get(name)})
    new = xmp_writing.with_keywords(new, words, writer, labels)
    if new == old and target.exists():
        return False
    target.parent.mkdir(parents=True, exist_ok=True)
    with replacing(target) as file:
        file.write(new)
    return True
