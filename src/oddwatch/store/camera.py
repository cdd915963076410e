"""One camera's store: the same file for a scan, a camera of an archive and a live camera."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter

from oddwatch.events.lessons import Lesson
from oddwatch.events.results import Learned, Scale
from oddwatch.store.choices import Choices
from oddwatch.store.database import Database
from oddwatch.store.events import Events
from oddwatch.store.history import AS_IT_CAME, History
from oddwatch.store.records import LEARNED
from oddwatch.store.sources import Sources
from oddwatch.store.subjects import Subjects

_LESSONS = TypeAdapter(list[Lesson])
_GROWING_TABLES = ("sources", "warnings", "tracks", "results", "subjects", "backgrounds")


class CameraStore(Database):
    """Any thread may use it, and other processes may have it open too. Failures raise StoreError.

    Args:
        path: The SQLite file.
        folder: Where the paths of clips and snapshots start.
        name: The camera's name.
        live: Whether a watch writes it. Its events are then as they were raised, and are not linked again.
        create: Make the file if it is not there.
    """

    def __init__(self, path: Path, folder: Path, name: str, live: bool = False, create: bool = False) -> None:
        super().__init__(path, create)
        self.folder, self.name, self.live = folder, name, live
        self.sources = Sources(self)
        self.history = History(self)
        self.subjects = Subjects(self)
        self.events = Events(self)
        self.choices = Choices(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def scale(self) -> Scale | None:
        """Of the latest results. None until there are some."""
        stored = self.get("scale")
        return stored and Scale(*stored)

    @scale.setter
    def scale(self, scale: Scale | None) -> None:
        self.put("scale", scale and [float(scale.level), float(scale.step)])

    @property
    def learned(self) -> Learned | None:
        """What the camera has learned, for people to look at."""
        stored = self.get("learned")
        with self.parsing():
            return stored and LEARNED.validate_json(stored)

    @learned.setter
    def learned(self, learned: Learned | None) -> None:
        self.put("learned", learned and LEARNED.dump_json(learned))

    @property
    def lessons(self) -> list[Lesson]:
        """Those that came with the model that the run started from. Its own are its events marked usual."""
        with self.parsing():
            return _LESSONS.validate_json(self.get("lessons", b"[]"))

    @lessons.setter
    def lessons(self, lessons: list[Lesson]) -> None:
        self.put("lessons", json.dumps([asdict(lesson) for lesson in lessons]).encode())

    def clear(self) -> None:
        """Forget the footage, the settings and what was learned. Events stay, and are not shown."""
        with self.transaction():
            for table in ("sources", "labels", "choices"):
                self.run(f"DELETE FROM {table}")
            self.run("DELETE FROM state WHERE key NOT IN ('revision', 'exports')")
            self.run("UPDATE events SET shown = 0, revision = ?", self.next_revision())

    def marks(self) -> dict[str, int]:
        """How far the footage has been stored, for `cut_back`."""
        last = "SELECT coalesce(max(rowid), 0) FROM {}"
        return {table: self.run(last.format(table))[0][0] for table in _GROWING_TABLES}

    def cut_back(self, marks: dict[str, int]) -> None:
        """Remove what footage has added since `marks`. Events stay, and so do results judged from tracks."""
        later = "FROM subjects WHERE row > ?"
        with self.transaction():
            self.run(f"DELETE FROM labels WHERE subject IN (SELECT id {later})", marks["subjects"])
            for table in _GROWING_TABLES:
                unjudged = f" AND judgement = {AS_IT_CAME}" if table == "results" else ""
                self.run(f"DELETE FROM {table} WHERE rowid > ?{unjudged}", marks[table])

    def forget_before(self, time: float) -> None:
        """Remove what was seen before this Unix time, except events. The file reuses the room."""
        began = "(SELECT began FROM sources WHERE id = source_id)"
        with self.transaction():
            self.run(
                "DELETE FROM labels WHERE subject <= (SELECT max(id) FROM subjects WHERE ended < ?1)"
                " AND subject NOT IN (SELECT id FROM subjects WHERE NOT ended < ?1)",
                time,
            )
            self.run("DELETE FROM subjects WHERE ended < ?", time)
            self.run("DELETE FROM backgrounds WHERE began < ?", time)
            self.run(f"DELETE FROM warnings WHERE {began} + coalesce(end, start, 0) < ?", time)
            self.run("DELETE FROM sources WHERE ended < ? AND id < (SELECT max(id) FROM sources)", time)
