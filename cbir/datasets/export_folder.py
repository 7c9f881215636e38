"""Writes an export into a folder, in place of an earlier export and of nothing else.

A manifest in the folder lists each file that an export wrote, with its hash. That tells our files from a
person's, and shows which of ours they have edited.
"""

import hashlib
import json
import os
import shutil
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath

from cbir.core.atomic import replacing, sweep
from cbir.core.errors import InvalidInput
from cbir.core.signals import ending_cleanly, uninterrupted
from cbir.datasets.annotations import Files
from cbir.storage.destinations import check_destination, explained

_MANIFEST = ".cbir-export"
_Manifest = set[tuple[str, str]]
"""Each entry is a file's path inside the folder, and its SHA-256."""


def write_folder(folder: Path, made: Files) -> None:
    """Make every file aside, and then swap them all in. A failure or a signal leaves a whole set or none."""
    check_destination(folder, "folder")
    with explained(folder), ending_cleanly(), ExitStack() as cleanup:
        if not folder.exists():
            existing = next(each for each in folder.absolute().parents if each.exists())
            cleanup.callback(_prune, folder.absolute(), existing)
            folder.mkdir(parents=True)
        sweep(folder)
        old = _earlier(folder)
        staging = Path(tempfile.mkdtemp(".partial", ".cbir-", folder))
        cleanup.callback(shutil.rmtree, staging)
        new = _stage(folder, staging / "new", made, {name for name, _ in old})
        _check_unedited(folder, old, new)
        with uninterrupted():
            _swap(folder, staging, old, new)
            cleanup.close()


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _earlier(folder: Path) -> _Manifest:
    """List the files of an earlier export that are still there."""
    if not (manifest := folder / _MANIFEST).exists():
        return set()
    present = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    found: _Manifest = set()
    try:
        for entry in map(json.loads, manifest.read_text("ascii").splitlines()):
            name, digest = (entry, "") if isinstance(entry, str) else entry
            if name in present:
                # Older manifests have only names. They were written last, so a later file was edited.
                if not digest and (folder / name).stat().st_mtime <= manifest.stat().st_mtime:
                    digest = _hash(folder / name)
                found.add((name, digest))
    except (ValueError, TypeError) as error:
        raise InvalidInput(f"{manifest} is damaged; export to another folder.") from error
    return found


def _stage(folder: Path, staging: Path, made: Files, ours: set[str]) -> _Manifest:
    new: _Manifest = set()
    for name, data in made:
        if name not in ours and os.path.lexists(folder / name):
            raise InvalidInput(
                f"{folder / name} is in the way, and no export wrote it; choose another folder."
            )
        (staging / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).write_bytes(data)
        new.add((name, hashlib.sha256(data).hexdigest()))
    return new


def _check_unedited(folder: Path, old: _Manifest, new: _Manifest) -> None:
    known = old | new
    if edited := sorted(name for name in dict(old) if (name, _hash(folder / name)) not in known):
        others = f" and {len(edited) - 1:,} more" if len(edited) > 1 else ""
        raise InvalidInput(
            f"{folder / edited[0]}{others} changed after the last export, and would be lost. Export to "
            "another folder; or keep the edits with `cbir labels import`, and delete the edited files."
        )


def _swap(folder: Path, staging: Path, old: _Manifest, new: _Manifest) -> None:
    """The files that a trainer starts from go first and come last, so even a kill leaves no half set to load.

    Meanwhile the manifest lists both sets, which lets the next export take over from any point.
    """
    leaving, coming = (sorted(dict(each), key=lambda name: (_is_index(name), name)) for each in (old, new))
    caches = {
        f"{PurePosixPath(name).parent}.cache" for name in leaving + coming if name.startswith("labels/")
    }
    manifest = folder / _MANIFEST
    with ExitStack() as undo:
        if manifest.exists():
            undo.callback(manifest.write_bytes, manifest.read_bytes())
        else:
            undo.callback(manifest.unlink, missing_ok=True)
        _write_manifest(manifest, old | new)
        # Ultralytics would keep using its cache of the old labels if the new files had the same sizes.
        for name in [*reversed(leaving), *(name for name in caches if (folder / name).is_file())]:
            _move(folder / name, staging / "old" / name, undo)
        for name in coming:
            undo.callback(_prune, (folder / name).parent, folder)
            _move(staging / "new" / name, folder / name, undo)
        _write_manifest(manifest, new)
        undo.pop_all()
    for parent in {(folder / name).parent for name in leaving}:
        _prune(parent, folder)


def _is_index(name: str) -> bool:
    return "/" not in name or name.startswith("ImageSets/")


def _write_manifest(path: Path, entries: _Manifest) -> None:
    with replacing(path) as file:
        file.writelines(json.dumps(entry).encode() + b"\n" for entry in sorted(entries))


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    _rename(source, target)
    undo.callback(_rename, target, source)


def _rename(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)


def _prune(path: Path, top: Path) -> None:
    """Remove a folder that is empty, and those above it that then are, up to `top`."""
    with suppress(OSError):
        for each in [path, *path.parents][: len(path.parts) - len(top.parts)]:
            each.rmdir()
