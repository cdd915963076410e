"""Stays and turns, worked out from stored boxes. Lengths are in picture heights, and times in seconds."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

import numpy as np

from oddwatch.compiled import kernel
from oddwatch.features.geometry import Corners, centre, extent
from oddwatch.features.tracks import GONE, SUBJECT, Tracks
from oddwatch.state import State

_WALKING = 0.2  # own sizes a second, above which a subject is going somewhere
_STEP = 0.5  # own sizes that it must go to have left a spot, to have a course, or to have come back
_JITTER = 0.01  # by which any box may be out
_SETTLING = 4.0  # seconds in which its spot follows it: more slowly than anyone walks
_TURN = 2.0  # seconds for which a turn counts
_LOST = 1.1  # seconds without a box, after which a track may have been given to someone else
_UNKNOWN = -(2**31)  # in place of a subject

Place = tuple[float, float]


@dataclass(slots=True)
class _Course:
    clock: float
    arrived: float
    spot: Place
    waypoint: Place
    """Where the present leg of its way began."""
    farthest: Place
    heading: Place = (0.0, 0.0)
    """Of its last leg: a unit vector, or zero."""
    velocity: Place = (0.0, 0.0)
    met: list[tuple[float, int]] = field(default_factory=list)
    """When the tracker could have taken another for it, and which subject that was."""
    turned: float = -math.inf

    def follow(self, clock: float, box: Corners, velocity: Place, others: Mapping[int, "_Course"]) -> None:
        place, step = centre(box), _STEP * extent(box) + _JITTER
        rate = min((clock - self.clock) / _SETTLING, 1)
        if math.dist(place, self.spot) > step:
            self.arrived, rate = clock, 1
        across, down = _way(self.spot, place)
        self.spot = (self.spot[0] + rate * across, self.spot[1] + rate * down)
        self.clock, self.velocity = clock, velocity

        onward, forward = _dot(_way(self.farthest, place), self.heading), _dot(velocity, self.heading)
        if onward < -step and forward < -_WALKING * extent(box):
            # If tracks were swapped, the other one has ended or turned too.
            if all(self._is_followed_back(others.get(subject)) for _, subject in self.met):
                self.turned = clock
            self.heading, self.waypoint = (0.0, 0.0), self.farthest
        elif onward >= 0:
            self.farthest, self.met = place, [met for met in self.met if clock - met[0] < _LOST]
            across, down = _way(self.waypoint, place)
            if (leg := math.hypot(across, down)) > 1.5 * step:
                agrees = 2 * _dot(velocity, (across, down)) > leg * math.hypot(*velocity)
                self.heading, self.waypoint = (across / leg, down / leg) if agrees else (0.0, 0.0), place

    def _is_followed_back(self, other: "_Course | None") -> bool:
        return bool(other and self.clock - other.clock < _LOST / 2 and _dot(other.velocity, self.heading) < 0)


class Courses:
    """Takes one pass over tracks, in order. `aspect` is the picture's width over its height."""

    def __init__(self, aspect: float) -> None:
        self._aspect = aspect
        self._open: dict[int, _Course] = {}

    def derive(self, tracks: Tracks) -> None:
        """Set `stay` and `turning`. Tracks of 0.2.0, which have no `lying`, bring their own."""
        points, filled = tracks.points, []
        rows = np.flatnonzero((points["kind"] == SUBJECT) & (points["lying"] >= 0))
        oncoming = np.zeros(len(points), np.int64)
        _find_oncoming(*(points[name].copy() for name in ("clock", "subject", "box", "velocity")), oncoming)  # type: ignore[call-arg]
        # How near each is to a side of its view, or of the picture if the camera has drifted.
        frames = tracks.frames[tracks.frames["clock"].searchsorted(points["clock"][rows])]
        drift = frames["drift"][:, 0, 2]
        left, _, right, _ = points["box"][rows].T
        margins = np.minimum(left + np.minimum(drift, 0), self._aspect - right - np.maximum(drift, 0))
        # A track may be handed to a newcomer at a side, or across a join at which frames are missing.
        unsure = (margins < _STEP * (right - left)) | (frames["step"] == 0)
        others = np.where(unsure, _UNKNOWN, oncoming[rows])
        columns = (points[name][rows].tolist() for name in ("clock", "subject", "box", "velocity", "piece"))
        for clock, subject, box, velocity, piece, other in zip(*columns, others.tolist(), strict=True):
            if not (course := self._open.get(subject)):
                place = centre(box)
                course = self._open[subject] = _Course(clock, clock, place, place, place)
            unknown = other == _UNKNOWN or (piece and clock - course.clock > _LOST)
            if unknown or (piece and other and _dot(velocity, course.heading) >= 0):
                course.met = [*course.met[-5:], (clock, _UNKNOWN if unknown else other)]
            if piece:
                course.follow(clock, box, velocity, self._open)
            filled.append((clock - course.arrived, clock - course.turned < _TURN))
        if filled:
            points["stay"][rows], points["turning"][rows] = zip(*filled, strict=True)
            self._open = {s: course for s, course in self._open.items() if clock - course.clock < GONE}

    def state(self) -> State:
        return {str(subject): asdict(course) for subject, course in self._open.items()}

    def restore(self, state: State) -> None:
        self._open = {int(subject): _Course(**course) for subject, course in state.items()}


def _way(start: Place, end: Place) -> Place:
    return end[0] - start[0], end[1] - start[1]


def _dot(a: Place, b: Place) -> float:
    return a[0] * b[0] + a[1] * b[1]


@kernel
def _find_oncoming(
    clock: np.ndarray, subject: np.ndarray, boxes: np.ndarray, velocity: np.ndarray, oncoming: np.ndarray
) -> None:
    """For each point, a subject of its frame that touches it and goes the other way."""
    for i in range(len(clock)):
        for j in range(i + 1, len(clock)):
            if clock[j] > clock[i]:
                break
            a, b = boxes[i], boxes[j]
            if a[0] < b[2] + _JITTER and b[0] < a[2] + _JITTER and a[1] < b[3] and b[1] < a[3]:
                product = velocity[i, 0] * velocity[j, 0] + velocity[i, 1] * velocity[j, 1]
                if product < -(_WALKING**2) * (a[3] - a[1]) * (b[3] - b[1]):
                    oncoming[i], oncoming[j] = oncoming[i] or subject[j], oncoming[j] or subject[i]
