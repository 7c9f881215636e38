"""The report on duplicates."""

from concurrent import futures
from typing import Any

from apiflask import APIBlueprint
from pydantic import Field

from cbir.duplicates.groups import Kind, totals
from server.api.shapes import Card, Count, InFolder, Offset, Output, Path
from server.names import path_of
from server.site import site

blueprint = APIBlueprint("duplicates", __name__, url_prefix="/api/duplicates")


class DuplicatesQuery(InFolder):
    against: str = Field(
        "", max_length=16_384, description="A folder's `key`: only groups with files in both."
    )
    kind: Kind | None = None
    fresh: bool = Field(True, description="Look again if files have changed. Turn it off to wait or to page.")
    wait: float = Field(5, ge=0, le=5, description="The most seconds to wait for the report.")
    offset: Offset = 0
    n: Count = 50


class Copy(Card):
    size: int = Field(description="In bytes.")
    taken: str | None
    camera: str | None


class DuplicateGroup(Output):
    kind: Kind
    files: list[Copy]
    best: Path | None = Field(
        description="The original, which is listed first; null if the files do not show one."
    )
    spare: int = Field(description="The bytes that all but the first file take.")


class Total(Output):
    kind: Kind
    groups: int
    others: int = Field(description="Files, apart from the first of each group.")
    spare: int


class Report(Output):
    ready: bool = Field(description="If not, ask again.")
    done: int
    total: int = Field(description="How many pairs there are to compare; 0 while it is unknown.")
    totals: list[Total]
    groups: list[DuplicateGroup]
    more: bool


@blueprint.get("")
@blueprint.input(DuplicatesQuery, location="query", arg_name="query")
@blueprint.output(Report)
def duplicates(query: DuplicatesQuery) -> dict[str, Any]:
    """List the groups of duplicates. It deletes nothing."""
    against = site().catalogue.check(path_of(query.against)) if query.against else None
    sweep = site().sweeps.get(query.within, against, query.fresh)
    ready = bool(futures.wait([sweep.groups], query.wait).done)
    groups = sweep.groups.result() if ready else []
    chosen = [each for each in groups if query.kind in (None, each.kind)][query.offset :]
    return {
        "ready": ready,
        "done": sweep.done,
        "total": sweep.total,
        "totals": totals(groups),
        "groups": [{**each._asdict(), "files": each.entries} for each in chosen[: query.n]],
        "more": len(chosen) > query.n,
    }
