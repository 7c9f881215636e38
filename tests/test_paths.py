"""Names as Windows and macOS have them."""

import os
from pathlib import PurePosixPath, PureWindowsPath

import pytest

from cbir.core.paths import below_common_folder, listed_paths, true_case


@pytest.mark.parametrize(
    ("kind", "paths", "names"),
    [
        (PurePosixPath, [], []),
        (PurePosixPath, ["/a/b/c.jpg"], ["c.jpg"]),
        (PurePosixPath, ["/a/b/c.jpg", "/a/bb/c.jpg"], ["b/c.jpg", "bb/c.jpg"]),
        (PurePosixPath, ["/a/c.jpg", "/c.jpg"], ["a/c.jpg", "c.jpg"]),
        (PureWindowsPath, [r"C:\a\b\c.jpg", r"C:\a\d.jpg"], ["b/c.jpg", "d.jpg"]),
        (PureWindowsPath, [r"C:\a\c.jpg", r"D:\a\c.jpg"], ["C/a/c.jpg", "D/a/c.jpg"]),
        (PureWindowsPath, [r"C:\c.jpg", r"\\nas\photos\c.jpg"], ["C/c.jpg", "nas-photos/c.jpg"]),
    ],
)
def test_files_are_named_from_their_common_folder(kind, paths, names):
    assert below_common_folder([kind(path) for path in paths]) == names


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\0"])
def test_a_list_is_read_as_any_shell_writes_it(encoding, end):
    assert listed_paths(f"Győr 1.jpg{end}b.jpg{end}".encode(encoding)) == ["Győr 1.jpg", "b.jpg"]


def test_case_is_corrected_only_where_the_file_system_ignores_it(tmp_path, monkeypatch):
    (tmp_path / "Pictures" / "Trip").mkdir(parents=True)
    typed = str(tmp_path / "pictures" / "TRIP")
    if not os.path.exists(typed):
        assert true_case(typed) == typed
        monkeypatch.setattr(os.path, "lexists", lambda path: True)
    assert true_case(typed) == str(tmp_path / "Pictures" / "Trip")
