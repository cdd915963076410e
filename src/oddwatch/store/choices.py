"""Settings that were chosen after the fact: on the page, or with `oddwatch report`.

Each is stored with the configured value that it replaced. If the command or its settings file says
something else later, that is the newer wish, and it wins.
"""

import json
from typing import Any

from oddwatch.errors import OddwatchError
from oddwatch.settings import Settings
from oddwatch.settings_file import load_settings
from oddwatch.store.database import Database

_LEVEL = (
    "sensitivity",
    "threshold",
    "event_count",
)  # three ways to say how many events; the last one said holds


class StaleChoice(OddwatchError):
    """Someone else has saved a choice since this one was begun."""


class Choices:
    def __init__(self, database: Database) -> None:
        self._database = database

    @property
    def configured(self) -> Settings:
        """The settings as the last scan or watch was given them."""
        with self._database.parsing():
            zone = {"timezone": self._database.get("timezone")}
            return Settings.model_validate(self._database.get("settings", {}) | zone)

    @property
    def saved(self) -> dict[str, Any]:
        with self._database.parsing():
            return {row[0]: json.loads(row[1]) for row in self._database.run("SELECT * FROM choices")}

    @property
    def revision(self) -> int:
        """Changes whenever the settings in force do."""
        return int(self._database.get("choices_revision", 0))

    @property
    def event_count(self) -> int | None:
        """Show only this many events, the strongest."""
        return self.saved.get("event_count")

    def settings(self, **changes: Any) -> Settings:
        """The settings in force, or those that would be after `choose(**changes)`."""
        chosen = {name: v for name, v in self.after(changes).items() if name != "event_count"}
        values = self.configured.model_dump(mode="json") | chosen
        return load_settings(Settings, None, values)

    def after(self, changes: dict[str, Any]) -> dict[str, Any]:
        """What `saved` would be after `choose(**changes)`."""
        if unknown := changes.keys() - {"zones", *_LEVEL}:
            raise OddwatchError(f"{min(unknown)}: only {', '.join(_LEVEL)} and zones can be chosen later")
        count = changes.get("event_count")
        if count is not None and (type(count) is not int or count < 0):
            raise OddwatchError("event_count: must be a whole number, 0 or more")
        saved = self.saved
        if changes.keys() & {"sensitivity", "threshold"}:
            saved.pop("event_count", None)
        if "sensitivity" in changes:
            saved["threshold"] = None  # which would override it
        return saved | changes

    def choose(self, if_revision: int | None = None, **changes: Any) -> Settings:
        """Save choices, and return the settings now in force. Raises OddwatchError for an impossible one.

        Args:
            if_revision: Raise StaleChoice unless `revision` is still this.
            changes: Any of `zones`, `sensitivity`, `threshold` and `event_count`.
        """
        from oddwatch.events.zones import WatchedArea  # it loads OpenCV, which reading does not need

        with self._database.transaction():
            if if_revision not in (None, self.revision):
                raise StaleChoice("the settings were changed elsewhere meanwhile")
            wanted = self.settings(**changes)
            if "zones" in changes:
                WatchedArea(wanted.zones, wanted.mask)  # refuses zones that leave nothing to watch
            checked, before = wanted.model_dump(mode="json"), self.configured.model_dump(mode="json")
            chosen = {name: checked.get(name, value) for name, value in self.after(changes).items()}
            self._database.run("DELETE FROM choices")
            self._database.run_many(
                "INSERT INTO choices VALUES (?, ?, ?)",
                [(name, json.dumps(value), json.dumps(before.get(name))) for name, value in chosen.items()],
            )
            self._database.put("choices_revision", self._database.next_revision())
        return wanted

    def restore(self, setting: str, value: Any, replaces: Any) -> None:
        """Store a choice as an older release saved it."""
        insert = "INSERT OR REPLACE INTO choices VALUES (?, ?, ?)"
        self._database.run(insert, setting, json.dumps(value), json.dumps(replaces))

    def configure(self, settings: Settings) -> Settings:
        """Take the settings of a command, drop the choices that they overrule, and return those in force.

        The time zone is the store's own: see `CameraStore.set_zone`.
        """
        values = settings.model_dump(mode="json", include=set(Settings.model_fields) - {"timezone"})
        if settings.mask:
            values["mask"] = str(settings.mask.absolute())
        with self._database.transaction():
            with self._database.parsing():
                replaced = {row[0]: json.loads(row[2]) for row in self._database.run("SELECT * FROM choices")}
            before = self._database.get("settings") or {}
            overruled = {name for name, value in (before | replaced).items() if values.get(name) != value}
            if overruled.intersection(_LEVEL):
                overruled.update(_LEVEL)
            self._database.run_many("DELETE FROM choices WHERE setting = ?", [(n,) for n in overruled])
            if overruled or values != before:
                self._database.put("settings", values)
                self._database.put("choices_revision", self._database.next_revision())
        return self.settings()
