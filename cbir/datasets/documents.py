"""Lists and reads an import's files within stated limits, and words each failure as one line."""

import os
import textwrap
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cbir.core.errors import InvalidInput

MAX_FILES = 1_000_000
MAX_LABELS = 5_000
_MAX_MEGABYTES = {".json": 600, ".yaml": 1, ".yml": 1}
_MAX_OTHER_MEGABYTES = 100


@contextmanager
def reading(where: object, form: str) -> Iterator[None]:
    """Turn whatever is wrong with a file, or with a place in one, into an error that names it."""
    try:
        yield
    except InvalidInput:
        raise
    except OSError as error:
        raise InvalidInput(f"Cannot read {where}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{where} is not UTF-8 text; save it as that.") from error
    except RecursionError:
        raise InvalidInput(f"{where} is not {form}: it is nested too deeply.") from None
    except KeyError as error:
        raise InvalidInput(f"{where} is not {form}: it lacks {_brief(error)}.") from error
    except (ValueError, TypeError, AttributeError, LookupError, SyntaxError, ArithmeticError) as error:
        raise InvalidInput(f"{where} is not {form}: {_brief(error)}.") from error


def _brief(error: Exception) -> str:
    return textwrap.shorten(str(error)[:1000], 240, placeholder=" ...")


def contents(file: Path) -> bytes:
    """Return a file's bytes, unless it is too large to parse in a few gigabytes of memory."""
    most = _MAX_MEGABYTES.get(file.suffix.lower(), _MAX_OTHER_MEGABYTES)
    with file.open("rb") as opened:
        size = os.fstat(opened.fileno()).st_size
        # A pipe has no size, so the read has a bound of its own.
        if size <= most * 10**6 and len(data := opened.read(size or most * 10**6 + 1)) <= most * 10**6:
            return data
    raise InvalidInput(f"{file} is over the limit of {most} MB for a file of its kind; split it.")


def lines(file: Path) -> list[str]:
    """Return the lines of a file in UTF-8, or in the UTF-16 that PowerShell writes."""
    data = contents(file)
    return data.decode(
        "utf-16" if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig"
    ).splitlines()


def head(file: Path) -> str:
    """Return enough of a file's start to tell its kind, in whichever encoding it is."""
    with file.open("rb") as opened:
        return opened.read(2**16).replace(b"\0", b"").decode("ascii", "ignore")


def files_below(folder: Path) -> list[Path]:
    """List the files below a folder in order, without hidden ones. A linked folder is entered only once."""
    top = folder.resolve()
    found: list[Path] = []
    waiting, seen = [folder], {top}
    while waiting:
        with os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if entry.name.startswith(".") or entry.name == "__MACOSX":
                    continue
                if os.path.isfile(entry):
                    found.append(Path(entry))
                elif os.path.isdir(entry) and (real := Path(entry).resolve()) not in seen:
                    # What a link into the folder leads to is listed under its own name.
                    linked = entry.is_symlink() or entry.is_junction()
                    if not (linked and (real.is_relative_to(top) or top.is_relative_to(real))):
                        seen.add(real)
                        waiting.append(Path(entry))
        if len(found) > MAX_FILES:
            raise InvalidInput(f"{folder} holds over {MAX_FILES:,} files; import a part of it at a time.")
    return sorted(found, key=str)


def within(path: Path, fence: Path | None) -> bool:
    """Tell whether a path may be opened. An uploaded set is fenced in, so it cannot name other files."""
    return fence is None or Path(os.path.normpath(path)).is_relative_to(fence)
