"""The plain records that a store holds, and their JSON."""

from bisect import bisect_left
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, Literal

from pydantic import TypeAdapter

from oddwatch.events.results import Event, Learned
from oddwatch.timezones import later, utc_offset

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
    """The real time of second 0 in the camera's zone, where the footage or the user says."""
    bytes: int = 0
    """The size of the file, or of all the images; 0 if unknown."""
    time_origin: str | None = None
    """Where `start_time` came from, in words such as "tag", "file name" or "--start-time"."""
    track: int | None = None
    """Which video track, of a file that has several."""
    own_time: tuple[datetime, str | None] | None = None
    """The time that the footage itself tells, and its origin, whatever the user has put in its place."""
    repeated_hour: bool = False
    """Whether `own_time` is in the second of two like hours, when clocks went back."""
    modified: int = 0
    """In nanoseconds."""
    fingerprint: str = ""
    """Of the content: see `fingerprints`."""
    extent: int = 0
    """What the fingerprint covers: a video's bytes before any padding, or a number of images; 0 for all."""
    packets: tuple[int, int, int] | None = None
    """By which a video is known after it has grown: see `video.digests`."""
    skipped: float = 0.0
    """Seconds that --quick did not decode, because they were idle."""
    longest_skip: float = 0.0
    id: int = 0
    """In its store; 0 until it is stored."""
    position: float = 0.0
    """Its place in the order of the footage. If 0, it goes by its id."""
    read_as: str = ""
    """The name by which the detector knows it. A rename leaves this alone. If empty, it is `source`."""
    played: float | None = None
    """The Unix time at which a watch played this recording."""

    def time_at(self, time: float) -> datetime | None:
        """What the camera's clock showed `time` seconds into this source."""
        try:
            return self.start_time and later(self.start_time, time)
        except OverflowError:
            return None

    def clock_change(self, start: float, end: float) -> tuple[float, float] | None:
        """The second between these two at which the camera's clock was changed, and by how many seconds."""
        zero, zone = self.unix_time(), self.start_time.tzinfo if self.start_time else None
        if zero is None or zone is None or not self.time_at(end):
            return None
        before = utc_offset(zero + start, zone)
        if not (step := utc_offset(zero + end, zone) - before):
            return None
        seconds = range(int(zero + start), int(zero + end) + 1)
        return seconds[bisect_left(seconds, True, key=lambda at: utc_offset(at, zone) != before)] - zero, step

    def time_of_day(self, time: float) -> str | None:
        """The same in ISO 8601."""
        when = self.time_at(time)
        return when.isoformat(timespec="milliseconds") if when else None

    def unix_time(self, time: float = 0.0) -> float | None:
        """The same as a Unix time."""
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
    played: float | None = None
    """Live: the Unix time at which it was found in an old recording."""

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
