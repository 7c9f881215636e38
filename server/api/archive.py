"""What files say of themselves: counts by date, place and so on; filters in words; and video."""

import os
from collections.abc import Iterator
from typing import Any, Literal

from apiflask import APIBlueprint
from flask import Response, request
from pydantic import Field

from cbir.browsing.phrases import understand
from cbir.core.errors import InvalidInput, NotFound, UnreadableImage
from cbir.core.moments import time_of
from cbir.core.text import MAX_LENGTH, checked_text
from cbir.decoding.unplaced import TYPES, Unplaced
from cbir.images import PictureId
from cbir.storage import files, listings
from server.api.shapes import Card, Count, Filters, Input, Name, Narrowed, Output, file_response
from server.site import site

blueprint = APIBlueprint("archive", __name__, url_prefix="/api")
_PART = 4_000_000
"""The most bytes in answer to one range, so that a paused player holds no thread."""


class CountsQuery(Narrowed):
    by: Literal["taken", "place", "keyword", "camera", "kind"]
    containing: str = Field("", max_length=MAX_LENGTH, description="Only values with this in them.")
    n: Count = 100


class Counted(Output):
    value: str
    files: int


class Counts(Output):
    counts: list[Counted] = Field(description="The commonest first; or every month, the latest first.")


class Words(Input):
    text: Name


class Understood(Output):
    text: str | None = Field(description="What is left to search for.")
    filters: Filters


class Frames(Output):
    frames: list[Card]


@blueprint.get("/counts")
@blueprint.input(CountsQuery, location="query", arg_name="query")
@blueprint.output(Counts)
def counts(query: CountsQuery) -> dict[str, Any]:
    """Count the files that pass the filters, by month, place, keyword, camera or kind."""
    only = site().collection.file_filter(query.scope())
    return {"counts": site().catalogue.counts(query.by, only, query.n, query.containing)}


@blueprint.get("/words")
@blueprint.input(Words, location="query", arg_name="query")
@blueprint.output(Understood)
def words(query: Words) -> dict[str, Any]:
    """Part a query into words and filters, as a new search would."""
    text, filters = understand(site().collection.db, checked_text(query.text, "A text query"))
    return {"text": text, "filters": filters}


def _video(picture: str) -> str:
    """An unchanged video that holds it. What lies at another's path now may never have been indexed."""
    db, found = site().collection.db, site().collection.images.find(PictureId(picture))
    for path in (file.path for file in files.holding(db, [found]).get(found, [])):
        if time_of(path) is not None and files.picture_at(db, path) == found:
            return path
    raise NotFound("No video holds that picture, or its file has changed.")


@blueprint.get("/pictures/<picture>/frames")
@blueprint.output(Frames)
def frames(picture: str) -> dict[str, Any]:
    """List the indexed frames of the video that a picture is from."""
    return {"frames": listings.frames(site().collection.db, _video(picture))}


@blueprint.get("/pictures/<picture>/video")
@blueprint.doc(responses=file_response(*TYPES.values()))
def video(picture: str) -> Response:
    """Get the video that a picture is from, or a range of it, with its metadata blanked."""
    if not os.path.isfile(path := _video(picture)):
        raise NotFound("That video's file is out of reach; is its drive there?")
    try:
        file = open(path, "rb")  # noqa: SIM115
        playable = Unplaced(file)
    except (OSError, ValueError) as error:
        raise UnreadableImage("That video cannot be read just now.") from error
    if not playable.type:
        file.close()
        raise InvalidInput("Browsers play only MP4, MOV, WebM and Matroska.")
    asked = request.range and request.range.range_for_length(playable.length)
    start, end = (asked[0], min(asked[1], asked[0] + _PART)) if asked else (0, playable.length)

    def parts() -> Iterator[bytes]:
        yield from (playable.read(at, min(at + _PART, end)) for at in range(start, end, _PART))

    response = Response(parts(), 206 if asked else 200, {"Accept-Ranges": "bytes"}, playable.type)
    response.content_length = end - start
    if asked:
        response.content_range.set(start, end, playable.length)
    response.call_on_close(file.close)
    return response
