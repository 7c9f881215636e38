"""What searches and labels need of their collection."""

from typing import Protocol

from cbir.images import Images
from cbir.ranking.corpus import Corpus
from cbir.ranking.scope import Within
from cbir.storage.database import Database


class Context(Protocol):
    db: Database
    images: Images

    def corpus(self, within: Within = None) -> Corpus:
        """The same object for as long as a scope holds the same pictures."""
