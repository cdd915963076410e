"""The plain records that a store holds, and their JSON."""

from dataclasses import dataclass, fields
from datetime import datetime, timedelta
from typing import Any, Literal

from pydantic import TypeAdapter

from oddwatch.events.results import Event, Learned

EVENT = TypeAdapter(Event)
"""`EVENT.dump_json(event)` and `EVENT.validate_json(text)`: an event as `events.json` holds it."""
LEARNED = TypeAdapter(Learned)


@dataclass
class RunSource:
    """One file, one folder of images, or one connection to a live camera."""

    source: str
    """The path as it was given. Events, scores and warnings use this name."""
    path: str = ""
    """The absolute path. Empty for a live camera."""
    duration: float = 0.0
    frames: int = 0
    size: tuple[int, int] = (0, 0)
    """Width and height of the first picture, as a player shows it."""
    fps: float = 0.0
    """Frames over duration."""
    start_time: datetime | None = None
    """The real time of second 0, where the footage or the user says."""
    bytes: int = 0
    """The size of the file, or of all the images; 0 if unknown."""
    time_origin: str | None = None
    """Where `start_time` came from, in words such as "tag", "file name" or "--start-time"."""
    track: int | None = None
    """Which video track, of a file that has several."""
    own_time: tuple[datetime, str | None] | None = None
    """The time that the footage itself tells, and its origin, whatever the user has put in its place."""
    modified: int = 0
    """In nanoseconds."""
    fingerprint: str = ""
    """Of the content: see `fingerprints`."""
    skipped: float = 0.0
    """Seconds that --quick did not decode, because they were idle."""
    longest_skip: float = 0.0
    id: int = 0
    """In its store; 0 until it is stored."""

    def time_of_day(self, time: float) -> str | None:
        """In ISO 8601, the instant `time` seconds into this source."""
        if self.start_time is None:
            return None
        try:
            return (self.start_time + timedelta(seconds=time)).isoformat(timespec="milliseconds")
        except OverflowError:
            return None

    def unix_time(self, time: float = 0.0) -> float | None:
        """The same instant as a Unix time. A start with no offset is taken as this machine's local time."""
        return None if self.start_time is None else self.start_time.timestamp() + time


@dataclass
class RunWarning:
    """Footage that was not analysed, or a reason to doubt the results."""

    message: str
    """The cause, without the source or the times."""
    source: str | None = None
    """None if it is about the whole run."""
    start: float | None = None
    """None if it is about the whole source."""
    end: float | None = None
    kind: Literal["unread", "short", "skipped", "note"] = "unread"
    """Footage that could not be analysed; too little to learn from; a file that is not footage; a remark."""
    cause: str | None = None
    """Set if the stretch does not count as watched: "damaged", "gap", "blind", "frozen" and so on."""

    def __str__(self) -> str:
        span = ""
        if self.start is not None:
            span = f"{self.start:.1f} s to " + ("the end" if self.end is None else f"{self.end:.1f} s")
        return ": ".join(filter(None, [self.source, span, self.message]))


@dataclass
class StoredEvent:
    """An event, and what has become of it."""

    event: Event
    """Its `id` and `clip` are the store's."""
    began: float | None = None
    """Unix time."""
    ended: float | None = None
    revision: int = 0
    """The store's revision when it last changed."""
    shown: bool = True
    """False if it is not an event at the present sensitivity and zones, and nobody has marked it."""
    open: bool = False
    """Live: still going on."""
    late: bool = False
    """Live: found in warm-up footage, after it was over."""
    interrupted: bool = False
    """Live: the watch was killed while it was open, so its end is not known."""
    alerted: bool = False
    reviewed: bool = False
    kept: bool = False
    """Marked as important. Retention spares it."""
    usual: bool = False
    note: str = ""
    snapshot: str | None = None
    bytes: int = 0
    """Of its clip and snapshot."""

    @property
    def marked(self) -> bool:
        """Whether it has a verdict. Such an event is never dropped."""
        return self.reviewed or self.kept or self.usual or bool(self.note)

    def to_json(self, brief: bool = False) -> dict[str, Any]:
        """The event, its verdicts and its live flags. `brief` leaves out the track and the evidence."""
        event = EVENT.dump_python(self.event, mode="json", exclude={"parts", "evidence"} if brief else None)
        flags = {name: getattr(self, name) for name in FLAGS if name != "shown"}
        return {**event, "snapshot": self.snapshot, **flags, "note": self.note}


FLAGS = [field.name for field in fields(StoredEvent) if field.type is bool]
