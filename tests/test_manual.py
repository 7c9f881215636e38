"""The manual says what the product does."""

import re
import shlex
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest
from click.testing import CliRunner

from cbir.cli import main
from scripts import write_command_line
from tests.manual import DOCS, blocks


@pytest.fixture
def in_a_checkout(samples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CBIR_COLLECTION", str(tmp_path / "default"))
    Path("sample_images").symlink_to(samples)


def test_the_readmes_commands_work(in_a_checkout):
    lines = "".join(blocks("../README.md", "sh")).replace("~/Pictures", "sample_images").splitlines()
    commands = [
        shlex.split(line, comments=True)[1:] for line in lines if re.match("cbir (index|search|status)", line)
    ]
    Path("photo.jpg").symlink_to("sample_images/originals/cat.jpg")
    # Words need the standard preset, which test_neural.py covers.
    for name, *arguments in (command for command in commands if "--text" not in command):
        done = CliRunner().invoke(main, [name, *arguments, *["--preset", "classic"] * (name == "index")])
        assert done.exit_code == 0 and done.stdout, done.output
    assert len(commands) >= 3


def test_the_command_line_page_is_up_to_date():
    # Click keeps the help option that a command first ran with, and other tests run commands on their own.
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        assert write_command_line.PAGE.read_text("utf-8") == fresh.submit(write_command_line.page).result()


def test_links_lead_to_files():
    for page in [DOCS.parent / "README.md", *DOCS.glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
