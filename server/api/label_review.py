"""Looking over a label's predictions and answers."""

from collections.abc import Callable
from typing import Any, Literal

from apiflask import APIBlueprint
from pydantic import Field

from cbir.images import PictureId
from cbir.ranking.hits import Hit
from server.api.label_shapes import Answered, OneLabel, Predicted, Scoped, answered, labelling, predicted
from server.api.shapes import (
    LISTED_AS,
    PAGE,
    Card,
    Count,
    Digest,
    Fractions,
    Input,
    Offset,
    Output,
)
from server.site import site

blueprint = APIBlueprint("label_review", __name__, url_prefix="/api/labels")


class Paged(Scoped):
    offset: Offset = 0
    n: Count = PAGE

    @property
    def depth(self) -> int:
        """Enough to tell whether there are more."""
        return self.offset + self.n + 1

    def page[T](self, name: str, found: list[T], shown: Callable[[T], dict[str, Any]]) -> dict[str, Any]:
        return {name: list(map(shown, found[self.offset :][: self.n])), "more": len(found) >= self.depth}


class PageQuery(Paged, OneLabel):
    pass


class AnswersQuery(PageQuery):
    verdict: Literal["yes", "no", "skip"] = "yes"


class DoubtsQuery(Paged):
    label: str = Field("", description="Only this label's answers.")


class UnsettledQuery(Paged):
    only: str = Field("", description="As for an export of this label alone.")


class PictureQuery(Input):
    picture: Digest


class Predictions(Output):
    results: list[Predicted]
    more: bool


class Answers(Output):
    marks: list[Answered] = Field(description="The latest first.")
    more: bool


class Doubt(Answered):
    doubt: float = Field(description="From 0 to 1: how strongly the other answers speak against it.")


class Doubts(Output):
    marks: list[Doubt] = Field(description="The most doubtful first.")
    more: bool


class UnsettledPicture(Card):
    labels: list[str] = Field(description="It may show more of these than is boxed.")


class Unsettled(Output):
    results: list[UnsettledPicture]
    more: bool
    count: int = Field(description="How many there are in all.")


class Detection(Output):
    label: str
    box: Fractions
    score: float


class Annotations(Output):
    answers: list[Answered]
    proposals: list[Detection] = Field(description="What it is predicted to show, answered or not.")
    complete: bool = Field(description="Every label has a no, or a yes with all its boxes.")


def _results(hits: list[Hit], query: PageQuery) -> dict[str, Any]:
    label = labelling().spelling(query.label)
    return query.page("results", hits, lambda hit: predicted(label, hit))


@blueprint.get("/answers")
@blueprint.input(AnswersQuery, location="query", arg_name="query")
@blueprint.output(Answers)
def answers(query: AnswersQuery) -> dict[str, Any]:
    """Page through a label's answers of one kind."""
    label, every = labelling().spelling(query.label), labelling().answers(query.label, query.scope())
    found = [each for each in reversed(every) if each.verdict in LISTED_AS[query.verdict]]
    return query.page("marks", found, lambda each: answered(label, each))


@blueprint.get("/predictions")
@blueprint.input(PageQuery, location="query", arg_name="query")
@blueprint.output(Predictions)
def predictions(query: PageQuery) -> dict[str, Any]:
    """Page through the unanswered pictures, the most likely to have a label first."""
    return _results(labelling().predictions(query.label, query.depth, query.scope()), query)


@blueprint.get("/suggestions")
@blueprint.input(PageQuery, location="query", arg_name="query")
@blueprint.output(Predictions)
def suggestions(query: PageQuery) -> dict[str, Any]:
    """Page through pictures that fit a label's words, to choose examples from (standard preset)."""
    scope = query.scope()
    search = site().collection.search(
        text=labelling().description(query.label) or labelling().spelling(query.label)
    )
    try:
        return _results(search.results(query.depth, scope), query)
    finally:
        search.delete()


@blueprint.get("/doubts")
@blueprint.input(DoubtsQuery, location="query", arg_name="query")
@blueprint.output(Doubts)
def doubts(query: DoubtsQuery) -> dict[str, Any]:
    """Page through the answers most likely to be wrong."""
    found = labelling().doubts(query.depth, query.scope(), query.label or None)
    return query.page("marks", found, lambda each: answered(each.label, each))


@blueprint.get("/unsettled")
@blueprint.input(UnsettledQuery, location="query", arg_name="query")
@blueprint.output(Unsettled)
def unsettled(query: UnsettledQuery) -> dict[str, Any]:
    """Page through the answered pictures that a training set would leave out."""
    chosen = site().collection.labelling([labelling().spelling(query.only)] if query.only else None)
    found = chosen.unsettled(query.scope())
    return {**query.page("results", found, vars), "count": len(found)}


@blueprint.get("/picture")
@blueprint.input(PictureQuery, location="query", arg_name="query")
@blueprint.output(Annotations)
def picture(query: PictureQuery) -> dict[str, Any]:
    """Get all that was said of a picture, and the objects proposed in it."""
    every, image = labelling(), PictureId(query.picture)
    said = {label: every.answer_to(image, label) for label in every.labels}
    return {
        "answers": [answered(label, mark) for label, mark in said.items() if mark.verdict != "cleared"],
        "proposals": every.proposals(image),
        "complete": bool(said) and all(mark.settled for mark in said.values()),
    }
