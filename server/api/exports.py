"""Downloads, streamed as they are made."""

import re
from collections.abc import Iterator
from typing import Literal
from urllib.parse import quote

from apiflask import APIBlueprint
from flask import Response
from pydantic import Field

from cbir import label_export
from cbir.searching import exports
from server.api.rounds import Filtered
from server.api.shapes import Input, file_response
from server.site import site

blueprint = APIBlueprint("exports", __name__, url_prefix="/api")
_TYPES = {"csv": "text/csv", "json": "application/json", "zip": "application/zip"}


class MatchesQuery(Filtered):
    format: Literal["csv", "json", "zip"] = "csv"


class LabelsQuery(Input):
    format: Literal["csv", "coco"] = "csv"
    predictions: bool = Field(True, description="Whether to add predictions to the answers.")


@blueprint.get("/searches/<search>/export")
@blueprint.input(MatchesQuery, location="query", arg_name="query")
@blueprint.doc(responses=file_response(*_TYPES.values()))
def matches(search: str, query: MatchesQuery) -> Response:
    """Download every file that is marked yes or is a likely match, copies included."""
    collection = site().collection
    opened = collection.open_search(search)
    hits = opened.matches(query.scope(opened))
    if query.format == "zip":
        chunks = exports.matches_zip(collection.db, hits)
    else:
        chunks = (exports.matches_csv if query.format == "csv" else exports.matches_json)(hits)
    return _download(chunks, opened.name or opened.text or "matches", query.format)


@blueprint.get("/labels/export")
@blueprint.input(LabelsQuery, location="query", arg_name="query")
@blueprint.doc(responses=file_response(_TYPES["csv"], _TYPES["json"]))
def labels(query: LabelsQuery) -> Response:
    """Download every label's answers and, apart from them, its predictions."""
    chunks = label_export.FORMATS[query.format](site().collection, query.predictions)
    return _download(chunks, "labels", "csv" if query.format == "csv" else "json")


def _download(chunks: Iterator[bytes], name: str, extension: str) -> Response:
    stem = re.sub(r"[^\w ]+", "-", name).strip("- ")[:60] or "matches"
    disposition = f"attachment; filename*=UTF-8''{quote(stem)}.{extension}"
    return Response(chunks, mimetype=_TYPES[extension], headers={"Content-Disposition": disposition})
