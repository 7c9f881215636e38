"""Imports labels from uploaded files. A set arrives in pieces, so it may be larger than one request."""

from typing import Any, Literal

from apiflask import APIBlueprint, EmptySchema
from apiflask.fields import UploadFile
from pydantic import Field

from cbir.core.errors import InvalidInput
from cbir.datasets.unpacking import MAX_UNPACKED, MAX_UNPACKED_FILES
from cbir.label_import import FORMATS, import_labels
from server.api.shapes import InFolder, Input, Output, Path, Text
from server.site import site

blueprint = APIBlueprint("label_imports", __name__, url_prefix="/api/labels/imports")
_NOTES = 200


class Started(Output):
    id: str
    max_bytes: int = Field(description="The files may hold this much in all.")
    max_files: int


class Pieces(Input):
    files: list[UploadFile] = Field(
        description="Each is named by its path in the set, and is added to the end of the file of that path."
    )


class Options(InFolder):
    folder: str = Field("", max_length=16_384, description="The `key` of the folder where names start.")
    format: Literal[*FORMATS] | None = Field(None, description="By default it is recognised.")  # type: ignore[valid-type]
    encoding: Text = Field("", description="A CSV's, if not UTF-8, UTF-16 or Windows-1252.")
    complete: bool | None = Field(None, description="Its pictures show no more of its labels than it lists.")
    replace: bool = Field(False, description="Withdraw the answers to its labels that it does not list.")
    dry_run: bool = Field(False, description="Report what would change, and change nothing.")


class Imported(Output):
    labels: list[str]
    boxes: int
    answers: int = Field(description="How many were added, changed or withdrawn.")
    added: int
    changed: int
    withdrawn: int
    noes: int = Field(description="How many of the added and changed answers are a no.")
    unchanged: int
    unlisted: int = Field(description="How many earlier answers to its labels it does not list.")
    predictions: int = Field(description="How many predictions were left out.")
    ignored: list[Path] = Field(description=f"What else was left out, and why; up to {_NOTES} lines.")
    total_ignored: int


@blueprint.post("")
@blueprint.output(Started, 201)
def start() -> dict[str, Any]:
    """Start an import, to which files can then be uploaded."""
    key = site().uploaded_sets.start()
    return {"id": key, "max_bytes": MAX_UNPACKED, "max_files": MAX_UNPACKED_FILES}


@blueprint.post("/<key>/uploads")
@blueprint.input(Pieces, location="files", arg_name="form")
@blueprint.output(EmptySchema, 204)
def upload(key: str, form: Pieces) -> str:
    """Add files, or further pieces of them, to an import."""
    with site().uploaded_sets.using(key) as unpacked:
        for file in form.files:
            unpacked.append(file.filename or "", file.stream)
    return ""


@blueprint.post("/<key>")
@blueprint.input(Options, arg_name="body")
@blueprint.output(Imported)
def run(key: str, body: Options) -> dict[str, Any]:
    """Import the uploaded file, folder or zip file as one step, or report what that would change."""
    options = body.model_dump(include={"format", "complete", "replace", "dry_run"})
    with site().uploaded_sets.using(key) as unpacked:
        if not any(unpacked.folder.iterdir()):
            raise InvalidInput("No file has been uploaded to this import.")
        done = import_labels(
            site().collection, unpacked, body.within, encoding=body.encoding or None, **options
        )
    return {**done._asdict(), "ignored": done.ignored[:_NOTES], "total_ignored": len(done.ignored)}


@blueprint.delete("/<key>")
@blueprint.output(EmptySchema, 204)
def drop(key: str) -> str:
    """Delete an import's files from the server. Answers that it gave stay."""
    site().uploaded_sets.drop(key)
    return ""
