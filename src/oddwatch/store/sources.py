"""The sources of a camera, and what was wrong with them."""

import json
import math
import os
import sqlite3
from collections.abc import Iterable

from pydantic import TypeAdapter

from oddwatch.store.database import Database
from oddwatch.store.records import RunSource, RunWarning

_SOURCE = TypeAdapter(RunSource)


class Sources:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[RunSource]:
        """In the order in which they were read, also those that gave no frames."""
        return [self._source(row) for row in self._database.run("SELECT * FROM sources ORDER BY id")]

    def in_order_of_time(self) -> list[RunSource]:
        """A file that arrived late takes its place among the others, if all that were read have a time."""
        sources = self.all()
        if all(source.start_time for source in sources if source.frames):
            sources.sort(key=lambda source: source.unix_time() or math.inf)
        return sources

    def get(self, source_id: int) -> RunSource | None:
        rows = self._database.run("SELECT * FROM sources WHERE id = ?", source_id)
        return self._source(rows[0]) if rows else None

    def named(self, name: str) -> RunSource | None:
        """The latest source of this name."""
        rows = self._database.run("SELECT * FROM sources WHERE source = ? ORDER BY id DESC LIMIT 1", name)
        return self._source(rows[0]) if rows else None

    def last_id(self) -> int:
        """The highest id ever given."""
        return int(self._database.run("SELECT total(seq) FROM sqlite_sequence WHERE name = 'sources'")[0][0])

    def save(self, source: RunSource) -> None:
        """Add a source, which gets an `id` if it has none, or store its changes."""
        about = _SOURCE.dump_python(source, mode="json", exclude={"source", "path", "id"})
        source.id = self._database.run(
            "INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET"
            " began = excluded.began, ended = excluded.ended, about = excluded.about RETURNING id",
            *(source.id or None, source.source, os.fsencode(source.path)),
            *(source.unix_time(), source.unix_time(source.duration), json.dumps(about)),
        )[0][0]

    def redate(self, source: RunSource) -> None:
        """Store a source whose `start_time` has changed, and move the times of what was seen in it."""
        values = source.unix_time(), source.id
        with self._database.transaction():
            self.save(source)
            self._database.run(
                "UPDATE subjects SET began = ?1 + start, ended = ?1 + end WHERE source_id = ?2", *values
            )
            self._database.run("UPDATE backgrounds SET began = ? + time WHERE source_id = ?", *values)

    def delete(self, source: RunSource) -> None:
        """With all that was stored of it, except events."""
        self._database.run("DELETE FROM sources WHERE id = ?", source.id)

    def warn(self, warnings: Iterable[tuple[RunSource, RunWarning]]) -> None:
        self._database.run_many(
            "INSERT INTO warnings VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            [
                (source.id, w.start, w.end, w.kind, w.cause, w.message.encode(errors="replace").decode())
                for source, w in warnings
            ],
        )

    def warnings(self) -> list[RunWarning]:
        """In the order of the footage."""
        rows = self._database.run(
            "SELECT message, source, start, end, kind, cause FROM warnings JOIN sources ON id = source_id"
            " ORDER BY id, start, row"
        )
        return [RunWarning(*row) for row in rows]

    def _source(self, row: sqlite3.Row) -> RunSource:
        with self._database.parsing():
            source = _SOURCE.validate_python(json.loads(row["about"]) | {"source": row["source"]})
            source.id, source.path = row["id"], os.fsdecode(row["path"])
        return source
