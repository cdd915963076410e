"""The sources of a camera, and what was wrong with them."""

import json
import math
import os
import sqlite3
import zlib
from collections.abc import Iterable
from datetime import tzinfo
from typing import Any

from pydantic import TypeAdapter

from oddwatch.store.database import Database
from oddwatch.store.records import RunSource, RunWarning
from oddwatch.timezones import in_zone

_SOURCE = TypeAdapter(RunSource)
_OWN_COLUMNS = {"source", "path", "id", "position", "read_as", "played"}


class Sources:
    """A former source is one whose results were removed, to be made again. Events may still name it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[RunSource]:
        """In the order of the footage, also those that gave no frames."""
        return self._select("sources ORDER BY position, id")

    def former(self) -> list[RunSource]:
        """Those that have not been read again."""
        return self._select("former_sources WHERE source NOT IN (SELECT source FROM sources) ORDER BY id")

    def of_other_cameras(self) -> set[str]:
        """The names of the former sources that a run of quite other footage has replaced."""
        other = "NOT same_camera AND source NOT IN (SELECT source FROM sources)"
        return {row[0] for row in self._database.run(f"SELECT source FROM former_sources WHERE {other}")}

    def get(self, source_id: int) -> RunSource | None:
        return self._first("sources WHERE id = ?", source_id)

    def named(self, name: str) -> RunSource | None:
        """The latest source of this name."""
        return self._first("sources WHERE source = ? ORDER BY id DESC", name)

    def read_as(self, name: str) -> RunSource | None:
        """The latest source that the detector knows by this name."""
        return self._first("sources WHERE read_as = ? ORDER BY id DESC", name)

    def last_read(self) -> RunSource | None:
        return self._first("sources ORDER BY id DESC")

    def last_id(self) -> int:
        """The highest id ever given."""
        return int(self._database.run("SELECT total(seq) FROM sqlite_sequence WHERE name = 'sources'")[0][0])

    def aliases(self) -> dict[str, str]:
        """By the name that the detector knows, the present name of each source that has another."""
        return dict(
            map(tuple, self._database.run("SELECT read_as, source FROM sources WHERE read_as != source"))
        )

    def save(self, source: RunSource) -> None:
        """Add a source, which gets an `id` if it has none, or store its changes."""
        with self._database.transaction():
            source.id = source.id or self.last_id() + 1
            source.start_time = source.start_time and in_zone(source.start_time, self._database.zone)
            source.position, source.read_as = source.position or source.id, source.read_as or source.source
            values: dict[str, Any] = {"began": source.unix_time(), "ended": source.unix_time(source.duration)}
            values |= {"position": source.position, "played": source.played, **_columns(source)}
            self._database.upsert("sources", values)

    def redate(self, source: RunSource) -> None:
        """Store a source whose `start_time` has changed, and move the times of what was seen in it."""
        with self._database.transaction():
            self.save(source)
            values = source.unix_time(), source.id
            self._database.run(
                "UPDATE subjects SET began = ?1 + start, ended = ?1 + end WHERE source_id = ?2", *values
            )
            self._database.run("UPDATE backgrounds SET began = ? + time WHERE source_id = ?", *values)

    def retire(self, source: RunSource) -> None:
        """Make it a former source, and remove all that was stored of it, except events."""
        own = "SELECT id FROM subjects WHERE source_id = ?1"
        shared = "SELECT 1 FROM subjects WHERE id = subject AND source_id != ?1"
        with self._database.transaction():
            self._database.run(
                f"DELETE FROM labels WHERE subject IN ({own}) AND NOT EXISTS ({shared})", source.id
            )
            self._database.run("DELETE FROM sources WHERE id = ?", source.id)
            self.save_former(source)

    def save_former(self, source: RunSource) -> None:
        self._database.upsert("former_sources", _columns(source))

    def forget_former(self, keep: Iterable[str] | None = None) -> None:
        """Drop the former sources that have been read again and, if names to `keep` are given, all others."""
        self._database.run(
            "DELETE FROM former_sources WHERE source IN (SELECT source FROM sources)"
            " OR ?1 NOT NULL AND source NOT IN (SELECT value FROM json_each(?1))",
            None if keep is None else json.dumps(list(keep)),
        )

    def save_end_frames(self, source: RunSource, first: bytes, last: bytes) -> None:
        """A first frame that is stored already stays."""
        insert = "INSERT INTO end_frames VALUES (?, ?, ?)"
        self._database.run(
            f"{insert} ON CONFLICT (source_id) DO UPDATE SET last = ?3", source.id, first, last
        )

    def end_frames(self, source: RunSource) -> list[bytes]:
        """Its first and last frame as JPEG, if they were stored."""
        rows = self._database.run("SELECT first, last FROM end_frames WHERE source_id = ?", source.id)
        return list(rows[0]) if rows else []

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
            " ORDER BY position, id, start, row"
        )
        return [RunWarning(*row) for row in rows]

    def checksum(self) -> int:
        """It changes with the order of the sources, and with their times."""
        rows = self._database.run("SELECT id, began FROM sources ORDER BY position, id")
        return zlib.crc32(repr(list(map(tuple, rows))).encode())

    def version(self) -> tuple[object, ...]:
        """Quick to get, and different once a source has been added, has gone on, or has moved."""
        moves = self._database.get("moves", 0)
        return moves, *self._database.run("SELECT count(*), max(id), total(ended) FROM sources")[0]

    def untracked(self, start: float = -math.inf, end: float = math.inf) -> int:
        """How many were scored with no visits stored, of those that may lie between these Unix times."""
        scored = "SELECT source_id FROM results WHERE judgement = 0 EXCEPT SELECT source_id FROM subjects"
        within = "coalesce(ended >= ? AND began < ?, 1)"
        count = f"SELECT count(*) FROM sources WHERE id IN ({scored}) AND {within}"
        return int(self._database.run(count, start, end)[0][0])

    def spans(self) -> list[tuple[float, float]]:
        """When each dated source began and ended, as Unix times."""
        return list(map(tuple, self._database.run("SELECT began, ended FROM sources WHERE began NOT NULL")))

    def unwatched_spans(self) -> list[tuple[float, float]]:
        """The same for the stretches of them that do not count as watched."""
        rows = self._database.run(
            "SELECT began + coalesce(start, 0), min(coalesce(began + end, ended), ended) FROM warnings"
            " JOIN sources ON id = source_id WHERE cause NOT NULL AND began NOT NULL"
        )
        return list(map(tuple, rows))

    def _first(self, rows: str, *values: object) -> RunSource | None:
        return next(iter(self._select(f"{rows} LIMIT 1", *values)), None)

    def _select(self, rows: str, *values: object) -> list[RunSource]:
        found, zone = self._database.run(f"SELECT * FROM {rows}", *values), self._database.zone
        with self._database.parsing():
            return [_source(row, zone) for row in found]


def _source(row: sqlite3.Row, zone: tzinfo) -> RunSource:
    columns = {name: row[name] for name in _OWN_COLUMNS.intersection(row.keys()) - {"path"}}
    source = _SOURCE.validate_python(json.loads(row["about"]) | columns)
    source.path, source.start_time = (
        os.fsdecode(row["path"]),
        source.start_time and in_zone(source.start_time, zone),
    )
    return source


def _columns(source: RunSource) -> dict[str, Any]:
    about = json.dumps(_SOURCE.dump_python(source, mode="json", exclude=_OWN_COLUMNS))
    names = {"source": source.source, "path": os.fsencode(source.path), "read_as": source.read_as}
    return {"id": source.id, **names, "about": about}
