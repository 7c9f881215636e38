"""The store's formats. The files named N-*.sql, in order, turn format N - 1 into format N.

A new collection runs them all. A released one is never edited. Before an old collection runs any,
`backups` keeps a copy of what people said in it.
"""

import sqlite3
from pathlib import Path

from cbir.core.text import folded

FORMAT = 3


def apply(connection: sqlite3.Connection, number: int) -> None:
    """Call it in a transaction, which `executescript` would end."""
    connection.create_function("folded", 1, folded, deterministic=True)
    for script in sorted(Path(__file__).parent.glob(f"{number}-*.sql")):
        statement = ""
        for line in script.read_text("utf-8").splitlines(keepends=True):
            if sqlite3.complete_statement(statement := statement + line):
                connection.execute(statement)
                statement = ""
    connection.execute(f"PRAGMA user_version = {number}")
