"""Searches are the concepts that have a public key. Those with no name expire."""

import secrets
import time

from cbir.core.errors import NotFound
from cbir.storage import concepts
from cbir.storage.database import Database

KEEP_UNNAMED_DAYS = 30


def create(db: Database, words: str | None) -> str:
    """Make a search, and return its key."""
    expire(db)
    key = secrets.token_hex(6)
    db.rows("INSERT INTO concepts (key, words, used) VALUES (?, ?, ?)", key, words, time.time())
    return key


def concept_of(db: Database, key: str) -> int:
    if (concept := db.value("SELECT id FROM concepts WHERE key = ?", key)) is None:
        raise NotFound("There is no such search; it may have been deleted.")
    return concept


def keys(db: Database, named: bool, limit: int) -> list[str]:
    """List the named searches or the others, the latest used first."""
    return db.column(
        "SELECT key FROM concepts WHERE key IS NOT NULL AND (name IS NOT NULL) = ? "
        "ORDER BY used DESC LIMIT ?",
        *(named, limit),
    )


def expire(db: Database) -> None:
    """Delete the unnamed searches that have long been unused, with their uploads."""
    with db.transaction():
        stale = db.column(
            "SELECT id FROM concepts WHERE key IS NOT NULL AND name IS NULL AND max(used, ?) < ?",
            *(db.meta("searches_kept_from") or 0, time.time() - KEEP_UNNAMED_DAYS * 86400),
        )
        for concept in stale:
            concepts.delete(db, concept)
