"""What a user has said is usual. Lessons stand beside the learned model, so each can be undone exactly."""

import math
from dataclasses import dataclass

from oddwatch.events.boxes import gap
from oddwatch.events.results import Box, Detection, Event

_REACH = 0.06  # of the picture, round the taught track
_MOST_PLACES = 64


def _fractions(box: Box, size: tuple[int, int]) -> tuple[float, float, float, float]:
    return box[0] / size[0], box[1] / size[1], box[2] / size[0], box[3] / size[1]


@dataclass
class Lesson:
    """Places along a taught event's track, each with how the subject moved there."""

    places: list[tuple[tuple[float, float, float, float], tuple[float, float]]]
    lingering: bool

    @classmethod
    def from_event(cls, event: Event) -> "Lesson":
        places = [(_fractions(s.box, part.size), s.velocity) for part in event.parts for s in part.track]
        return cls(places[:: math.ceil(len(places) / _MOST_PLACES)], event.cue == "lingering")

    def covers(self, spot: Detection, size: tuple[int, int]) -> bool:
        """Whether `spot` is at one of the places and moves much as the subject did there."""
        if spot.cue == "view":
            return False
        box = _fractions(spot.box, size)
        near = [velocity for place, velocity in self.places if gap(box, place) <= _REACH]
        if spot.cue == "lingering":
            return self.lingering and bool(near)
        return any(math.dist(spot.velocity, v) <= 0.5 * math.hypot(*v) + 0.03 for v in near)
