"""One SQLite file: opening, upgrading, transactions and named values."""

import json
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from oddwatch.errors import OddwatchError
from oddwatch.store.schema import MIGRATIONS

_BUSY_WAIT = 60.0  # seconds for which another process may hold the file
_PAGE = 256  # rows that are read at once


class StoreError(OddwatchError):
    """The store cannot be read or written. A write that fails changes nothing, and may be tried again."""


class Damaged(StoreError):
    """What is stored is not what was written, so trying again will not help."""


class Database:
    """One connection, shared by all threads. What is committed survives a power cut.

    It keeps SQLite's rollback journal, since WAL needs shared memory and so corrupts on network disks. A
    reader then holds up writers, so no query stays open: long results are read a page at a time.
    """

    def __init__(self, path: Path, create: bool = False) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._errors():
            address = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
            self._connection = sqlite3.connect(
                address, timeout=_BUSY_WAIT, isolation_level=None, check_same_thread=False, uri=True
            )
        self._connection.row_factory = sqlite3.Row
        try:
            self._upgrade(create)
        except OddwatchError:
            self.close()
            raise

    def _upgrade(self, create: bool) -> None:
        self.run("PRAGMA foreign_keys = ON")
        version = self.run("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            raise StoreError(f"{self.path}: made by a newer oddwatch (schema {version}); upgrade to open it")
        if not version and not create:
            raise Damaged(f"{self.path}: damaged: it is empty")
        for reached, step in enumerate(MIGRATIONS[version:], version + 1):
            with self._errors(), self._connection:
                self._connection.executescript(f"BEGIN; {step}; PRAGMA user_version = {reached}; COMMIT")

    def run(self, sql: str, *values: object) -> list[sqlite3.Row]:
        """The rows of one statement, with `values` in place of its question marks."""
        with self._lock, self._errors():
            return self._connection.execute(sql, values).fetchall()

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self._connection.executemany(sql, rows)

    def pages(self, select: str, where: str = "1", *values: object) -> Iterator[sqlite3.Row]:
        """The rows of `select`, whose first column is `row`, in that order and without holding the file."""
        last = 0
        while rows := self.run(
            f"{select} WHERE ({where}) AND row > ? ORDER BY row LIMIT {_PAGE}", *values, last
        ):
            yield from rows
            last = rows[-1][0]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's writes take effect or none does. One inside another is part of the outer one."""
        with self._lock, self._errors():
            if self._connection.in_transaction:
                yield
                return
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                yield

    def get(self, key: str, default: Any = None) -> Any:
        """The value that `put` stored under this name."""
        rows = self.run("SELECT value FROM state WHERE key = ?", key)
        if not rows:
            return default
        with self.parsing():
            return json.loads(rows[0][0]) if isinstance(rows[0][0], str) else rows[0][0]

    def put(self, key: str, value: Any) -> None:
        """Store bytes, or anything that JSON can hold. None removes the value."""
        if value is None:
            self.run("DELETE FROM state WHERE key = ?", key)
        else:
            stored = value if isinstance(value, bytes) else json.dumps(value)
            self.run("INSERT OR REPLACE INTO state VALUES (?, ?)", key, stored)

    @property
    def revision(self) -> int:
        """Rises when an event or a choice changes, also over restarts, so that a page can poll it."""
        return int(self.get("revision"))

    def next_revision(self) -> int:
        return int(
            self.run("UPDATE state SET value = value + 1 WHERE key = 'revision' RETURNING value")[0][0]
        )

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def parsing(self) -> Iterator[None]:
        """Turn a stored value that cannot be decoded into an error that names the file."""
        try:
            yield
        except (ValueError, TypeError, zlib.error):
            raise Damaged(f"{self.path}: damaged: a stored value cannot be read") from None

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise Damaged(f"{self.path}: damaged: {error}") from None
            raise StoreError(f"{self.path}: cannot be used: {error}") from None
