"""The labels' exports."""

from itertools import chain
from typing import Any, Literal

from apiflask import APIBlueprint
from flask import Response
from pydantic import Field

from cbir.datasets.archives import zip_chunks
from cbir.label_export import Export
from server.api.downloads import download
from server.api.label_shapes import Scoped
from server.api.shapes import Output, Path, file_response
from server.site import site

blueprint = APIBlueprint("label_files", __name__, url_prefix="/api/labels")


class ExportQuery(Scoped):
    format: Literal["csv", "coco", "yolo", "voc"] = "csv"
    only: str = Field("", description="Export this label alone.")
    predictions: bool | None = Field(None, description="Add predictions. By default only a CSV does.")
    split: float = Field(0, ge=0, lt=1, description="The share to set aside for validation.")
    complete_only: bool = Field(False, description="Take only settled pictures, even with predictions.")
    with_pictures: bool = Field(False, description="Make COCO a zip with the pictures, as YOLO and VOC are.")

    def export(self) -> Export:
        return Export(
            site().collection,
            self.format,
            labels=[self.only] if self.only else None,
            within=self.scope(),
            **self.model_dump(include={"predictions", "split", "complete_only", "with_pictures"}),
        )


class Report(Output):
    pictures: int
    boxes: int
    validation: int = Field(description="How many of the pictures are set aside.")
    partial: int = Field(description="How many are in only by their predictions.")
    unsettled: int = Field(description="How many are left out, as they may show more than is boxed.")
    misread: list[Path] = Field(description="Files of a lone COCO file that a plain reader gets wrong.")
    gone: list[Path] = Field(description="Answered files that have since gone or changed.")
    unboxed: list[Path] = Field(description="Files left out, for a yes that has no box.")
    unboxed_labels: list[str] = Field(description="Labels left out, as they have no box at all.")


@blueprint.get("/export")
@blueprint.input(ExportQuery, location="query", arg_name="query")
@blueprint.doc(responses=file_response("text/csv", "application/json", "application/zip"))
def export(query: ExportQuery) -> Response:
    """Download the answers as CSV, or a training set."""
    made = query.export()
    if not made.is_folder:
        return download(made.chunks(), "labels", "csv" if query.format == "csv" else "json")
    notes = "\n".join(made.report.notes()).encode(errors="backslashreplace")
    files = chain(made.files(), [("not-included.txt", notes)] if notes else [])
    return download(zip_chunks(files), f"labels {query.format}", "zip")


@blueprint.get("/export/report")
@blueprint.input(ExportQuery, location="query", arg_name="query")
@blueprint.output(Report)
def report(query: ExportQuery) -> dict[str, Any]:
    """Tell what the same export would hold, and what it would leave out."""
    return query.export().report._asdict()
