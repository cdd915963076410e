"""Makes one camera's events known: stored first where the disk allows, then printed and sent."""

import threading
import time
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from oddwatch.alerts.arming import Arming
from oddwatch.alerts.policy import AlertPolicy, Withheld
from oddwatch.alerts.routing import Router
from oddwatch.alerts.state_file import StateFile
from oddwatch.alerts.target import Message
from oddwatch.events.falls import FALLEN
from oddwatch.events.results import Event
from oddwatch.pipeline.watch.config import WatchConfig
from oddwatch.pipeline.watch.folder import DataFolder, EventIds
from oddwatch.pipeline.watch.lines import Lines
from oddwatch.pipeline.watch.status import Faults
from oddwatch.store.camera import CameraStore
from oddwatch.store.records import StoredEvent

_MOST_UNSTORED = 1000  # events that are kept in memory while the store takes none
_OWN_COLUMNS = ("began", "played", "open", "late", "interrupted", "alerted", "snapshot", "bytes")


@dataclass(frozen=True)
class Shared:
    """What all the cameras of a watch have in common."""

    config: WatchConfig
    folder: DataFolder
    ids: EventIds
    arming: Arming
    router: Router
    lines: Lines
    faults: Faults
    page: str | None
    """The address that links start with."""
    zones: dict[str, ZoneInfo]
    """Of each camera's clock."""
    state: StateFile


@dataclass
class Notice:
    """An event, whose `source` is the camera's name, and what has been said of it."""

    record: StoredEvent
    urgent: bool = False
    withheld: Withheld | None = None
    stretches: int = 1
    """How many of its stretches have not ended. A fall may go on again before its clip is written."""


class Announcer:
    """`when` is the time that the footage has reached, on the camera's clock."""

    def __init__(self, store: CameraStore, shared: Shared) -> None:
        self.store, self.shared, self.zone = store, shared, shared.zones[store.name]
        self.replaying = False
        """Whether the footage is old recordings."""
        self._policy = AlertPolicy(shared.config.alerts)
        self._lock = threading.Lock()
        self._ending = threading.Lock()
        self._unstored: dict[int, StoredEvent] = {}

    def start(
        self, event: Event, when: datetime, picture: bytes | None, withheld: Withheld | None = None
    ) -> Notice:
        """`event` gets its lasting id. It is not sent if `withheld` already gives a reason."""
        assert event.time_of_day
        began = datetime.fromisoformat(event.time_of_day).timestamp()
        record = StoredEvent(
            replace(event, id=self.shared.ids.next()), began, open=True, late=withheld == "late"
        )
        record.played = time.time() if self.replaying else None
        notice = Notice(record)
        self.shared.lines.print(self._announce("start", notice, when, picture, withheld))
        return notice

    def has_turned(self, notice: Notice, event: Event, when: datetime) -> bool:
        """Whether an open event has become grave enough to be sent, or sent again."""
        before = notice.record.event
        return self._policy.has_turned(before, notice.urgent, replace(event, id=before.id), when)

    def update(self, notice: Notice, event: Event, when: datetime, picture: bytes | None) -> None:
        before = notice.record.event
        notice.record.event = replace(event, id=before.id)
        if event.cue == FALLEN and before.cue != FALLEN:
            # What was said of the event so far was not said of a fall, and must not acknowledge it.
            with self.shared.faults.caught(f"{self.store.name}: storing a verdict"):
                self.store.events.change(before.id, reviewed=False, usual=False)
        self._announce("update", notice, when, picture, None)

    def resume(self, notice: Notice, event: Event) -> None:
        """Open an event again, because whoever fell in it still lies there. `event` has all its parts."""
        with self._ending:
            record = notice.record
            record.event, record.open, record.interrupted = event, True, False
            notice.stretches += 1
            stored = replace(notice, record=self._store(record) or record)
            if notice.stretches == 1:
                self.shared.router.resume(self._message("update", stored))
                self.shared.lines.print(self._message("start", stored))

    def remind(self, notice: Notice, count: int) -> None:
        """Send a fall's alert again. No cooldown or burst applies."""
        with self._ending:
            record = notice.record
            record.alerted, record.open, notice.withheld = True, notice.stretches > 0, None
            stored = replace(notice, record=self._store(record) or record)
            self.shared.router.remind(self._message("reminder", stored) | {"reminder": count})

    def close(self, notice: Notice, event: Event, when: datetime) -> StoredEvent | None:
        """Store the whole of an event that is over. Returns it with its verdicts, if it could be stored."""
        notice.record.event = replace(event, id=notice.record.event.id)
        self._policy.end(notice.record.event, when)
        return self._store(notice.record)

    def end(self, notice: Notice, picture: bytes | None = None) -> None:
        """Say that a closed event has its files. `picture` replaces one of the subject only just arriving."""
        record, folder = notice.record, self.shared.folder
        self._add_snapshot(record, picture)
        if folder.file(clip := self.file_name(record, ".mp4")):
            record.event = replace(record.event, clip=clip)
        with self._ending:
            notice.stretches -= 1
            record.open = notice.stretches > 0
            stored = self._store(record)
            if not record.open:
                message = self._message("end", replace(notice, record=stored or record))
                self.shared.router.end(message)
                self.shared.lines.print(message)

    def end_interrupted(self) -> None:
        """End the events that a killed watch left open."""
        for record in self.store.events.select("open ORDER BY id"):
            urgent = self._policy.is_urgent(
                record.event, datetime.fromtimestamp(record.began or 0, self.zone)
            )
            self.end(Notice(replace(record, interrupted=True), urgent))

    def file_name(self, record: StoredEvent, suffix: str) -> str:
        return self.shared.folder.event_file(self.store.name, record.event.id, record.began or 0, suffix)

    def catch_up(self) -> None:
        """Write what the disk did not take before."""
        self._store(None)

    def _announce(
        self, kind: str, notice: Notice, when: datetime, picture: bytes | None, withheld: Withheld | None
    ) -> Message:
        record = notice.record
        if not withheld and not self.shared.arming.sends(self.store.name, when.timestamp()):
            withheld = "disarmed"
        notice.urgent |= self._policy.is_urgent(record.event, when)
        notice.withheld = withheld or self._policy.decide(record.event, when)
        record.alerted |= notice.withheld is None
        self._add_snapshot(record, picture)
        self._store(record)
        message = self._message(kind, notice)
        if notice.withheld in (None, "flood"):
            self.shared.router.send(message, flood=notice.withheld == "flood")
        return message

    def _message(self, kind: str, notice: Notice) -> Message:
        camera, page = self.store.name, self.shared.page
        link = page and f"{page}/#camera={camera}&event={notice.record.event.id}"
        about = {"urgent": notice.urgent, "withheld": notice.withheld, "link": link}
        return {"type": kind, "camera": camera, **notice.record.to_json(brief=True), **about}

    def _add_snapshot(self, record: StoredEvent, picture: bytes | None) -> None:
        if picture:
            record.snapshot = self.file_name(record, ".jpg")
            self.shared.folder.add_snapshot(record.snapshot, picture)

    def _store(self, record: StoredEvent | None) -> StoredEvent | None:
        folder, faults, camera, stored = self.shared.folder, self.shared.faults, self.store.name, {}
        with faults.caught(f"{camera}: saving snapshots"):
            folder.write_snapshots(camera)
        with self._lock, faults.caught(f"{camera}: storing events"):
            if record:
                self._unstored[record.event.id] = replace(record)
            if len(self._unstored) > _MOST_UNSTORED:
                del self._unstored[min(self._unstored)]
            for number, waiting in list(self._unstored.items()):
                waiting.bytes = folder.size(waiting.snapshot, waiting.event.clip)
                columns = {name: getattr(waiting, name) for name in _OWN_COLUMNS}
                stored[number] = self.store.events.save(waiting.event, clip=waiting.event.clip, **columns)
                del self._unstored[number]
        return stored.get(record.event.id) if record else None
