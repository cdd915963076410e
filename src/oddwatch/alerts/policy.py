"""Decides which of a camera's events are sent. A missed alert is worse than a spare one."""

from collections import deque
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from oddwatch.alerts.settings import AlertsConfig
from oddwatch.events.boxes import gap
from oddwatch.events.falls import FALLEN
from oddwatch.events.results import Event

Withheld = Literal["late", "disarmed", "muted", "repeat", "flood"]

_FLOOD_WINDOW = 600.0  # seconds in which `burst` alerts may be sent
_NEAR = 0.1  # picture heights between where one event ended and where its repeat starts
_LIKE_SIZE = 2.0  # largest ratio of the areas of their boxes
_TURNS = {"fallen", "left", "taken"}  # an event that becomes one of these is news, even if it was sent


@dataclass
class _Told:
    event: Event
    urgent: bool
    cues: set[str]
    ended: float | None = None


class AlertPolicy:
    """For one camera. `when` is the local time of the footage, so that a replay decides as a live camera."""

    def __init__(self, config: AlertsConfig) -> None:
        self._config = config
        self._told: dict[int, _Told] = {}
        self._sent: deque[tuple[float, bool, tuple[str, str | None]]] = deque()

    def is_urgent(self, event: Event, when: datetime) -> bool:
        return any(rule.matches(event, when) for rule in self._config.urgent)

    def decide(self, event: Event, when: datetime) -> Literal["repeat", "flood"] | None:
        """Why an event that has started, or that `has_turned`, is not sent by itself; None if it is."""
        now, urgent, cooldown = when.timestamp(), self.is_urgent(event, when), self._config.cooldown
        self._told = {i: t for i, t in self._told.items() if t.ended is None or 0 <= now - t.ended < cooldown}
        if cooldown and any(_repeats(event, urgent, t) for i, t in self._told.items() if i != event.id):
            return "repeat"
        earlier = self._told[event.id].cues if event.id in self._told else set()
        self._told[event.id] = _Told(event, urgent, earlier | {event.cue})
        return "flood" if cooldown and self._is_flood(event, urgent, now) else None

    def has_turned(self, before: Event, was_urgent: bool, event: Event, when: datetime) -> bool:
        """Whether an open event has become graver than it was, as when someone who ran has fallen."""
        told = self._told.get(event.id)
        if event.cue in _TURNS and event.cue != before.cue and not (told and event.cue in told.cues):
            return True
        return not was_urgent and self.is_urgent(event, when)

    def end(self, event: Event, when: datetime) -> None:
        if told := self._told.get(event.id):
            told.event, told.ended = event, when.timestamp()

    def _is_flood(self, event: Event, urgent: bool, now: float) -> bool:
        """Lesser events never use up the share of urgent ones, and the first of a new kind always passes."""
        while self._sent and not 0 <= now - self._sent[0][0] < _FLOOD_WINDOW:
            self._sent.popleft()
        kind, kinds = (event.cue, event.label), [kind for _, u, kind in self._sent if u == urgent]
        if len(kinds) >= self._config.burst and kind in kinds and event.cue != FALLEN:
            return True
        self._sent.append((now, urgent, kind))
        return False


def _repeats(event: Event, urgent: bool, told: _Told) -> bool:
    """Whether it is the same subject doing the same thing again. A second fall never is."""
    earlier = told.event
    if event.cue == FALLEN or event.cue not in told.cues or (urgent and not told.urgent):
        return False
    if event.subjects or earlier.subjects:
        return not set(event.subjects[:1]).isdisjoint(earlier.subjects)
    # A crowd, or the paper's method, has no subjects: a repeat takes up where the other left off.
    first, last = event.parts[0].track[0].box, earlier.parts[-1].track[-1].box
    smaller, larger = sorted(box[2] * box[3] for box in (event.box, earlier.box))
    return gap(first, last) <= _NEAR * event.parts[0].size[1] and larger <= _LIKE_SIZE * smaller
