"""One camera's store: the same file for a scan, a camera of an archive and a live camera."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter

from oddwatch.events.lessons import Lesson
from oddwatch.events.results import Event, Learned, Scale
from oddwatch.store.choices import Choices
from oddwatch.store.database import Database, StoreError
from oddwatch.store.events import MARKED, Events
from oddwatch.store.history import AS_IT_CAME, History
from oddwatch.store.records import EVENT, LEARNED, StoredEvent
from oddwatch.store.renaming import renamed
from oddwatch.store.sources import Sources
from oddwatch.store.subjects import Subjects
from oddwatch.timezones import in_zone, machine_zone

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
        self.original: Callable[[], CameraStore] | None = None
        """If this is a copy of an older release's store, which is only looked at: opens the real one."""
        try:
            if self.get("timezone") is None:
                self.set_zone(machine_zone())
        except StoreError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def make_writable(self) -> None:
        """If this is only a copy, upgrade the real store and use that from now on."""
        if self.original:
            self.take_connection(self.original())
            self.original = None

    def set_zone(self, name: str) -> None:
        """Show all times on this zone's clock. Those that were stored with no offset are read by it."""

        def time_of_day(event: Event) -> str | None:
            if event.time_of_day is None:
                return None
            when = in_zone(datetime.fromisoformat(event.time_of_day), ZoneInfo(name))
            return when.isoformat(timespec="milliseconds")

        with self.transaction():
            if self.get("timezone") != name:
                self.put("timezone", name)
                for source in self.sources.all():
                    self.sources.redate(source)
                self.events.redate(time_of_day)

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

    def rename(self, names: Mapping[str, str]) -> None:
        """Give sources, by their old names, their new ones in all that names them. The caller saves them."""
        with self.transaction():
            for known in self.events.select("1"):
                event = EVENT.validate_json(renamed(EVENT.dump_json(known.event), names))
                if event != known.event:
                    self.events.save(event)
            self.history.rename(names)
            if learned := self.get("learned"):
                with self.parsing():
                    self.put("learned", renamed(learned, names))
            self.put("scores_version", None)

    def clear(self, same_camera: bool) -> None:
        """Forget the results, the settings and what was learned. The sources become former ones.

        Events stay. Those that have neither a verdict nor a clip are not shown until they are found again.

        Args:
            same_camera: Whether the footage to come is of this view, so that zones and lessons hold for it.
        """
        with self.transaction():
            self.sources.forget_former()
            for source in self.sources.all():
                self.sources.save_former(source)
            self.run("UPDATE former_sources SET read_as = '', same_camera = same_camera AND ?", same_camera)
            for table in ("sources", "labels"):
                self.run(f"DELETE FROM {table}")
            self.run("DELETE FROM choices WHERE NOT (setting = 'zones' AND ?)", same_camera)
            self.run("DELETE FROM state WHERE key NOT IN ('revision', 'exports', 'timezone')")
            shown = f"shown AND ({MARKED} OR clip NOT NULL)"
            self.run(f"UPDATE events SET shown = {shown}, revision = ?", self.next_revision())

    def taught(self) -> list[StoredEvent]:
        """The events that are marked as usual, and are of this camera."""
        others = self.sources.of_other_cameras()
        return [known for known in self.events.select("usual") if known.event.source not in others]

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

    def forget_before(self, time: float, also_played: bool = False) -> None:
        """Remove what was seen before this Unix time, except events. The file reuses the room.

        An old recording was seen when it was played, unless `also_played` is set.
        """
        began = "(SELECT began FROM sources WHERE id = source_id)"
        spared = "()" if also_played else "(SELECT id FROM sources WHERE played >= ?1)"
        old = f"ended < ?1 AND source_id NOT IN {spared}"
        with self.transaction():
            for deletion in (
                f"labels WHERE subject <= (SELECT max(id) FROM subjects WHERE {old})"
                f" AND subject NOT IN (SELECT id FROM subjects WHERE NOT ({old}))",
                f"subjects WHERE {old}",
                f"backgrounds WHERE began < ?1 AND source_id NOT IN {spared}",
                f"warnings WHERE {began} + coalesce(end, start, 0) < ?1 AND source_id NOT IN {spared}",
                f"sources WHERE ended < ?1 AND id < (SELECT max(id) FROM sources) AND id NOT IN {spared}",
            ):
                self.run(f"DELETE FROM {deletion}", time)
            if self.get("visits_since", time) < time:
                self.put("visits_since", None)
