"""Folders and their pictures."""

import os
from typing import Any

from apiflask import APIBlueprint
from pydantic import Field

from cbir.storage.listings import Entry
from server.api.shapes import PAGE, Card, Count, Digest, InFolder, Narrowed, Offset, Output, Path
from server.names import key_of, path_of
from server.site import site

blueprint = APIBlueprint("browse", __name__, url_prefix="/api")
_SHUFFLED = "-"
"""Sorts before every digest."""


class FolderName(Output):
    key: str = Field(description="What `folder` takes: the path's bytes, percent-encoded.")
    name: Path


class Folder(FolderName):
    images: int
    cover: Digest


class FoldersQuery(InFolder):
    offset: Offset = 0
    n: Count = 200


class Folders(Output):
    trail: list[FolderName] = Field(description="From an indexed folder down to the one asked for.")
    folders: list[Folder]
    total: int


class PicturesQuery(Narrowed):
    latest: bool = Field(False, description="By date, as they always are under a filter.")
    after: str = Field("", max_length=16_384, description="The `next` of the page before.")
    n: Count = PAGE


class Pictures(Output):
    pictures: list[Card]
    next: str | None


def _named(path: str) -> dict[str, Any]:
    return {"key": key_of(path), "name": site().catalogue.name(path)}


def _trail(folder: str) -> list[str]:
    parent = os.path.dirname(folder)
    is_root = parent == folder or folder in site().collection.folders()
    return [folder] if is_root else [*_trail(parent), folder]


@blueprint.get("/folders")
@blueprint.input(FoldersQuery, location="query", arg_name="query")
@blueprint.output(Folders)
def folders(query: FoldersQuery) -> dict[str, Any]:
    """List the folders in a folder. With none: the indexed folders or, if there is one, those in it."""
    catalogue, folder = site().catalogue, query.within
    found = catalogue.subfolders(folder) if folder else catalogue.top_folders()
    return {
        "trail": [_named(path) for path in _trail(folder)] if folder else [],
        "folders": [{**each._asdict(), **_named(each.path)} for each in found[query.offset :][: query.n]],
        "total": len(found),
    }


@blueprint.get("/pictures")
@blueprint.input(PicturesQuery, location="query", arg_name="query")
@blueprint.output(Pictures)
def pictures(query: PicturesQuery) -> dict[str, Any]:
    """Page through files, by name or by date. With no folder or filter: an overview, then all, shuffled."""
    catalogue, n = site().catalogue, query.n
    found: list[Entry]
    if query.latest or query.scope().facts():
        found = catalogue.latest(site().collection.file_filter(query.scope()), path_of(query.after), n)
        following = key_of(found[-1].path) if found else None
    elif folder := query.within:
        found = catalogue.files(folder, path_of(query.after), n)
        following = key_of(found[-1].path) if found else None
    elif query.after:
        found = catalogue.shuffled(query.after, n)
        following = found[-1].picture if found else None
    else:
        found, following = catalogue.overview(n), _SHUFFLED
    return {"pictures": found, "next": following if len(found) == n else None}
