"""Everything that one watch keeps running, except the web server."""

import shutil
import time
from contextlib import ExitStack
from pathlib import Path
from zoneinfo import ZoneInfo

from oddwatch import objects
from oddwatch.alerts.arming import Arming
from oddwatch.alerts.mqtt import Broker
from oddwatch.alerts.outbox import Outbox, QueueStatus
from oddwatch.alerts.routing import Router
from oddwatch.alerts.state_file import StateFile
from oddwatch.alerts.targets import make_targets
from oddwatch.atomic import writing
from oddwatch.logs import log
from oddwatch.objects.interface import ObjectDetector
from oddwatch.objects.live import LiveLabeller
from oddwatch.pipeline.watch import models
from oddwatch.pipeline.watch.announcer import Announcer, Shared
from oddwatch.pipeline.watch.camera import LiveCamera
from oddwatch.pipeline.watch.clips import ClipExporter
from oddwatch.pipeline.watch.config import WatchConfig
from oddwatch.pipeline.watch.folder import DataFolder, EventIds
from oddwatch.pipeline.watch.health import HealthMonitor
from oddwatch.pipeline.watch.lines import Lines
from oddwatch.pipeline.watch.retention import Retention
from oddwatch.pipeline.watch.status import SEEING, Faults, Health
from oddwatch.pipeline.watch.upgrade import adopt_waiting_alerts
from oddwatch.store.folders import LIVE_STORES, open_live_store
from oddwatch.timezones import time_of_day

_TIDY_EVERY = 60.0  # seconds
_RETRY_EVERY = 5.0  # seconds between attempts to write what the disk did not take
_BUSY_WAIT = 1000  # milliseconds
_LEAST_FREE = 1_000_000  # bytes
_DEGRADED_ALERT_EVERY = 86400.0  # seconds


class WatchService:
    """The caller must hold the folder's lock.

    Args:
        config: Checked, as `load_config` gives it.
        out: The data folder.
        object_detector: In place of the built-in one, for the cameras that have `objects` set.
        page: The page's address, for links, where `web.url` does not give it.
    """

    def __init__(
        self,
        config: WatchConfig,
        out: Path,
        object_detector: ObjectDetector | None = None,
        page: str | None = None,
    ) -> None:
        self.config, self.folder = config, out
        self._files, self._faults, self._closing = DataFolder(out), Faults(), ExitStack()
        self._labeller = self._make_labeller(object_detector)
        with writing(out):
            configured = {name: open_live_store(out, name) for name in config.cameras}
        former = {path.stem for path in (out / LIVE_STORES).glob("*.sqlite")} - configured.keys()
        self.stores = configured | {name: open_live_store(out, name) for name in sorted(former)}
        """Also of cameras that are no longer configured, whose events stay until they expire."""
        for store in configured.values():  # no alert waits long for another process that holds a store
            store.run(f"PRAGMA busy_timeout = {_BUSY_WAIT}")
        self._state = StateFile(out / "alerts.sqlite")
        zones = {name: store.zone for name, store in self.stores.items()}
        for name, camera in config.cameras.items():
            is_new = configured[name].get("settings") is None
            if given := camera.timezone or (is_new and models.zone_of(self._files.model(name))):
                zones[name] = ZoneInfo(given)
        self.arming = Arming(config.schedules(), zones, self._state)
        self.retention = Retention(config.retention, self.stores, self._files, self._state)
        self.outbox = Outbox(make_targets(config.alerts, self.arming), self._state, self._files.snapshot)
        adopt_waiting_alerts(out, self.outbox, self._state)
        ids = EventIds(out / "last-event-id", max(store.events.last_id() for store in self.stores.values()))
        router = Router(config.alerts, self.outbox, zones)
        page = config.web.url or page
        self._shared = Shared(
            config, self._files, ids, self.arming, router, Lines(), self._faults, page, zones, self._state
        )
        self._clips = ClipExporter()
        self.cameras = {
            name: LiveCamera(store, self._shared, self._clips, self._labeller if camera.objects else None)
            for (name, store), camera in zip(configured.items(), config.cameras.values(), strict=True)
        }
        broker = self.outbox.targets.get("mqtt")
        self._broker = broker if isinstance(broker, Broker) else None
        if self._broker:
            self._broker.acknowledgers = {
                n: c.recorder.reminders.acknowledge for n, c in self.cameras.items()
            }
        self._monitors = [
            HealthMonitor(camera, self._shared, self._broker) for camera in self.cameras.values()
        ]
        self._tidied_at = self._retried_at = -_TIDY_EVERY
        self._degraded_at = -_DEGRADED_ALERT_EVERY

    @property
    def revision(self) -> int:
        """Rises when an event changes."""
        return sum(store.revision for store in self.stores.values())

    def health(self) -> Health:
        states = {name: camera.status().state for name, camera in self.cameras.items()}
        problems = self._disk_problems() + [f"{q.target}: {q.problem}" for q in self.queues() if q.problem]
        if self._labeller and self._labeller.problem:
            problems.append(self._labeller.problem)
        if set(states.values()) == {"offline"}:
            return Health("down", states, problems)
        blind = any(state not in SEEING for state in states.values())
        return Health("degraded" if blind or problems else "ok", states, problems)

    def queues(self) -> list[QueueStatus]:
        return self.outbox.status()

    def stored_bytes(self) -> int:
        """Of all clips and snapshots."""
        return int(sum(store.run("SELECT total(bytes) FROM events")[0][0] for store in self.stores.values()))

    def start(self) -> None:
        self._files.remove_drafts()
        for name, store in self.stores.items():
            camera = self.cameras.get(name)
            (camera.announcer if camera else Announcer(store, self._shared)).end_interrupted()
        for camera in self.cameras.values():
            camera.start()

    def tend(self) -> None:
        """The chores, to be done a few times a second."""
        for name, camera in self.cameras.items():
            with self._faults.caught(f"{name}: sending reminders"):
                camera.recorder.reminders.tend(camera.recorder.now)
        with self._faults.caught("checking the cameras"):
            for monitor in self._monitors:
                monitor.check()
        now = time.monotonic()
        if now - self._tidied_at >= _TIDY_EVERY:
            self._tidied_at = now
            with self._faults.caught("deleting old events"):
                self.outbox.expire(self.retention.apply())
        if now - self._retried_at >= _RETRY_EVERY:
            self._retried_at = now
            self._catch_up()

    def stop(self, patience: float) -> None:
        """Finish clips and save models, and give working targets `patience` seconds for their alerts."""
        for camera in self.cameras.values():
            camera.stop()
        for camera in self.cameras.values():
            camera.wait()
        self._clips.wait()
        self._retried_at = -_RETRY_EVERY
        self.tend()
        for monitor in self._monitors:
            monitor.mention_drops(every=0)
        self._shared.lines.close()
        self.outbox.close(patience)
        self._closing.close()

    def _make_labeller(self, detector: ObjectDetector | None) -> LiveLabeller | None:
        wanting = [camera for camera in self.config.cameras.values() if camera.objects]
        if not wanting:
            return None
        folder = next((camera.objects_folder for camera in wanting if camera.objects_folder), None)
        return self._closing.enter_context(LiveLabeller(detector or objects.load_detector(folder)))

    def _catch_up(self) -> None:
        self._state.write({})
        for camera in self.cameras.values():
            camera.catch_up()
        problems = self._disk_problems()
        if problems and time.monotonic() - self._degraded_at >= _DEGRADED_ALERT_EVERY:
            self._degraded_at = time.monotonic()
            log.warning("cannot record: %s; alerts are still sent", problems[0])
            now = time_of_day(time.time(), next(iter(self._shared.zones.values())))
            about = {"time_of_day": now, "problem": problems[0], "urgent": True}
            self._shared.router.send({"type": "degraded", "camera": None, **about})

    def _disk_problems(self) -> list[str]:
        try:
            full = ["the disk is full"] * (shutil.disk_usage(self.folder).free < _LEAST_FREE)
        except OSError as error:
            full = [f"{self.folder}: {error.strerror}"]
        return full + self._faults.listed() + list(filter(None, [self._state.problem]))
