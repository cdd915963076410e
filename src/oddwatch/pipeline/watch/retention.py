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
    correction, so a break counts for at most a quarter of the retention.
    """

    def __init__(
        self, limits: RetentionConfig, stores: Mapping[str, CameraStore], folder: DataFolder, state: StateFile
    ) -> None:
        self._limits, self._stores, self._folder, self._state = limits, stores, folder, state
        saved = state.take("retention/")
        newest = (store.run("SELECT max(began) FROM events")[0][0] for store in stores.values())
        self._clock: float = saved.get("clock") or max(filter(None, newest), default=time.time())
        self._monotonic: float | None = None
        self._leaps: list[list[float]] = saved.get("leaps", [])
        """When the clock leapt ahead, and by how much."""
        self._spared: dict[str, float] = saved.get("spared", {})
        """By id, until when each event that is or was kept is safe."""

    def apply(self, replayed: Mapping[str, float] | None = None) -> float:
        """Delete the oldest events until both limits hold, and return the Unix time of the age limit.

        `replayed` gives the time reached by each camera that plays recordings, which age by that.
        """
        now, span = time.time(), self._limits.days * _DAY
        self._note_leap(now, span)
        oldest = now - span - sum(size for _, size in self._leaps)
        limits = dict.fromkeys(self._stores, oldest) | {
            name: at - span for name, at in (replayed or {}).items()
        }
        self._expire_events(limits, now)
        self._state.write(
            {"retention/clock": now, "retention/leaps": self._leaps, "retention/spared": self._spared}
        )
        for name, store in self._stores.items():
            store.forget_before(limits[name])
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

    def _expire_events(self, limits: dict[str, float], now: float) -> None:
        # An event that was taught as usual stays without its files, since it is the lesson.
        select = "SELECT id, ?, began, bytes, kept FROM events WHERE NOT (open OR usual AND bytes = 0)"
        rows = sorted(tuple(row) for name, store in self._stores.items() for row in store.run(select, name))
        self._spared = {number: until for number, until in self._spared.items() if until > now}
        self._spared |= {str(number): now + _GRACE for number, *_, kept in rows if kept}
        rows = [row for row in rows if str(row[0]) not in self._spared]
        excess = sum(size for _, _, _, size, _ in rows) - self._limits.gigabytes * 1e9
        for number, camera, began, size, _ in rows:
            if excess > 0 or began < limits[camera]:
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
        sizes = {name: _used_bytes(store) for name, store in self._stores.items()}
        if sum(sizes.values()) > max(_HISTORY_SHARE * self._limits.gigabytes * 1e9, _LEAST_HISTORY):
            store = self._stores[max(sizes, key=lambda name: sizes[name])]
            tenth = store.run("SELECT count(*) / 10 FROM subjects")[0][0]
            for (time_then,) in store.run(
                "SELECT ended FROM subjects ORDER BY ended LIMIT 1 OFFSET ?", tenth
            ):
                store.forget_before(time_then)


def _used_bytes(store: CameraStore) -> int:
    pages, free, size = (
        store.run(f"PRAGMA {name}")[0][0] for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)
