"""The default method's describer: one cuboid for each cell in which something moves against the scene."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from oddwatch.features.camera import motion as camera
from oddwatch.features.cuboids import Cuboids
from oddwatch.features.flow import points
from oddwatch.features.flow.matching import Layers
from oddwatch.features.idling import has_changed, thumbnail
from oddwatch.features.sizes import CELL, default_size
from oddwatch.state import State

# The columns of `Cuboids.traits`.
TRUST = 0  # 0 to 1: how well the velocity is known
TRAVEL = 1  # 0 to 1: whether it has gone somewhere, which leaves and ripples have not
BULK = 2  # how much moves rigidly with it

_SLOWEST = 3.0  # pixels a second
_INTERVAL = 0.19  # seconds between described frames
_LANDMARK_LIFE = 3.0  # seconds


class MotionDescriber:
    """Tracks need every analysed frame, but they change slowly, so only some frames are described."""

    _before: np.ndarray | None
    _layers: Layers | None
    """Of the frame before, unless it was idle."""
    _last_change: np.ndarray | None
    """The thumbnail of the last frame that was not."""
    _time: float
    _tracks: np.ndarray
    _landmarks_due: float
    _described: float

    def __init__(self, view: tuple[int, int]) -> None:
        self.size = default_size(view)
        self.flush()

    def push(self, grey: np.ndarray, time: float) -> Sequence[Cuboids | None]:
        step, small = time - self._time, thumbnail(grey)
        if len(self._tracks) or self._camera is not camera.STILL or has_changed(small, self._last_change):
            after = Layers.of(grey)
            if self._before is not None:
                before = self._steadied(self._layers or Layers.of(self._before), after, step)
                self._tracks = points.advance(self._tracks, before, after, step)
            if time >= self._landmarks_due:
                self._landmarks, self._landmarks_due = camera.find_landmarks(grey), time + _LANDMARK_LIFE
            self._before, self._layers, self._last_change = after.grey, after, small
        else:
            self._before, self._layers = grey.copy(), None
        self._time = time
        if time - self._described < _INTERVAL:
            return [None]
        self._described = time
        return [self._cuboids(step)]

    def flush(self) -> Sequence[Cuboids | None]:
        self._before = self._layers = self._last_change = None
        self._time = 0.0
        self._tracks = points.no_tracks()
        self._camera = camera.STILL
        self._slack = 0.0  # pixels a second that camera motion alone may leave behind
        self._landmarks = np.zeros((0, 2), np.float32)
        self._landmarks_due = self._described = -math.inf
        self._moved = camera.STILL  # since the last frame that was described
        return []

    def state(self) -> State:
        if self._before is None:
            return {}
        return {
            "grey": self._before,
            "last_change": self._last_change,
            "time": self._time,
            "tracks": self._tracks,
            "camera": None if self._camera is camera.STILL else self._camera,
            "slack": self._slack,
            "landmarks": self._landmarks,
            "landmarks_due": self._landmarks_due,
            "described": self._described,
            "moved": self._moved,
        }

    def restore(self, state: State) -> None:
        self.flush()
        if state:
            self._before, self._time = state["grey"], state["time"]
            self._tracks = state["tracks"].copy()
            self._camera = camera.STILL if state["camera"] is None else state["camera"]
            self._moved, self._slack, self._last_change = state["moved"], state["slack"], state["last_change"]
            self._landmarks, self._landmarks_due = state["landmarks"], state["landmarks_due"]
            self._described = state["described"]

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

    def _cuboids(self, step: float) -> Cuboids:
        motion, self._moved = self._moved.copy(), camera.STILL
        motion[:, 2] /= self.size[1]
        table = self._tracks
        if not len(table):
            return Cuboids(table[:, :2], table[:, :0], table[:, :2], table[:, :3], motion)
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
        traits[:, TRUST] = np.minimum(agreed[:, 2] / 2.5, 1)
        traits[:, TRAVEL] = np.minimum(np.maximum(table[:, points.REACH] / CELL - 0.5, 0), 1)
        traits[:, BULK] = agreed[:, 3]
        places = table[:, :2] / np.array(self.size, np.float32)
        return Cuboids(places, now[:, :0], now / np.float32(self.size[1]), traits, motion)
