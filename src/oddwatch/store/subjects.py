"""Every visit, odd or not, and the empty scene between visits: what questions are answered from."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from oddwatch.events.results import Background, Label, Part, Subject
from oddwatch.store.database import Database
from oddwatch.store.records import RunSource

TRACK_COLUMNS = ("time", "x", "y", "w", "h", "frame")
"""Of a stored track, which is float32. Its times count from the row's `start`, and boxes are fractions."""
_JPEG_QUALITY = 92


@dataclass
class StoredSubject:
    """The part of one visit that lies in one source."""

    id: int
    source_id: int
    start: float
    end: float
    began: float | None
    ended: float | None
    label: str | None
    box: tuple[float, float, float, float]
    """Left, top, right and bottom of the whole track, in fractions of the picture."""
    vector: np.ndarray
    track: np.ndarray
    """One row a point, with `TRACK_COLUMNS`."""


class Subjects:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, subjects: Iterable[Subject], source_named: Callable[[str], RunSource | None]) -> None:
        """Parts in sources that `source_named` does not know are left out."""
        rows = [
            _row(subject, part, source)
            for subject in subjects
            for part in subject.parts
            if part.track and (source := source_named(part.source))
        ]
        self._database.run_many(
            "INSERT INTO subjects VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6,"
            " (SELECT name FROM labels WHERE subject = ?1), ?7, ?8, ?9, ?10, ?11, ?12)",
            rows,
        )

    def select(self, where: str = "1", *values: object) -> Iterator[StoredSubject]:
        """The rows for which an SQL condition on the table holds, in the order stored."""
        for row in self._database.pages("SELECT * FROM subjects", where, *values):
            with self._database.parsing():
                vector = np.frombuffer(row["vector"], "<f4")
                track = np.frombuffer(row["track"], "<f4").reshape(-1, len(TRACK_COLUMNS))
            yield StoredSubject(*row[1:8], row[8:12], vector, track)  # type: ignore[call-arg]

    def last_id(self) -> int:
        return int(self._database.run("SELECT coalesce(max(id), 0) FROM subjects")[0][0])

    def cross(self, first: RunSource, second: RunSource) -> bool:
        """Whether a visit lies in both sources."""
        both = "source_id = ? AND id IN (SELECT id FROM subjects WHERE source_id = ?)"
        return bool(self._database.run(f"SELECT 1 FROM subjects WHERE {both} LIMIT 1", first.id, second.id))

    def visited_sources(self) -> set[int]:
        """The ids of the sources that hold a visit."""
        return {row[0] for row in self._database.run("SELECT DISTINCT source_id FROM subjects")}

    def count_named(self) -> int:
        return int(self._database.run("SELECT count(name) FROM labels")[0][0])

    def some_backgrounds(self, count: int) -> list[bytes]:
        """About so many pictures of the empty scene as JPEG, spread over the footage, the latest first."""
        rows = [row[0] for row in self._database.run("SELECT row FROM backgrounds ORDER BY row DESC")]
        chosen = rows[:: max(len(rows) // count, 1)]
        return [self._database.run("SELECT jpeg FROM backgrounds WHERE row = ?", row)[0][0] for row in chosen]

    def counts(self, seconds: int) -> list[tuple[int, int]]:
        """For each period of this length in which any visit began: its start as a Unix time, and how many."""
        periods = (
            "SELECT CAST(began / ?1 AS INT) * ?1, count(*) FROM subjects WHERE began NOT NULL GROUP BY 1"
        )
        return list(map(tuple, self._database.run(periods, seconds)))

    def end_of_oldest_tenth(self) -> float | None:
        """As a Unix time."""
        tenth = self._database.run("SELECT count(*) / 10 FROM subjects")[0][0]
        rows = self._database.run("SELECT ended FROM subjects ORDER BY ended LIMIT 1 OFFSET ?", tenth)
        return rows[0][0] if rows else None

    def set_labels(self, labels: Mapping[int, Label | None]) -> None:
        """Name subjects, also those still in view. None records a look that found nothing."""
        rows = [(n, k.name, k.confidence, k.lying) if k else (n, None, None, None) for n, k in labels.items()]
        with self._database.transaction():
            self._database.run_many("INSERT OR REPLACE INTO labels VALUES (?, ?, ?, ?)", rows)
            self._database.run_many("UPDATE subjects SET label = ?2 WHERE id = ?1", [r[:2] for r in rows])

    def labels(self) -> dict[int, Label | None]:
        """By the id of each subject that has been looked at."""
        return {
            subject: name and Label(name, confidence, None if lying is None else bool(lying))
            for subject, name, confidence, lying in self._database.run("SELECT * FROM labels")
        }

    def add_backgrounds(self, backgrounds: Iterable[tuple[RunSource, Background]]) -> None:
        import cv2  # only writing needs it, and a search should start quickly

        rows = []
        for source, seen in backgrounds:
            jpeg = cv2.imencode(".jpg", seen.grey, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])[1].tobytes()
            time = float(seen.time)
            rows.append((source.id, int(seen.frame), time, source.unix_time(time), int(seen.view), jpeg))
        self._database.run_many("INSERT INTO backgrounds VALUES (NULL, ?, ?, ?, ?, ?, ?)", rows)


def _row(subject: Subject, part: Part, source: RunSource) -> tuple[object, ...]:
    # Times count from the start, since float32 cannot hold a tenth of a second after some weeks.
    track = np.array([(point.time - part.start, *point.box, point.frame) for point in part.track], "<f4")
    track[:, 1:5] /= part.size * 2
    corners = [*track[:, 1:3].min(axis=0).tolist(), *(track[:, 1:3] + track[:, 3:5]).max(axis=0).tolist()]
    start, end = float(part.start), float(part.end)
    times = start, end, source.unix_time(start), source.unix_time(end)
    vector = np.array(subject.vector, "<f4")
    return int(subject.id), source.id, *times, *corners, vector.tobytes(), track.tobytes()
