"""Labels are the concepts that have a unique name, in which case and Unicode form do not count."""

from collections.abc import Iterable

from cbir.core.errors import InvalidInput
from cbir.core.text import folded
from cbir.storage import concepts
from cbir.storage.database import Database


def by_name(db: Database) -> dict[str, int]:
    """Return every label's concept id, the oldest first."""
    return dict(db.rows("SELECT label, id FROM concepts WHERE label IS NOT NULL ORDER BY id"))


def _by_folded_name(db: Database) -> dict[str, int]:
    return {folded(name): label for name, label in by_name(db).items()}


def find(db: Database, name: str) -> int | None:
    return _by_folded_name(db).get(folded(name))


def add(db: Database, names: Iterable[str]) -> list[int]:
    """Make those of the labels that do not exist. Return the id of each."""
    ids, known = [], _by_folded_name(db)
    for name in names:
        if folded(name) not in known:
            with db.transaction():
                label = find(db, name) or db.value(
                    "INSERT INTO concepts (label, words) VALUES (?1, ?1) RETURNING id", name
                )
            known[folded(name)] = label
        ids.append(known[folded(name)])
    return ids


def rename(db: Database, label: int, name: str) -> None:
    """The words that the learner reads follow the name, unless the label has others."""
    with db.transaction():
        if find(db, name) not in (None, label):
            raise InvalidInput(f"There is already a label named {name!r}.")
        old = concepts.get(db, label)
        concepts.update(db, label, label=name, words=name if old.words == old.label else old.words)
