"""A collection: indexed pictures, and the searches and labels made on them."""

from collections.abc import Iterable
from typing import Self

import numpy as np

from cbir.boxes import checked_box
from cbir.errors import InvalidInput
from cbir.images import Images, Source
from cbir.labels.labelling import Labelling
from cbir.labels.model import LabelModel
from cbir.presets import Preset
from cbir.ranking.corpus import Corpus
from cbir.ranking.keeper import CorpusKeeper
from cbir.ranking.threads import thread_pools
from cbir.recent import Recent
from cbir.searching.search import Learned, Search
from cbir.storage import files, searches
from cbir.storage.database import Database
from cbir.storage.files import PathLike, Skipped
from cbir.storage.location import collection_directory
from cbir.text import checked_text


class Collection:
    """Safe to share between threads. It sees what an indexer adds while it is open."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self.images = Images(db)
        self.learned: Recent[Learned] = Recent(16)
        self.label_models: Recent[LabelModel] = Recent(8)
        self._keeper = CorpusKeeper(db, on_change=self.learned.clear)
        self._texts: Recent[np.ndarray] = Recent(64)

    @classmethod
    def open(cls, directory: PathLike | None = None) -> Self:
        """Open a collection that `cbir index` made. Without a directory, the one that the command uses."""
        return cls(Database(collection_directory(directory)))

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __len__(self) -> int:
        """The number of searchable files."""
        return files.count(self.db)

    def __bool__(self) -> bool:
        return True

    @property
    def preset(self) -> Preset:
        return self.db.preset

    @property
    def corpus(self) -> Corpus:
        """Raises NotFound while there is no searchable picture."""
        return self._keeper.current()

    def warm(self) -> None:
        """Load now what the first search would otherwise wait for."""
        thread_pools()
        self.corpus.census()
        self.corpus.size()

    def folders(self) -> list[str]:
        return files.folders(self.db)

    def skipped(self) -> list[Skipped]:
        return files.skipped(self.db)

    def search(self, *images: Source, box: Iterable[float] | None = None, text: str | None = None) -> Search:
        """Start a search from examples, words, or both. The box is on the first example."""
        part = checked_box(box)
        if part and not images:
            raise InvalidInput("A box needs an image to be on.")
        if not images and text is None:
            raise InvalidInput("A search needs an image or some words.")
        self._keeper.current()
        if text is not None:
            self.text_vector(text := checked_text(text, "A text query"))
        search = Search(self, searches.create(self.db, text))
        try:
            for i, image in enumerate(images):
                search.add_example(image, None if i else part)
        except BaseException:
            search.delete()
            raise
        return search

    def open_search(self, search_id: str) -> Search:
        return Search(self, searches.get(self.db, search_id).id)

    def searches(self, named: bool = True, limit: int = -1) -> list[Search]:
        """The named searches (or the others), the latest used first."""
        return [Search(self, each) for each in searches.ids(self.db, named, limit)]

    def labelling(self, labels: Iterable[str] | None = None) -> Labelling:
        """Work on some labels, which are made if need be; or, given none, on all there are."""
        return Labelling(self, labels)

    def text_vector(self, text: str) -> np.ndarray:
        if not self.preset.reads_text:
            raise InvalidInput(
                f"The {self.preset.name} preset has no model that reads words. Search by an image, or switch "
                "with `cbir rebuild --preset standard`."
            )
        return self._texts.fetch(text, lambda: self.images.describer.encoder.text(text))
