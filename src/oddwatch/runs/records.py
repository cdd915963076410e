"""The records in a run folder, and their JSON."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from pydantic import TypeAdapter

from oddwatch.events.results import Event, FrameResult, Learned

FORMAT = 1


@dataclass
class RunSource:
    """One file, or folder of images, that was scanned."""

    source: str
    """The path as it was given. Events, scores and warnings use this name."""
    path: str = ""
    """The absolute path."""
    duration: float = 0.0
    frames: int = 0
    size: tuple[int, int] = (0, 0)
    """Width and height of the first picture, as a player shows it."""
    fps: float = 0.0
    """Frames over duration."""
    start_time: datetime | None = None
    """The time of day of the first frame, where the footage or the user says."""
    bytes: int = 0
    """The size of the file, or of all the images; 0 if unknown."""

    def time_of_day(self, time: float) -> str | None:
        """In ISO 8601, the instant `time` seconds into this source."""
        if self.start_time is None:
            return None
        return (self.start_time + timedelta(seconds=time)).isoformat(timespec="milliseconds")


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

    def __str__(self) -> str:
        span = ""
        if self.start is not None:
            span = f"{self.start:.1f} s to " + ("the end" if self.end is None else f"{self.end:.1f} s")
        return ": ".join(filter(None, [self.source, span, self.message]))


EVENT = TypeAdapter(Event)
"""`EVENT.dump_json(event)` and `EVENT.validate_json(text)`: an event as `events.json` holds it."""
MOMENT = TypeAdapter(FrameResult)
LEARNED = TypeAdapter(Learned)
