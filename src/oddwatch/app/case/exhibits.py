"""The files of one event, or of one stretch of footage, in a case."""

import math
import shutil
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from oddwatch.app.cameras import given_fps, stored_file
from oddwatch.app.review.clips import peak_part, stretches, thumbnail
from oddwatch.app.review.footage import Footage
from oddwatch.app.review.names import EVIDENCE, plain, span_name
from oddwatch.app.review.settings import ReviewSettings
from oddwatch.errors import OddwatchError
from oddwatch.events.results import Part
from oddwatch.runs.footage import as_text
from oddwatch.store.camera import CameraStore
from oddwatch.store.records import RunSource, StoredEvent
from oddwatch.video.stills import files_of, is_stills

_MARGIN = ReviewSettings().margin


@dataclass
class Recording:
    """A stretch of one source, and where its time came from."""

    file: str
    start: float
    end: float
    began: str | None
    ended: str | None
    time_origin: str | None


@dataclass
class Exhibit:
    title: str
    camera: str
    event: StoredEvent | None = None
    recordings: list[Recording] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    """What each is, by its name in the case."""
    still: str | None = None
    remarks: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What should be in the case, and is not."""


class ExhibitWriter:
    """
    Args:
        store: The camera.
        folder: The case.
        number: Keeps the files of several cameras apart.
    """

    def __init__(self, store: CameraStore, folder: Path, number: int | None) -> None:
        self._store, self._folder = store, folder
        self._prefix = f"{number}-{plain(store.name)}-" if number else ""
        self._footage = Footage([] if store.live else store.sources.all(), given_fps(store))

    def close(self) -> None:
        self._footage.close()

    def of_event(self, known: StoredEvent) -> Exhibit:
        event, stem = known.event, f"{self._prefix}event-{known.event.id}"
        exhibit = Exhibit(f"Event {event.id}", self._store.name, known)
        shown = stretches(event.parts, _MARGIN)
        if self._store.live:
            exhibit.remarks.append(
                "A live camera keeps no original. Times are by the clock of the computer that watched."
            )
        else:
            exhibit.recordings = [
                _recording(source, part.start, part.end)
                for part in event.parts
                if (source := self._footage.sources.get(part.source))
            ]
            for number, (part, start, end) in enumerate(shown, 1):
                self._cut(exhibit, part.source, start, end, stem + f"-part{number}" * (len(shown) > 1))
            if self._footage.shows(event.parts):
                self._footage.write_clip(self._path(f"clips/{stem}.mp4"), shown)
            self._still(exhibit, event.source, event.peak_time, stem, peak_part(event))
        self._add_stored(exhibit, known, stem)
        return exhibit

    def of_period(self, began: float, ended: float) -> list[Exhibit]:
        """One for each source that has footage between these Unix times. A live camera has none."""
        exhibits = []
        for source in self._footage.sources.values():
            zero = source.unix_time()
            if zero is None or zero >= ended or zero + source.duration <= began:
                continue
            start, end = max(began - zero, 0), min(ended - zero, source.duration)
            exhibit = Exhibit(f"Footage from {self._footage.labels[source.source]}", self._store.name)
            exhibit.recordings.append(_recording(source, start, end))
            stem = f"{self._prefix}{source.id}-{plain(Path(source.source).stem)}-{span_name(start, end)}"
            self._cut(exhibit, source.source, start, end, stem)
            self._still(exhibit, source.source, start, stem)
            exhibits.append(exhibit)
        return exhibits

    def _cut(self, exhibit: Exhibit, name: str, start: float, end: float, stem: str) -> None:
        try:
            if not self._footage.problem(name) and is_stills(path := Path(self._footage.sources[name].path)):
                images = files_of(path)
                for frame in self._footage.frames(name, start, end):
                    image = images[frame.number]
                    copy = f"originals/{stem}/{frame.number}-{plain(image.stem)}.{plain(image.suffix)}"
                    self._copy(exhibit, image, copy, "Original image")
                return
            with closing(self._footage.cutter(name)) as cutter:
                cut = cutter.cut(start, end, self._path(f"originals/{stem}"))
            exhibit.files[f"originals/{cut.name}"] = "Untouched cut"
        except OddwatchError as error:
            exhibit.problems.append(f"no untouched cut could be made: {error}")

    def _still(self, exhibit: Exhibit, source: str, time: float, stem: str, part: Part | None = None) -> None:
        if frame := next(self._footage.frames(source, time - 0.002, math.inf), None):
            size = (max(frame.size[0], 2), max(frame.size[1], 2))
            for name, boxed in {
                f"stills/{stem}.jpg": None,
                **({f"stills/{stem}-boxed.jpg": part} if part else {}),
            }.items():
                self._path(name).write_bytes(thumbnail(frame, size, boxed))
                exhibit.files[name], exhibit.still = "Still with a box" if boxed else "Still", name

    def _add_stored(self, exhibit: Exhibit, known: StoredEvent, stem: str) -> None:
        """What was saved earlier stands in for what can no longer be made."""
        clip = f"clips/{stem}.mp4"
        if (self._folder / clip).exists():
            exhibit.files[clip] = "Clip with a box"
        elif stored := stored_file(self._store, known.event.clip):
            self._copy(exhibit, stored, clip, "Clip with a box")
        else:
            exhibit.problems.append("it has no clip")
        if not exhibit.still and (stored := stored_file(self._store, known.snapshot)):
            exhibit.still = f"stills/{stem}-boxed.jpg"
            self._copy(exhibit, stored, exhibit.still, "Still with a box")
        if exhibit.problems:
            for cut in sorted((self._store.folder / EVIDENCE).glob(f"event-{known.event.id}-*")):
                self._copy(exhibit, cut, f"originals/{self._prefix}{cut.name}", "Untouched cut, made earlier")

    def _copy(self, exhibit: Exhibit, path: Path, name: str, what: str) -> None:
        shutil.copyfile(path, self._path(name))
        exhibit.files[name] = what

    def _path(self, name: str) -> Path:
        (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self._folder / name


def _recording(source: RunSource, start: float, end: float) -> Recording:
    times = source.time_of_day(start), source.time_of_day(end)
    return Recording(as_text(source.path), start, end, *times, source.time_origin)
