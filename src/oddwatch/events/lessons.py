"""What a user has said is usual. Lessons stand beside the learned model, so each can be undone exactly.

A lesson judges whole visits: the linker drops one of which lessons cover most. See `is_untaught`.
"""

import math
from dataclasses import dataclass
from datetime import datetime

from oddwatch.events.boxes import gap
from oddwatch.events.results import Box, Detection, Event, Evidence

_REACH = 0.06  # of the picture, round the taught track
_ONWARD = 3.0  # seconds for which the taught track is carried on at both ends: an event is part of a visit
_MOST_PLACES = 64
_STILL = 0.03  # picture heights a second, by which a measured velocity wavers
_HOURS = 1.5  # from the taught time of day
_DAYTIME = (6, 22)  # hours; what is usual by day is not therefore usual at night, nor the other way round
_CLEAR_LEAD = 8  # detections by which those that no lesson covers must outnumber those that one does
_RATIO = 2.0  # within which two sizes or durations are alike
_INCIDENTS = ("fallen", "left", "taken")  # only a lesson of the same cue covers one
_ON_THE_SPOT = (*_INCIDENTS, "lingering", "time")  # a lesson of the same cue covers these however they move
_UNTEACHABLE = ("view", "rule")

_Place = tuple[tuple[float, float, float, float], tuple[float, float]]


@dataclass
class Lesson:
    places: list[_Place]
    """Boxes along the taught track, in fractions of the picture, each with the velocity there."""
    cue: str
    hour: float | None = None
    """The time of day at which it happened, if that is known."""
    seconds: float = 0.0
    """How long it lasted."""

    @classmethod
    def from_event(cls, event: Event) -> "Lesson":
        places = [(_fractions(p.box, part.size), p.velocity) for part in event.parts for p in part.track]
        width, height = event.parts[0].size
        for ((x, y, w, h), (vx, vy)), sign in ((places[0], -1), (places[-1], 1)):
            for seconds in (
                sign * _ONWARD * step / 6 for step in range(1, 7) if event.cue not in _ON_THE_SPOT
            ):
                places.append(((x + vx * seconds * height / width, y + vy * seconds, w, h), (vx, vy)))
        hour = (
            hour_of(datetime.fromisoformat(event.time_of_day)) if event.time_of_day else _hour(event.evidence)
        )
        seconds = sum(part.end - part.start for part in event.parts)
        return cls(places[:: math.ceil(len(places) / _MOST_PLACES)], event.cue, hour, seconds)

    def bears_on(self, cue: str) -> bool:
        """Whether it could cover a detection with this cue. Teaching a runner says nothing about a fall."""
        if cue in _UNTEACHABLE or self.cue in _UNTEACHABLE:
            return False
        return cue == self.cue or cue not in _INCIDENTS

    def holds_at(self, hour: float | None) -> bool:
        """Near its own time, and otherwise only by day or only by night. Always, if a time is unknown."""
        if hour is None or self.hour is None:
            return True
        by_day = [_DAYTIME[0] <= each < _DAYTIME[1] for each in (hour, self.hour)]
        return by_day[0] == by_day[1] or _hours_apart(hour, self.hour) <= _HOURS

    def covers(self, found: Detection, size: tuple[int, int], origin: Box, lasted: float) -> bool:
        """Whether `found` is at one of the places, no larger, and moves much as the subject did there.

        Which cue leads changes from moment to moment, and from one like visit to the next, so any lesson can
        cover a stay, a turn or an hour: if the rest of the visit is like the taught one.

        Args:
            found: A detection with a cue that the lesson bears on.
            size: Of its picture.
            origin: Where its subject became odd.
            lasted: Seconds since then.
        """
        box = _fractions(found.box, size)
        near = [(place, velocity) for place, velocity in self.places if gap(box, place) <= _REACH]
        if found.cue == "time":
            hour = _hour(found.evidence)
            if hour is None or self.hour is None or _hours_apart(hour, self.hour) > _HOURS:
                return False
            near = [(place, v) for place, v in near if 1 / _RATIO < box[3] / place[3] < _RATIO]
        if found.cue == self.cue and found.cue in _ON_THE_SPOT:
            return bool(near)
        if found.cue == "lingering":
            if lasted > _RATIO * self.seconds + _ONWARD:
                return False
            if math.hypot(*found.velocity) < _STILL:
                return any(math.hypot(*v) < _STILL for _, v in near)
        # Whoever turns back half way joins the track of one who went the wrong way all along.
        if found.cue == "turning" != self.cue and gap(_fractions(origin, size), self.places[0][0]) > _REACH:
            return False
        return any(
            box[3] < _RATIO * place[3] + _REACH
            and math.dist(found.velocity, v) <= 0.55 * math.hypot(*v) + _STILL
            for place, v in near
        )


def is_untaught(balance: dict[str, int], cue: str, ended: bool) -> bool:
    """Whether a visit is still to be reported under this cue.

    Args:
        balance: By cue that a lesson bears on: the detections that none covers, less those that one does.
        cue: One that has passed the threshold.
        ended: Whether the visit is over. Until then it may yet turn out to be a taught one.
    """
    if balance.get(cue, _CLEAR_LEAD) >= _CLEAR_LEAD:
        return True
    # A few stray moments under another cue do not undo the rest of a taught visit, but a short fall does.
    return ended and balance[cue] > 0 and (cue in _INCIDENTS or cue == "time" or sum(balance.values()) > 0)


def hour_of(when: datetime) -> float:
    return when.hour + when.minute / 60


def _hours_apart(first: float, second: float) -> float:
    return 12 - abs(abs(first - second) - 12)


def _fractions(box: Box, size: tuple[int, int]) -> tuple[float, float, float, float]:
    return box[0] / size[0], box[1] / size[1], box[2] / size[0], box[3] / size[1]


def _hour(evidence: Evidence) -> float | None:
    return next((measure.observed for measure in evidence.measures if measure.name == "time of day"), None)
