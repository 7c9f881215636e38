"""Labels. Their answers are in `marks`."""

from collections.abc import Iterable

from cbir.core.errors import InvalidInput
from cbir.core.text import folded
from cbir.storage import marks
from cbir.storage.database import Database


def by_name(db: Database) -> dict[str, int]:
    """Every label's id, the oldest first."""
    return dict(db.rows("SELECT name, id FROM labels ORDER BY id"))


def _by_folded_name(db: Database) -> dict[str, int]:
    return {folded(name): label for name, label in by_name(db).items()}


def find(db: Database, name: str) -> int | None:
    """Case and Unicode form do not count."""
    return _by_folded_name(db).get(folded(name))


def add(db: Database, names: Iterable[str]) -> list[int]:
    """Make those of the labels that do not exist. Returns the id of each."""
    ids, known = [], _by_folded_name(db)
    for name in names:
        if folded(name) not in known:
            with db.transaction():
                label = find(db, name) or db.value("INSERT INTO labels (name) VALUES (?) RETURNING id", name)
            known[folded(name)] = label
        ids.append(known[folded(name)])
    return ids


def rename(db: Database, label: int, name: str) -> None:
    with db.transaction():
        if find(db, name) not in (None, label):
            raise InvalidInput(f"There is already a label named {name!r}.")
        db.rows("UPDATE labels SET name = ? WHERE id = ?", name, label)


def delete(db: Database, label: int) -> None:
    with db.transaction():
        marks.delete(db, label)
        db.rows("DELETE FROM labels WHERE id = ?", label)
