"""Zones and sensitivity as set on the page.

Each is stored with the configured value that it replaced. If cameras.toml says something else later, that is
the newer edit, and it wins.
"""

import json
from typing import Any

from oddwatch.settings import Settings
from oddwatch.store.live.database import Database


def adjusted(database: Database, camera: str, configured: Settings) -> Settings:
    values = configured.model_dump(mode="json")
    for row in database.run("SELECT * FROM adjustments WHERE camera = ?", camera):
        if json.loads(row["replaces"]) == values[row["setting"]]:
            values[row["setting"]] = json.loads(row["value"])
        else:
            database.run("DELETE FROM adjustments WHERE camera = ? AND setting = ?", camera, row["setting"])
    return Settings.model_validate(values)


def adjust(database: Database, camera: str, configured: Settings, changes: dict[str, Any]) -> None:
    before = configured.model_dump(mode="json")
    with database.transaction():
        for setting, value in changes.items():
            database.run(
                "INSERT OR REPLACE INTO adjustments VALUES (?, ?, ?, ?)",
                *(camera, setting, json.dumps(value), json.dumps(before[setting])),
            )
