"""The bags of a collection that is being described again."""

from collections.abc import Iterator

from cbir.core.presets import Preset
from cbir.storage.database import Database
from cbir.storage.files import HAS_FILE

PAGE = 1000


def begin(db: Database, preset: Preset) -> None:
    """What an interrupted rebuild left is kept only if the same model made it."""
    with db.transaction():
        if db.meta("rebuilding") != preset.model_id:
            db.rows("DELETE FROM bags WHERE preset = ?", preset.name)
            db.set_meta(rebuilding=preset.model_id)


def switch(db: Database, preset: Preset) -> bool:
    """Unless a picture lacks its bag. Checking and switching are one transaction, so no upload slips in."""
    with db.transaction():
        if any(lacking(db, preset, True)) or any(lacking(db, preset, False)):
            return False
        db.set_preset(preset)
        db.set_meta(rebuilding="")
    return True


def _lacks(has_file: bool) -> str:
    no_bag = "NOT EXISTS (SELECT 1 FROM bags WHERE bags.picture = pictures.id AND preset = ?)"
    return f"{no_bag} AND {HAS_FILE} = {int(has_file)}"


def count_lacking(db: Database, preset: Preset, has_file: bool) -> int:
    return db.value(f"SELECT count(*) FROM pictures WHERE {_lacks(has_file)}", preset.name)


def lacking(db: Database, preset: Preset, has_file: bool) -> Iterator[int]:
    sql, last = f"SELECT id FROM pictures WHERE id > ? AND {_lacks(has_file)} ORDER BY id LIMIT ?", 0
    while page := db.column(sql, last, preset.name, PAGE):
        yield from page
        last = page[-1]


def drop_other_bags(db: Database) -> Iterator[None]:
    """A range of ids at each turn: one transaction for them all would keep marks waiting."""
    sql, preset = "DELETE FROM bags WHERE picture > ? AND picture <= ? AND preset != ?", db.preset.name
    for start in range(0, db.value("SELECT max(picture) FROM bags") or 0, PAGE):
        db.rows(sql, start, start + PAGE, preset)
        yield
