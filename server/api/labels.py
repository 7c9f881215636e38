"""Labels, questions and answers. A label's name may hold anything, so it is never in a URL's path."""

from typing import Any, Literal

from apiflask import APIBlueprint, EmptySchema
from pydantic import Field

from cbir.errors import NotFound
from cbir.images import PictureId
from cbir.labels.labelling import Labelling
from cbir.ranking.hits import Hit
from cbir.text import checked_text
from server.api.shapes import (
    PAGE,
    Count,
    Digest,
    Fractions,
    InFolder,
    Input,
    Marked,
    Match,
    Name,
    Offset,
    Output,
    Upload,
    match_of,
)
from server.site import site

blueprint = APIBlueprint("labels", __name__, url_prefix="/api/labels")


class Asking(InFolder):
    only: str = Field("", description="Ask about this label alone.")
    ask: bool = Field(True, description="Whether to choose the next question.")


class OneLabel(Input):
    label: Name


class NewLabel(OneLabel):
    search: str | None = Field(None, max_length=100, description="This search's marks become its answers.")


class Renaming(OneLabel):
    name: Name


class Answer(OneLabel):
    picture: Digest
    verdict: Literal["yes", "no", "skip", "clear"]
    box: Fractions | None = None


class LabelUpload(Upload, OneLabel):
    """An example from outside the collection."""


class PageQuery(OneLabel):
    offset: Offset = 0
    n: Count = PAGE


class PredictionsQuery(PageQuery, InFolder):
    pass


class AnswersQuery(PageQuery):
    verdict: Literal["yes", "no", "skip"] = "yes"


class Progress(Output):
    label: str
    yes: int
    no: int
    skipped: int
    predicted: int = Field(description="About how many pictures have the label.")


class Question(Match):
    label: str


class Labels(Output):
    labels: list[Progress]
    question: Question | None


class Named(Output):
    label: str = Field(description="The name as it is stored: on one line, with single spaces.")


class Names(Output):
    names: list[str]


class Predictions(Output):
    results: list[Match]
    more: bool


class Answers(Output):
    marks: list[Marked] = Field(description="The latest first.")
    more: bool


asking = blueprint.input(Asking, location="query", arg_name="query")


def _labelling() -> Labelling:
    return site().collection.labelling()


def _asked_about(query: Asking) -> Labelling:
    """Fails on a bad query, so call it before anything is changed."""
    _ = query.within
    if not query.only:
        return _labelling()
    if query.only not in _labelling().labels:
        raise NotFound(f"There is no label {query.only!r}.")
    return site().collection.labelling([query.only])


def _state(question: Hit | None = None) -> dict[str, Any]:
    return {"labels": _labelling().progress(), "question": match_of(question) if question else None}


def _question(query: Asking) -> Hit | None:
    if not (query.ask and site().catalogue.count()):
        return None
    return _labelling().question(query.within, query.only or None)


def _page(hits: list[Hit], query: PageQuery) -> dict[str, Any]:
    rest = hits[query.offset :]
    return {"results": [match_of(hit) for hit in rest[: query.n]], "more": len(rest) > query.n}


@blueprint.get("")
@asking
@blueprint.output(Labels)
def show(query: Asking) -> dict[str, Any]:
    """Get each label's progress, and the next question."""
    _asked_about(query)
    return _state(_question(query))


@blueprint.get("/names")
@blueprint.output(Names)
def names() -> dict[str, Any]:
    """List the labels. Unlike their progress, this needs no learning."""
    return {"names": _labelling().labels}


@blueprint.post("")
@blueprint.input(NewLabel, arg_name="body")
@blueprint.output(Named, 201)
def add(body: NewLabel) -> dict[str, Any]:
    """Make a label, unless it exists; optionally from a search."""
    if body.search is None:
        _labelling().add(body.label)
    else:
        _labelling().add_from_search(site().collection.open_search(body.search), body.label)
    return {"label": checked_text(body.label, "A label")}


@blueprint.patch("")
@blueprint.input(Renaming, arg_name="body")
@blueprint.output(Named)
def rename(body: Renaming) -> dict[str, Any]:
    """Rename a label."""
    _labelling().rename(body.label, body.name)
    return {"label": checked_text(body.name, "A label")}


@blueprint.delete("")
@blueprint.input(OneLabel, location="query", arg_name="query")
@blueprint.output(EmptySchema, 204)
def delete(query: OneLabel) -> str:
    """Delete a label and its answers."""
    _labelling().delete(query.label)
    return ""


@blueprint.post("/answers")
@asking
@blueprint.input(Answer, arg_name="body")
@blueprint.output(Labels)
def answer(query: Asking, body: Answer) -> dict[str, Any]:
    """Say whether a picture has a label, asked or not; learn; and get the next question."""
    _asked_about(query)
    labelling, picture = _labelling(), PictureId(body.picture)
    if body.verdict in ("yes", "no"):
        labelling.answer(picture, body.label, body.verdict == "yes", body.box)
    else:
        (labelling.skip if body.verdict == "skip" else labelling.clear)(picture, body.label)
    return _state(_question(query))


@blueprint.post("/uploads")
@blueprint.input(LabelUpload, location="files", arg_name="form")
@blueprint.output(Labels)
def upload(form: LabelUpload) -> dict[str, Any]:
    """Give an image file as an example of a label."""
    _labelling().answer(form.image.read(), form.label, True, form.part)
    return _state()


@blueprint.post("/undo")
@asking
@blueprint.output(Labels)
def undo(query: Asking) -> dict[str, Any]:
    """Take back the last answer; with `only`, the last one for that label."""
    _asked_about(query).undo()
    return _state(_question(query))


@blueprint.get("/answers")
@blueprint.input(AnswersQuery, location="query", arg_name="query")
@blueprint.output(Answers)
def answers(query: AnswersQuery) -> dict[str, Any]:
    """Page through a label's answers of one kind."""
    every = _labelling().answers(query.label)
    found = [each for each in reversed(every) if each.verdict == query.verdict][query.offset :]
    return {"marks": found[: query.n], "more": len(found) > query.n}


@blueprint.get("/predictions")
@blueprint.input(PredictionsQuery, location="query", arg_name="query")
@blueprint.output(Predictions)
def predictions(query: PredictionsQuery) -> dict[str, Any]:
    """Page through the unanswered pictures, the most likely to have a label first."""
    return _page(_labelling().predictions(query.label, query.offset + query.n + 1, query.within), query)


@blueprint.get("/suggestions")
@blueprint.input(PredictionsQuery, location="query", arg_name="query")
@blueprint.output(Predictions)
def suggestions(query: PredictionsQuery) -> dict[str, Any]:
    """Page through pictures that fit a label's name, to choose a first example from (standard preset)."""
    within = query.within
    search = site().collection.search(text=query.label)
    try:
        return _page(search.results(query.offset + query.n + 1, within), query)
    finally:
        search.delete()
