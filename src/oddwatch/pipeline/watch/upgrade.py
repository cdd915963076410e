"""Takes over the alerts that a watch of version 0.1 left waiting. The stores take over the rest."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from oddwatch.alerts.outbox import Entry, Outbox
from oddwatch.alerts.state_file import StateFile
from oddwatch.errors import OddwatchError
from oddwatch.runs.export import set_aside


def adopt_waiting_alerts(folder: Path, outbox: Outbox, state: StateFile) -> None:
    """Call it once the stores are open. The old database is set aside, whole, when all is safely copied."""
    old = folder / "events.sqlite"
    if not old.exists():
        return
    try:
        with closing(sqlite3.connect(old)) as database:  # closing it merges its log into it
            rows = database.execute(
                "SELECT target, message, queued, refusals FROM outbox ORDER BY id"
            ).fetchall()
        entries = [Entry(target, json.loads(text), queued, refusals=n) for target, text, queued, n in rows]
    except (sqlite3.Error, ValueError, TypeError) as error:
        raise OddwatchError(f"{old}: damaged: {error}") from None
    outbox.add(entries)
    if not state.problem:
        if (aside := folder / "events-0.1.sqlite").exists():  # version 0.1 has run here again since
            set_aside(aside)
        old.rename(aside)
