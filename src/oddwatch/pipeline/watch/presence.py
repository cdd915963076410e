"""Notices changes in a camera's state, and tells the log, the broker and the alert targets."""

import time

from oddwatch.alerts.mqtt import Broker
from oddwatch.alerts.outbox import Outbox
from oddwatch.alerts.target import time_of_day
from oddwatch.logs import log
from oddwatch.pipeline.watch.camera import CONNECTING, Camera

_COMPLAIN_EVERY = 300.0  # seconds between messages about dropped frames


class Presence:
    def __init__(self, camera: Camera, outbox: Outbox, offline_after: float) -> None:
        self._camera, self._outbox, self._offline_after = camera, outbox, offline_after
        self._told: str | None = None
        self._offline_since: float | None = None
        self._alerted = False
        self._dropped, self._complained_at = 0, -_COMPLAIN_EVERY

    def check(self) -> None:
        camera = self._camera
        state, problem = camera.state, camera.problem
        if isinstance(broker := self._outbox.targets.get("mqtt"), Broker):
            broker.show(camera.name, "state", state)
            broker.show(camera.name, "unusual", "ON" if camera.recorder.unusual else "OFF")
        if state != "offline":
            self._online(state)
        elif problem and problem != CONNECTING:
            self._offline(problem)
        self.mention_drops(_COMPLAIN_EVERY)

    def mention_drops(self, every: float) -> None:
        dropped = self._camera.feed.dropped
        if dropped > self._dropped and time.monotonic() - self._complained_at >= every:
            log.warning("%s: dropped frames to stay current, %d so far", self._camera.name, dropped)
            self._dropped, self._complained_at = dropped, time.monotonic()

    def _online(self, state: str) -> None:
        if state != self._told:
            log.info("%s: %s%s", self._camera.name, "back online, " if self._offline_since else "", state)
        if self._alerted:
            self._alert("online", time.time(), None)
        self._told, self._offline_since, self._alerted = state, None, False

    def _offline(self, problem: str) -> None:
        if problem != self._told:
            log.warning("%s: offline: %s", self._camera.name, problem)
        self._told, self._offline_since = problem, self._offline_since or time.time()
        if not self._alerted and time.time() - self._offline_since >= self._offline_after:
            self._alert("offline", self._offline_since, problem)
            self._alerted = True

    def _alert(self, kind: str, when: float, problem: str | None) -> None:
        camera = self._camera.name
        self._outbox.add(
            {"type": kind, "camera": camera, "time_of_day": time_of_day(when), "problem": problem}
        )
