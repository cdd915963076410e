"""Deletes old events. Only files that the database names are touched."""

from oddwatch.pipeline.watch.config import RetentionConfig
from oddwatch.store.live.database import Database
from oddwatch.store.live.events import EventTable
from oddwatch.store.live.folder import DataFolder

_DAY = 86400


def stored_bytes(database: Database) -> int:
    return int(database.run("SELECT total(bytes) FROM events")[0][0])


def apply_retention(
    database: Database, events: EventTable, folder: DataFolder, limits: RetentionConfig, now: float
) -> None:
    """Delete the oldest events until both limits hold. Kept events are spared, and do not count."""
    oldest = now - limits.days * _DAY
    database.run("DELETE FROM outbox WHERE queued < ?", oldest)
    # An event that was taught as usual stays without its files, since it is the lesson.
    rows = database.run(
        "SELECT id, began, bytes FROM events WHERE NOT (kept OR open OR usual AND bytes = 0) ORDER BY began"
    )
    excess = sum(row["bytes"] for row in rows) - limits.gigabytes * 1e9
    for row in rows:
        if row["began"] >= oldest and excess <= 0:
            break
        excess -= row["bytes"]
        with database.transaction():  # so that "Keep" comes either before this or too late, never between
            _expire(row["id"], events, folder)


def _expire(event_id: int, events: EventTable, folder: DataFolder) -> None:
    record = events.get(event_id)
    if record is None or record.kept:
        return
    for name in (record.snapshot, record.event.clip):
        if path := folder.file(name):
            path.unlink()
    if record.usual:
        events.change(event_id, snapshot=None, clip=None, bytes=0)
    else:
        events.delete(event_id)
