"""CSV that a spreadsheet opens as text, and CSV as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from cbir.core.errors import InvalidInput

_WORD = (
    r"(?<=\d)e(?=[+\-]?\d)|[ap]m|jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?"
    r"|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?"
)
_FIGURES = r"[\d\s.,:/%()$€£+\-]"
# A text that starts with an apostrophe gets one more, so that taking one off is always right.
_NEEDS_GUARD = re.compile(
    rf"""'*\s*(
        [=+\-@\t\r]  # A formula.
        | (true|false)\Z
        # A plain whole number comes back as it went, but no other number, date or time does.
        | (?!(0|[1-9]\d{{0,10}})\Z)(?=.*\d){_FIGURES}*+(({_WORD}){_FIGURES}*)?\Z
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_DELIMITERS = ",;\t|"


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """UTF-8, with the byte-order mark that Excel needs. No text is taken for a formula or a date."""
    yield "\ufeff".encode() + _line(header)
    yield from map(_line, rows)


def _line(cells: Sequence[object]) -> bytes:
    line = io.StringIO()
    # Quoting all text keeps a name such as `a;=1+1` in one cell where the list separator is a semicolon.
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(
        f"'{cell}" if isinstance(cell, str) and _NEEDS_GUARD.match(cell) else cell for cell in cells
    )
    return line.getvalue().encode(errors="backslashreplace")


def unguarded(cell: str) -> str:
    """A cell as it was before `csv_chunks` wrote it."""
    return cell[1:] if cell.startswith("'") and _NEEDS_GUARD.match(cell[1:]) else cell


def readings(data: bytes, encoding: str | None = None) -> Iterator[Iterator[tuple[int, list[str]]]]:
    """The file's (line number, cells), as read with each usual delimiter. Its header tells which is right."""
    import charset_normalizer  # Slow to import, and a search only writes.

    text = charset_normalizer.from_bytes(
        data, cp_isolation=[encoding] if encoding else _ENCODINGS, threshold=9
    )
    if (best := text.best()) is None:
        raise InvalidInput(
            f"The file is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}; save it as CSV UTF-8."
        )
    return (_rows(str(best).removeprefix("\ufeff"), delimiter) for delimiter in _DELIMITERS)


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # Unless it is strict, a quote that is never closed takes the rest of the file for one cell.
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InvalidInput(f"Line {line} is not CSV ({error}); is a quote left open?") from error
