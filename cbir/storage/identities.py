"""What tells pictures apart, and what shows two of them to be versions of one."""

from cbir.storage import pictures
from cbir.storage.database import Database
from cbir.storage.files import HAS_FILE


def note(db: Database, picture: int, look: str, essence: bytes) -> None:
    db.rows("INSERT OR REPLACE INTO identities VALUES (?, ?, ?)", picture, look, essence)


def of(db: Database, picture: int) -> tuple[str | None, bytes | None]:
    """Its look and its essence."""
    found = db.rows("SELECT look, essence FROM identities WHERE picture = ?", picture)
    return found[0] if found else (None, None)


def find(db: Database, digest: str, look: str) -> int | None:
    """The picture with a digest, or one that was stored before digests covered more than its look."""
    older = "SELECT picture FROM identities WHERE look = ? AND essence IS NULL"
    return pictures.find(db, digest) or db.value(older, look)


def adopt(db: Database, digest: str, look: str) -> int | None:
    """`find`, giving an older picture the digest."""
    picture = find(db, digest, look)
    if db.rows(
        "UPDATE pictures SET digest = ?1 WHERE id = ?2 AND digest != ?1 RETURNING id", digest, picture
    ):
        db.touch()
    return picture


def named(db: Database, digest: str) -> int | None:
    """By a digest of now or of format 1. A picture whose files are gone counts only if it is in use."""
    return db.value(
        f"""SELECT id FROM pictures
            WHERE id = coalesce((SELECT id FROM pictures WHERE digest = ?1),
                                (SELECT min(picture) FROM identities WHERE look = ?1))
            AND ({HAS_FILE} OR EXISTS (SELECT 1 FROM marks WHERE picture = pictures.id)
                 OR EXISTS (SELECT 1 FROM originals WHERE picture = pictures.id))""",
        digest,
    )


def clone(db: Database, digest: str, look: str) -> int | None:
    """A new picture, with what was computed for a file of the same look. None if there is no such file."""
    alike = db.value("SELECT picture FROM identities JOIN files USING (picture) WHERE look = ? LIMIT 1", look)
    if alike is None:
        return None
    picture = db.value(
        "INSERT INTO pictures (digest, width, height, fingerprint) "
        "SELECT ?, width, height, fingerprint FROM pictures WHERE id = ? RETURNING id",
        *(digest, alike),
    )
    db.rows("INSERT INTO thumbnails SELECT ?, data FROM thumbnails WHERE picture = ?", picture, alike)
    db.rows("INSERT INTO bags SELECT ?, preset, whole, regions FROM bags WHERE picture = ?", picture, alike)
    return picture


def left_behind(db: Database, picture: int) -> list[int]:
    """Other pictures of the same essence whose files have gone: it may be one of them, moved and turned."""
    return db.column(
        f"""SELECT id FROM pictures JOIN identities ON picture = id
            WHERE essence = (SELECT essence FROM identities WHERE picture = ?1) AND id != ?1
            AND NOT {HAS_FILE} AND NOT EXISTS (SELECT 1 FROM originals WHERE picture = pictures.id)""",
        picture,
    )
