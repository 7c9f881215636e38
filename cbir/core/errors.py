"""Errors whose message is one line, fit to show to a person."""


class CbirError(Exception):
    """Something the person can put right; the message says how."""


class InvalidInput(CbirError, ValueError):
    """A box, a name, a count or another argument that makes no sense."""


class NotFound(CbirError, LookupError):
    """A file, picture, search or label that does not exist."""


class Outdated(CbirError):
    """A request was about a state that has since changed, perhaps in another window."""


class UnreadableImage(CbirError):
    """A file that cannot be turned into a picture.

    `passing` is true when the same bytes may work another time: a read error, a missing decoder.
    """

    def __init__(self, reason: str, passing: bool = False) -> None:
        super().__init__(reason)
        self.passing = passing


class ModelUnavailable(CbirError):
    """A model is neither on disk nor downloadable. `cause` is the message without its advice."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(f"{cause} {advice}".strip())
        self.cause = cause


class StoreError(CbirError):
    """A collection cannot be opened or written."""
