"""The ways in which a place can be odd, each as a map of strength in its own units."""

import math

import cv2
import numpy as np

from oddwatch.model.default.norms import Norms
from oddwatch.model.default.percepts import Percept
from oddwatch.model.default.smoothing import smooth_maps
from oddwatch.model.default.window import Window

CUES = ("fast", "direction", "place", "turning", "crowd", "lingering", "presence")
FAST, DIRECTION, PLACE, TURNING, CROWD, LINGERING, PRESENCE = range(len(CUES))

_BULK_IN_PACE = 0.3  # a thing that is both a little fast and a little large is a vehicle among walkers
_WITNESSES = 3.5  # cuboids that halve the doubt in a window
_DIRECTION_VISITS = 8.0  # visits that halve the doubt that a direction is missing by chance
_NOISE_SHARE = 1 / 30  # of a place's visits; a course this rare may be mere tracking error
_CROWD_CALMS = 3.0  # seconds; a crowd that has fled has not gone back to usual
_CROWD_DOUBT = 6.0  # calm things imagined beside those in view, so that a few are not a crowd
_MOST_SPREADS = 8.0  # a departure beyond this says no more, and may be a tracking error
_COVER_MARGIN = 1.1  # times the usual cover of a place, above which something more is there


class Cues:
    def __init__(self, shape: tuple[int, int]) -> None:
        self._window = Window(shape)
        self._presence = np.zeros(shape, np.float32)
        self._crowd = np.zeros(shape, np.float32)

    def add(self, percept: Percept, norms: Norms) -> None:
        """Judge a percept's cuboids, so that the windows round it can use them."""
        pace, bulk = np.minimum(norms.departures(percept), _MOST_SPREADS).T
        visits, trust, going = norms.visits[percept.cells], percept.trust, percept.going
        familiar = norms.familiarity(percept) / (1 + visits * _NOISE_SHARE)
        values = [
            trust * _excess(pace + _BULK_IN_PACE * bulk - 1),
            going * np.exp(-familiar) * visits / (visits + _DIRECTION_VISITS),
            going * norms.unmoved[percept.cells],
            going * np.minimum(np.maximum(4 * (percept.error - 0.15), 0), 1),
            trust * _excess(pace - 1.5 - np.maximum(bulk - 1, 0)),  # one long vehicle is no crowd
            trust,
        ]
        self._window.add(percept.clock, percept.cuboids, np.array(values).T)

    def strengths(self, percept: Percept, norms: Norms) -> np.ndarray:
        """(cues, rows, columns) at a percept that has been added."""
        pooled = self._window.pool(percept.clock)
        mass = pooled[-1]
        maps = np.empty((len(CUES), *mass.shape), np.float32)
        # A mean and not a sum, so that a busy place is no stranger than a quiet one.
        maps[:CROWD] = pooled[:CROWD] / (_WITNESSES + mass)
        maps[CROWD] = self._crowd_strength(pooled[CROWD] / (2 + mass), mass, percept.seconds)
        maps[LINGERING] = smooth_maps(percept.dwell * norms.unstayed, 1.0) / (2 * np.pi)
        excess = np.maximum(percept.covered - _COVER_MARGIN * norms.most_covered, 0) + 1e-6
        self._presence += min(percept.seconds, 1) * (excess - self._presence)
        maps[PRESENCE] = self._presence
        return maps

    def _crowd_strength(self, haste: np.ndarray, mass: np.ndarray, seconds: float) -> np.ndarray:
        """The mean haste of the things in view but for the two hastiest, over the box that holds them."""
        self._crowd *= math.exp(-seconds / _CROWD_CALMS) * (self._crowd > 1e-3)
        rows, columns = np.nonzero((mass > 0.5) & (mass >= cv2.dilate(mass, np.ones((3, 3), np.uint8))))
        if len(rows) > 2:
            hastes = np.maximum(haste[rows, columns] - 0.05, 0)
            strength = np.sort(hastes)[:-2].sum() / (_CROWD_DOUBT + len(hastes))
            rows, columns = rows[hastes >= strength], columns[hastes >= strength]
            box = self._crowd[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
            np.maximum(box, strength, out=box)
        return self._crowd


def _excess(z: np.ndarray) -> np.ndarray:
    """How far above zero, with a soft corner, so that usual frames still have an order."""
    return np.log1p(np.exp(2 * np.maximum(z, -10))) / 2
