"""What the labels' requests and answers share. A name may hold anything, so it is never in a URL's path."""

from typing import Any

from pydantic import Field

from cbir.images import PictureId
from cbir.labels.labelling import Labelling
from cbir.ranking.hits import Mark
from cbir.ranking.scope import Scope
from server.api.shapes import Input, Marked, Name, Narrowed
from server.site import site


class OneLabel(Input):
    label: Name


class Scoped(Narrowed):
    having: str = Field("", description="Only pictures that have this label, by answer or prediction.")

    def scope(self) -> Scope:
        """Fails on a bad filter, so call it before anything is changed."""
        return Scope(self.within, labelling().spelling(self.having) if self.having else None, **self.facts())


class Answered(Marked):
    """`verdict` is yes, no, skip or clear. The `boxes` of a no are those that a yes would bring back."""

    label: str
    complete: bool = Field(description="The picture has no more of the label than `boxes`.")


def labelling() -> Labelling:
    return site().collection.labelling()


def answered(label: str, mark: Mark) -> dict[str, Any]:
    boxes = labelling().last_boxes(PictureId(mark.picture), label) if mark.verdict == "no" else mark.boxes
    verdict = "clear" if mark.verdict == "cleared" else mark.verdict
    return {**vars(mark), "label": label, "verdict": verdict, "boxes": boxes}
