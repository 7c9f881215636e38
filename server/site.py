"""Everything that the requests to one server share."""

import threading
from contextlib import suppress

from flask import current_app

from cbir.browsing.catalogue import Catalogue
from cbir.collection import Collection
from cbir.core.errors import CbirError
from cbir.searching.listing import Listing
from cbir.storage import searches
from server.background import Indexing, Job
from server.sweeps import Sweeps
from server.uploaded_sets import UploadedSets


class Site:
    def __init__(self, collection: Collection, job: Job) -> None:
        self.collection = collection
        self.indexing = Indexing(job, collection, after_run=self.warm)
        self.catalogue = Catalogue(collection.db)
        self.listing = Listing(collection.db)
        self.sweeps = Sweeps(collection)
        self.uploaded_sets = UploadedSets()

    def warm(self) -> None:
        """Load, in the background, what the first page and the first search would otherwise wait for."""
        threading.Thread(target=self._load, name="warm", daemon=True).start()

    def _load(self) -> None:
        # An empty collection has nothing to load, and any other fault is reported to whoever searches.
        with suppress(CbirError):
            if not self.collection.db.read_only:
                searches.expire(self.collection.db)
            self.catalogue.top_folders()
            self.collection.warm()


def site() -> Site:
    return current_app.extensions["cbir"]
