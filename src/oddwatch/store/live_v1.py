"""Takes over the events and choices of a 0.1 watch, which had one database for all its cameras.

Version 0.1 may go on recording until the first later watch sets its database aside. So each store notes
what it has taken, and taking over again adds what is new.
"""

import json
import re
import shutil
import sqlite3
import zlib
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from oddwatch.atomic import writing
from oddwatch.store.camera import CameraStore
from oddwatch.store.database import StoreError
from oddwatch.store.records import EVENT

OLD_DATABASE = "events.sqlite"
_COPIED = ("began", "open", "late", "interrupted", "alerted", "kept", "usual", "snapshot", "clip", "bytes")

Row = dict[str, Any]


def take_over(folder: Path, stores: Path) -> None:
    """Bring the stores in `stores` up to date with the old database in `folder`, which is only read."""
    old = folder / OLD_DATABASE
    try:
        events, choices, last_id = _read(old)
        names = {row["camera"] for row in events + choices}
        if not all(re.fullmatch(r"[\w-]+", name) for name in names):
            raise ValueError("not a camera's name")
        names |= {path.stem for path in [*folder.glob("models/*.model"), *stores.glob("*.sqlite")]}
        with writing(stores), ExitStack() as stack:
            stores.mkdir(exist_ok=True)
            opened = {
                name: stack.enter_context(CameraStore(stores / f"{name}.sqlite", folder, name, True, True))
                for name in sorted(names)
            }
            _copy(opened, events, choices, last_id)
    except (sqlite3.Error, ValueError, TypeError) as error:
        cause = error if isinstance(error, sqlite3.Error) else "a stored value cannot be read"
        raise StoreError(f"{old}: damaged: {cause}") from None


def _read(old: Path) -> tuple[list[Row], list[Row], int]:
    """From a copy, since SQLite merges a database's log into it even for a reader."""
    with TemporaryDirectory(prefix="oddwatch-") as scratch:
        for path in (old, old.with_name(f"{old.name}-wal")):
            if path.exists():
                shutil.copyfile(path, Path(scratch, path.name))
        with closing(sqlite3.connect(Path(scratch, old.name))) as database:
            database.row_factory = sqlite3.Row
            if (version := database.execute("PRAGMA user_version").fetchone()[0]) > 1:
                raise StoreError(f"{old}: made by a newer oddwatch (schema {version}); upgrade to open it")
            events = [dict(row) for row in database.execute("SELECT * FROM events ORDER BY id")]
            choices = [dict(row) for row in database.execute("SELECT * FROM adjustments")]
            last = database.execute("SELECT total(seq) FROM sqlite_sequence WHERE name = 'events'").fetchone()
            return events, choices, int(last[0])


def _copy(stores: dict[str, CameraStore], events: list[Row], choices: list[Row], last_id: int) -> None:
    used = {k.event.id: k.began for store in stores.values() for k in store.events.select("1")}
    free = count(max([last_id, *(store.events.last_id() for store in stores.values())]) + 1)
    for name, store in stores.items():
        with store.transaction():
            taken = store.get("taken_over", {})
            for row in (row for row in events if row["camera"] == name):
                key = f"{row['id']} {row['began']}"
                # A 0.1 watch that finds its database set aside counts from 1 again.
                same = used.get(row["id"], row["began"]) == row["began"]
                number, before = taken.get(key) or (row["id"] if same else next(free), None)
                if before != _digest(row):
                    _copy_event(store, number, row)
                taken[key] = number, _digest(row)
            for row in (row for row in choices if row["camera"] == name):
                _, setting, value, replaces = row.values()
                if taken.get(setting) != _digest(row) and (
                    setting in taken or setting not in store.choices.saved
                ):
                    store.choices.restore(setting, json.loads(value), json.loads(replaces))
                taken[setting] = _digest(row)
            store.events.reserve_ids(last_id)
            store.put("taken_over", taken)
            times = [row["began"] for row in events if row["camera"] == name]
            store.put("visits_since", max([*times, store.get("visits_since", 0)]) or None)


def _copy_event(store: CameraStore, number: int, row: Row) -> None:
    """A verdict that either release was given holds."""
    columns = {column: row[column] for column in _COPIED}
    if known := store.events.get(number):
        columns |= {"kept": row["kept"] or known.kept, "usual": row["usual"] or known.usual}
    store.events.save(replace(EVENT.validate_json(row["event"]), id=number), **columns)


def _digest(row: Row) -> int:
    return zlib.crc32(repr(row).encode())
