"""Searches and their marks."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

from apiflask import APIBlueprint, EmptySchema
from pydantic import Field

from cbir.errors import InvalidInput
from cbir.images import PictureId
from cbir.searching.search import Search
from server.api.rounds import (
    Emphasis,
    Filtered,
    Results,
    ResultsQuery,
    Round,
    RoundQuery,
    Summary,
    results_of,
    round_of,
    summary_of,
)
from server.api.shapes import (
    PAGE,
    Card,
    Count,
    Digest,
    Fractions,
    Input,
    Marked,
    Name,
    Offset,
    Output,
    Upload,
)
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


class NewMark(Example):
    verdict: Literal["yes", "no", "skip", "clear", "example"] = Field(
        description="An example is a yes whose box is also looked at closely, by a run of the model."
    )


class MarksQuery(Filtered):
    verdict: Literal["yes", "no", "skip"] = "yes"
    offset: Offset = 0
    n: Count = PAGE


class Marks(Output):
    marks: list[Marked] = Field(description="The latest first.")
    more: bool


class Listed(Summary):
    covers: list[Card]


class Searches(Output):
    saved: list[Listed]
    recent: list[Listed]


class Undone(Round):
    changed: list[Marked] = Field(description="The picture whose mark changed, as it is now; or nothing.")


def _open(search: str, query: RoundQuery) -> Search:
    """Fails on a bad filter, before anything is changed."""
    query.scope(opened := site().collection.open_search(search))
    return opened


def _listed(search: Search) -> dict[str, Any]:
    marks = search.marks()
    covers = [mark for mark in marks if mark.verdict in ("example", "yes")][:3]
    return {**summary_of(search, marks, marks), "covers": covers}


@contextmanager
def _keeping_a_query(search: Search) -> Iterator[None]:
    """Rolls back a change that would leave nothing to search for."""
    db = site().collection.db
    with db.transaction():
        yield
        if not search.text and all(mark.verdict in ("no", "skip") for mark in search.marks()):
            raise InvalidInput("That is the only example, and a search needs one. Mark another yes first.")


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
    return round_of(_open(search, query), query)


@blueprint.patch("/<search>")
@round_query
@blueprint.input(Changes, arg_name="body")
@blueprint.output(Round)
def change(search: str, query: RoundQuery, body: Changes) -> dict[str, Any]:
    """Save a search and its filters under a name, or choose what matters most. The rest stays."""
    opened = _open(search, query)
    if "name" in body.model_fields_set:
        opened.name, opened.scope = body.name, query.scope(opened)
    if "emphasis" in body.model_fields_set:
        opened.emphasis = body.emphasis
    return round_of(opened, query)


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


@blueprint.get("/<search>/marks")
@blueprint.input(MarksQuery, location="query", arg_name="query")
@blueprint.output(Marks)
def marks(search: str, query: MarksQuery) -> dict[str, Any]:
    """Page through the pictures with one verdict. Examples count as yes."""
    wanted = ("yes", "example") if query.verdict == "yes" else (query.verdict,)
    opened = site().collection.open_search(search)
    every = opened.marks(query.scope(opened))
    found = [each for each in reversed(every) if each.verdict in wanted][query.offset :]
    return {"marks": found[: query.n], "more": len(found) > query.n}


@blueprint.post("/<search>/marks")
@round_query
@blueprint.input(NewMark, arg_name="body")
@blueprint.output(Round)
def mark(search: str, query: RoundQuery, body: NewMark) -> dict[str, Any]:
    """Mark a picture, learn, rank and choose questions: one round of feedback."""
    opened, picture = _open(search, query), PictureId(body.picture)
    if body.verdict == "example":
        opened.add_example(picture, body.box)
    elif body.verdict == "yes":
        opened.mark(picture, True, body.box)
    else:
        with _keeping_a_query(opened):
            if body.verdict == "no":
                opened.mark(picture, False, body.box)
            else:
                (opened.skip if body.verdict == "skip" else opened.unmark)(picture)
    return round_of(opened, query)


@blueprint.post("/<search>/uploads")
@round_query
@blueprint.input(Upload, location="files", arg_name="form")
@blueprint.output(Round)
def add_upload(search: str, query: RoundQuery, form: Upload) -> dict[str, Any]:
    """Add an image file as one more example."""
    opened = _open(search, query)
    opened.add_example(form.image.read(), form.part)
    return round_of(opened, query)


@blueprint.post("/<search>/undo")
@round_query
@blueprint.output(Undone)
def undo(search: str, query: RoundQuery) -> dict[str, Any]:
    """Take back the last change to the marks."""
    opened = _open(search, query)
    before = opened.marks()
    # The first example is where the search began: there is nothing before it to go back to.
    with suppress(InvalidInput), _keeping_a_query(opened):
        opened.undo()
    after = opened.marks()
    gone: dict[str, Any] = {
        each.picture: {**vars(each), "verdict": "clear", "box": None, "boxes": []}
        for each in {*before} - {*after}
    }
    changed = gone | {each.picture: vars(each) for each in {*after} - {*before}}
    return {**round_of(opened, query), "changed": list(changed.values())}
