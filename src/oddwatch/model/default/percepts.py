"""Everything about one observation that can be known before asking what is usual."""

from dataclasses import dataclass, replace

import numpy as np

from oddwatch.features.cuboids import Cuboids
from oddwatch.features.motion import BULK, TRAVEL, TRUST
from oddwatch.features.observer import Observation
from oddwatch.model.default.backdrop import Backdrop
from oddwatch.model.default.courses import Courses
from oddwatch.model.default.view import View, ViewChange

_OPENING = 30.0  # seconds whose median is the first backdrop


@dataclass
class Percept:
    """Arrays are by cuboid, except the three maps at the end, which are by cell."""

    clock: float
    seconds: float
    """Since the percept before."""
    view: ViewChange
    cuboids: Cuboids
    cells: np.ndarray
    """Counted along the rows. Cuboids hardly ever share one."""
    trust: np.ndarray
    going: np.ndarray
    """From 0 to 1: how surely it is on something that is going somewhere."""
    codes: np.ndarray
    shares: np.ndarray
    """The codes scaled to sum to one."""
    error: np.ndarray
    """What the code leaves unexplained."""
    measures: np.ndarray
    """(n, 2): speed, and the logarithm of bulk."""
    covered: np.ndarray
    """The share of the cell that a thing covers."""
    dwell: np.ndarray
    """Seconds for which it has stayed."""
    left: np.ndarray
    """Whether something that had stayed has just gone."""


class Senses:
    def __init__(self, warmup: list[Observation]) -> None:
        first = warmup[0]
        self.shape = (first.thumbnail.shape[0] // 2, first.thumbnail.shape[1] // 2)
        cuboids = [seen.cuboids for seen in warmup[::2]]
        self.courses = Courses(np.concatenate([c.descriptors[c.traits[:, TRAVEL] > 0.5] for c in cuboids]))
        self._view = View(first.thumbnail)
        opening = [seen.thumbnail for seen in warmup[::3] if seen.clock < first.clock + _OPENING]
        self._backdrop = Backdrop(np.sort(opening, axis=0)[len(opening) // 2])
        self._clock = first.clock

    def perceive(self, seen: Observation) -> Percept:
        cuboids, (rows, columns) = seen.cuboids, self.shape
        seconds, self._clock = seen.clock - self._clock, seen.clock
        view = self._view.look(seen.thumbnail, cuboids.camera, seconds)
        if view.drift:
            cuboids = replace(cuboids, points=view.drift.places(cuboids.points, self.shape))
        x, y = (cuboids.points * (columns, rows)).astype(np.intp).T
        cells = y * columns + x

        if view.shift is not None or view.switch:
            self._backdrop = Backdrop(seen.thumbnail)
        if not seen.follows:
            self._backdrop.skip_time()
        trust = cuboids.traits[:, TRUST] * (not view.lost)
        moving = np.zeros(self.shape, np.uint8)
        moving.ravel()[cells[trust > 0.8]] = 1
        if view.lost:
            covered = dwell = left = np.zeros(self.shape, np.float32)
        else:
            covered, dwell, left = self._backdrop.look(seen.thumbnail, view.drift, moving, seconds)

        codes, error = self.courses.code(cuboids.descriptors)
        shares = codes / (codes.sum(axis=1, keepdims=True) + np.float32(1e-6))
        measures = np.stack([np.hypot(*cuboids.velocity.T), np.log1p(cuboids.traits[:, BULK])], axis=1)
        going = trust * cuboids.traits[:, TRAVEL]
        return Percept(
            seen.clock,
            seconds,
            view,
            cuboids,
            cells,
            trust,
            going,
            codes,
            shares,
            error,
            measures,
            covered,
            dwell,
            left,
        )
