"""Checks the text and numbers that people type."""

import unicodedata

from cbir.core.errors import InvalidInput

MAX_LENGTH = 200


def checked_text(text: str, what: str) -> str:
    """The text on one line, without spaces at its ends. `what` names it in the error."""
    line = " ".join(text.split())
    if not 0 < len(line) <= MAX_LENGTH:
        raise InvalidInput(f"{what} needs 1 to {MAX_LENGTH} characters.")
    if any(char < " " or "\ud800" <= char <= "\udfff" for char in line):
        raise InvalidInput(f"{what} cannot hold control characters or bytes that are not UTF-8.")
    return line


def folded(name: str) -> str:
    """What is left to compare of a name when case and Unicode form do not count."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold())


def checked_count(count: int) -> int:
    if count < 0:
        raise InvalidInput("A count cannot be negative.")
    return count
