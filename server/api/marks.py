"""A search's marks: making them, listing them, and taking them back."""

from typing import Any, Literal

from apiflask import APIBlueprint
from pydantic import Field

from cbir.images import PictureId
from cbir.searching.marking import Said
from server.api.rounds import Filtered, Round, RoundQuery, opened, round_of, step_of
from server.api.shapes import (
    LISTED_AS,
    PAGE,
    Count,
    Input,
    Marked,
    Offset,
    Output,
    Retracing,
    Saying,
    Step,
    Upload,
)
from server.site import site

blueprint = APIBlueprint("marks", __name__, url_prefix="/api/searches/<search>")
round_query = blueprint.input(RoundQuery, location="query", arg_name="query")


class NewMark(Saying):
    verdict: Literal["yes", "no", "skip", "clear", "example"] = Field(
        description="An example is a yes whose box is also looked at closely, by a run of the model."
    )

    def said(self) -> Said:
        return Said(
            PictureId(self.picture), "cleared" if self.verdict == "clear" else self.verdict, self.all_boxes
        )


class RetraceQuery(RoundQuery, Retracing):
    pass


class NewMarks(Input):
    marks: list[NewMark] = Field(min_length=1)


class MarksQuery(Filtered):
    verdict: Literal["yes", "no", "skip"] = "yes"
    offset: Offset = 0
    n: Count = PAGE


class Marks(Output):
    marks: list[Marked] = Field(description="The latest first.")
    more: bool


class Retraced(Round):
    step: Step | None = Field(description="What was undone or redone; null if there was nothing.")
    changed: list[Marked] = Field(description="The pictures whose marks changed, as they are now.")


def _marked(search: str, query: RoundQuery, marks: list[NewMark]) -> dict[str, Any]:
    found = opened(search, query)
    found.mark_all([mark.said() for mark in marks], copies=query.fold == "near", keep_query=True)
    return round_of(found, query)


def _retraced(search: str, query: RetraceQuery, redo: bool) -> dict[str, Any]:
    found = opened(search, query)
    with site().collection.db.transaction():
        before = set(found.marks())
        if step := step_of(found, redo):
            (found.redo if redo else found.undo)(query.step)
        after = set(found.marks())
    cleared: dict[str, Any] = {"verdict": "clear", "box": None, "boxes": [], "refused": [], "settled": False}
    changed = {each.picture: vars(each) | cleared for each in before - after}
    changed |= {each.picture: vars(each) for each in after - before}
    return {**round_of(found, query), "step": step, "changed": list(changed.values())}


@blueprint.get("/marks")
@blueprint.input(MarksQuery, location="query", arg_name="query")
@blueprint.output(Marks)
def marks(search: str, query: MarksQuery) -> dict[str, Any]:
    """Page through the pictures with one verdict. Examples count as yes."""
    wanted = LISTED_AS[query.verdict]
    found = site().collection.open_search(search)
    every = [each for each in reversed(found.marks(query.scope(found))) if each.verdict in wanted][
        query.offset :
    ]
    return {"marks": every[: query.n], "more": len(every) > query.n}


@blueprint.post("/marks")
@round_query
@blueprint.input(NewMark, arg_name="body")
@blueprint.output(Round)
def mark(search: str, query: RoundQuery, body: NewMark) -> dict[str, Any]:
    """Mark a picture and the copies folded into it, learn, rank and choose questions: one round."""
    return _marked(search, query, [body])


@blueprint.post("/marks/batch")
@round_query
@blueprint.input(NewMarks, arg_name="body")
@blueprint.output(Round)
def mark_all(search: str, query: RoundQuery, body: NewMarks) -> dict[str, Any]:
    """Make several marks as one step."""
    return _marked(search, query, body.marks)


@blueprint.post("/uploads")
@round_query
@blueprint.input(Upload, location="files", arg_name="form")
@blueprint.output(Round)
def add_upload(search: str, query: RoundQuery, form: Upload) -> dict[str, Any]:
    """Add an image file as one more example."""
    found = opened(search, query)
    found.add_example(form.image.read(), form.part)
    return round_of(found, query)


@blueprint.post("/undo")
@blueprint.input(RetraceQuery, location="query", arg_name="query")
@blueprint.output(Retraced)
def undo(search: str, query: RetraceQuery) -> dict[str, Any]:
    """Take back the last step."""
    return _retraced(search, query, redo=False)


@blueprint.post("/redo")
@blueprint.input(RetraceQuery, location="query", arg_name="query")
@blueprint.output(Retraced)
def redo(search: str, query: RetraceQuery) -> dict[str, Any]:
    """Put back the step that was undone last."""
    return _retraced(search, query, redo=True)
