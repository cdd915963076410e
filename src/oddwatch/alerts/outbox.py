"""The stored queue of alerts, and a thread for each target that empties it."""

import json
import threading
import time

from oddwatch.alerts.mqtt import Broker
from oddwatch.alerts.services import Service
from oddwatch.alerts.target import Message, Refused, Target
from oddwatch.alerts.webhook import Webhook
from oddwatch.logs import cause, log
from oddwatch.pipeline.watch.config import AlertsConfig
from oddwatch.store.live.database import Database
from oddwatch.store.live.folder import DataFolder

_FIRST_WAIT, _LONGEST_WAIT = 1.0, 30.0  # seconds between attempts


def make_targets(config: AlertsConfig, cameras: list[str]) -> dict[str, Target]:
    """By a name that holds no secret and stays the same when a wrong address is put right."""
    targets: dict[str, Target] = {}
    for number, url in enumerate(config.apprise, 1):
        targets[f"apprise-{number}"] = Service(f"alerts.apprise[{number}]", url.get_secret_value())
    if config.webhook:
        targets["webhook"] = Webhook(config.webhook.get_secret_value())
    if config.mqtt:
        targets["mqtt"] = Broker(config.mqtt, cameras)
    return targets


class Outbox:
    """An alert leaves the queue only once its target has taken it, so it arrives at least once."""

    def __init__(self, database: Database, folder: DataFolder, targets: dict[str, Target]) -> None:
        self.targets = targets
        self.problems: dict[str, str] = {}
        """Why the last attempt failed, for each target where it did."""
        self._database = database
        self._folder = folder
        self._closed = False
        self._news = {name: threading.Event() for name in targets}
        for name in targets:
            threading.Thread(target=self._deliver, args=(name,), name=name, daemon=True).start()

    def add(self, message: Message) -> None:
        for name, target in self.targets.items():
            if message["type"] in target.types:
                self._database.run(
                    "INSERT INTO outbox (target, queued, message) VALUES (?, ?, ?)",
                    *(name, time.time(), json.dumps(message)),
                )
                self._news[name].set()

    def waiting(self) -> dict[str, int]:
        count = "SELECT count(*) FROM outbox WHERE target = ?"
        return {name: self._database.run(count, name)[0][0] for name in self.targets}

    def close(self, patience: float = 3.0) -> None:
        """Give working targets a moment. What is left is sent after the next start."""
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline and any(
            count and name not in self.problems for name, count in self.waiting().items()
        ):
            time.sleep(0.05)
        self._closed = True
        for name, target in self.targets.items():
            self._news[name].set()
            target.close()

    def _deliver(self, name: str) -> None:
        wait = _FIRST_WAIT
        while not self._closed:
            self._news[name].clear()
            try:
                sent = self._send_next(name)
            except Exception as error:  # whatever the target or the disk does, the alert stays queued
                if self.problems.get(name) != cause(error) and not self._closed:
                    log.warning("%s: alerts are waiting: %s", name, cause(error))
                self.problems[name] = cause(error)
                self._news[name].wait(wait)
                wait = min(2 * wait, _LONGEST_WAIT)
                continue
            if self.problems.pop(name, None):
                log.info("%s: alerts get through again", name)
            wait = _FIRST_WAIT
            if not sent:
                self._news[name].wait()

    def _send_next(self, name: str) -> bool:
        # A message that was refused goes behind the others, so that it cannot hold them up for ever.
        rows = self._database.run("SELECT * FROM outbox WHERE target = ? ORDER BY refusals, id LIMIT 1", name)
        if not rows:
            return False
        message = json.loads(rows[0]["message"])
        try:
            self.targets[name].send(message, self._folder.read(message.get("snapshot")))
        except Refused:
            self._database.run("UPDATE outbox SET refusals = refusals + 1 WHERE id = ?", rows[0]["id"])
            raise
        self._database.run("DELETE FROM outbox WHERE id = ?", rows[0]["id"])
        return True
