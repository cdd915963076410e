"""Whether a camera's alerts are sent: by its schedule, a switch and a snooze. Detection goes on."""

import threading
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta, tzinfo

from oddwatch.alerts.state_file import StateFile
from oddwatch.errors import OddwatchError
from oddwatch.hours import Hours

LONGEST_SNOOZE = 7 * 86400  # seconds


@dataclass(frozen=True)
class _Choice:
    schedule: list[str]
    """As it was when the choice was made. A later edit of the schedule wins."""
    armed: bool | None = None
    until: float | None = None
    """When the schedule takes over again; None if it never changes."""
    snoozed_from: float = 0.0
    snoozed_until: float = 0.0


class Arming:
    """Times are Unix times, and default to now."""

    def __init__(
        self, schedules: dict[str, list[Hours]], zones: Mapping[str, tzinfo], state: StateFile
    ) -> None:
        """`schedules` gives each camera's armed hours, in its time zone. With none, it is always armed."""
        self.schedules, self._zones = schedules, zones
        self._state = state
        self._lock = threading.Lock()
        saved = state.take("arming/")
        self._choices: dict[str, _Choice] = {}
        for camera, schedule in schedules.items():
            fresh = _Choice([str(hours) for hours in schedule])
            choice = _Choice(**saved[camera]) if camera in saved else fresh
            self._choices[camera] = choice if choice.schedule == fresh.schedule else fresh

    def arm(self, camera: str | None, armed: bool, now: float | None = None) -> None:
        """Switch one camera, or all with None, until its schedule next changes. Arming ends a snooze."""
        now = time.time() if now is None else now
        for name in [camera] if camera else self.schedules:
            self._change(name, armed=armed, until=self._next_change(name, now))
        if armed:
            self.snooze(camera, 0, now)

    def snooze(self, camera: str | None, seconds: float, now: float | None = None) -> None:
        """Hold back the alerts of one camera, or of all with None. 0 seconds ends a snooze."""
        if not 0 <= seconds <= LONGEST_SNOOZE:
            raise OddwatchError(f"a snooze lasts from 0 seconds to {LONGEST_SNOOZE // 86400} days")
        now = time.time() if now is None else now
        for name in [camera] if camera else self.schedules:
            self._change(name, snoozed_from=now, snoozed_until=now + seconds)

    def is_armed(self, camera: str, now: float | None = None) -> bool:
        """By the switch and the schedule, whatever the snooze."""
        now, choice = time.time() if now is None else now, self._choices[camera]
        if choice.armed is not None and (choice.until is None or now < choice.until):
            return choice.armed
        return self._scheduled(camera, datetime.fromtimestamp(now, self._zones[camera]))

    def snoozed_until(self, camera: str, now: float | None = None) -> float | None:
        now, choice = time.time() if now is None else now, self._choices[camera]
        # The lower bound keeps a clock that is set back from stretching the snooze.
        return choice.snoozed_until if choice.snoozed_from <= now < choice.snoozed_until else None

    def sends(self, camera: str, now: float | None = None) -> bool:
        return self.is_armed(camera, now) and self.snoozed_until(camera, now) is None

    def _scheduled(self, camera: str, when: datetime) -> bool:
        schedule = self.schedules[camera]
        return not schedule or any(hours.contains(when) for hours in schedule)

    def _next_change(self, camera: str, now: float) -> float | None:
        local = datetime.fromtimestamp(now, self._zones[camera])
        present = self._scheduled(camera, local)
        # An hour may come twice when clocks go back, or not at all when they go forward.
        edges = (edge for hours in self.schedules[camera] for edge in hours.edges(local - timedelta(hours=1)))
        times = sorted({edge.replace(fold=fold).timestamp() for edge in edges for fold in (0, 1)})
        after = (datetime.fromtimestamp(at, local.tzinfo) for at in times if at > now)
        return next((when.timestamp() for when in after if self._scheduled(camera, when) != present), None)

    def _change(self, camera: str, **changes: float | None) -> None:
        with self._lock:
            self._choices[camera] = replace(self._choices[camera], **changes)  # type: ignore[arg-type]
            self._state.write({f"arming/{camera}": asdict(self._choices[camera])})
