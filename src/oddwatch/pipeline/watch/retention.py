"""Deletes old events and what was seen with them. Only files that a store names are touched."""

import time
from collections.abc import Mapping

from oddwatch.alerts.state_file import StateFile
from oddwatch.pipeline.watch.config import RetentionConfig
from oddwatch.pipeline.watch.folder import DataFolder
from oddwatch.store.camera import CameraStore

_DAY = 86400.0
_LEAP = 120.0  # seconds; a smaller step of the clock is not worth remembering
_GRACE = _DAY  # for an event that is no longer kept
_HISTORY_SHARE = 0.25  # of `gigabytes`, which the stores themselves may take on top of clips and snapshots
_LEAST_HISTORY = 50e6  # bytes


class Retention:
    """Age is counted in time that is known to have passed, so that a corrected clock deletes nothing.

    While the watch runs, that is monotonic time. Between two runs nothing can tell a break from a
    correction, so a break counts for at most a quarter of the retention. What was found in an old recording
    is as old as its finding.
    """

    def __init__(
        self, limits: RetentionConfig, stores: Mapping[str, CameraStore], folder: DataFolder, state: StateFile
    ) -> None:
        self._limits, self._stores, self._folder, self._state = limits, stores, folder, state
        saved = state.take("retention/")
        times = (store.events.newest() for store in stores.values())
        self._clock: float = saved.get("clock") or max(filter(None, times), default=time.time())
        self._monotonic: float | None = None
        self._leaps: list[list[float]] = saved.get("leaps", [])
        """When the clock leapt ahead, and by how much."""
        self._spared: dict[str, float] = saved.get("spared", {})
        """By id, until when each event that is or was kept is safe."""

    def apply(self) -> float:
        """Delete the oldest events until both limits hold, and return the Unix time of the age limit."""
        now, span = time.time(), self._limits.days * _DAY
        self._note_leap(now, span)
        oldest = now - span - sum(size for _, size in self._leaps)
        self._expire_events(oldest, now)
        self._state.write(
            {"retention/clock": now, "retention/leaps": self._leaps, "retention/spared": self._spared}
        )
        for store in self._stores.values():
            store.forget_before(oldest)
        self._bound_history()
        return oldest

    def _note_leap(self, now: float, span: float) -> None:
        monotonic = time.monotonic()
        passed = span / 4 if self._monotonic is None else monotonic - self._monotonic
        leap = now - self._clock - passed
        self._clock, self._monotonic = now, monotonic
        if leap > _LEAP:
            self._leaps = [[at + leap, size] for at, size in self._leaps] + [[now, leap]]
            self._spared = {number: until + leap for number, until in self._spared.items()}
        # Once all that came before a leap has expired, it no longer matters.
        self._leaps = [[at, size] for at, size in self._leaps if now - at < span]

    def _expire_events(self, oldest: float, now: float) -> None:
        rows = sorted(
            (number, name, found, size, kept)
            for name, store in self._stores.items()
            for number, found, size, kept in store.events.expiring()
        )
        self._spared = {number: until for number, until in self._spared.items() if until > now}
        self._spared |= {str(number): now + _GRACE for number, *_, kept in rows if kept}
        rows = [row for row in rows if str(row[0]) not in self._spared]
        excess = sum(size for _, _, _, size, _ in rows) - self._limits.gigabytes * 1e9
        for number, camera, found, size, _ in rows:
            if excess > 0 or found < oldest:
                excess -= size
                self._expire(self._stores[camera], number)

    def _expire(self, store: CameraStore, number: int) -> None:
        with store.transaction():  # so that "Keep" comes either before this or too late, never between
            record = store.events.get(number)
            if record is None or record.kept:
                return
            for name in (record.snapshot, record.event.clip):
                if path := self._folder.file(name):
                    path.unlink()
            if record.usual:
                store.events.change(number, snapshot=None, clip=None, bytes=0)
            else:
                store.events.delete(number)

    def _bound_history(self) -> None:
        """While the stores are too large, the largest forgets its oldest tenth. One tenth a call will do."""
        sizes = {name: store.used_bytes() for name, store in self._stores.items()}
        if sum(sizes.values()) > max(_HISTORY_SHARE * self._limits.gigabytes * 1e9, _LEAST_HISTORY):
            store = self._stores[max(sizes, key=lambda name: sizes[name])]
            if time_then := store.subjects.end_of_oldest_tenth():
                store.forget_before(time_then, also_played=True)
