"""A Kalman filter for one box, in pixels and seconds.

Its centre moves at a nearly constant velocity, and its width and height drift. Noise is in the box's own
size, so that a close-up and a distant view need no different constants. Both axes then have one covariance.
"""

import math
from dataclasses import dataclass

from oddwatch.features.geometry import Corners, centre

_ACCELERATION = 0.35  # sizes a second by which the velocity wanders in one second
_FIRST_SPEED = 2.0  # sizes a second: the deviation of a velocity that is not yet known
_JITTER = 0.06  # sizes by which a sure box is out
_RESIZING = 0.22  # seconds over which width and height are averaged


@dataclass(slots=True)
class BoxFilter:
    x: float
    y: float
    width: float
    height: float
    vx: float = 0.0
    vy: float = 0.0
    position_variance: float = _JITTER**2
    covariance: float = 0.0
    velocity_variance: float = _FIRST_SPEED**2

    @classmethod
    def of(cls, box: Corners) -> "BoxFilter":
        return cls((box[0] + box[2]) / 2, (box[1] + box[3]) / 2, box[2] - box[0], box[3] - box[1])

    @property
    def box(self) -> Corners:
        across, down = self.width / 2, self.height / 2
        return self.x - across, self.y - down, self.x + across, self.y + down

    @property
    def size(self) -> float:
        return max(self.width, self.height)

    @property
    def speed(self) -> float:
        return math.hypot(self.vx, self.vy)

    @property
    def deviation(self) -> float:
        """Pixels by which the centre of the next box is expected to be out."""
        return math.sqrt(self.position_variance + _JITTER**2) * self.size + 1

    def predict(self, seconds: float) -> None:
        self.x += self.vx * seconds
        self.y += self.vy * seconds
        wander = _ACCELERATION**2 * seconds
        self.position_variance += seconds * (
            2 * self.covariance + seconds * (self.velocity_variance + wander / 3)
        )
        self.covariance += seconds * (self.velocity_variance + wander / 2)
        self.velocity_variance += wander

    def see_box(self, box: Corners, error: float, seconds: float) -> None:
        """Take a box that is `error` times as far out as a sure one, `seconds` after the last."""
        total = self.position_variance + (error * _JITTER) ** 2
        gain, velocity_gain = self.position_variance / total, self.covariance / total
        self._correct((box[0] + box[2]) / 2 - self.x, (box[1] + box[3]) / 2 - self.y, gain, velocity_gain)
        self.velocity_variance -= velocity_gain * self.covariance
        self.covariance *= 1 - gain
        self.position_variance *= 1 - gain
        rate = 1 - math.exp(-min(seconds, 0.5) / (_RESIZING * error))
        self.width += rate * (box[2] - box[0] - self.width)
        self.height += rate * (box[3] - box[1] - self.height)

    def see_velocity(self, vx: float, vy: float, deviation: float) -> None:
        """Take a velocity that is out by `deviation` sizes a second."""
        total = self.velocity_variance + deviation**2
        gain, velocity_gain = self.covariance / total, self.velocity_variance / total
        self._correct(vx - self.vx, vy - self.vy, gain, velocity_gain)
        self.position_variance -= gain * self.covariance
        self.covariance *= 1 - velocity_gain
        self.velocity_variance *= 1 - velocity_gain

    def swerve(self, start: Corners, box: Corners, seconds: float) -> None:
        """Begin afresh, having gone from `start` to `box` in `seconds` against all prediction."""
        self.x, self.y = centre(box)
        self.vx, self.vy = (
            (now - then) / seconds for now, then in zip(centre(box), centre(start), strict=True)
        )
        self.position_variance, self.covariance, self.velocity_variance = _JITTER**2, 0.0, _FIRST_SPEED**2 / 8

    def _correct(self, across: float, down: float, gain: float, velocity_gain: float) -> None:
        self.x, self.y = self.x + gain * across, self.y + gain * down
        self.vx, self.vy = self.vx + velocity_gain * across, self.vy + velocity_gain * down
