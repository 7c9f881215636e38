"""No command writes over a person's file, and an exported folder is whole or absent."""

import json
import os
import signal
import subprocess
import sys

import pytest
from click.testing import CliRunner

from cbir.commands.labels import labels
from cbir.commands.search import search
from cbir.commands.vectors import vectors
from cbir.core.errors import InvalidInput
from cbir.datasets.export_folder import write_folder


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.fixture(params=["vectors", "csv", "coco", "search"])
def write(request, collection, samples):
    """Run a command that writes one file, and return its result. `write.ending` is that file's usual one."""
    command, before, ending = {
        "vectors": (vectors, [], "npz"),
        "csv": (labels, ["export"], "csv"),
        "coco": (labels, ["export", "--format", "coco"], "json"),
        "search": (search, [str(samples / "originals/dog.jpg"), "-n", "1", "--export"], "zip"),
    }[request.param]

    def run(path):
        return CliRunner().invoke(command, [*before, str(path), "--collection", str(collection.db.directory)])

    run.ending = ending
    return run


def test_no_command_writes_over_a_picture_a_collection_or_another_kind(write, collection, samples, tmp_path):
    (out := tmp_path / "out").mkdir()
    photo = (samples / "originals/cat.jpg").read_bytes()
    held = {"a.jpg": photo, f"photo.{write.ending}": photo, "notes.txt": b"mine", "letter.docx": b"PK\3\4"}
    held[f"database.{write.ending}"] = b"SQLite format 3\0"
    for name, data in held.items():
        (out / name).write_bytes(data)
    (tmp_path / f"link.{write.ending}").symlink_to(out / "a.jpg")
    home = collection.db.directory
    inside = [home / "collection.sqlite", home / f"new.{write.ending}"]
    for path in [*map(out.joinpath, held), out / "new.png", tmp_path / f"link.{write.ending}", *inside]:
        assert isinstance(write(path).exception, InvalidInput), path
    assert contents(out) == held and not inside[1].exists() and len(collection)


def test_a_command_replaces_its_own_output(write, tmp_path):
    for name in [f"out.{write.ending}"] + ["out.dat"] * (write.ending != "zip"):
        assert write(tmp_path / name).exit_code == write(tmp_path / name).exit_code == 0


def made(text):
    yield "data.yaml", text
    yield from ((name, text) for name in ("images/train/a.jpg", "labels/train/a.txt", "labels/b.txt"))


def test_a_folder_is_never_made_in_a_collection(collection):
    with pytest.raises(InvalidInput, match="inside the collection"):
        write_folder(collection.db.directory / "new/set", made(b"old"))
    write_folder(collection.db.directory / "exports/set", made(b"old"))


@pytest.mark.parametrize("older", [False, True])
@pytest.mark.parametrize("name", ["data.yaml", "labels/train/a.txt"])
def test_an_edit_is_not_lost(tmp_path, name, older):
    write_folder(tmp_path, made(b"old"))
    if older:
        (tmp_path / ".cbir-export").write_text("".join(f"{json.dumps(each)}\n" for each, _ in made(b"")))
    (tmp_path / name).write_bytes(b"own")
    os.utime(tmp_path / name, (2**32, 2**32))
    before = contents(tmp_path)
    with pytest.raises(InvalidInput, match=f"{name} changed after"):
        write_folder(tmp_path, made(b"new"))
    assert contents(tmp_path) == before
    (tmp_path / name).unlink()
    write_folder(tmp_path, made(b"new"))
    assert dict(made(b"new")).items() < contents(tmp_path).items()


def test_a_trainers_cache_of_the_old_labels_goes(tmp_path):
    write_folder(tmp_path, made(b"old"))
    for name in "labels.cache", "labels/train.cache", "mine.cache":
        (tmp_path / name).touch()
    write_folder(tmp_path, made(b"new"))
    assert [path.name for path in tmp_path.rglob("*.cache")] == ["mine.cache"]


SIGNALLED = """
import os, sys
from pathlib import Path
from cbir.datasets.export_folder import write_folder
folder, number, method, calls = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3], int(sys.argv[4])
real = getattr(Path, method)
def counted(*arguments):
    global calls
    if not (calls := calls - 1):
        os.kill(os.getpid(), number)
    return real(*arguments)
setattr(Path, method, counted)
write_folder(folder, ((name, b"new") for name in sys.argv[5:]))
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize(("method", "calls"), [("write_bytes", 3), ("rename", 3), ("rename", 7)])
def test_a_signal_leaves_no_half_set_and_the_next_export_works(tmp_path, number, method, calls):
    write_folder(tmp_path, made(b"old"))
    arguments = [tmp_path, int(number), method, calls, *dict(made(b""))]
    assert subprocess.run([sys.executable, "-c", SIGNALLED, *map(str, arguments)]).returncode
    left = contents(tmp_path)
    del left[".cbir-export"]
    if number == signal.SIGTERM:
        assert left == dict(made(b"new" if method == "rename" else b"old"))
    else:
        assert "data.yaml" not in left or dict(made(b"old")).items() <= left.items()
    write_folder(tmp_path, made(b"next"))
    assert contents(tmp_path).keys() == {".cbir-export", *dict(made(b""))}
