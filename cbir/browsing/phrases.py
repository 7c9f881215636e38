"""Finds the filters in a query such as "horses in Budapest 2017".

Words become a filter only where they clearly are one, and never in double quotes.
"""

import gzip
import re
from collections.abc import Iterator
from datetime import date
from functools import cache
from importlib.resources import files as package_files
from typing import NamedTuple

from cbir.core.errors import InvalidInput
from cbir.metadata.periods import MONTHS, checked_period
from cbir.metadata.values import key
from cbir.storage import facts, files, places
from cbir.storage.database import Database

_TAKEN = "(?:taken|shot|filmed)"
_PERIOD = re.compile(rf"({_TAKEN} )?(.*[0-9]{{4}}.*)", re.IGNORECASE)
_BARE_YEARS = re.compile(r"[0-9]{4}(\W+[0-9]{4})?|(the )?[0-9]{4}'?s", re.IGNORECASE)
_PLACE = re.compile(rf"(?:{_TAKEN} )?(in|at|near|from|around) (the )?(.+)", re.IGNORECASE)
_KEYWORD = re.compile("(?:tagged (?:as |with )?|(?:with )?keyword |#)(.+)", re.IGNORECASE)
_CAMERA = re.compile(rf"{_TAKEN} (?:with|on|by) (?:an? |my |the )?(.+)", re.IGNORECASE)
_KINDS = {"video": "(?:videos?|clips?)(?: of)?", "raw": "raw (?:files?|photos?)(?: of)?"}
_LINK = re.compile(
    "in|at|on|near|from|with|by|during|and|of|under|taken|shot|tagged|before|after|since|#.*", re.IGNORECASE
)
_NOT_BEFORE_A_NAME = re.compile(
    "an?|the|some|my|of|to|for|like|not|named|called|says|saying|reads", re.IGNORECASE
)
"""After these words, a name or a number is part of what the picture shows."""
_NUMBERED = re.compile(
    r"numbers?|numbered|no\.?|nr\.?|#|bib|room|flight|route|model|plate|platform|gate|page|line|code|id|serial"
    r"|size|sign|reading|showing|marked|digits?|text|bus|train|tram|runner|player|version|type|windows|office",
    re.IGNORECASE,
)
_TIME_OF_YEAR = re.compile(
    "|".join([*MONTHS, "spring|summer|autumn|fall|winter|christmas|easter"]), re.IGNORECASE
)
_FILLER = re.compile(r"((all|my|the|photos?|pictures?|images?|taken|of|and)\b ?)*", re.IGNORECASE)
_LONGEST, _SHORTEST_BARE_NAME, _FIRST_PHOTOGRAPH = 10, 4, 1826


class Understood(NamedTuple):
    """`words` are what is left to search for, if anything. `filters` have their names in a Scope."""

    words: str | None
    filters: dict[str, str]


class _Reading(NamedTuple):
    """The words from `start` to `end` may be this filter.

    A `bare` one has no word such as "in" to show that it is one. A `clear` one needs no other beside it.
    """

    start: int
    end: int
    field: str
    value: str
    bare: bool = False
    clear: bool = True


def understand(db: Database, text: str) -> Understood:
    """Part a query into filters and the words that are left. A filter is kept even if no file passes it."""
    words = re.findall(r'"[^"]*"|\S+', text)
    readings = [
        reading
        for length in range(min(_LONGEST, len(words)), 0, -1)
        for start in range(len(words) - length + 1)
        for reading in _readings(db, words, start, start + length)
    ]
    chosen: dict[str, _Reading] = {}
    used: set[int] = set()
    for reading in readings:
        span = set(range(reading.start, reading.end))
        if reading.field not in chosen and not span & used and _stands(words, reading, readings):
            chosen[reading.field] = reading
            used |= span
    if not chosen:
        return Understood(text, {})
    rest = " ".join(word for i, word in enumerate(words) if i not in used).strip(" ,.")
    filters = {field: reading.value for field, reading in chosen.items()}
    return Understood(None if _FILLER.fullmatch(rest) else rest, filters)


def _stands(words: list[str], reading: _Reading, readings: list[_Reading]) -> bool:
    """Tell whether the words round a reading leave it a filter.

    It must end a phrase, as it does not in "in Reading glasses" or "a 1965 Mustang", unless it is a place and
    a date side by side.
    """
    if reading.field == "kind":
        return True
    others = [each for each in readings if each.field != reading.field]
    beside = [each for each in others if each.start == reading.end or each.end == reading.start]
    if any({each.field, reading.field} == {"place", "taken"} for each in beside):
        start = min(each.start for each in (reading, *beside))
        return not (start and _is_described(words, start, "place"))
    ends_phrase = (
        reading.end == len(words)
        # A capital after the comma is a wider place, as in "London, Ontario", which this one is not in.
        or (words[reading.end - 1].endswith(",") and not words[reading.end][0].isupper())
        or bool(_LINK.fullmatch(words[reading.end]))
        or any(each.start == reading.end and not each.bare for each in others)
    )
    # A date with a month or a word such as "before" can be nothing else, wherever it stands.
    is_date = reading.field == "taken" and not reading.bare and (not reading.start or len(reading.value) > 4)
    return reading.clear and (ends_phrase or is_date)


def _is_described(words: list[str], start: int, field: str) -> bool:
    """Tell whether the word before a bare name or number makes it a part of what is looked for."""
    if not start or _LINK.fullmatch(words[start]):
        return False
    if words[start - 1].lower() == "of" and _FILLER.fullmatch(" ".join(words[:start])):
        return False
    before = words[start - 1]
    return bool(_NOT_BEFORE_A_NAME.fullmatch(before) or (field == "taken" and _NUMBERED.fullmatch(before)))


def _readings(db: Database, words: list[str], start: int, end: int) -> Iterator[_Reading]:
    phrase = " ".join(words[start:end]).rstrip(",.")
    if '"' in phrase:
        return
    for kind, wording in _KINDS.items():
        is_kind = start == 0 and re.fullmatch(wording, phrase, re.IGNORECASE)
        if is_kind and (end == len(words) or phrase.endswith(" of")) and facts.spelling(db, "kind", kind):
            yield _Reading(start, end, "kind", kind)
    if period := _period(db, phrase):
        bare = bool(_BARE_YEARS.fullmatch(phrase))
        if not _is_described(words, start, "taken" if bare else "place"):
            yield _Reading(start, end, "taken", period, bare, not bare or facts.any_taken(db, period))
    if (named := _KEYWORD.fullmatch(phrase)) and (keyword := facts.spelling(db, "keyword", named[1])):
        yield _Reading(start, end, "keyword", keyword)
    if (named := _CAMERA.fullmatch(phrase)) and _is_camera(db, named[1]):
        yield _Reading(start, end, "camera", named[1])
    if (named := _PLACE.fullmatch(phrase)) and (place := _introduced_place(db, named, not start)):
        yield _Reading(start, end, "place", place)
    elif not _is_described(words, start, "place") and (found := places.find(db, phrase)):
        is_long, is_plain = len(phrase) >= _SHORTEST_BARE_NAME or phrase.isupper(), not _is_ordinary(phrase)
        is_capital = phrase[0].isupper() and not _TIME_OF_YEAR.fullmatch(phrase)
        if (is_plain and is_long) or is_capital:
            is_alone = _FILLER.fullmatch(" ".join(words[:start] + words[end:]))
            # A phone gives any first word a capital.
            is_clear = is_plain or bool(is_alone and (start or found[0].famous))
            yield _Reading(start, end, "place", _spelt(db, phrase, found), True, is_clear)


def _period(db: Database, phrase: str) -> str | None:
    """Read a phrase as a period. In a collection with no dates, only the word "taken" makes it one."""
    if not (found := _PERIOD.fullmatch(phrase)):
        return None
    try:
        period = checked_period(found[2])
    except InvalidInput:
        return None
    years = [int(end[:4]) for end in period.split("..") if end]
    is_likely = min(years) >= _FIRST_PHOTOGRAPH and min(years) <= date.today().year + 1
    return period if found[1] or (is_likely and facts.any_taken(db, "..")) else None


def _is_camera(db: Database, name: str) -> bool:
    whole_words = re.compile(rf"\b{re.escape(name)}\b", re.IGNORECASE)
    return any(whole_words.search(each.value) for each in facts.counts(db, "camera", files.ALL, -1, name))


def _introduced_place(db: Database, phrase: re.Match[str], first: bool) -> str | None:
    """Return the place that follows a word such as "in".

    A name that is also an ordinary word needs a capital letter, unless it is famous as China is.
    """
    preposition, article, name = phrase.groups()
    found = places.find(db, whole := (article or "") + name)
    if not found or _TIME_OF_YEAR.fullmatch(name):
        return None
    is_capital = name[0].isupper() and (preposition.islower() or (first and not preposition.isupper()))
    is_famous = found[0].famous and key("place", name) == key("place", found[0].name)
    is_famous &= not article or " " in name
    return _spelt(db, whole, found) if is_capital or is_famous or not _is_ordinary(name) else None


def _spelt(db: Database, name: str, found: list[places.Found]) -> str:
    """Return a place's usual name, unless that would bring in namesakes which the typed one leaves out."""
    return found[0].name if places.are_same(db, name, found[0].name) else name


def _is_ordinary(name: str) -> bool:
    """Tell whether a name could just as well be plain English, as "bath" could and "bath, england" not."""
    return "," not in name and all(word in _english() for word in key("place", name).split())


@cache
def _english() -> frozenset[str]:
    data = package_files("cbir.browsing").joinpath("words.txt.gz").read_bytes()
    return frozenset(gzip.decompress(data).decode().split())
