"""What a user has said is usual. Lessons stand beside the learned model, so each can be undone exactly.

A lesson judges whole visits: the linker drops one of which lessons cover most. See `linking`.
"""

import math
from dataclasses import dataclass
from datetime import datetime

from oddwatch.events.boxes import gap
from oddwatch.events.results import Box, Detection, Event, Evidence

_REACH = 0.06  # of the picture, round the taught track
_ONWARD = 3.0  # seconds for which the taught track is carried on at both ends: an event is part of a visit
_MOST_PLACES = 64
_HOURS = 1.5  # from the taught time of day
_DAYTIME = (6, 22)  # hours; what is usual by day is not therefore usual at night, nor the other way round
_SIZE_RATIO = 2.0
_OWN_KIND = ("lingering", "fallen", "left", "taken", "time")  # cues that only a lesson of the same cue covers
_UNTEACHABLE = ("view", "rule")

_Place = tuple[tuple[float, float, float, float], tuple[float, float]]


@dataclass
class Lesson:
    places: list[_Place]
    """Boxes along the taught track, in fractions of the picture, each with the velocity there."""
    cue: str
    hour: float | None = None
    """The time of day at which it happened, if that is known."""

    @classmethod
    def from_event(cls, event: Event) -> "Lesson":
        places = [(_fractions(p.box, part.size), p.velocity) for part in event.parts for p in part.track]
        width, height = event.parts[0].size
        for ((x, y, w, h), (vx, vy)), sign in ((places[0], -1), (places[-1], 1)):
            for seconds in (sign * _ONWARD * step / 6 for step in range(1, 7) if event.cue not in _OWN_KIND):
                places.append(((x + vx * seconds * height / width, y + vy * seconds, w, h), (vx, vy)))
        hour = (
            hour_of(datetime.fromisoformat(event.time_of_day)) if event.time_of_day else _hour(event.evidence)
        )
        return cls(places[:: math.ceil(len(places) / _MOST_PLACES)], event.cue, hour)

    def bears_on(self, cue: str) -> bool:
        """Whether it could cover a detection with this cue. Teaching a runner says nothing about a fall."""
        if cue in _UNTEACHABLE or self.cue in _UNTEACHABLE:
            return False
        return cue == self.cue or cue not in _OWN_KIND

    def holds_at(self, hour: float | None) -> bool:
        """Near its own time, and otherwise only by day or only by night. Always, if a time is unknown."""
        if hour is None or self.hour is None:
            return True
        by_day = [_DAYTIME[0] <= each < _DAYTIME[1] for each in (hour, self.hour)]
        return by_day[0] == by_day[1] or _hours_apart(hour, self.hour) <= _HOURS

    def covers(self, found: Detection, size: tuple[int, int]) -> bool:
        """Whether `found` is at one of the places, no larger, and moves much as the subject did there."""
        box = _fractions(found.box, size)
        near = [(place, velocity) for place, velocity in self.places if gap(box, place) <= _REACH]
        if found.cue == "time":
            hour = _hour(found.evidence)
            if hour is None or self.hour is None or _hours_apart(hour, self.hour) > _HOURS:
                return False
            return any(1 / _SIZE_RATIO < box[3] / place[3] < _SIZE_RATIO for place, _ in near)
        if found.cue in _OWN_KIND:
            return bool(near)
        return any(
            box[3] < _SIZE_RATIO * place[3] + _REACH
            and math.dist(found.velocity, v) <= 0.55 * math.hypot(*v) + 0.03
            for place, v in near
        )


def hour_of(when: datetime) -> float:
    return when.hour + when.minute / 60


def _hours_apart(first: float, second: float) -> float:
    return 12 - abs(abs(first - second) - 12)


def _fractions(box: Box, size: tuple[int, int]) -> tuple[float, float, float, float]:
    return box[0] / size[0], box[1] / size[1], box[2] / size[0], box[3] / size[1]


def _hour(evidence: Evidence) -> float | None:
    return next((measure.observed for measure in evidence.measures if measure.name == "time of day"), None)
