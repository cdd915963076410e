"""The default method's describer: one cuboid for each cell in which something moves against the scene."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from oddwatch.features import camera, points
from oddwatch.features.cuboids import Cuboids
from oddwatch.features.matching import Layers
from oddwatch.features.sizes import CELL, default_size
from oddwatch.state import State

# The columns of `Cuboids.traits`.
TRUST = 0  # 0 to 1: how well the velocity is known
TRAVEL = 1  # 0 to 1: whether it has gone somewhere, which leaves and ripples have not
BULK = 2  # how much moves rigidly with it

HEADINGS = 8

_SLOWEST = 3.0  # pixels a second
_INTERVAL = 0.19  # seconds between described frames
_CROSSING = 1.5  # seconds for which one thing may hide another
_LANDMARK_LIFE = 3.0  # seconds
_ANGLES = np.arange(HEADINGS) * 2 * np.pi / HEADINGS
_COMPASS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)], np.float32)


def describe_course(now: np.ndarray, past: np.ndarray) -> np.ndarray:
    """Unit descriptors: a soft histogram of the present heading, then one of the heading before."""
    both = np.concatenate([now, past], axis=1).reshape(-1, 2)
    both /= np.hypot(both[:, :1], both[:, 1:]) + np.float32(1e-6)
    histograms = np.maximum(both @ _COMPASS, 0) ** 2
    # Squared cosines on eight headings always have the squared norm 1.5.
    return histograms.reshape(-1, 2 * HEADINGS) / np.float32(math.sqrt(3))


class MotionDescriber:
    """Tracks need every analysed frame, but they change slowly, so only some frames are described."""

    _before: Layers | None
    _time: float
    _tracks: np.ndarray
    _landmarks_due: float
    _described: float

    def __init__(self, view: tuple[int, int]) -> None:
        self.size = default_size(view)
        self.flush()

    def push(self, grey: np.ndarray, time: float) -> Sequence[Cuboids | None]:
        after, step = Layers.of(grey), time - self._time
        if self._before:
            before = self._steadied(self._before, after, step)
            self._tracks = points.advance(self._tracks, before, after, step)
        if time >= self._landmarks_due:
            self._landmarks, self._landmarks_due = camera.find_landmarks(grey), time + _LANDMARK_LIFE
        self._before, self._time = after, time
        if time - self._described < _INTERVAL:
            return [None]
        self._described = time
        self._undo_captures(time)
        return [self._cuboids(step)]

    def flush(self) -> Sequence[Cuboids | None]:
        self._before = None
        self._time = 0.0
        self._tracks = points.no_tracks()
        self._camera = camera.STILL
        self._slack = 0.0  # pixels a second that camera motion alone may leave behind
        self._landmarks = np.zeros((0, 2), np.float32)
        self._landmarks_due = self._described = -math.inf
        self._courses: list[tuple[float, np.ndarray]] = []  # of the last few described frames
        self._moved = camera.STILL  # since the last frame that was described
        return []

    def state(self) -> State:
        if self._before is None:
            return {}
        return {
            "grey": self._before.grey,
            "time": self._time,
            "tracks": self._tracks,
            "camera": self._camera,
            "slack": self._slack,
            "landmarks": self._landmarks,
            "landmarks_due": self._landmarks_due,
            "described": self._described,
            "courses": [{"time": time, "rows": rows} for time, rows in self._courses],
            "moved": self._moved,
        }

    def restore(self, state: State) -> None:
        self.flush()
        if state:
            self._before, self._time = Layers.of(state["grey"]), state["time"]
            self._tracks = state["tracks"].copy()
            self._camera, self._moved, self._slack = state["camera"], state["moved"], state["slack"]
            self._landmarks, self._landmarks_due = state["landmarks"], state["landmarks_due"]
            self._described = state["described"]
            self._courses = [(course["time"], course["rows"].copy()) for course in state["courses"]]

    def _steadied(self, before: Layers, after: Layers, step: float) -> Layers:
        """The frame before as this frame's camera would have seen it. Tracks move along with it."""
        self._camera, slack = camera.camera_motion(before, after, self._landmarks, self._camera, step)
        self._slack += (slack / step - self._slack) * min(step / 0.5, 1)
        if self._camera is camera.STILL:
            return before
        canvas = after.grey.copy()  # what has just come into view counts as unchanged
        cv2.warpAffine(before.grey, self._camera, self.size, canvas, borderMode=cv2.BORDER_TRANSPARENT)
        # Landmarks may lie on snow, or slide along a row of windows. The whole picture must agree.
        if cv2.norm(canvas, after.grey, cv2.NORM_L1) >= cv2.norm(before.grey, after.grey, cv2.NORM_L1):
            self._camera = camera.STILL
            return before
        self._tracks[:, :2] = camera.move(self._tracks[:, :2], self._camera)
        self._moved = camera.then(self._moved, self._camera)
        self._landmarks_due = -math.inf
        return Layers.of(canvas)

    def _undo_captures(self, time: float) -> None:
        self._courses = [(then, rows) for then, rows in self._courses if time - then < _CROSSING]
        for then, rows in self._courses[::2]:
            points.undo_captures(self._tracks, rows, time - then, self.size)
        self._courses.append((time, points.on_course(self._tracks)))

    def _cuboids(self, step: float) -> Cuboids:
        table = self._tracks
        # One match may be chance; a second that agrees with it is not.
        table = table[(table[:, points.STEADY] > 1.5 * step)]
        table = table[np.hypot(table[:, points.NOW_X], table[:, points.NOW_Y]) > _SLOWEST + 3 * self._slack]
        trust = np.minimum(table[:, points.STEADY] / np.float32(0.6), 1)
        agreed = points.consensus(table, trust)
        cells = (table[:, points.Y] // CELL) * self.size[0] + table[:, points.X] // CELL
        oldest = np.unique(cells, return_index=True)[1]
        table, agreed = table[oldest], agreed[oldest]

        now = agreed[:, :2]
        traits = np.empty((len(table), 3), np.float32)
        traits[:, TRUST] = np.minimum(agreed[:, 4] / 2.5, 1)
        traits[:, TRAVEL] = np.minimum(np.maximum(table[:, points.REACH] / CELL - 0.5, 0), 1)
        traits[:, BULK] = agreed[:, 5]
        # A thing that has barely moved has no past heading but its present one.
        past = agreed[:, 2:4] + np.float32(0.1) * now
        motion, self._moved = self._moved.copy(), camera.STILL
        motion[:, 2] /= self.size[1]
        places = table[:, :2] / np.array(self.size, np.float32)
        return Cuboids(places, describe_course(now, past), now / np.float32(self.size[1]), traits, motion)
