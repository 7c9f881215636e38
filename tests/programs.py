"""Finds the programs, beside Python, that some tests need."""

import os
import shutil

import pytest


def program(name, *other_names):
    """Return a program's path. Without it the test is skipped, or fails if $CBIR_REQUIRE_PROGRAMS is set."""
    search = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    for each in name, *other_names:
        if found := shutil.which(each, path=search):
            return found
    give_up = pytest.fail if os.environ.get("CBIR_REQUIRE_PROGRAMS") else pytest.skip
    return give_up(f"{name} is not installed.")
