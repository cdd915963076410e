"""What a subject is doing, worked out from its track so far: staying, turning back, going down."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from oddwatch.features.geometry import centre

if TYPE_CHECKING:
    from oddwatch.features.track import Track

_WALKING = 0.2  # own sizes a second, above which a subject is going somewhere
_SPOT = 0.5  # own sizes round a place within which a subject is staying there
_LEG = 0.8  # own sizes that a subject must go to have a course
_RETREAT = 0.5  # own sizes that it must come back to have turned
_SWAP = 1.2  # seconds after a meeting in which a reversal may be a change of subject
_SURPRISE = 0.08  # coherence that a turn costs, since the subject was expected to go on
_TURN = 3.0  # seconds for which a turn counts
_FALL = 4.0  # seconds within which someone who goes down was upright
_UPRIGHT = 1.4  # height over width
_SHORTEST = 16  # pixels; the posture of anyone smaller cannot be told
_CALM = 0.065  # flicker, in log brightness, above which what is low may be dappled shade
_LONGEST = 1.8  # upright heights; anything longer is not the one who stood there
_LYING = 0.3  # upright heights a second, above which whatever is low is not lying
_GETTING_UP = 1.2  # seconds
_DROP = 0.42  # share of the upright height by which the head must come down


@dataclass(slots=True)
class Behaviour:
    """Pixels and seconds."""

    spot: tuple[float, float]
    waypoint: tuple[float, float]
    """Where the present leg of its way began."""
    farthest: tuple[float, float]
    """Along its course."""
    arrived: float
    stay: float = 0.0
    """Seconds spent near `spot`."""
    course: tuple[float, float] = (0.0, 0.0)
    """The heading of its last leg: a unit vector, or zero."""
    turned: float = -1e9
    """When it last turned back."""
    poses: list[tuple[float, float, float, float]] = field(default_factory=list)
    """Clock, top, bottom and mass, of the last few seconds in which it was upright."""
    fell_from: tuple[float, float, float] | None = None
    """Top, bottom and mass before it went down."""
    down: float = 0.0
    """Seconds for which it has been down."""
    is_low: bool = False
    """Whether its top has come down from where it was upright."""
    last_down: float = 0.0
    next_piece: float = 0.0

    def update(self, track: Track, clock: float, seconds: float) -> None:
        place = centre(track.core)
        if math.dist(place, self.spot) > _SPOT * track.size + 2:
            self.spot, self.arrived = place, clock
        else:  # the spot settles on the subject, but more slowly than anyone walks
            rate = min(seconds / 4, 1)
            self.spot = (
                self.spot[0] + rate * (place[0] - self.spot[0]),
                self.spot[1] + rate * (place[1] - self.spot[1]),
            )
        self.stay = clock - self.arrived
        self._follow_course(track, clock)
        if track.merged < clock:
            self._follow_pose(track, clock, seconds)

    def turning(self, clock: float) -> bool:
        return clock - self.turned < _TURN

    def _follow_course(self, track: Track, clock: float) -> None:
        x, y = centre(track.core)
        across, down = x - self.farthest[0], y - self.farthest[1]
        # Where two subjects met or one was hidden, the tracker may have changed one for the other.
        # So may swaying leaves or shade have carried it back.
        unsure = track.members > 1 or track.swollen or track.flicker > _CALM / 2
        if unsure or clock - max(track.swapped, track.hidden, track.split) < _SWAP:
            if (
                track.speed > _WALKING * track.size
                and track.vx * self.course[0] + track.vy * self.course[1] < 0
            ):
                self.course, self.waypoint = (0.0, 0.0), (x, y)
            self.farthest = (x, y) if across * self.course[0] + down * self.course[1] >= 0 else self.farthest
            return
        onward = across * self.course[0] + down * self.course[1]
        # Its box may leap back as it takes in a shadow or a companion, so its velocity must agree.
        backward = track.vx * self.course[0] + track.vy * self.course[1] < -_WALKING * track.size
        if onward < -_RETREAT * track.size - 2 and backward:
            self.turned, self.course, self.waypoint = clock, (0.0, 0.0), self.farthest
            track.coherence += _SURPRISE
        elif onward >= 0:
            self.farthest = (x, y)
        leg = math.dist((x, y), self.waypoint)
        if leg > _LEG * track.size + 2 and onward >= 0:
            heading = ((x - self.waypoint[0]) / leg, (y - self.waypoint[1]) / leg)
            agrees = track.vx * heading[0] + track.vy * heading[1] > 0.5 * track.speed
            self.course = heading if agrees else (0.0, 0.0)
            self.waypoint = self.farthest = (x, y)

    def _follow_pose(self, track: Track, clock: float, seconds: float) -> None:
        left, top, right, bottom = track.core
        self.poses = [pose for pose in self.poses if track.split < pose[0] > clock - _FALL]
        if (
            bottom - top > max(_UPRIGHT * (right - left), _SHORTEST)
            and track.members == 1
            and track.coherence > 0.68
        ):
            self.poses.append((clock, top, bottom, track.mass))
        before = self.fell_from
        if before is None and self.poses[1:]:
            # Not the tallest, since a box may have held a passer-by too.
            before = sorted(self.poses, key=lambda pose: pose[1] - pose[2])[(len(self.poses) + 3) // 5][1:]
        if before is None:
            self.is_low = False
            return
        tall, long = before[1] - before[0], track.box[2] - track.box[0]
        is_low = self.is_low = (
            top - before[0] > (0.8 if self.down else 1) * _DROP * tall and bottom > before[1] - 0.45 * tall
        )
        if (
            is_low
            and track.flicker < _CALM
            and track.fill > 0.3
            and right - left < _LONGEST * tall
            and track.mass > 0.35 * before[2]
            and long > max(1.1 * (bottom - top), 0.5 * tall)
            and track.speed < _LYING * tall
        ):
            self.fell_from, self.down, self.last_down = before, self.down + seconds, clock
        elif clock - self.last_down > _GETTING_UP:
            self.fell_from, self.down = None, 0.0
