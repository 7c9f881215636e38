"""A round: all that the page shows of a search, which every change to one answers with."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import Field

from cbir.browsing.duplicates import Fold, Group
from cbir.ranking.hits import Mark
from cbir.ranking.scope import Scope
from cbir.searching.search import Search
from server.api.shapes import (
    Card,
    Count,
    InFolder,
    Marked,
    Match,
    Offset,
    Output,
    Part,
    match_of,
    part_of,
)
from server.site import site

Emphasis = Literal["subject", "colour", "texture"]
_MOST_EXAMPLES = 12
_MOST_NEAR = 12


class Filtered(InFolder):
    label: str = Field("", description="Only pictures that have this label, by answer or prediction.")
    fold: Fold = Field("near", description="Which duplicates to fold away; near includes exact.")

    def scope(self, search: Search | None = None) -> Scope:
        """A search's own scope, with what the query names in its place. Fails on a bad filter."""
        given = {"folder": self.within, "label": self.label or None}
        named = {name: value for name, value in given.items() if name in self.model_fields_set}
        scope = replace(search.scope if search else Scope(), **named)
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


class Round(Summary, Results):
    likely: int = Field(description="About how many pictures in the scope match, marked ones included.")
    questions: list[Match]
    concept: list[ConceptPart]


def summary_of(search: Search, marks: list[Mark], counted: list[Mark]) -> dict[str, Any]:
    verdicts = [mark.verdict for mark in counted]
    return {
        "id": search.id,
        "name": search.name,
        "text": search.text,
        "emphasis": search.emphasis,
        "examples": [mark for mark in marks if mark.verdict == "example"][:_MOST_EXAMPLES],
        "yes": verdicts.count("yes") + verdicts.count("example"),
        "no": verdicts.count("no"),
    }


def results_of(search: Search, query: Filtered, offset: int, n: int) -> dict[str, Any]:
    groups = site().listing.unmarked(search, query.scope(search), query.fold, offset + n + 1)[offset:]
    return {"results": [_result_of(group) for group in groups[:n]], "more": len(groups) > n}


def _result_of(group: Group) -> dict[str, Any]:
    copies = {"exact": len(group.exact), "near": len(group.near), "near_pictures": group.near[:_MOST_NEAR]}
    return {**match_of(group.best), **copies}


def round_of(search: Search, query: RoundQuery) -> dict[str, Any]:
    scope, marks = query.scope(search), search.marks()
    marked = {mark.picture: mark for mark in marks}
    return {
        **summary_of(search, marks, search.marks(scope)),
        **results_of(search, query, 0, query.n),
        "likely": search.likely_matches(scope),
        "questions": [match_of(hit) for hit in search.peek_questions(query.questions, scope)],
        "concept": [
            {**vars(marked[picture]), **part_of(region)}
            for picture, region in search.concept_regions()
            if picture in marked
        ],
    }
