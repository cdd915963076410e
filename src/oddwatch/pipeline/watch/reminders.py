"""Keeps track of who lies on the floor before one camera, and repeats their alerts."""

import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from oddwatch.events.falls import FALLEN, FOUND_WITHIN, Place, last_place, same_place
from oddwatch.events.results import Event, FrameResult
from oddwatch.events.zones import lies_in_bed
from oddwatch.pipeline.watch.announcer import Announcer, Notice
from oddwatch.settings import Zone
from oddwatch.store.records import EVENT, StoredEvent

_UP_AFTER = 2 * FOUND_WITHIN  # seconds of watched footage with nobody lying there
_LONGEST_STEP = 1.0  # seconds that one frame can vouch for


@dataclass
class _Fall:
    notice: Notice
    place: Place
    told: float
    """The Unix time of its last alert."""
    told_in_footage: float
    """The same by the footage's own time, which runs faster in old recordings."""
    reminders: int = 0
    followed: bool = True
    """Whether the detector has its event open."""
    unseen: float = 0.0
    """Seconds for which the place has been watched since someone last lay there."""
    acknowledged: bool = False

    @property
    def calls(self) -> bool:
        return self.unseen < _UP_AFTER and not self.acknowledged


class Reminders:
    """An event also ends when its footage does, so a fall is over only once its place was seen without it.

    Falls are kept over a restart. Any thread may call these methods.
    """

    def __init__(self, announcer: Announcer) -> None:
        self._announcer, self._shared, self._store = announcer, announcer.shared, announcer.store
        self._prefix = f"falls/{self._store.name}/"
        self._lock = threading.RLock()
        self._clock: float | None = None
        self._revision: int | None = None
        self._falls: dict[int, _Fall] = {}
        for saved in self._shared.state.take(self._prefix).values():
            event = EVENT.validate_python(saved["event"])
            record = self._store.events.get(event.id) or StoredEvent(event, saved["began"])
            record.interrupted |= record.open  # as `Announcer.end_interrupted` is about to store it
            notice = Notice(record, saved["urgent"], stretches=0)
            told, in_footage, count = saved["alerts"]
            self._falls[event.id] = _Fall(notice, last_place(event), told, in_footage, count, followed=False)

    @property
    def calling(self) -> list[int]:
        """The events of those who are still down, and whom nobody has acknowledged."""
        return [number for number, fall in self._falls.copy().items() if fall.calls]

    def follow(self, notice: Notice, event: Event, when: datetime) -> None:
        """Take an open event with the cue `fallen`, once it has been announced."""
        number, place = notice.record.event.id, last_place(event)
        with self._lock:
            if number in self._falls:
                self._falls[number].followed = True
                return
            for other in self._waiting_at(place):  # this event takes over from it
                self._forget(other)
            self._falls[number] = _Fall(notice, place, time.time(), when.timestamp())
            self._save(self._falls[number])

    def lose(self, notice: Notice) -> None:
        """The detector has ended this event."""
        with self._lock:
            if fall := self._falls.get(notice.record.event.id):
                fall.followed = False
                self._save(fall)

    def earlier(self, event: Event) -> Notice | None:
        """The fall that a new event carries on."""
        with self._lock:
            waiting = self._waiting_at(last_place(event)) if event.cue == FALLEN else []
            return waiting[0].notice if waiting else None

    def may_turn_out(self, event: Event) -> bool:
        """Whether a new event may be someone who still lies there, and is not yet known to."""
        with self._lock:
            waiting = self._waiting_at(last_place(event)) if event.cue not in (FALLEN, "view") else []
            return any(fall.unseen < FOUND_WITHIN for fall in waiting)

    def see(self, results: Iterable[FrameResult], zones: list[Zone], watching: bool) -> None:
        """Take the detector's frames. Unless it is `watching`, they do not show that anyone has got up."""
        with self._lock:
            for result in results:
                step = 0.0 if self._clock is None else min(max(result.clock - self._clock, 0), _LONGEST_STEP)
                self._clock = result.clock
                for fall in list(self._falls.values()):
                    self._look(fall, result, zones, step if watching else 0.0)

    def acknowledge(self) -> None:
        """Mark the events that are calling as reviewed."""
        with self._lock:
            for fall in [fall for fall in self._falls.values() if fall.calls]:
                fall.acknowledged = True  # even if the disk is full
                self._withdraw(fall)
                with self._shared.faults.caught(f"{self._store.name}: storing a verdict"):
                    self._store.events.change(fall.notice.record.event.id, reviewed=True)

    def tend(self, footage_time: datetime) -> None:
        """Send the reminders that are due."""
        if not self._falls:
            return
        interval, now = self._shared.config.alerts.remind_every, time.time()
        reached = footage_time.timestamp() if self._announcer.replaying else now
        with self._lock:
            self._read_verdicts()
            for fall in self._falls.values():
                due = not 0 <= now - fall.told < interval or reached - fall.told_in_footage >= interval
                if interval and due and fall.calls and self._shared.arming.sends(self._store.name, reached):
                    fall.told, fall.told_in_footage, fall.reminders = now, reached, fall.reminders + 1
                    self._announcer.remind(fall.notice, fall.reminders)
                    self._save(fall)

    def _look(self, fall: _Fall, result: FrameResult, zones: list[Zone], step: float) -> None:
        fallen = (d for d in result.detections if d.cue == FALLEN and not lies_in_bed(d, result.size, zones))
        # Without an event, a detection may be too weak to raise one, or hidden by a zone or a lesson.
        there = [d for d in fallen if fall.followed and self._is_same(fall, (d.box, result.size), d.subject)]
        was_down = fall.unseen < _UP_AFTER
        if there:
            fall.place, fall.unseen = (there[0].box, result.size), 0.0
        elif not any(found.cue == "view" for found in result.detections):
            fall.unseen += step
        if fall.unseen >= _UP_AFTER and not fall.followed:
            self._forget(fall)
        elif was_down != (fall.unseen < _UP_AFTER):  # its event goes on, and they may fall again in it
            self._withdraw(fall)
            self._save(fall)

    def _is_same(self, fall: _Fall, place: Place, subject: int) -> bool:
        return same_place(fall.place, place) or subject in fall.notice.record.event.subjects

    def _read_verdicts(self) -> None:
        """Any change to the store may be one. Taking a verdict back starts the reminders again."""
        with self._shared.faults.caught(f"{self._store.name}: reading verdicts"):
            if (revision := self._store.revision) == self._revision:
                return
            for number, fall in self._falls.items():
                if stored := self._store.events.get(number):
                    fall.acknowledged = stored.reviewed or stored.usual
                if fall.acknowledged:
                    self._withdraw(fall)
            self._revision = revision

    def _waiting_at(self, place: Place) -> list[_Fall]:
        return [fall for fall in self._falls.values() if not fall.followed and same_place(fall.place, place)]

    def _withdraw(self, fall: _Fall) -> None:
        self._shared.router.withdraw_reminders(fall.notice.record.event.id)

    def _forget(self, fall: _Fall) -> None:
        number = fall.notice.record.event.id
        del self._falls[number]
        self._withdraw(fall)
        self._shared.state.write({f"{self._prefix}{number}": None})

    def _save(self, fall: _Fall) -> None:
        """With enough of the event to remind of it, should the camera's store not have it."""
        record, (box, size) = fall.notice.record, fall.place
        last = record.event.parts[-1]
        event = replace(
            record.event, parts=[replace(last, size=size, track=[replace(last.track[-1], box=box)])]
        )
        saved = {
            "event": EVENT.dump_python(event, mode="json"),
            "began": record.began,
            "urgent": fall.notice.urgent,
            "alerts": [fall.told, fall.told_in_footage, fall.reminders],
        }
        self._shared.state.write({f"{self._prefix}{event.id}": saved if fall.unseen < _UP_AFTER else None})
