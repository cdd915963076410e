"""A camera's events, with their lasting ids and verdicts."""

import sqlite3
from dataclasses import replace
from datetime import datetime
from typing import Any

from oddwatch.events.results import Event
from oddwatch.store.database import Database
from oddwatch.store.identity import pair_events
from oddwatch.store.records import EVENT, FLAGS, StoredEvent

MARKED = "(reviewed OR kept OR usual OR note != '')"
"""The SQL condition for an event that has a verdict."""
_COLUMNS = frozenset([*FLAGS, "note", "snapshot", "clip", "bytes", "began", "ended"])


class Events:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, event_id: int) -> StoredEvent | None:
        return next(iter(self.select("id = ?", event_id)), None) if abs(event_id) < 2**63 else None

    def select(self, where: str = "shown ORDER BY id", *values: object) -> list[StoredEvent]:
        """The events for which an SQL condition on the table holds. It may end in ORDER BY and LIMIT."""
        return [
            self._stored(row) for row in self._database.run(f"SELECT * FROM events WHERE {where}", *values)
        ]

    def last_id(self) -> int:
        """The highest id ever used, also by an event that has been deleted."""
        return int(self._database.run("SELECT total(seq) FROM sqlite_sequence WHERE name = 'events'")[0][0])

    def reserve_ids(self, last: int) -> None:
        """Never use an id up to `last`."""
        with self._database.transaction():
            last = max(last, self.last_id())
            self._database.run("DELETE FROM sqlite_sequence WHERE name = 'events'")
            self._database.run("INSERT INTO sqlite_sequence VALUES ('events', ?)", last)

    def save(self, event: Event, **columns: object) -> StoredEvent:
        """Add `event` under its id, or store how it now stands. Its verdicts, flags and files stay.

        Args:
            event: `began` and `ended` follow from its `time_of_day`. Its `clip` is not stored.
            columns: Any of `StoredEvent`'s flags, `note`, `snapshot`, `clip`, `bytes`, `began` and `ended`.
        """
        began, ended = _real_times(event)
        body = EVENT.dump_json(replace(event, clip=None)).decode()
        summary = {"score": float(event.score), "cue": event.cue, "label": event.label, "event": body}
        with self._database.transaction():
            values = {"began": began, "ended": ended, **summary, **self._changes(columns)}
            rows = self._database.run(
                f"INSERT INTO events (id, {', '.join(values)}) VALUES (?{', ?' * len(values)}) ON CONFLICT"
                f" DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in values)} RETURNING *",
                *(event.id, *values.values()),
            )
        return self._stored(rows[0])

    def change(self, event_id: int, **columns: object) -> StoredEvent | None:
        """Set some of the columns that `save` takes. Returns None if there is no such event."""
        if abs(event_id) >= 2**63:
            return None
        with self._database.transaction():
            values = self._changes(columns)
            assignments = ", ".join(f"{name} = ?" for name in values)
            self._database.run(f"UPDATE events SET {assignments} WHERE id = ?", *values.values(), event_id)
            self._database.run(f"UPDATE events SET shown = 1 WHERE id = ? AND {MARKED}", event_id)
            return self.get(event_id)

    def delete(self, event_id: int) -> None:
        with self._database.transaction():
            self._database.next_revision()
            self._database.run("DELETE FROM events WHERE id = ?", event_id)

    def identified(self, found: list[Event]) -> list[StoredEvent]:
        """The events that `replace_all` would show, by id. Nothing is stored."""
        stored, last_id = self.select("1"), self.last_id()
        pairs = pair_events(found, [known.event for known in stored])
        # After --overwrite, a verdict waits until its footage has been read again.
        read = {row[0] for row in self._database.run("SELECT source FROM sources")}
        shown = {k.event.id: k for k in stored if k.marked and all(p.source in read for p in k.event.parts)}
        for index, event in enumerate(found):
            if index not in pairs:
                last_id += 1
                shown[last_id] = StoredEvent(replace(event, id=last_id), *_real_times(event))
            elif not (known := stored[pairs[index]]).usual:  # its lesson is its track, which must not shrink
                event = replace(event, id=known.event.id, clip=known.event.clip)
                began, ended = _real_times(event)
                shown[event.id] = replace(known, event=event, began=began, ended=ended)
        return [replace(shown[event_id], shown=True) for event_id in sorted(shown)]

    def replace_all(self, found: list[Event]) -> None:
        """Show these events, and those with a verdict. One that was found before keeps its id."""
        with self._database.transaction():
            before = {known.event.id: known for known in self.select()}
            for now in self.identified(found):
                if before.pop(now.event.id, None) != now:
                    self.save(now.event, shown=True)
            for event_id in before:
                self.change(event_id, shown=False)

    def _changes(self, columns: dict[str, object]) -> dict[str, object]:
        if unknown := columns.keys() - _COLUMNS:
            raise TypeError(f"an event has no column {min(unknown)}")
        return {**columns, "revision": self._database.next_revision()}

    def _stored(self, row: sqlite3.Row) -> StoredEvent:
        with self._database.parsing():
            event = replace(EVENT.validate_json(row["event"]), id=row["id"], clip=row["clip"])
        columns: dict[str, Any] = {name: bool(row[name]) for name in FLAGS}
        columns |= {name: row[name] for name in ("began", "ended", "revision", "note", "snapshot", "bytes")}
        return StoredEvent(event, **columns)


def _real_times(event: Event) -> tuple[float | None, float | None]:
    """`time_of_day` is when the first part started, and the others follow straight on."""
    if event.time_of_day is None:
        return None, None
    began = datetime.fromisoformat(event.time_of_day).timestamp()
    return began, began + (sum(part.end - part.start for part in event.parts) or event.end - event.start)
