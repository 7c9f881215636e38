"""`scripts/setup`, in a copy with no project to install, and with only what each test puts on PATH."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.programs import program

ROOT = Path(__file__).parent.parent


@pytest.fixture
def checkout(tmp_path):
    for folder in "scripts", "bin":
        (tmp_path / folder).mkdir()
    for name in "scripts/setup", ".python-version":
        shutil.copy(ROOT / name, tmp_path / name)
    for name in "sh", "cat", "cmp", "cp", "dirname":
        (tmp_path / "bin" / name).symlink_to(program(name))
    return tmp_path


def set_up(checkout):
    command = [checkout / "scripts/setup", "video"]
    return subprocess.run(command, env={"PATH": str(checkout / "bin")}, capture_output=True, text=True)


def test_with_only_another_python_one_line_says_how_to_get_the_right_one(checkout):
    (checkout / "bin/python3").symlink_to(sys.executable)
    (checkout / ".python-version").write_text("3.1\n")
    done = set_up(checkout)
    assert done.returncode == 1 and not (checkout / ".venv").exists()
    (line,) = done.stderr.splitlines()
    assert "Python 3.1 " in line and "uv" in line


def test_an_environment_whose_python_does_not_suit_is_made_again(checkout):
    (checkout / "bin" / "python{}.{}".format(*sys.version_info)).symlink_to(sys.executable)
    (checkout / ".python-version").write_text("{}.{}\n".format(*sys.version_info))
    (checkout / ".venv/bin").mkdir(parents=True)
    (checkout / ".venv/bin/python").symlink_to(checkout / "gone/python3.11")
    (checkout / ".venv/installed-video").touch()
    assert "Installing cbir[video]" in set_up(checkout).stderr
    assert not (checkout / ".venv/installed-video").exists()
    assert subprocess.check_output([checkout / ".venv/bin/python", "-V"], text=True).split()[1] in sys.version
