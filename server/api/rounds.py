"""A round: all that the page shows of a search, which every change to one answers with."""

import os
from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from cbir.concepts import answers
from cbir.images import PictureId
from cbir.ranking.hits import Hit
from cbir.ranking.scope import Scope
from cbir.searching.listing import Fold, Group
from cbir.searching.search import Search
from server.api.shapes import (
    Card,
    Count,
    Filters,
    InFolder,
    Marked,
    Match,
    Offset,
    Output,
    Part,
    Path,
    Step,
    match_of,
    part_of,
)
from server.names import key_of
from server.site import site

Emphasis = Literal["subject", "colour", "texture"]
_MOST_EXAMPLES = 12
_MOST_NEAR = 12


class Filtered(InFolder, Filters):
    label: str = Field("", description="Only pictures that have this label, by answer or prediction.")
    fold: Fold = Field("near", description="Which duplicates to fold away; near includes exact.")

    def scope(self, search: Search | None = None) -> Scope:
        """A search's own scope, with what the query names in its place. Fails on a bad filter."""
        given = {"folder": self.within, "label": self.label or None}
        named = {name: value for name, value in given.items() if name in self.model_fields_set}
        scope = replace(search.scope if search else Scope(), **named, **self.facts())
        site().collection.corpus(scope)
        return scope


class ResultsQuery(Filtered):
    offset: Offset = 0
    n: Count = 20


class RoundQuery(Filtered):
    n: Count = 20
    questions: int = Field(6, ge=0, le=50)


class Result(Match):
    exact: int = Field(description="How many other files with the same pixels are folded into this one.")
    near: int = Field(description="How many resized or recompressed copies are.")
    near_pictures: list[Card] = Field(description=f"The first {_MOST_NEAR} of those.")


class Results(Output):
    results: list[Result] = Field(description="The best of the pictures with no yes or no.")
    more: bool


class Summary(Output):
    id: str
    name: str | None
    text: str | None
    emphasis: Emphasis
    examples: list[Marked] = Field(description="What the search started from, and any added examples.")
    yes: int = Field(description="Examples included.")
    no: int


class ConceptPart(Card, Part):
    """A part of a relevant picture that shows what has been learned."""

    last_path: Path | None


class Round(Summary, Results):
    folder: str = Field(description="The `key` of the folder that it is about, if any.")
    label: str
    filters: Filters = Field(description="Its other filters.")
    line: float = Field(description="Results that score above it are matches.")
    settled: bool = Field(description="The last answers have hardly changed the matches.")
    undo: Step | None = Field(description="What undo would take back.")
    redo: Step | None
    likely: int = Field(description="About how many pictures in the scope match, marked ones included.")
    questions: list[Match]
    concept: list[ConceptPart]


def opened(search: str, query: Filtered) -> Search:
    """Fails on a bad filter, before anything is changed."""
    query.scope(found := site().collection.open_search(search))
    return found


def step_of(search: Search, redo: bool) -> answers.Step | None:
    """The first example is where a search began: there is nothing before it to go back to."""
    step = search.next_step(redo)
    return step if step and (redo or search.text or not search.is_first(step)) else None


def summary_of(search: Search, scope: Scope | None = None) -> dict[str, Any]:
    yes, no = search.tally(scope)
    return {
        "id": search.id,
        "name": search.name,
        "text": search.text,
        "emphasis": search.emphasis,
        "examples": search.examples()[:_MOST_EXAMPLES],
        "yes": yes,
        "no": no,
    }


def results_of(search: Search, query: Filtered, offset: int, n: int) -> dict[str, Any]:
    groups, more = site().listing.unmarked(search, query.scope(search), query.fold, offset, n)
    return {"results": [_result_of(group) for group in groups], "more": more}


def _result_of(group: Group) -> dict[str, Any]:
    copies = {"exact": len(group.exact), "near": len(group.near), "near_pictures": group.near[:_MOST_NEAR]}
    return {**match_of(group.best), **copies}


def _questions(search: Search, scope: Scope, query: RoundQuery) -> list[Hit]:
    """An answer reaches the copies that are folded, so they are asked about once."""
    asked = search.peek_questions(query.questions, scope)
    if query.fold != "near":
        return asked
    if len(folded := search.originals(asked, scope)) < len(asked):
        folded = search.originals(search.peek_questions(3 * query.questions, scope), scope)
    return folded[: query.questions]


def round_of(search: Search, query: RoundQuery) -> dict[str, Any]:
    scope, concept = query.scope(search), search.concept_regions()
    marked = {mark.picture: mark for mark in search.marks_on(PictureId(picture) for picture, _ in concept)}
    return {
        **summary_of(search, scope),
        **results_of(search, query, 0, query.n),
        "folder": key_of(os.fspath(scope.folder or "")),
        "label": scope.label or "",
        "filters": scope.facts(),
        "line": search.line(scope),
        "settled": search.settled(scope),
        "undo": step_of(search, redo=False),
        "redo": step_of(search, redo=True),
        "likely": search.likely_matches(scope),
        "questions": [match_of(hit) for hit in _questions(search, scope, query)],
        "concept": [
            {**vars(marked[picture]), **part_of(region)} for picture, region in concept if picture in marked
        ],
    }
