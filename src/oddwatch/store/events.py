"""A camera's events, with their lasting ids and verdicts."""

import sqlite3
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any

from oddwatch.events.results import Event
from oddwatch.store.database import Database
from oddwatch.store.identity import pair_events
from oddwatch.store.records import EVENT, FLAGS, StoredEvent

MARKED = "(reviewed OR kept OR usual OR note != '')"
"""The SQL condition for an event that has a verdict."""
_COLUMNS = frozenset([*FLAGS, "note", "snapshot", "clip", "bytes", "began", "ended", "played"])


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
            columns: Any of `StoredEvent`'s flags, `note`, `snapshot`, `clip`, `bytes` and times.
        """
        began, ended = _real_times(event)
        body = EVENT.dump_json(replace(event, clip=None)).decode()
        summary = {"score": float(event.score), "cue": event.cue, "label": event.label, "event": body}
        with self._database.transaction():
            values = {"id": event.id, "began": began, "ended": ended, **summary, **self._changes(columns)}
            self._database.upsert("events", values)
            return self.select("id = ?", event.id)[0]

    def redate(self, time_of_day: Callable[[Event], str | None]) -> None:
        """Give every event, shown or not, the time that this function gives for it."""
        with self._database.transaction():
            for known in self.select("1"):
                if (time := time_of_day(known.event)) != known.event.time_of_day:
                    self.save(replace(known.event, time_of_day=time))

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

    def named_sources(self) -> set[str]:
        """Those that any event, shown or not, lies in."""
        parts = "SELECT json_extract(value, '$.source') FROM events, json_each(event, '$.parts')"
        return {row[0] for row in self._database.run(parts)}

    def count_shown(self) -> int:
        return int(self._database.run("SELECT count(*) FROM events WHERE shown")[0][0])

    def newest(self) -> float | None:
        """When the latest live event was found, as a Unix time."""
        return self._database.run("SELECT max(coalesce(played, began)) FROM events")[0][0]

    def expiring(self) -> list[tuple[int, float, int, bool]]:
        """The id, Unix time of finding, bytes and `kept` of each event that retention could take from.

        One that was taught as usual stays without its files, since it is the lesson.
        """
        select = "SELECT id, coalesce(played, began), bytes, kept FROM events"
        return list(map(tuple, self._database.run(f"{select} WHERE NOT (open OR usual AND bytes = 0)")))

    def identified(self, found: list[Event]) -> list[StoredEvent]:
        """The events that `replace_all` would show, by id. Nothing is stored."""
        stored, last_id = self.select("1"), self.last_id()
        pairs = pair_events(found, [known.event for known in stored])
        # A clip may be all that is left of footage that was to be read again.
        former = "SELECT source FROM former_sources EXCEPT SELECT source FROM sources"
        unread = {row[0] for row in self._database.run(former)}
        shown = {
            k.event.id: k
            for k in stored
            if k.marked or (k.shown and k.event.clip and any(p.source in unread for p in k.event.parts))
        }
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
        plain = ("began", "ended", "played", "revision", "note", "snapshot", "bytes")
        columns |= {name: row[name] for name in plain}
        return StoredEvent(event, **columns)


def _real_times(event: Event) -> tuple[float | None, float | None]:
    """`time_of_day` is when the first part started, and the others follow straight on."""
    if event.time_of_day is None:
        return None, None
    began = datetime.fromisoformat(event.time_of_day).timestamp()
    return began, began + (sum(part.end - part.start for part in event.parts) or event.end - event.start)
