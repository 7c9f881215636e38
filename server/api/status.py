"""The state of the server and its collection."""

from typing import Any

from apiflask import APIBlueprint
from pydantic import Field

from cbir.features.describe import device_of
from cbir.storage import files, folders
from indexer.scan import unreachable
from server import limits
from server.api.shapes import Count, Input, Offset, Output, Path
from server.site import site

blueprint = APIBlueprint("status", __name__)


class Health(Output):
    status: str


class Progress(Output):
    stage: str
    done: int
    total: int = Field(description="0 while it is unknown.")
    unit: str = Field(description="What is counted, if not files: MB in a download.")
    rate: float = Field(description="So many a second.")
    seconds_left: float | None


class Status(Output):
    preset: str
    reads_text: bool
    device: str = Field(description="What runs the models: cpu or gpu; or why the GPU cannot.")
    images: int
    skipped: int
    generation: int = Field(description="Changes whenever the searchable files do.")
    indexing: Progress | None
    indexing_error: Path | None
    missing_model: str | None = Field(description="Why the classic preset stands in for another, if it does.")
    missing_folders: list[Path] = Field(description="Indexed folders that are missing or empty just now.")
    max_upload: int = Field(description="In bytes.")


class SkippedQuery(Input):
    offset: Offset = 0
    n: Count = 100


class SkippedFile(Output):
    path: Path
    reason: Path


class SkippedFiles(Output):
    total: int
    files: list[SkippedFile]


@blueprint.get("/health")
@blueprint.output(Health)
def health() -> dict[str, str]:
    """Tell that the server is up. It needs no token."""
    return {"status": "ok"}


@blueprint.get("/api/status")
@blueprint.output(Status)
def status() -> dict[str, Any]:
    """Describe the collection, and any indexing under way."""
    here = site()
    # Read first: when it says that indexing is over, the counts below are final.
    progress, preset = here.indexing.progress, here.collection.preset
    return {
        "preset": preset.name,
        "reads_text": preset.reads_text,
        "device": device_of(preset),
        "generation": here.collection.db.generation,
        "images": len(here.collection),
        "skipped": files.count_skipped(here.collection.db),
        "indexing": progress,
        "indexing_error": here.indexing.error,
        "missing_model": here.indexing.missing_model,
        "missing_folders": unreachable(here.collection.db, list(folders.known(here.collection.db))),
        "max_upload": limits.MAX_UPLOAD,
    }


@blueprint.get("/api/skipped")
@blueprint.input(SkippedQuery, location="query", arg_name="query")
@blueprint.output(SkippedFiles)
def skipped(query: SkippedQuery) -> dict[str, Any]:
    """List the files that could not be indexed, with the reasons."""
    found = site().collection.skipped()
    return {"total": len(found), "files": found[query.offset :][: query.n]}
