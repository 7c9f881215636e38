"""A collection: indexed pictures, and the searches and labels made on them."""

import os
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Self

import numpy as np

from cbir.browsing.phrases import understand
from cbir.browsing.places import check_place
from cbir.concepts.models import Models
from cbir.core.boxes import Box, checked_box
from cbir.core.errors import InvalidInput
from cbir.core.presets import Preset
from cbir.core.text import checked_count, checked_text
from cbir.duplicates.copies import Duplicates
from cbir.duplicates.sweep import Group, Sweep
from cbir.images import Images, PictureId, Source
from cbir.labels.labelling import Labelling
from cbir.metadata.values import Facts
from cbir.ranking.corpus import Corpus
from cbir.ranking.hits import Hit
from cbir.ranking.keeper import CorpusKeeper, check_searchable
from cbir.ranking.scope import Scope, Within
from cbir.ranking.wholes import Vectors, whole_vectors
from cbir.searching.search import Search
from cbir.storage import captions, facts, files, folders, searches
from cbir.storage.database import Database, as_list
from cbir.storage.files import PathLike, Skipped
from cbir.storage.location import collection_directory


class Collection:
    """Safe to share between threads. It sees what an indexer adds while it is open."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self.images = Images(db)
        self._models = Models(self)
        self.duplicates = Duplicates(db, self.images)
        self._resolved = lru_cache(4)(self._resolve)
        self._keeper = CorpusKeeper(db, on_change=self._forget)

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

    def corpus(self, within: Within = None) -> Corpus:
        """The pictures in a scope. Raises NotFound while the collection has none."""
        everything, scope = self._keeper.current(), Scope().given(within)
        if scope == Scope():
            return everything
        return self._resolved(everything, scope, scope.label and self.labelling().version())

    def _resolve(self, everything: Corpus, scope: Scope, answers: Hashable) -> Corpus:
        if scope.label is not None:
            wider = self.corpus(replace(scope, label=None))
            return wider.narrowed(np.sort(self.labelling().having(scope.label, wider)), wider.filter)
        only = self.file_filter(scope)
        return everything.narrowed(np.unique(np.array(files.pictures(self.db, only), np.int64)), only)

    def _forget(self) -> None:
        self._models.clear()
        self._resolved.cache_clear()

    def warm(self) -> None:
        """Load now what the first search would otherwise wait for."""
        self.corpus().sample(self.corpus().size)
        self.duplicates.warm()

    def folders(self) -> list[str]:
        return [os.fsdecode(path) for path in folders.known(self.db)]

    def vectors(self, within: Within = None) -> Vectors:
        return whole_vectors(self.corpus(within))

    def skipped(self) -> list[Skipped]:
        return files.skipped(self.db)

    def file_filter(self, within: Within) -> files.Filter:
        scope = Scope().given(within)
        if scope.place is not None:
            check_place(self.db, scope.place)
        among = None if scope.label is None else as_list(self.corpus(scope).ids)
        return scope.file_filter(self.db)._replace(among=among)

    def paths(self, within: Within = None, n: int | None = None) -> list[str]:
        """A scope's files, the latest taken first."""
        return facts.latest_first(
            self.db, self.file_filter(within), b"", -1 if n is None else checked_count(n)
        )

    def counts(self, by: str, within: Within = None) -> dict[str, int]:
        """How many files each month has (by "taken"), or each "place", "keyword", "camera" or "kind"."""
        return dict(facts.counts(self.db, by, self.file_filter(within)))

    def facts(self, path: PathLike) -> Facts | None:
        """What an indexed file and its sidecars say of it."""
        return facts.of(self.db, files.file_key(path))

    def find_duplicates(
        self,
        folder: PathLike | None = None,
        against: PathLike | None = None,
        on_progress: Callable[[int, int], object] = lambda done, total: None,
    ) -> list[Group]:
        """Copies, edits, RAW pairs and bursts: all, a folder's, or those that two folders share."""
        return Sweep(self.db, self.images, self.duplicates, folder, against).groups(on_progress)

    def search(self, *images: Source, box: Iterable[float] | None = None, text: str | None = None) -> Search:
        """Start a search from examples, words, or both. The box is on the first example.

        Filters in the words, such as "in Budapest 2017", become the search's scope.
        """
        part = checked_box(box)
        if part and not images:
            raise InvalidInput("A box needs an image to be on.")
        if not images and text is None:
            raise InvalidInput("A search needs an image or some words.")
        check_searchable(self.db)
        with self._keeper.loading():  # A model may have to run, which takes as long.
            return self._start(images, part, text)

    def _start(self, images: tuple[Source, ...], part: Box | None, text: str | None) -> Search:
        filters: dict[str, str] = {}
        if text is not None:
            words, filters = understand(self.db, text := checked_text(text, "A text query"))
            text = words or (None if images else text)
        if text is not None and self.preset.reads_text:
            self.images.text_vector(text)
        elif text is not None and not captions.matching(self.db, text):
            raise InvalidInput(
                f"No caption or keyword has that, and the {self.preset.name} preset has no model that reads "
                "words. Use an image, or switch with `cbir rebuild --preset standard`."
            )
        search = Search(self, self._models, searches.create(self.db, text))
        try:
            if filters:
                search.scope = Scope(**filters)
            for i, image in enumerate(images):
                search.add_example(image, None if i else part)
        except BaseException:
            search.delete()
            raise
        return search

    def open_search(self, search_id: str) -> Search:
        return Search(self, self._models, search_id)

    def searches(self, named: bool = True, limit: int = -1) -> list[Search]:
        """The named searches (or the others), the latest used first."""
        return list(map(self.open_search, searches.keys(self.db, named, limit)))

    def labelling(self, labels: Iterable[str] | None = None) -> Labelling:
        """Work on some labels, which are made if need be; or, given none, on all there are."""
        return Labelling(self, self._models, labels)

    def label_hits(self, search: Search, hits: Iterable[Hit], label: str) -> int:
        """As one step, give a label a search's marks and a yes for each other hit. Return how many answers.

        A picture that has an answer keeps it, and only boxes that a person confirmed are taken.
        """
        return self.labelling().add_from_search(search, label, (PictureId(hit.picture) for hit in hits))
