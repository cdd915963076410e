"""Upgrades the data folder of a 0.1 watch, which had one database for all its cameras."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from oddwatch.atomic import writing
from oddwatch.store.camera import CameraStore
from oddwatch.store.database import StoreError
from oddwatch.store.lock import locked
from oddwatch.store.records import EVENT

OLD_DATABASE = "events.sqlite"
_COPIED = ("began", "open", "late", "interrupted", "alerted", "kept", "usual", "snapshot", "clip", "bytes")


def upgrade_live_folder(folder: Path, stores: str) -> None:
    """Give each camera a store in `folder / stores`, all or none. The old database is only read."""
    old, draft = folder / OLD_DATABASE, folder / f".{stores}.part"
    if (folder / stores).exists() or not old.exists():
        return
    with locked(folder), writing(draft):
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            with closing(sqlite3.connect(old)) as database:
                database.row_factory = sqlite3.Row
                _copy_cameras(database, old, draft)
            draft.rename(folder / stores)
        except (sqlite3.Error, ValueError, TypeError) as error:
            cause = error if isinstance(error, sqlite3.Error) else "a stored value cannot be read"
            raise StoreError(f"{old}: damaged: {cause}") from None
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def _copy_cameras(database: sqlite3.Connection, path: Path, draft: Path) -> None:
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) > 1:
        raise StoreError(f"{path}: made by a newer oddwatch (schema {version}); upgrade to open it")
    last_id = database.execute("SELECT total(seq) FROM sqlite_sequence WHERE name = 'events'").fetchone()[0]
    names = {
        row[0] for row in database.execute("SELECT camera FROM events UNION SELECT camera FROM adjustments")
    }
    for name in names | {model.stem for model in path.parent.glob("models/*.model")}:
        if not re.fullmatch(r"[\w-]+", name) and name in names:
            raise ValueError(name)
        with (
            CameraStore(draft / f"{name}.sqlite", path.parent, name, True, True) as store,
            store.transaction(),
        ):
            for row in database.execute("SELECT * FROM events WHERE camera = ?", (name,)):
                event = replace(EVENT.validate_json(row["event"]), id=row["id"])
                store.events.save(event, **{column: row[column] for column in _COPIED})
            store.events.reserve_ids(int(last_id))
            for _, setting, *values in database.execute(
                "SELECT * FROM adjustments WHERE camera = ?", (name,)
            ):
                checked = [json.dumps(json.loads(value)) for value in values]
                store.run("INSERT INTO choices VALUES (?, ?, ?)", setting, *checked)
