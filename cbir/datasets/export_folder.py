"""Writes an export into a folder, in place of an earlier export and of nothing else."""

import json
import os
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from cbir.core.errors import InvalidInput
from cbir.datasets.annotations import Files

_LIST = ".cbir-export"


def write_folder(folder: Path, made: Files) -> None:
    """Nothing in the folder changes until every file is made, and all is put back if a move then fails."""
    if folder.exists() and not folder.is_dir():
        raise InvalidInput(f"{folder} is a file, and this export is a folder; choose another name.")
    with ExitStack() as undo:
        if not folder.exists():
            folder.mkdir(parents=True)
            undo.callback(_prune, folder, folder.parent)
        old = _earlier(folder)
        with tempfile.TemporaryDirectory(".partial", ".cbir-", folder) as staging, ExitStack() as moves:
            new = _stage(folder, Path(staging, "new"), made, old)
            for name in old:
                _move(folder / name, Path(staging, "old", name), moves)
            for name in new:
                moves.callback(_prune, (folder / name).parent, folder)
                _move(Path(staging, "new", name), folder / name, moves)
            moves.pop_all()
        undo.pop_all()
    for parent in {(folder / name).parent for name in old}:
        _prune(parent, folder)


def _earlier(folder: Path) -> set[str]:
    """The files that an export wrote here."""
    if not (folder / _LIST).exists():
        return set()
    listed = {_LIST, *map(json.loads, (folder / _LIST).read_text("ascii").splitlines())}
    return listed & {path.relative_to(folder).as_posix() for path in folder.rglob("*")}


def _stage(folder: Path, staging: Path, made: Files, old: set[str]) -> list[str]:
    names = []
    staging.mkdir()
    for name, data in made:
        if name not in old and os.path.lexists(folder / name):
            raise InvalidInput(
                f"{folder / name} is in the way, and no export wrote it; choose another folder."
            )
        (staging / name).parent.mkdir(parents=True, exist_ok=True)
        (staging / name).write_bytes(data)
        names.append(name)
    (staging / _LIST).write_text("".join(f"{json.dumps(name)}\n" for name in names), "ascii")
    return [_LIST, *names]


def _move(source: Path, target: Path, moves: ExitStack) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    source.rename(target)
    moves.callback(target.rename, source)


def _prune(path: Path, top: Path) -> None:
    """Remove a folder that is empty, and those above it that then are, up to `top`."""
    with suppress(OSError):
        for each in [path, *path.parents][: len(path.parts) - len(top.parts)]:
            each.rmdir()
