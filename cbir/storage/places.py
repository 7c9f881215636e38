"""The places that a collection's files are from, and the one lookup of a place by its name.

The indexer copies each place's names from the gazetteer, so that a search never has to load it.
"""

import json
from collections.abc import Callable
from typing import NamedTuple

from cbir.metadata.values import Known, Place, key
from cbir.storage.database import Database

NAMED = """
    SELECT own.place FROM json_each(?) AS reading
    CROSS JOIN place_names AS own ON own.key = reading.value ->> 0 AND own.is_qualifier = 0
    WHERE NOT EXISTS (
        SELECT 1 FROM json_each(reading.value -> 1) AS wider WHERE NOT EXISTS (
            SELECT 1 FROM place_names AS around
            WHERE around.key = wider.value AND around.is_qualifier = 1 AND around.place = own.place))"""
"""This SQL selects the places that a name stands for; `readings` gives its parameter."""
CONTAINING = "SELECT place FROM place_names AS own WHERE NOT is_qualifier AND instr(own.key, ?) = 1"
"""This SQL selects the places with a name that starts with the parameter."""


class Found(NamedTuple):
    name: str
    famous: bool


def readings(name: str) -> str:
    """List the ways to part "London, England" or "Cambridge MA" into a place and wider ones."""
    first, *wider = [part for part in (key("place", each) for each in name.split(",")) if part] or [""]
    words = first.split()
    found = [(key("place", name), []), (first, wider)]
    found += [(" ".join(words[:i]), [" ".join(words[i:]), *wider]) for i in range(1, len(words))]
    return json.dumps(found + [(each[4:], rest) for each, rest in found if each.startswith("the ")])


def find(db: Database, name: str) -> list[Found]:
    """Return the collection's places that a name stands for, the famous ones first."""
    sql = f"SELECT DISTINCT name, famous FROM places WHERE id IN ({NAMED}) ORDER BY famous DESC, name"
    return [Found(each, bool(famous)) for each, famous in db.rows(sql, readings(name))]


def are_same(db: Database, one: str, other: str) -> bool:
    """Tell whether two names stand for the same places."""
    return set(db.column(NAMED, readings(one))) == set(db.column(NAMED, readings(other)))


def names(db: Database) -> dict[str, str]:
    """Return the usual name of a place by the key of each of its names."""
    sql = "SELECT key, name FROM place_names JOIN places ON id = place WHERE NOT is_qualifier ORDER BY famous"
    return dict(db.rows(sql))


def id_of(db: Database, place: Place) -> int | None:
    sql = "SELECT id FROM places WHERE level = ? AND name = ? AND within = ?"
    return db.value(sql, place.level, place.name, json.dumps(place.within))


def put(db: Database, place: Place, look_up: Callable[[Place], Known]) -> int:
    """Return a place's id, after adding it if it is new."""
    if found := id_of(db, place):
        return found
    known, sql = look_up(place), "INSERT INTO places VALUES (NULL, ?, ?, ?, ?) RETURNING id"
    added = db.value(sql, place.level, place.name, json.dumps(place.within), known.famous)
    qualifiers = [*known.qualifiers, *(name for _, name in place.within)]
    rows = {(key("place", name), False) for name in (place.name, *known.names)}
    rows |= {(key("place", name), True) for name in qualifiers}
    db.for_each("INSERT INTO place_names VALUES (?, ?, ?)", [(*row, added) for row in rows if row[0]])
    return added
