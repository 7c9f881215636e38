"""This is what searches and labels need of their collection."""

from typing import Protocol

from cbir.images import Images
from cbir.ranking.corpus import Corpus
from cbir.ranking.scope import Within
from cbir.storage.database import Database


class Copies(Protocol):
    def groups(self, ids: list[int]) -> dict[int, list[int]]:
        """Return the near copies of those of the pictures that have any, with the original first."""

    def versions(self, ids: list[int]) -> list[int]:
        """Return the searchable copies of some pictures, which may be uploads."""


class Context(Protocol):
    db: Database
    images: Images

    @property
    def duplicates(self) -> Copies: ...

    def corpus(self, within: Within = None) -> Corpus:
        """Return the same object for as long as a scope holds the same pictures."""
