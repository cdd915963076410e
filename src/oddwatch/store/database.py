"""One SQLite file: opening, upgrading, transactions and named values."""

import json
import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from oddwatch.errors import OddwatchError
from oddwatch.store.schema import MIGRATIONS
from oddwatch.timezones import zone_name

_BUSY_WAIT = 60.0  # seconds for which another process may hold the file
_OLDEST_SQLITE = (3, 24)  # the first with ON CONFLICT ... DO UPDATE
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
        _check_sqlite()
        if not create and not path.exists():
            raise StoreError(f"{path}: cannot be used: it is not there")
        with self._errors():
            self._connection = sqlite3.connect(
                path.absolute(), timeout=_BUSY_WAIT, isolation_level=None, check_same_thread=False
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

    def upsert(self, table: str, values: dict[str, Any]) -> None:
        """Add the row with this `id`, or set these of its columns."""
        marks, changes = (
            ", ".join("?" * len(values)),
            ", ".join(f"{name} = excluded.{name}" for name in values),
        )
        insert = f"INSERT INTO {table} ({', '.join(values)}) VALUES ({marks})"
        self.run(f"{insert} ON CONFLICT (id) DO UPDATE SET {changes}", *values.values())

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
    def zone(self) -> ZoneInfo:
        """That of the camera's clock."""
        with self.parsing():
            return ZoneInfo(zone_name(self.get("timezone")))

    @property
    def revision(self) -> int:
        """Rises when an event or a choice changes, also over restarts, so that a page can poll it."""
        return int(self.get("revision"))

    def next_revision(self) -> int:
        with self.transaction():
            self.run("UPDATE state SET value = value + 1 WHERE key = 'revision'")
            return self.revision

    def check(self) -> None:
        """Raise Damaged unless SQLite finds the whole file sound."""
        if self.run("PRAGMA quick_check(1)")[0][0] != "ok":
            raise Damaged(f"{self.path}: damaged")

    def used_bytes(self) -> int:
        pages, free, size = (
            self.run(f"PRAGMA {n}")[0][0] for n in ("page_count", "freelist_count", "page_size")
        )
        return int((pages - free) * size)

    def take_connection(self, other: "Database") -> None:
        """Use the other's file from now on. The other must not be used again."""
        with self._lock:
            self._connection.close()
            self._connection, self.path = other._connection, other.path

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

    def _errors(self) -> AbstractContextManager[None]:
        return _errors(self.path)


def is_outdated(path: Path) -> bool:
    """Whether opening this store would upgrade it."""
    with _errors(path), closing(sqlite3.connect(path.absolute(), timeout=_BUSY_WAIT)) as connection:
        return bool(0 < connection.execute("PRAGMA user_version").fetchone()[0] < len(MIGRATIONS))


def copy_database(path: Path, copy: Path) -> None:
    """It is whole even if another process is writing."""
    with (
        _errors(path),
        closing(sqlite3.connect(path.absolute(), timeout=_BUSY_WAIT)) as original,
        closing(sqlite3.connect(copy)) as target,
    ):
        original.backup(target)


def _check_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        needed = ".".join(map(str, _OLDEST_SQLITE))
        raise StoreError(f"this Python has SQLite {sqlite3.sqlite_version}, and {needed} or later is needed")


@contextmanager
def _errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            raise Damaged(f"{path}: damaged: {error}") from None
        raise StoreError(f"{path}: cannot be used: {error}") from None
