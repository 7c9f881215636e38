"""Labels, their questions, and giving answers."""

from typing import Any, Literal

from apiflask import APIBlueprint, EmptySchema
from pydantic import Field

from cbir.images import PictureId
from cbir.labels.answers import Said
from cbir.labels.labelling import Labelling
from cbir.ranking.scope import Scope
from cbir.storage.marks import Verdict
from server.api.label_shapes import Answered, OneLabel, Predicted, Scoped, answered, labelling, predicted
from server.api.shapes import (
    Digest,
    Input,
    Name,
    Output,
    Retracing,
    Saying,
    Step,
    Upload,
)
from server.site import site

blueprint = APIBlueprint("labels", __name__, url_prefix="/api/labels")


class Asking(Scoped):
    only: str = Field("", description="Ask about this label alone, and undo only its answers.")
    ask: bool = Field(True, description="Whether to choose the next question.")

    def checked(self) -> tuple[Labelling, Scope]:
        """The labels to undo among. Fails on a bad query, so call it before anything is changed."""
        chosen = [labelling().spelling(self.only)] if self.only else None
        return site().collection.labelling(chosen), self.scope()


class RetraceQuery(Asking, Retracing):
    pass


class NewLabel(OneLabel):
    describe: Name | None = Field(None, description="Words to learn from, in place of its name.")
    search: str | None = Field(None, max_length=100, description="This search's marks become its answers.")


class Renaming(OneLabel):
    name: Name


class Answer(Saying, OneLabel):
    verdict: Literal["yes", "no", "skip", "clear"]
    complete: bool | None = Field(None, description="The picture has no more of the label than these.")

    def said(self) -> Said:
        verdict: Verdict = "cleared" if self.verdict == "clear" else self.verdict
        return Said(PictureId(self.picture), self.label, verdict, self.all_boxes, self.complete)


class Batch(Input):
    answers: list[Answer] = Field([])
    complete: list[Digest] = Field([], description="Pictures that then show nothing more, of any label.")


class LabelUpload(Upload, OneLabel):
    """An example from outside the collection."""


class Progress(Output):
    label: str
    yes: int
    no: int
    skipped: int
    predicted: int = Field(description="About how many pictures have the label, by answer or prediction.")
    precision: float = Field(description="About what share of those are right; 0 while there are none.")
    recall: float = Field(
        description="About what share they are of all that have it; 0 while there are none."
    )


class Question(Predicted):
    label: str


class LabelStep(Step):
    first: Answered


class Labels(Output):
    labels: list[Progress]
    question: Question | None
    undo: LabelStep | None = Field(description="What undo would take back.")
    redo: LabelStep | None
    changed: list[Answered] = Field(description="What now holds where the request changed it; up to 500.")


class Named(Output):
    label: str = Field(description="The name as it is stored: on one line, with single spaces.")


class Described(Output):
    description: str | None = Field(description="Null unless it has other words than its name.")


class Names(Output):
    names: list[str]


asking = blueprint.input(Asking, location="query", arg_name="query")


def _state(query: Asking, changed: list[tuple[str, str]] | None = None) -> dict[str, Any]:
    """changed: labels and pictures."""
    (chosen, scope), every = query.checked(), labelling()
    question = every.question(scope, query.only or None) if query.ask and len(site().collection) else None
    return {
        "labels": every.progress(scope),
        "question": question and predicted(question.label, question),
        "undo": _step(chosen, redo=False),
        "redo": _step(chosen, redo=True),
        "changed": [
            answered(every.spelling(label), every.answer_to(PictureId(picture), label))
            for label, picture in changed or []
        ],
    }


def _step(chosen: Labelling, redo: bool) -> dict[str, Any] | None:
    step = chosen.next_step(redo, shown=1)
    return step and {**step._asdict(), "first": answered(*step.answers[0])}


def _touched(chosen: Labelling, redo: bool = False) -> list[tuple[str, str]]:
    step = chosen.next_step(redo)
    return [(label, mark.picture) for label, mark in step.answers] if step else []


@blueprint.get("")
@asking
@blueprint.output(Labels)
def show(query: Asking) -> dict[str, Any]:
    """Get each label's progress, and the next question."""
    return _state(query)


@blueprint.get("/names")
@blueprint.output(Names)
def names() -> dict[str, Any]:
    """List the labels. Unlike their progress, this needs no learning."""
    return {"names": labelling().labels}


@blueprint.get("/description")
@blueprint.input(OneLabel, location="query", arg_name="query")
@blueprint.output(Described)
def description(query: OneLabel) -> dict[str, Any]:
    """Get the words that a label learns from."""
    return {"description": labelling().description(query.label)}


@blueprint.post("")
@blueprint.input(NewLabel, arg_name="body")
@blueprint.output(Named, 201)
def add(body: NewLabel) -> dict[str, Any]:
    """Make a label, unless it exists; optionally from a search, or with a description."""
    with site().collection.db.transaction():
        if body.search is not None:
            labelling().add_from_search(site().collection.open_search(body.search), body.label)
        labelling().add(body.label, describe=body.describe)
    return {"label": labelling().spelling(body.label)}


@blueprint.patch("")
@blueprint.input(Renaming, arg_name="body")
@blueprint.output(Named)
def rename(body: Renaming) -> dict[str, Any]:
    """Rename a label."""
    labelling().rename(body.label, body.name)
    return {"label": labelling().spelling(body.name)}


@blueprint.delete("")
@blueprint.input(OneLabel, location="query", arg_name="query")
@blueprint.output(EmptySchema, 204)
def delete(query: OneLabel) -> str:
    """Delete a label and its answers."""
    labelling().delete(query.label)
    return ""


@blueprint.post("/answers")
@asking
@blueprint.input(Answer, arg_name="body")
@blueprint.output(Labels)
def answer(query: Asking, body: Answer) -> dict[str, Any]:
    """Say whether a picture has a label, asked or not; learn; and get the next question."""
    return _answer(query, Batch(answers=[body], complete=[]))


@blueprint.post("/batch")
@asking
@blueprint.input(Batch, arg_name="body")
@blueprint.output(Labels)
def batch(query: Asking, body: Batch) -> dict[str, Any]:
    """Give many answers, and mark pictures as complete, in one step."""
    return _answer(query, body)


def _answer(query: Asking, body: Batch) -> dict[str, Any]:
    query.checked()
    before = labelling().version()
    labelling().answer_all([each.said() for each in body.answers], map(PictureId, body.complete))
    return _state(query, _touched(labelling()) if labelling().version() != before else [])


@blueprint.post("/uploads")
@blueprint.input(LabelUpload, location="files", arg_name="form")
@blueprint.output(Labels)
def upload(form: LabelUpload) -> dict[str, Any]:
    """Give an image file as an example of a label."""
    labelling().answer(form.image.read(), form.label, True, form.part)
    return _state(Asking.model_validate({"ask": False}), _touched(labelling()))


@blueprint.post("/undo")
@blueprint.input(RetraceQuery, location="query", arg_name="query")
@blueprint.output(Labels)
def undo(query: RetraceQuery) -> dict[str, Any]:
    """Take back the last step: an answer, a batch or an import."""
    return _retraced(query, redo=False)


@blueprint.post("/redo")
@blueprint.input(RetraceQuery, location="query", arg_name="query")
@blueprint.output(Labels)
def redo(query: RetraceQuery) -> dict[str, Any]:
    """Put back the step that was last undone."""
    return _retraced(query, redo=True)


def _retraced(query: RetraceQuery, redo: bool) -> dict[str, Any]:
    chosen, _ = query.checked()
    with site().collection.db.transaction():
        touched = _touched(chosen, redo)
        (chosen.redo if redo else chosen.undo)(query.step)
    return _state(query, touched)
