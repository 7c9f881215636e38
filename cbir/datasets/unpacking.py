"""Puts a set that comes as a zip file or as an upload into a temporary folder, within stated limits."""

import errno
import lzma
import shutil
import zipfile
import zlib
from pathlib import Path, PureWindowsPath
from typing import IO

from cbir.core.errors import InvalidInput, StoreError

MAX_UNPACKED = 10_000_000_000
MAX_UNPACKED_FILES = 500_000


class Unpacked:
    """Fills a folder with files whose names and sizes come from someone else."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._bytes = self._files = 0

    def check_room(self, size: int, files: int) -> None:
        if self._bytes + size > MAX_UNPACKED or self._files + files > MAX_UNPACKED_FILES:
            raise InvalidInput(
                f"A zip file or an upload may hold up to {MAX_UNPACKED // 10**9} GB in "
                f"{MAX_UNPACKED_FILES:,} files. "
                "Leave the pictures out, or give the folder to `cbir labels import`."
            )

    def append(self, name: str, data: IO[bytes]) -> None:
        """Add bytes to the end of a file, which is made if it is new."""
        parts = PureWindowsPath(name).parts  # This splits at either slash, and knows drives.
        if not parts or PureWindowsPath(name).anchor or ".." in parts or "\0" in name:
            raise InvalidInput(f"{name!r} is not a path inside the set.")
        path = self.folder.joinpath(*parts)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                start = file.tell()
                shutil.copyfileobj(data, file)
                self._bytes, self._files = self._bytes + file.tell() - start, self._files + (not start)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise StoreError(
                    f"There is no room for the set in {self.folder.parent}; free some."
                ) from error
            raise InvalidInput(f"{name[:200]!r} cannot be unpacked: {error.strerror or error}.") from error
        self.check_room(0, 0)

    def unzip(self, file: Path) -> None:
        try:
            with zipfile.ZipFile(file) as archive:
                members = {
                    each.filename: each for each in archive.infolist() if each.filename[-1:] not in "/\\"
                }
                self.check_room(sum(each.file_size for each in members.values()), len(members))
                for name, member in members.items():
                    with archive.open(member) as data:
                        self.append(name, data)
        except (
            zipfile.BadZipFile,
            zlib.error,
            lzma.LZMAError,
            EOFError,
            RuntimeError,
            UnicodeError,
        ) as error:
            raise InvalidInput(
                f"{file} is damaged, locked with a password or packed in a rare way; "
                "unpack it, and import the folder."
            ) from error

    def top(self) -> Path:
        """Return the one file or folder that holds the whole set, or else the folder itself."""
        found = [each for each in self.folder.iterdir() if not each.name.startswith((".", "__MACOSX"))]
        return found[0] if len(found) == 1 else self.folder
