"""Reads the periods that people type, such as "May 2017", "before 4 May 2017" or "2017-06-01..2018".

A period is kept as a year, a month or a day in ISO 8601, or as two of them with `..` between, of which
either may be left out. Both ends are inside it.
"""

import re
from datetime import date, timedelta

from cbir.core.errors import InvalidInput

MONTHS = (
    *("jan(?:uary)?", "feb(?:ruary)?", "mar(?:ch)?", "apr(?:il)?", "may", "june?", "july?", "aug(?:ust)?"),
    *("sep(?:t|tember)?", "oct(?:ober)?", "nov(?:ember)?", "dec(?:ember)?"),
)
_YEAR, _DAY = r"(?P<year>[0-9]{4})", r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_MONTH = rf"(?P<name>{'|'.join(MONTHS)})\.?"
_DATES = [
    re.compile(rf"{_YEAR}(?:[-/.](?P<month>[0-9]{{1,2}})(?:[-/.]{_DAY})?)?"),
    re.compile(rf"(?:(?:the )?{_DAY}\.? (?:of )?)?{_MONTH},? (?:of )?{_YEAR}"),
    re.compile(rf"{_MONTH} (?:the )?{_DAY},? {_YEAR}"),
]
_OPENING = re.compile(r"(?:(in|on|from|during|between|since|after|before|until|till|up to) )?(.*)")
_RANGE = re.compile(r" ?(?:\.\.|\u2013) ?| (?:-|to|and|until|till|through) |-(?=[0-9]{4}|[a-z])")
_DECADE = re.compile(r"(?:the )?([0-9]{3})0'?s")
_ADVICE = "such as 2017, May 2017, 4 May 2017, before 2019 or 2017-06-01..2018."


def checked_period(text: str) -> str:
    """Return a period in the form in which it is kept. Raises InvalidInput if the text is not one."""
    opening = _OPENING.fullmatch(" ".join(text.lower().split()))
    assert opening
    word, rest = opening.groups()
    decade = _DECADE.fullmatch(rest)
    parts = [f"{decade[1]}0", f"{decade[1]}9"] if decade else _RANGE.split(rest, maxsplit=1)
    try:
        # In "May to June 2017", the start has the end's year.
        ends = [part and (_date(part) or _date(f"{part} {parts[-1][-4:]}", True)) for part in parts]
        if not any(ends) or None in ends:
            raise ValueError
        first, last = ends[0] or "", ends[-1] or ""
        match word:
            case "since":
                period = f"{first}.."
            case "after":
                period = f"{_next(last, 1)}.."
            case "until" | "till" | "up to":
                period = f"..{last}"
            case "before":
                period = f"..{_next(first, -1)}"
            case _:
                period = f"{first}..{last}" if len(ends) > 1 else first
    except ValueError, OverflowError:
        raise InvalidInput(f"A date is {_ADVICE}") from None
    if last and first[: len(last)] > last:
        raise InvalidInput(f"A period runs from an earlier date to a later one, {_ADVICE}")
    return period


def _date(text: str, named_month: bool = False) -> str | None:
    """Return a year, a month or a day in ISO 8601. Raises ValueError for one that no calendar has."""
    for found in filter(None, (pattern.fullmatch(text) for pattern in _DATES[named_month:])):
        parts = found.groupdict()
        named = (i for i, month in enumerate(MONTHS, 1) if re.fullmatch(month, parts.get("name", "")))
        numbers = [
            int(each) for each in (parts["year"], next(named, parts.get("month")), parts["day"]) if each
        ]
        return _day(numbers).isoformat()[: 1 + 3 * len(numbers)]
    return None


def _day(numbers: list[int]) -> date:
    return date(*numbers, *[1] * (3 - len(numbers)))


def _next(text: str, step: int) -> str:
    """Return the year, month or day after this one; or, with a `step` of -1, the one before."""
    numbers = [int(part) for part in text.split("-")]
    days = -1 if step < 0 else (366, 31, 1)[len(numbers) - 1]
    return (_day(numbers) + timedelta(days)).isoformat()[: len(text)]


def bounds(period: str) -> tuple[str, str]:
    """Return the two texts that the times in a period sort between."""
    ends = period.split("..")
    return ends[0], ends[-1] + "~"
