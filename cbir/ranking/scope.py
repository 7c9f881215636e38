"""Which pictures a request is about."""

import json
import os
from dataclasses import asdict, dataclass, replace
from typing import Self

from cbir.storage import files
from cbir.storage.database import Database
from cbir.storage.files import PathLike


@dataclass(frozen=True)
class Scope:
    """Only files below `folder`, and only pictures that have `label`, by answer or else by prediction."""

    folder: PathLike | None = None
    label: str | None = None

    def __post_init__(self) -> None:
        if self.folder is not None:
            object.__setattr__(self, "folder", os.fsdecode(files.folder_key(self.folder)))

    def given(self, within: "Within") -> "Scope":
        """What a `within` argument means, where this is the default: a folder replaces only the folder."""
        if isinstance(within, Scope):
            return within
        return self if within is None else replace(self, folder=within)

    def file_filter(self, db: Database) -> files.Filter:
        """The part that is about files."""
        return files.Filter(None if self.folder is None else files.stored_folder(db, self.folder))

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))


Within = Scope | PathLike | None
