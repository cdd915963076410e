"""What alerting remembers over a restart. Memory comes first, so that a full disk stops nothing."""

import json
import sqlite3
import threading
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from oddwatch.errors import OddwatchError

_VERSION = 1


class StateFile:
    """JSON values by key, in SQLite. What cannot be written is kept, and written with the next change."""

    def __init__(self, path: Path) -> None:
        self.problem: str | None = None
        """Why the file is behind."""
        self._path = path
        self._lock = threading.Lock()
        self._unwritten: dict[str, str | None] = {}
        self._found = self._read() if path.exists() else {}

    def take(self, prefix: str) -> dict[str, Any]:
        """What the file held at the start under keys that begin with `prefix`, by the rest of the key."""
        keys = [key for key in self._found if key.startswith(prefix)]
        return {key.removeprefix(prefix): self._found.pop(key) for key in keys}

    def write(self, changes: Mapping[str, Any]) -> None:
        """A value of None deletes its key. This never raises: see `problem`."""
        with self._lock:
            self._unwritten |= {key: None if v is None else json.dumps(v) for key, v in changes.items()}
            if not self._unwritten:
                return
            try:
                self._commit()
            except sqlite3.Error as error:
                self.problem = f"{self._path}: cannot write: {error}"
            else:
                self._unwritten, self.problem = {}, None

    def _commit(self) -> None:
        # Not WAL, with which even reading needs space on the disk.
        with closing(sqlite3.connect(self._path, timeout=1, isolation_level=None)) as database, database:
            database.execute("BEGIN IMMEDIATE")
            database.execute("CREATE TABLE IF NOT EXISTS state (key TEXT PRIMARY KEY, value TEXT)")
            database.execute(f"PRAGMA user_version = {_VERSION}")
            changes = self._unwritten.items()
            database.executemany("DELETE FROM state WHERE key = ?", [(key,) for key, _ in changes])
            database.executemany("INSERT INTO state VALUES (?, ?)", [pair for pair in changes if pair[1]])

    def _read(self) -> dict[str, Any]:
        try:
            with closing(sqlite3.connect(self._path)) as database:
                version = database.execute("PRAGMA user_version").fetchone()[0]
                rows = (
                    database.execute("SELECT key, value FROM state").fetchall() if version == _VERSION else []
                )
            found = {key: json.loads(value) for key, value in rows}
        except (sqlite3.Error, ValueError, TypeError) as error:
            raise OddwatchError(
                f"{self._path}: cannot be read ({error}). It holds only waiting alerts, reminders and which"
                " cameras are disarmed: move it away to start without them"
            ) from None
        if version > _VERSION:
            raise OddwatchError(f"{self._path}: made by a newer oddwatch; upgrade to open it")
        return found
