"""Gathers each visit's track and look, so that every subject can be stored and searched for."""

import math
from dataclasses import dataclass, field

import cv2
import numpy as np
from pydantic import TypeAdapter

from oddwatch.events.results import Box, Part, Subject, TrackPoint, extend_parts
from oddwatch.features.geometry import Corners, window
from oddwatch.features.observer import Observation
from oddwatch.state import State

_MEASURES = 7
_LEAST_CONFIDENCE = 0.5
_STANDING = 0.2  # own sizes a second
_LONGEST_STEP = 0.7  # seconds between the points of a visit


@dataclass
class _Visit:
    began: float
    last: float
    """The clock at its latest point."""
    parts: list[Part] = field(default_factory=list)
    sums: list[float] = field(default_factory=lambda: [0.0] * _MEASURES)
    """Of the weight of each look, and of its measures times that weight."""
    surplus: float = 0.0
    """The sum of its points' confidence, less `_LEAST_CONFIDENCE` for each."""
    still: float = 0.0
    """Seconds in which it stood."""


_OPEN = TypeAdapter(dict[int, _Visit])


class VisitLog:
    def __init__(self) -> None:
        self._open: dict[int, _Visit] = {}

    def is_due(self, subject: int, piece: bool, seen: Observation) -> bool:
        """Whether this frame should give the subject a point: its box is fresh, or the next is too late."""
        visit = self._open.get(subject)
        return subject > 0 and (piece or not visit or seen.clock + seen.step - visit.last > _LONGEST_STEP)

    def add(self, point: np.void, shown: Box, box: Corners, grey: np.ndarray, seen: Observation) -> None:
        """Record a subject's `point`. `shown` is its box in the source, and `box` its corners in `grey`."""
        visit = self._open.setdefault(int(point["subject"]), _Visit(seen.clock, seen.clock))
        (vx, vy), width, height = point["velocity"].tolist(), float(point["width"]), float(point["height"])
        speed = math.hypot(vx, vy) / max(width, height)
        visit.still += (seen.clock - visit.last) * (speed < _STANDING)
        visit.last, visit.surplus = seen.clock, visit.surplus + float(point["confidence"]) - _LEAST_CONFIDENCE
        extend_parts(
            visit.parts,
            seen.source,
            seen.size,
            TrackPoint(seen.frame, seen.time, shown, 0.0, (round(vx, 4), round(vy, 4))),
        )

        measures = (
            1,
            2 * math.log(height),
            2 * math.log(width / height),
            2 * math.log(0.3 + speed),
            *_look(grey, box),
        )
        weight = 1.0 if point["whole"] else 0.05
        visit.sums = [total + weight * value for total, value in zip(visit.sums, measures, strict=True)]

    def close_all_but(self, alive: set[int]) -> list[Subject]:
        """Tracks that were doubtful for most of their length are no visits."""
        ended = {subject: self._open.pop(subject) for subject in list(self._open) if subject not in alive}
        return [self._subject(subject, visit) for subject, visit in ended.items() if visit.surplus >= 0]

    def _subject(self, subject: int, visit: _Visit) -> Subject:
        means = [total / visit.sums[0] for total in visit.sums[1:]]
        times = [math.log(3 + visit.still), 0.5 * math.log(3 + visit.last - visit.began)]
        return Subject(subject, visit.parts, [round(value, 3) for value in means + times])

    def state(self) -> State:
        return _OPEN.dump_python(self._open, mode="json")

    def restore(self, state: State) -> None:
        self._open = _OPEN.validate_python(state)


def _look(grey: np.ndarray, box: Corners) -> list[float]:
    """The brightness of a subject's top, middle and bottom, against that of the whole picture."""
    patch = grey[window(box)]
    if not patch.size:
        return [0.0] * 3
    middle = cv2.resize(patch, (3, 3), interpolation=cv2.INTER_AREA)[:, 1].tolist()
    light = cv2.mean(grey[::8, ::8])[0]
    return [0.5 * math.log((value + 20) / (light + 20)) for value in middle]
