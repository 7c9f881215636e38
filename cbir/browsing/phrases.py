"""Finds the filters in a query such as "horses in Budapest 2017".

Words become a filter only where the phrasing says so and the collection has such a value; never in quotes.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cbir.core.errors import InvalidInput
from cbir.metadata.values import checked_period
from cbir.storage import facts, files
from cbir.storage.database import Database

_MONTHS = [
    *("jan(?:uary)?", "feb(?:ruary)?", "mar(?:ch)?", "apr(?:il)?", "may", "june?", "july?", "aug(?:ust)?"),
    *("sep(?:t|tember)?", "oct(?:ober)?", "nov(?:ember)?", "dec(?:ember)?"),
]
_DATE = rf"(?:(?:{'|'.join(_MONTHS)}) )?[0-9]{{4}}(?:-[01][0-9](?:-[0-3][0-9])?)?"
_TAKEN = "(?:(?:taken|shot|filmed) )?"
_WHEN = "in|on|from|during|between|since|after|before|until"
_PERIOD = re.compile(rf"{_TAKEN}(?:({_WHEN}) )?({_DATE})(?: ?(?:\.\.|-|to|and) ?({_DATE}))?", re.IGNORECASE)
_NAMED = {
    "place": re.compile(rf"{_TAKEN}(?:in|at|near|from|around) (?:the )?(.+)", re.IGNORECASE),
    "keyword": re.compile("(?:tagged (?:as |with )?|(?:with )?keyword |#)(.+)", re.IGNORECASE),
    "camera": re.compile("(?:taken|shot|filmed) (?:with|on|by) (?:an? |my |the )?(.+)", re.IGNORECASE),
}
_KINDS = {"video": "(?:videos?|clips?)(?: of)?", "raw": "raw (?:files?|photos?)(?: of)?"}
_ALIASES = {"usa": "United States", "us": "United States", "uk": "United Kingdom", "türkiye": "Turkey"}
# A filter ends a phrase: "in Reading glasses" and "a 1965 Mustang" have none.
_LINKS = re.compile("in|at|on|near|from|with|by|during|and|of|under|taken|shot|tagged|#.*", re.IGNORECASE)
_ARTICLES = ("a", "an", "the", "some")
_FILLER = re.compile(r"((all|my|the|photos?|pictures?|images?|taken|of|and)\b ?)*", re.IGNORECASE)
_LONGEST = 8


class Understood(NamedTuple):
    """What is left to search for, if anything; and filters, by their names in a Scope."""

    words: str | None
    filters: dict[str, str]


def understand(db: Database, text: str) -> Understood:
    """It reads from the end, so that each filter knows whether another follows."""
    words, filters = re.findall(r'"[^"]*"|\S+', text), dict[str, str]()
    end, before_filter = len(words), None
    while end:
        is_last = bool(
            before_filter or end == len(words) or words[end - 1].endswith(",") or _LINKS.fullmatch(words[end])
        )
        readings = (
            (start, field, value)
            for start in range(max(0, end - _LONGEST), end)
            for field, value in _readings(db, words, start, end, is_last, before_filter)
            if field not in filters
        )
        if found := next(readings, None):
            start, before_filter, filters[found[1]] = found
            del words[start:end]
            end = start
        else:
            end, before_filter = end - 1, None
    if not filters:
        return Understood(text, {})
    rest = " ".join(words).strip(" ,.")
    return Understood(None if _FILLER.fullmatch(rest) else rest, filters)


def _readings(
    db: Database, words: list[str], start: int, end: int, is_last: bool, following: str | None
) -> Iterator[tuple[str, str]]:
    phrase = " ".join(words[start:end]).rstrip(",.")
    is_thing = start > 0 and words[start - 1].lower() in _ARTICLES
    is_alone = end - start == len(words)
    for kind, wording in _KINDS.items():
        is_kind = start == 0 and re.fullmatch(wording, phrase, re.IGNORECASE)
        if is_kind and (is_alone or phrase.endswith(" of")) and facts.spelling(db, "kind", kind):
            yield "kind", kind
    if '"' in phrase or not is_last:
        return
    if (dates := _PERIOD.fullmatch(phrase)) and not is_thing:
        yield from (("taken", period) for period in _period(db, *dates.groups()))
    for field, pattern in _NAMED.items():
        if (named := pattern.fullmatch(phrase)) and (value := _known(db, field, named[1])):
            yield field, value
    # With no word before it, a place needs a capital letter, and a date after it or nothing else at all.
    is_name = phrase[:1].isupper() and not is_thing and (is_alone or following == "taken")
    if is_name and (place := _known(db, "place", phrase)):
        yield "place", place


def _known(db: Database, field: str, name: str) -> str | None:
    if field == "camera":
        cameras = facts.counts(db, field, files.ALL, -1, name)
        whole_words = re.compile(rf"\b{re.escape(name)}\b", re.IGNORECASE)
        return name if any(whole_words.search(each.value) for each in cameras) else None
    if field == "keyword":
        return facts.spelling(db, field, name)
    narrow, *wider = (_ALIASES.get(part.lower(), part) for part in name.split(", "))
    whole = facts.spelling(db, "place", name)
    return whole or (
        facts.spelling(db, "place", narrow) if all(_is_place(db, each) for each in wider) else None
    )


def _is_place(db: Database, name: str) -> bool:
    return bool(facts.spelling(db, "place", name))


def _period(db: Database, word: str | None, first: str, last: str | None) -> list[str]:
    word, start = (word or "").lower(), _numeric(first)
    if word in ("after", "before") and not last:
        if len(start) > 4:
            return []
        start = str(int(start) + (1 if word == "after" else -1))
    ends = {"since": "{}..", "after": "{}..", "until": "..{}", "before": "..{}"}.get(word, "{}")
    try:
        period = checked_period(f"{start}..{_numeric(last)}" if last else ends.format(start))
    except InvalidInput:
        return []
    return [period] if facts.any_taken(db, period) else []


def _numeric(date: str) -> str:
    name, _, year = date.rpartition(" ")
    return "-".join(
        [year, *(str(i) for i, month in enumerate(_MONTHS, 1) if re.fullmatch(month, name.lower()))]
    )
