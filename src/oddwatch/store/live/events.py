"""The table of events."""

import sqlite3
from dataclasses import dataclass, fields, replace
from typing import Any

from oddwatch.events.results import Event
from oddwatch.runs import EVENT
from oddwatch.store.live.database import Database


@dataclass
class Record:
    """An event, and what has become of it."""

    event: Event
    """Its `id` is the database's, and its `source` is the camera's name."""
    began: float
    """Unix time."""
    open: bool
    late: bool
    """Found in warm-up footage, after it was over."""
    interrupted: bool
    """The watch was killed while it was open, so its end is not known."""
    alerted: bool
    kept: bool
    usual: bool
    snapshot: str | None

    def to_json(self, brief: bool = False) -> dict[str, Any]:
        """The event as `events.json` holds it, and its flags. `brief` leaves out the track and evidence."""
        event = EVENT.dump_python(self.event, mode="json", exclude={"parts", "evidence"} if brief else None)
        flags = {name: getattr(self, name) for name in _FLAGS}
        return {"camera": self.event.source, **event, "snapshot": self.snapshot, **flags}


_FLAGS = [field.name for field in fields(Record) if field.type is bool]


class EventTable:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.revision = 0
        """Rises with every change, so that the page knows when to look again."""

    def add(self, event: Event, began: float, late: bool) -> Record:
        return self._write(
            "INSERT INTO events (camera, began, late, event) VALUES (?, ?, ?, ?) RETURNING *",
            *(event.source, began, late, _text(event)),
        )[0]

    def change(self, event_id: int, **columns: Event | str | int | None) -> Record | None:
        assignments = ", ".join(f"{column} = ?" for column in columns)
        values = [_text(value) if isinstance(value, Event) else value for value in columns.values()]
        changed = self._write(f"UPDATE events SET {assignments} WHERE id = ? RETURNING *", *values, event_id)
        return changed[0] if changed else None

    def delete(self, event_id: int) -> None:
        self._write("DELETE FROM events WHERE id = ?", event_id)

    def get(self, event_id: int) -> Record | None:
        return next(iter(self._select("id = ?", event_id)), None)

    def newest(self, limit: int, before: int | None = None, **equal: str | bool | None) -> list[Record]:
        """Newest first. A filter of None is left out."""
        tests = {f"{column} = ?": value for column, value in equal.items()} | {"id < ?": before}
        given = {test: value for test, value in tests.items() if value is not None}
        return self._select(f"{' AND '.join(given) or 1} ORDER BY id DESC LIMIT ?", *given.values(), limit)

    def left_open(self) -> list[Record]:
        return self._select("open ORDER BY id")

    def taught(self, camera: str) -> list[Record]:
        return self._select("camera = ? AND usual", camera)

    def _select(self, where: str, *values: object) -> list[Record]:
        return [_record(row) for row in self._database.run(f"SELECT * FROM events WHERE {where}", *values)]

    def _write(self, sql: str, *values: object) -> list[Record]:
        rows = self._database.run(sql, *values)
        self.revision += 1
        return [_record(row) for row in rows]


def _text(event: Event) -> str:
    return EVENT.dump_json(event).decode()


def _record(row: sqlite3.Row) -> Record:
    event = replace(EVENT.validate_json(row["event"]), id=row["id"], clip=row["clip"])
    return Record(event, row["began"], snapshot=row["snapshot"], **{name: bool(row[name]) for name in _FLAGS})
