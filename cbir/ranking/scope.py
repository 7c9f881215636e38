"""Which pictures a request is about."""

import json
import os
from dataclasses import asdict, dataclass, replace
from typing import Self

from cbir.core.errors import InvalidInput
from cbir.core.text import checked_text
from cbir.metadata.periods import checked_period
from cbir.metadata.values import KINDS
from cbir.storage import files
from cbir.storage.database import Database
from cbir.storage.files import PathLike

FACTS = tuple(field for field in files.Filter._fields if field not in ("folder", "among"))


@dataclass(frozen=True)
class Scope:
    """Only files below `folder`, and only pictures that have `label`, by answer or else by prediction.

    taken: 2017, 2017-06 or 2017-06-01..2018. place: a town, a region or a country. kind: photo, raw or video.
    `camera` and `name` need only be a part of the camera's or the file's name. Case never counts.
    """

    folder: PathLike | None = None
    label: str | None = None
    taken: str | None = None
    place: str | None = None
    keyword: str | None = None
    camera: str | None = None
    kind: str | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        if self.folder is not None:
            object.__setattr__(self, "folder", os.fsdecode(files.folder_key(self.folder)))
        for field, value in self.facts().items():
            value = checked_text(str(value), f"A filter by {field}")
            object.__setattr__(self, field, checked_period(value) if field == "taken" else value)
        if self.kind not in (None, *KINDS):
            raise InvalidInput(f"The kind is one of {', '.join(KINDS)}.")

    def facts(self) -> dict[str, str]:
        """The filters by facts that are set."""
        return {field: value for field in FACTS if (value := getattr(self, field)) is not None}

    def given(self, within: Within) -> Scope:
        """What a `within` argument means, where this is the default: a folder replaces only the folder."""
        if isinstance(within, Scope):
            return within
        return self if within is None else replace(self, folder=within)

    def file_filter(self, db: Database) -> files.Filter:
        """The part that is about files."""
        return files.Filter(
            None if self.folder is None else files.stored_folder(db, self.folder), **self.facts()
        )

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(**json.loads(text))


Within = Scope | PathLike | None
