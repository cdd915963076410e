"""Gives each alert to the targets that want it, at once or in a summary."""

import time
from collections.abc import Mapping
from datetime import datetime, timedelta, tzinfo

from oddwatch.alerts.outbox import Entry, Outbox
from oddwatch.alerts.settings import AlertsConfig, Route
from oddwatch.alerts.target import Message

_FLOOD_SUMMARY_AFTER = 120.0  # seconds from the first alert that is held back


class Router:
    def __init__(self, config: AlertsConfig, outbox: Outbox, zones: Mapping[str, tzinfo]) -> None:
        """A camera's daily summary goes by its own time zone, and one about no camera by the first one's."""
        self._config, self._outbox, self._zones = config, outbox, zones
        self._routes: dict[str, Route] = dict.fromkeys(outbox.targets, Route()) | config.all_targets()
        self._told: dict[int, set[str]] = {}
        """For each open event, the targets that were sent its start."""

    def send(self, message: Message, flood: bool = False) -> None:
        """Queue anything but an event's end. With `flood`, it waits to be summed up with its like.

        An `update` goes as a `start` to the targets that have not heard of its event.
        """
        now, entries = time.time(), []
        told = self._told.setdefault(message["id"], set()) if "id" in message else set()
        for name, route in self._routes.items():
            timing = route.timing(message["camera"], message.get("urgent", False))
            if timing == "daily":
                entries.append(Entry(name, message, now, "daily", self._next_summary(message["camera"])))
            elif timing == "now" and flood:
                entries.append(
                    Entry(name, message, now, f"flood/{message['camera']}", now + _FLOOD_SUMMARY_AFTER)
                )
            elif timing == "now":
                first = message["type"] == "update" and name not in told
                entries.append(Entry(name, message | {"type": "start"} if first else message, now))
                told.add(name)
        self._outbox.add(entries)

    def end(self, message: Message) -> None:
        """Queue an event's end for the programs that were sent its start, in this run or the one before."""
        told = self._told.pop(message["id"], None)
        if told is None and message["alerted"]:
            told = self._at_once(message)
        names = [name for name in told or () if self._outbox.targets[name].takes_ends]
        self._outbox.add(Entry(name, message, time.time()) for name in names)

    def resume(self, message: Message) -> None:
        """Tell the programs that were sent an event's end that it goes on. People are not sent ends."""
        told = self._told[message["id"]] = self._at_once(message) if message["alerted"] else set()
        names = [name for name in told if self._outbox.targets[name].takes_ends]
        self._outbox.add(Entry(name, message, time.time()) for name in names)

    def remind(self, message: Message) -> None:
        """Queue a reminder in place of any that still waits, so that a target's outage piles up none."""
        self.withdraw_reminders(message["id"])
        names = self._at_once(message)
        if message["open"]:
            self._told.setdefault(message["id"], set()).update(names)
        self._outbox.add(Entry(name, message, time.time()) for name in names)

    def withdraw_reminders(self, event_id: int) -> None:
        self._outbox.withdraw(lambda message: message["type"] == "reminder" and message["id"] == event_id)

    def _at_once(self, message: Message) -> set[str]:
        camera, urgent = message["camera"], message["urgent"]
        return {name for name, route in self._routes.items() if route.timing(camera, urgent) == "now"}

    def _next_summary(self, camera: str | None) -> float:
        zone = self._zones.get(camera or "") or next(iter(self._zones.values()))
        now = datetime.fromtimestamp(time.time(), zone)
        today = datetime.combine(now.date(), self._config.summary_at, zone)
        return (today if today > now else today + timedelta(days=1)).timestamp()
