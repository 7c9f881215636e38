"""What the labels' requests and answers share. A name may hold anything, so it is never in a URL's path."""

from typing import Any

from pydantic import Field

from cbir.images import PictureId
from cbir.labels.labelling import Labelling
from cbir.ranking.hits import Hit, Mark
from cbir.ranking.scope import Scope
from server.api.shapes import Input, Marked, Match, Name, Narrowed, match_of
from server.site import site


class OneLabel(Input):
    label: Name


class Scoped(Narrowed):
    having: str = Field("", description="Only pictures that have this label, by answer or prediction.")

    def scope(self) -> Scope:
        """Fails on a bad filter, so call it before anything is changed."""
        return Scope(self.within, labelling().spelling(self.having) if self.having else None, **self.facts())


class Answered(Marked):
    """`verdict` is yes, no, open, skip or clear. A no has the `boxes` that a yes would bring back."""

    label: str
    complete: bool = Field(description="The picture has no more of the label than `boxes`.")


class Predicted(Match):
    answer: Answered | None = Field(description="What was said of the picture for this label.")


def labelling() -> Labelling:
    return site().collection.labelling()


def answered(label: str, mark: Mark) -> dict[str, Any]:
    boxes = labelling().last_boxes(PictureId(mark.picture), label) if mark.verdict == "no" else mark.boxes
    verdict = "clear" if mark.verdict == "cleared" else mark.verdict
    return {**vars(mark), "label": label, "verdict": verdict, "boxes": boxes}


def predicted(label: str, hit: Hit) -> dict[str, Any]:
    said = labelling().answer_to(PictureId(hit.picture), label)
    return {**match_of(hit), "answer": None if said.verdict == "cleared" else answered(label, said)}
