"""What can be asked, and what an answer holds."""

import math
import re
from dataclasses import dataclass, field, fields
from datetime import date, datetime, timedelta
from typing import Any, Literal

from oddwatch.errors import OddwatchError
from oddwatch.events.results import Box, Part
from oddwatch.store.camera import CameraStore
from oddwatch.timezones import in_zone

Area = tuple[float, float, float, float]
"""x, y, width and height, in fractions of the picture."""

_ROUNDING = 0.02  # by which an area may reach past the picture


@dataclass
class Match:
    """One visit, event or lasting change. What crosses files is described by its first part."""

    kind: Literal["event", "visit", "change"]
    camera: str
    source: str
    start: float
    """Seconds in `source`."""
    end: float
    box: Box
    """In pixels. For a visit it is where the subject was at `peak_time`, and for a change the area."""
    peak_time: float
    time_of_day: str | None
    reason: str
    label: str | None = None
    event: int | None = None
    """The id of the event that it is, if it is one."""
    visit: int | None = None
    """The id of its subject, if it has one."""
    parts: list[Part] = field(default_factory=list, repr=False)
    source_id: int = field(default=0, repr=False)
    backgrounds: tuple[int, int] | None = field(default=None, repr=False)
    """For a change: the stored pictures of the scene before and after it."""

    def to_json(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self) if item.repr}


@dataclass(frozen=True)
class Question:
    """See `find`. All that is given must hold."""

    area: Area | None = None
    changed: bool = False
    like: str | None = None
    label: str | None = None
    reason: str | None = None
    zone: str | None = None
    start: datetime | None = None
    end: datetime | None = None

    def __post_init__(self) -> None:
        if self.changed and not self.area:
            raise OddwatchError("to find a change, say where: give an area")
        if self.changed and self.like:
            raise OddwatchError("ask either what changed or what is alike, not both")
        if self.like is not None and not re.fullmatch(r"v?[0-9]{1,18}", self.like):
            raise OddwatchError(
                f"{self.like} is neither an event's id, such as 12, nor a visit's, such as v12"
            )

    def bounds(self, store: CameraStore) -> tuple[float, float] | None:
        """The range as Unix times, if one is given. A time with no offset is read on the camera's clock.

        A range that ends in the hour that repeats when clocks go back ends in the second one.
        """
        if not (self.start or self.end):
            return None
        start = in_zone(self.start, store.zone).timestamp() if self.start else -math.inf
        ends = [in_zone(end, store.zone).timestamp() for end in _readings(self.end)]
        if start > (end := max(ends, default=math.inf)):
            raise OddwatchError("the range of time ends before it starts")
        return start, end


def _readings(time: datetime | None) -> list[datetime]:
    return [] if time is None else [time] if time.tzinfo else [time, time.replace(fold=1)]


def read_area(given: str | Area | None) -> Area | None:
    """From four numbers, or from text such as "0.1,0.2,0.3,0.4"."""
    if given is None:
        return None
    try:
        x, y, w, h = map(
            float, re.split(r"\s*[,;]\s*|\s+", given.strip(" ()[]")) if isinstance(given, str) else given
        )
    except ValueError:
        raise OddwatchError(f"the area {given} is not four numbers: X,Y,WIDTH,HEIGHT") from None
    if not (0 <= x < 1 and 0 <= y < 1 and 0 < w <= 1 + _ROUNDING - x and 0 < h <= 1 + _ROUNDING - y):
        raise OddwatchError(f"the area {given} is not inside the picture: give X,Y,WIDTH,HEIGHT from 0 to 1")
    return x, y, min(w, 1 - x), min(h, 1 - y)


def read_time(given: str | datetime | None, is_end: bool = False) -> datetime | None:
    """From ISO 8601. A date with no time stands for the start of that day or, with `is_end`, for its end."""
    if given is None:
        return None
    try:
        text = given.isoformat() if isinstance(given, date) else given.strip().upper()
        time = datetime.fromisoformat(text)
        time += timedelta(days=is_end and len(text) <= len("2026-09-11"))
        time.timestamp()
    except (ValueError, OverflowError, OSError):
        raise OddwatchError(f"{given} is not a time in ISO 8601, such as 2026-09-11T03:00") from None
    return time
