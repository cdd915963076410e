"""The SQLite file and its schema."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oddwatch.errors import OddwatchError

# Step n takes a database from version n to n + 1. Steps are only ever added, so that old files open.
MIGRATIONS = [
    """
    CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        camera TEXT NOT NULL,
        began REAL NOT NULL,
        open INTEGER NOT NULL DEFAULT 1,
        late INTEGER NOT NULL DEFAULT 0,
        interrupted INTEGER NOT NULL DEFAULT 0,
        alerted INTEGER NOT NULL DEFAULT 0,
        kept INTEGER NOT NULL DEFAULT 0,
        usual INTEGER NOT NULL DEFAULT 0,
        snapshot TEXT,
        clip TEXT,
        bytes INTEGER NOT NULL DEFAULT 0,
        event TEXT NOT NULL
    );
    CREATE INDEX events_by_camera ON events (camera, id);
    CREATE INDEX events_by_age ON events (began);
    CREATE TABLE outbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        target TEXT NOT NULL,
        queued REAL NOT NULL,
        refusals INTEGER NOT NULL DEFAULT 0,
        message TEXT NOT NULL
    );
    CREATE INDEX outbox_in_order ON outbox (target, refusals, id);
    CREATE TABLE adjustments (
        camera TEXT NOT NULL,
        setting TEXT NOT NULL,
        value TEXT NOT NULL,
        replaces TEXT NOT NULL,
        PRIMARY KEY (camera, setting)
    );
    """,
]


class Database:
    """One connection, shared by all threads. What is committed survives a power cut."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        try:
            self._connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            self._connection.row_factory = sqlite3.Row
            self._migrate(path)
            self.run("PRAGMA journal_mode = WAL")
            self.run("PRAGMA synchronous = FULL")
        except sqlite3.Error as error:
            raise OddwatchError(f"{path}: cannot open the database: {error}") from None

    def _migrate(self, path: Path) -> None:
        version = self.run("PRAGMA user_version")[0][0]
        if version > len(MIGRATIONS):
            raise OddwatchError(f"{path}: made by a newer oddwatch (schema {version}); upgrade to open it")
        for reached, step in enumerate(MIGRATIONS[version:], version + 1):
            self._connection.executescript(f"BEGIN; {step}; PRAGMA user_version = {reached}; COMMIT")

    def run(self, sql: str, *values: object) -> list[sqlite3.Row]:
        with self._lock:
            return self._connection.execute(sql, values).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's statements take effect or none does, and no other thread sees half of them."""
        with self._lock, self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield

    def close(self) -> None:
        with self._lock:
            self._connection.close()
