"""The SQLite file that is a collection's truth."""

import json
import secrets
import sqlite3
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from cbir.core.errors import NotFound, StoreError
from cbir.core.presets import Preset, preset_named
from cbir.storage import access, migrations
from cbir.storage.access import FILE_NAME
from cbir.storage.migrations import FORMAT, backups

IN_LIST = "IN (SELECT value FROM json_each(?))"
"""SQL that tests against any number of ids, given as one `as_list` parameter."""

_WAIT_SECONDS = 60


def as_list(ids: Iterable[int]) -> str:
    return json.dumps([int(each) for each in ids])


class Database:
    """One connection per thread. SQLite's failures come out as StoreError.

    A `read_only` collection is searched in a scratch copy, which goes when it is closed.
    """

    def __init__(self, directory: Path, create_as: Preset | None = None) -> None:
        self.directory = directory
        self._local = threading.local()
        self._connections: list[tuple[threading.Thread, sqlite3.Connection]] = []
        self._lock = threading.Lock()
        absent = NotFound(f"There is no collection in {directory}; make one with `cbir index FOLDER`.")
        try:
            if create_as:
                directory.mkdir(mode=0o700, parents=True, exist_ok=True)
                # Not opened if it exists: closing any handle on it would release this process's locks.
                with suppress(FileExistsError):
                    (directory / FILE_NAME).touch(0o600, exist_ok=False)
            elif not (directory / FILE_NAME).is_file():
                raise absent
            self._scratch = None if access.is_writable(directory) else access.scratch_copy(directory)
            self.read_only = self._scratch is not None
            if not self.read_only:
                access.make_private(directory)
        except OSError as error:
            doing = "make a" if create_as else "open the"
            raise StoreError(f"Cannot {doing} collection in {directory}: {error.strerror}.") from error
        self._path = Path(self._scratch.name if self._scratch else directory, FILE_NAME)
        version = self.value("PRAGMA user_version")
        if version > FORMAT:
            self.close()
            raise StoreError(
                f"The collection in {directory} has format {version}, and this cbir reads up to {FORMAT}; "
                "upgrade cbir."
            )
        if version == 0:
            if not create_as:
                raise absent
            self._create(create_as)
        if version < FORMAT:
            self._migrate()
        for guard in access.GUARDS if self.read_only else ():
            self.rows(guard)

    def _create(self, preset: Preset) -> None:
        self.rows("PRAGMA journal_mode = WAL")
        with self.transaction():
            if not self.value("PRAGMA user_version"):
                self._migrate()
                self.set_meta(identity=secrets.token_hex(8), generation=0)
                self.set_preset(preset)

    def _migrate(self) -> None:
        """Bring the store up to date in one transaction, so that a failure leaves it as it was."""
        with self.transaction():
            version = self.value("PRAGMA user_version")  # Another process may have been first.
            if 0 < version < FORMAT:
                try:
                    backups.keep(self._connection, self._path.parent, version)
                except OSError as error:
                    raise StoreError(
                        f"Cannot upgrade the collection in {self.directory}: {error.strerror}."
                    ) from error
            for number in range(version + 1, FORMAT + 1):
                migrations.apply(self._connection, number)

    @property
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            connection = sqlite3.connect(
                self._path, timeout=_WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA fullfsync = ON")  # On macOS, a plain fsync stops at the drive's cache.
            connection.execute("PRAGMA secure_delete = ON")
            with self._lock:
                self._connections = [pair for pair in self._connections if pair[0].is_alive()]
                self._connections.append((threading.current_thread(), connection))
            self._local.connection = connection
        return self._local.connection

    def close(self) -> None:
        with self._lock:
            for _, connection in self._connections:
                connection.close()
            self._connections = []
            self._local = threading.local()
        if self._scratch:
            self._scratch.cleanup()

    def read_only_error(self) -> StoreError:
        return StoreError(
            f"Cannot write to the collection in {self.directory}: it is read-only. It can be searched; to "
            "keep any work, copy it to a disk that you can write to."
        )

    def scrub(self, thoroughly: bool = False) -> None:
        """Get what was deleted out of the log; `thoroughly`, out of the file's unused space too."""
        if thoroughly:
            self.rows("VACUUM")
        if self.value("PRAGMA wal_checkpoint(TRUNCATE)") and thoroughly:
            raise StoreError("Another program is reading the collection, so not all is erased; try again.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            if str(error) == access.REFUSED:
                raise self.read_only_error() from error
            if type(error) not in (sqlite3.OperationalError, sqlite3.DatabaseError):
                raise
            raise StoreError(f"Cannot use the collection in {self.directory}: {error}.") from error

    def rows(self, sql: str, *parameters: Any) -> list[Any]:
        with self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    def column(self, sql: str, *parameters: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, *parameters)]

    def value(self, sql: str, *parameters: Any) -> Any:
        """The first column of the first row, or None."""
        return next(iter(self.column(sql, *parameters)), None)

    def for_each(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._explained():
            self._connection.executemany(sql, rows)

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[None]:
        """All or nothing; with `write=False`, one unchanging view. An inner one joins the outer."""
        with self._explained():
            connection = self._connection
            if connection.in_transaction:
                yield
                return
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            with connection:
                yield

    def write_if_free(self, sql: str, *parameters: Any) -> None:
        """For what can be done without: neither another writer nor a full disk holds the caller up."""
        self.rows("PRAGMA busy_timeout = 0")
        try:
            with suppress(StoreError):
                self.rows(sql, *parameters)
        finally:
            self.rows(f"PRAGMA busy_timeout = {1000 * _WAIT_SECONDS}")

    def until_changed[T](self, read: Callable[..., T], *arguments: Hashable) -> T:
        """`read(self, *arguments)`, which is remembered until anything is written. Do not alter it."""
        if self._connection.in_transaction:  # It may be rolled back.
            return read(self, *arguments)
        state = self.value("PRAGMA data_version"), self._connection.total_changes, read, arguments
        if getattr(self._local, "state", None) != state:
            self._local.result = read(self, *arguments)
            self._local.state = state
        return self._local.result

    def meta(self, key: str) -> Any:
        return self.value("SELECT value FROM meta WHERE key = ?", key)

    def set_meta(self, **values: str | int | float) -> None:
        self.for_each("INSERT OR REPLACE INTO meta VALUES (?, ?)", values.items())

    @property
    def preset(self) -> Preset:
        return preset_named(self.meta("preset"))

    @property
    def is_current(self) -> bool:
        """Whether the bags come from the model that this cbir has for their preset."""
        return f"{self.meta('model')}@{self.meta('revision')}" == self.preset.model_id

    def check_current(self) -> None:
        if not self.is_current:
            raise StoreError(
                "The collection was described by another model than this cbir's; run `cbir index` to "
                "describe it again. Marks and labels are kept."
            )

    def set_preset(self, preset: Preset) -> None:
        self.set_meta(preset=preset.name, model=preset.model, revision=preset.revision)
        self.touch()

    @property
    def generation(self) -> int:
        """Changes whenever the searchable files do."""
        return self.meta("generation")

    def touch(self) -> None:
        """Call this in every transaction that changes the searchable files."""
        self.rows("UPDATE meta SET value = value + 1 WHERE key = 'generation'")
