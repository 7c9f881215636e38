"""Acting on a search's matches, or on a selection of its results: count, download, gather or label them."""

import secrets
from threading import Lock
from typing import Any, Literal

from apiflask import APIBlueprint
from cachetools import LRUCache
from flask import Response, current_app
from pydantic import Field

from cbir.core.errors import InvalidInput, NotFound
from cbir.core.text import checked_text
from cbir.images import PictureId
from cbir.ranking.hits import Hit
from cbir.searching import exports
from cbir.searching.search import Search
from cbir.storage.destinations import EXPORTS
from server.api.downloads import TYPES, download
from server.api.rounds import Filtered
from server.api.shapes import Digest, Fractions, Input, Name, Output, Path, file_response
from server.site import site

blueprint = APIBlueprint("matches", __name__, url_prefix="/api")
blueprint.record_once(lambda setup: setup.app.extensions.update(selections=LRUCache(16)))
_selecting = Lock()


class Chosen(Input):
    picture: Digest
    boxes: list[Fractions] | None = Field(None, description="In place of those that matched.")


class NewSelection(Input):
    pictures: list[Chosen]


class Selection(Output):
    id: str


class SetQuery(Filtered):
    selection: str = Field("", description="A selection's `id`: those pictures, and not the matches.")

    def hits(self, search: Search) -> list[Hit]:
        if not self.selection:
            return search.matches(self.scope(search))
        with _selecting:
            chosen = current_app.extensions["selections"].get(self.selection)
        if chosen is None:
            raise NotFound("That selection is no longer kept; make it again.")
        return search.chosen(chosen, self.scope(search), copies=self.fold == "near")


class ExportQuery(SetQuery):
    format: Literal["csv", "json", "zip"] = "csv"


class Counts(Output):
    pictures: int
    files: int


class NewFolder(Input):
    name: Name = Field(description="Of a new folder under `exports` in the collection.")
    link: bool = Field(False, description="Make symbolic links, and not copies.")


class Gathered(Output):
    path: Path
    files: int
    missing: int = Field(description="How many have gone or changed; `not-included.txt` names them.")


class Labelling(Input):
    label: Name
    matches: bool = Field(False, description="Also say yes to each match that has no answer for the label.")


class Labelled(Output):
    label: str = Field(description="The name as it is stored.")


set_query = blueprint.input(SetQuery, location="query", arg_name="query")


@blueprint.post("/selections")
@blueprint.input(NewSelection, arg_name="body")
@blueprint.output(Selection, 201)
def select(body: NewSelection) -> dict[str, str]:
    """Name some pictures, so that an address can refer to them. The last 16 selections are kept."""
    selection = secrets.token_hex(8)
    with _selecting:
        current_app.extensions["selections"][selection] = {
            PictureId(each.picture): each.boxes for each in body.pictures
        }
    return {"id": selection}


@blueprint.get("/searches/<search>/matches")
@set_query
@blueprint.output(Counts)
def count(search: str, query: SetQuery) -> dict[str, int]:
    """Count exactly what an export would hold."""
    found = site().collection.open_search(search)
    if not query.selection:
        return dict(zip(("pictures", "files"), found.count_matches(query.scope(found)), strict=True))
    hits = query.hits(found)
    return {"pictures": len({hit.picture for hit in hits}), "files": len(hits)}


@blueprint.get("/searches/<search>/export")
@blueprint.input(ExportQuery, location="query", arg_name="query")
@blueprint.doc(responses=file_response(*TYPES.values()))
def export(search: str, query: ExportQuery) -> Response:
    """Download every file that is marked yes or lies above the line, copies included."""
    collection = site().collection
    found = collection.open_search(search)
    chunks = exports.chunks(collection.db, query.hits(found), query.format)
    return download(chunks, found.name or found.text or "matches", query.format)


@blueprint.post("/searches/<search>/folder")
@set_query
@blueprint.input(NewFolder, arg_name="body")
@blueprint.output(Gathered, 201)
def gather(search: str, query: SetQuery, body: NewFolder) -> dict[str, Any]:
    """Copy or link the same files into a folder. It is always inside the collection."""
    collection, name = site().collection, checked_text(body.name, "A folder's name")
    if name.startswith(".") or set(name) & set("/\\:"):
        raise InvalidInput("A folder's name cannot start with a dot, or hold a slash or a colon.")
    hits, folder = (
        query.hits(collection.open_search(search)),
        collection.db.directory.resolve() / EXPORTS / name,
    )
    files, missing = exports.gather(collection.db, hits, folder, body.link)
    return {"path": str(folder), "files": files, "missing": len(missing)}


@blueprint.post("/searches/<search>/label")
@set_query
@blueprint.input(Labelling, arg_name="body")
@blueprint.output(Labelled)
def label(search: str, query: SetQuery, body: Labelling) -> dict[str, str]:
    """Make a search's marks, and optionally its matches, answers for a label, as one step."""
    found, labelling = site().collection.open_search(search), site().collection.labelling()
    if body.matches:
        site().collection.label_hits(found, query.hits(found), body.label)
    else:
        labelling.add_from_search(found, body.label)
    return {"label": labelling.spelling(body.label)}
