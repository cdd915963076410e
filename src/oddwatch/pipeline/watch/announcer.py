"""Makes events known. Each is committed, together with its alerts, before anyone hears of it."""

import time
from dataclasses import dataclass, field

from oddwatch.alerts.outbox import Outbox
from oddwatch.alerts.target import Message
from oddwatch.atomic import replacing
from oddwatch.events.results import Event
from oddwatch.logs import log_fault
from oddwatch.pipeline.watch.lines import Lines
from oddwatch.store.live.database import Database
from oddwatch.store.live.events import EventTable, Record
from oddwatch.store.live.folder import DataFolder


@dataclass
class Announcer:
    folder: DataFolder
    database: Database
    events: EventTable
    outbox: Outbox
    lines: Lines
    cooldown: float
    _alerted_at: dict[str, float] = field(default_factory=dict)

    def start(self, event: Event, began: float, late: bool, picture: bytes | None) -> Record:
        last = self._alerted_at.get(event.source)
        alerted = not late and (last is None or time.monotonic() - last >= self.cooldown)
        with self.database.transaction():
            record = self.events.add(event, began, late)
            snapshot = self._save_snapshot(record, picture)
            self.events.change(record.event.id, alerted=alerted, snapshot=snapshot)
            record.alerted, record.snapshot = alerted, snapshot
            message = self._queue("start", record)
        if alerted:
            self._alerted_at[event.source] = time.monotonic()
        self.lines.print(message)
        return record

    def end(self, record: Record, picture: bytes | None = None, interrupted: bool = False) -> None:
        """`picture` replaces the first snapshot, which shows the subject only just arriving."""
        snapshot = self._save_snapshot(record, picture) or record.snapshot
        clip = self.clip_name(record) if self.folder.file(self.clip_name(record)) else None
        files = {"snapshot": snapshot, "clip": clip, "bytes": self.folder.size(snapshot, clip)}
        with self.database.transaction():
            ended = self.events.change(record.event.id, open=False, interrupted=interrupted, **files)
            assert ended, "retention spares open events"
            message = self._queue("end", ended)
        self.lines.print(message)

    def clip_name(self, record: Record) -> str:
        return f"{self.folder.event_stem(record)}.mp4"

    def _queue(self, kind: str, record: Record) -> Message:
        message = {"type": kind, **record.to_json(brief=True)}
        if record.alerted:
            self.outbox.add(message)
        return message

    def _save_snapshot(self, record: Record, picture: bytes | None) -> str | None:
        if picture is None:
            return None
        name = f"{self.folder.event_stem(record)}.jpg"
        try:
            with replacing(self.folder.prepare(name)) as file:
                file.write(picture)
        except Exception as error:  # an alert without a picture is far better than none
            log_fault(f"{record.event.source}: saving a snapshot", error)
            return None
        return name
