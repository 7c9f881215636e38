"""Searches: starting, listing, changing and paging through them."""

from typing import Any

from apiflask import APIBlueprint, EmptySchema
from pydantic import Field

from cbir.core.errors import InvalidInput
from cbir.images import PictureId
from cbir.searching.search import Search
from server.api.rounds import (
    Emphasis,
    Results,
    ResultsQuery,
    Round,
    RoundQuery,
    Summary,
    opened,
    results_of,
    round_of,
    summary_of,
)
from server.api.shapes import Card, Digest, Fractions, Input, Name, Output, Upload
from server.site import site

blueprint = APIBlueprint("searches", __name__, url_prefix="/api/searches")
round_query = blueprint.input(RoundQuery, location="query", arg_name="query")
_RECENT = 12


class Example(Input):
    picture: Digest
    box: Fractions | None = None


class NewSearch(Input):
    examples: list[Example] = Field([], max_length=100)
    text: Name | None = None


class Changes(Input):
    name: Name | None = Field(None, description="Null takes the name away.")
    emphasis: Emphasis = "subject"
    line: float | None = Field(None, description="Move the line to this score; 0 is where it starts.")
    top: int | None = Field(None, ge=0, le=100_000, description="Keep it where this many pictures match.")
    last: Digest | None = Field(None, description="The same, for as many as reach to this picture.")


class Listed(Summary):
    covers: list[Card]


class Searches(Output):
    saved: list[Listed]
    recent: list[Listed]


def _listed(search: Search) -> dict[str, Any]:
    covers = [mark for mark in search.marks() if mark.verdict in ("example", "yes")][:3]
    return {**summary_of(search), "covers": covers}


@blueprint.get("")
@blueprint.output(Searches)
def list_searches() -> dict[str, Any]:
    """List the named searches, and the latest of the others."""
    collection = site().collection
    return {
        "saved": [_listed(search) for search in collection.searches()],
        "recent": [_listed(search) for search in collection.searches(named=False, limit=_RECENT)],
    }


@blueprint.post("")
@round_query
@blueprint.input(NewSearch, arg_name="body")
@blueprint.output(Round, 201)
def start(query: RoundQuery, body: NewSearch) -> dict[str, Any]:
    """Start a search from pictures in the collection, words, or both."""
    query.scope()
    sources = [PictureId(example.picture) for example in body.examples]
    first_box = body.examples[0].box if sources else None
    search = site().collection.search(*sources[:1], box=first_box, text=body.text)
    try:
        for source, example in zip(sources[1:], body.examples[1:], strict=True):
            search.add_example(source, example.box)
    except BaseException:
        search.delete()
        raise
    return round_of(search, query)


@blueprint.post("/uploads")
@round_query
@blueprint.input(Upload, location="files", arg_name="form")
@blueprint.output(Round, 201)
def start_from_upload(query: RoundQuery, form: Upload) -> dict[str, Any]:
    """Start a search from an image file. The picture is kept with the search."""
    query.scope()
    return round_of(site().collection.search(form.image.read(), box=form.part), query)


@blueprint.get("/<search>")
@round_query
@blueprint.output(Round)
def show(search: str, query: RoundQuery) -> dict[str, Any]:
    """Get a search's results and questions, over the collection as it is now."""
    return round_of(opened(search, query), query)


@blueprint.patch("/<search>")
@round_query
@blueprint.input(Changes, arg_name="body")
@blueprint.output(Round)
def change(search: str, query: RoundQuery, body: Changes) -> dict[str, Any]:
    """Save a search and its filters under a name, choose what matters most, or move its line."""
    found = opened(search, query)
    if [body.line, body.top, body.last].count(None) < 2:
        raise InvalidInput("Give only one of line, top and last.")
    if "name" in body.model_fields_set:
        found.name, found.scope = body.name, query.scope(found)
    if "emphasis" in body.model_fields_set:
        found.emphasis = body.emphasis
    if body.top is not None:
        found.take_top(body.top)
    elif body.last is not None:
        found.take_through(PictureId(body.last), query.scope(found))
    elif body.line is not None:
        found.move_line(body.line)
    return round_of(found, query)


@blueprint.delete("/<search>")
@blueprint.output(EmptySchema, 204)
def delete(search: str) -> str:
    """Delete a search, with its marks and uploads."""
    site().collection.open_search(search).delete()
    return ""


@blueprint.get("/<search>/results")
@blueprint.input(ResultsQuery, location="query", arg_name="query")
@blueprint.output(Results)
def results(search: str, query: ResultsQuery) -> dict[str, Any]:
    """Page through the results."""
    return results_of(site().collection.open_search(search), query, query.offset, query.n)
