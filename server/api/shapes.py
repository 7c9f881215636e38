"""The pieces that requests and answers are made of."""

from typing import Annotated, Any, Literal

from apiflask.fields import UploadFile
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from cbir.core.boxes import Box, checked_box
from cbir.core.moments import time_of
from cbir.core.text import MAX_LENGTH
from cbir.features.outline import Region, Thing
from cbir.ranking.hits import Hit
from cbir.ranking.scope import FACTS, Scope
from server.names import path_of, readable
from server.site import site

PAGE = 60
Count = Annotated[int, Field(ge=0, le=500, description="How many to return.")]
Offset = Annotated[int, Field(ge=0, le=100_000, description="How many to pass over.")]
Digest = Annotated[str, Field(pattern="^[0-9a-f]{24}$", description="Names a picture by its pixels.")]
Name = Annotated[str, Field(min_length=1, max_length=MAX_LENGTH)]
Text = Annotated[str, Field(max_length=MAX_LENGTH)]
Path = Annotated[str, BeforeValidator(readable), Field(description="For showing; it may lose odd bytes.")]
Fractions = Annotated[
    list[Annotated[float, Field(ge=0, le=1)]],
    Field(min_length=4, max_length=4, description="[x0, y0, x1, y1], in fractions of the upright picture."),
]


class Input(BaseModel):
    """A misspelt field is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid")


class InFolder(Input):
    folder: str = Field("", max_length=16_384, description="A folder's `key`: only what lies below it.")

    @property
    def within(self) -> str | None:
        return site().catalogue.check(path_of(self.folder)) if self.folder else None


class Filters(BaseModel):
    taken: Text = Field("", description="Such as 2017, May 2017 or 2017-06-01..2018, in local time.")
    place: Text = Field("", description="A town, a region or a country.")
    keyword: Text = ""
    camera: Text = Field("", description="A part of its name.")
    kind: Literal["", "photo", "raw", "video"] = ""
    name: Text = Field("", description="A part of the file's name.")

    def facts(self) -> dict[str, str | None]:
        """Those that the query names. An empty one clears a search's own."""
        return {name: getattr(self, name) or None for name in FACTS if name in self.model_fields_set}


class Narrowed(InFolder, Filters):
    def scope(self) -> Scope:
        return Scope(self.within, **self.facts())


class Upload(Input):
    image: UploadFile
    box: str = Field("", description="X0,Y0,X1,Y1, in fractions of the upright picture.")

    @property
    def part(self) -> Box | None:
        return checked_box(self.box.split(",") if self.box else None)


class Saying(Input):
    """A yes confirms the boxes. A no refuses just them or, given none, says that the picture has none."""

    picture: Digest
    box: Fractions | None = None
    boxes: list[Fractions] | None = Field(
        None, description="With no `box` either, a yes keeps its last ones."
    )

    @property
    def all_boxes(self) -> list[Fractions] | None:
        return [self.box, *(self.boxes or [])] if self.box else self.boxes


class Retracing(Input):
    step: int | None = Field(
        None, description="The `id` of the step that the person was shown, or 0. Any other gets a 409."
    )


class Output(BaseModel):
    model_config = ConfigDict(from_attributes=True)


class Card(Output):
    """A picture. `path` is null where no indexed file holds it, as for an upload."""

    picture: Digest
    path: Path | None
    width: int
    height: int
    time: float | None = Field(None, description="Seconds into a video; null for a still.")

    @model_validator(mode="before")
    @classmethod
    def _timed(cls, card: Any) -> Any:
        return {"time": time_of(card.get("path")), **card} if isinstance(card, dict) else card


class Part(Output):
    """A region of a picture."""

    box: Fractions
    outline: list[list[tuple[float, float]]] = Field(description="Rings of [x, y]; fill them even-odd.")


class Match(Card, Part):
    """A picture and the part of it that matched. A score above 0 is a likely match."""

    score: float
    boxes: list[Fractions] = Field(description="Every part that matches; `box` is the best.")
    scores: list[float] = Field(description="The score of each of `boxes`.")
    tight: bool = Field(description="The part is an object's box, and not a coarse region.")


class Marked(Card):
    last_path: Path | None = Field(description="Where it was, if its file has gone or changed.")
    verdict: str = Field(description='It is "open" where only some boxes were refused.')
    box: Fractions | None
    boxes: list[Fractions]
    refused: list[Fractions] = Field(description="Boxes that are not instances.")
    settled: bool = Field(description="All its boxes are confirmed, or it is known to have none.")


class Step(Output):
    id: int
    text: Path
    size: int = Field(description="How many answers it gave.")
    first: Marked


LISTED_AS = {"yes": ("yes", "example"), "no": ("no", "open"), "skip": ("skip",)}
"""A list of one kind of answer holds these verdicts."""


def part_of(region: Region | Thing) -> dict[str, Any]:
    return {"box": region.box, "outline": region.outline}


def match_of(hit: Hit) -> dict[str, Any]:
    return {**vars(hit), **part_of(hit.region), "tight": isinstance(hit.region, Thing)}


def file_response(*types: str) -> dict[Any, Any]:
    """Describes an answer that is not JSON."""
    return {200: {"description": "The file.", "content": {kind: {"schema": {}} for kind in types}}}
