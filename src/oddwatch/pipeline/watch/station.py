"""Everything that one watch keeps running, except the web server."""

import time
from pathlib import Path

from oddwatch.alerts.outbox import Outbox, make_targets
from oddwatch.logs import cause, log_fault
from oddwatch.pipeline.watch.announcer import Announcer
from oddwatch.pipeline.watch.camera import Camera
from oddwatch.pipeline.watch.clips import ClipWriter
from oddwatch.pipeline.watch.config import WatchConfig
from oddwatch.pipeline.watch.lines import Lines
from oddwatch.pipeline.watch.presence import Presence
from oddwatch.store.live.database import Database
from oddwatch.store.live.events import EventTable
from oddwatch.store.live.folder import DataFolder
from oddwatch.store.live.retention import apply_retention

_TIDY_EVERY = 60.0  # seconds


class Station:
    """The caller must hold the folder's lock."""

    def __init__(self, config: WatchConfig, out: Path) -> None:
        self.config = config
        self.folder = DataFolder(out)
        self.database = Database(self.folder.database)
        self.events = EventTable(self.database)
        self.outbox = Outbox(self.database, self.folder, make_targets(config.alerts, list(config.cameras)))
        self.announcer = Announcer(
            self.folder, self.database, self.events, self.outbox, Lines(), config.alerts.cooldown
        )
        self._clips = ClipWriter(self.announcer)
        self.cameras = {
            name: Camera(
                name, camera.url.get_secret_value(), camera.detector_settings(), self.announcer, self._clips
            )
            for name, camera in config.cameras.items()
        }
        self._presences = [
            Presence(c, self.outbox, config.alerts.offline_after) for c in self.cameras.values()
        ]
        self._tidied_at = -_TIDY_EVERY
        self._trouble: str | None = None

    def start(self) -> None:
        self.folder.remove_drafts()
        for record in self.events.left_open():
            self.announcer.end(record, interrupted=True)
        for camera in self.cameras.values():
            camera.start()

    def tend(self) -> None:
        """The chores, to be done a few times a second."""
        try:
            for presence in self._presences:
                presence.check()
            if time.monotonic() - self._tidied_at >= _TIDY_EVERY:
                self._tidied_at = time.monotonic()
                apply_retention(self.database, self.events, self.folder, self.config.retention, time.time())
        except Exception as error:  # the cameras go on
            if cause(error) != self._trouble:
                log_fault("housekeeping", error)
            self._trouble = cause(error)

    def stop(self) -> None:
        for camera in self.cameras.values():
            camera.stop()
        for camera in self.cameras.values():
            camera.wait()
        self._clips.close()
        self.tend()
        for presence in self._presences:
            presence.mention_drops(every=0)
        self.announcer.lines.close()
        self.outbox.close()
