"""Notices changes in a camera's state, and tells the log, the broker and the alert targets."""

import time

from oddwatch.alerts.mqtt import Broker
from oddwatch.logs import log
from oddwatch.pipeline.watch.announcer import Shared
from oddwatch.pipeline.watch.camera import LiveCamera
from oddwatch.pipeline.watch.status import CONNECTING, SEEING, CameraStatus
from oddwatch.timezones import time_of_day

_COMPLAIN_EVERY = 300.0  # seconds between messages about dropped frames


class HealthMonitor:
    def __init__(self, camera: LiveCamera, shared: Shared, broker: Broker | None) -> None:
        self._camera, self._shared, self._broker = camera, shared, broker
        self._logged: str | None = None
        self._blind_since: float | None = None
        """By the monotonic clock."""
        self._alerted = False
        self._dropped, self._complained_at = 0, -_COMPLAIN_EVERY

    def check(self) -> None:
        status = self._camera.status()
        if self._broker:
            self._show(self._broker, status)
        if status.state in SEEING:
            self._sees(status)
        elif status.problem != CONNECTING:
            self._is_blind(status)
        self.mention_drops(_COMPLAIN_EVERY)

    def mention_drops(self, every: float) -> None:
        dropped = self._camera.counters().dropped_frames
        if dropped > self._dropped and time.monotonic() - self._complained_at >= every:
            log.warning("%s: dropped frames to stay current, %d so far", self._camera.name, dropped)
            self._dropped, self._complained_at = dropped, time.monotonic()

    def _show(self, broker: Broker, status: CameraStatus) -> None:
        broker.show(status.name, "state", status.state)
        broker.show(status.name, "label", self._camera.recorder.label or "unknown")
        switches = {"unusual": status.unusual, "armed": status.armed, "snoozed": status.snoozed_until}
        switches["fallen"] = bool(status.fallen)
        for topic, on in switches.items():
            broker.show(status.name, topic, "ON" if on else "OFF")

    def _sees(self, status: CameraStatus) -> None:
        if status.state != self._logged:
            log.info("%s: %s%s", status.name, "back online, " if self._blind_since else "", status.state)
        if self._alerted:
            self._alert("online", 0, None)
        self._logged, self._blind_since, self._alerted = status.state, None, False

    def _is_blind(self, status: CameraStatus) -> None:
        if status.problem != self._logged:
            log.warning("%s: %s: %s", status.name, status.state, status.problem)
        self._logged, self._blind_since = status.problem, self._blind_since or time.monotonic()
        lasted = time.monotonic() - self._blind_since
        # A disarmed camera's alert waits, and goes when it is armed if it still sees nothing.
        due = lasted >= self._shared.config.alerts.offline_after and self._shared.arming.sends(status.name)
        if due and not self._alerted:
            self._alert(status.state, lasted, status.problem)
            self._alerted = True

    def _alert(self, kind: str, ago: float, problem: str | None) -> None:
        since = time_of_day(time.time() - ago, self._camera.announcer.zone)
        about = {"time_of_day": since, "problem": problem, "urgent": True}
        self._shared.router.send({"type": kind, "camera": self._camera.name, **about})
