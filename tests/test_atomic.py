"""Replacing a file in a person's own folder."""

import os

import pytest

from cbir.core.atomic import replacing, sweep


def test_a_failed_write_leaves_the_folder_as_it_was(tmp_path):
    (path := tmp_path / "labels.csv").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert (os.listdir(tmp_path), path.read_text()) == (["labels.csv"], "old")


def test_the_new_file_keeps_the_old_ones_links_and_permissions(tmp_path):
    (path := tmp_path / ("x" * 250)).write_text("old")
    path.chmod(0o600)
    (link := tmp_path / "link").symlink_to(path)
    with replacing(link) as file:
        file.write(b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)
    assert link.is_symlink() and len(os.listdir(tmp_path)) == 2


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with replacing(path) as file:
            file.write(b"rows")
        assert reader.read() == b"rows"


def test_a_sweep_takes_only_unfinished_files(tmp_path):
    (tmp_path / "kept.partial").touch()
    with pytest.raises(FileNotFoundError), replacing(tmp_path / "new"):
        sweep(tmp_path)
    assert os.listdir(tmp_path) == ["kept.partial"]
