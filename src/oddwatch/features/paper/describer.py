"""Streams frames through the interest point detector and the histograms, holding only the last few."""

from collections import deque

import cv2
import numpy as np

from oddwatch.features.cuboids import Cuboids
from oddwatch.features.paper.flow import optical_flow
from oddwatch.features.paper.histograms import flow_histograms, gradient_histograms
from oddwatch.features.paper.points import gabor_pair, respond, strongest_peaks
from oddwatch.features.sizes import paper_size
from oddwatch.settings import PaperSettings
from oddwatch.state import State

_GRADIENT_SIGMA = 1.0  # pixels
_UNIT_SPEED = 0.08  # picture heights a second at which flow weighs as much as gradient
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class CuboidDescriber:
    """A `Describer`. Beyond either end of a stretch, the nearest frame stands in for those missing."""

    def __init__(self, view: tuple[int, int], settings: PaperSettings) -> None:
        self.size = paper_size(view, settings)
        self.settings = settings
        self._pair = gabor_pair(settings.point_tau)
        # Flow lies between a frame and the one before, so an even number of fields centres on a frame.
        self._span = np.arange(settings.cuboid_frames) - (settings.cuboid_frames - 1) // 2
        self._radius = self._pair.shape[1] // 2
        self._delay = max(self._radius + 1, int(self._span[-1]))
        self._forget()

    def push(self, grey: np.ndarray, time: float) -> list[Cuboids]:
        if not self._pushed:
            self._make_room()
        slot = self._pushed % len(self._blurred)
        picture = grey * np.float32(2 / 255) - 1
        _blur(picture, _GRADIENT_SIGMA, self._sharp[slot])
        _blur(picture, self.settings.point_sigma, self._blurred[slot])
        if self._pushed:
            # The blur leaves no detail that half the size would lose.
            before, after = (self._blurred[n, ::2, ::2].copy() for n in (slot - 1, slot))
            self._flows[slot] = 2 * optical_flow(before, after)
        self._times.append(time)
        self._pushed += 1
        return [self._describe(self._pushed - 1 - self._delay)] if self._pushed > self._delay else []

    def flush(self) -> list[Cuboids]:
        pending = [self._describe(frame) for frame in range(max(0, self._pushed - self._delay), self._pushed)]
        self._forget()
        return pending

    def state(self) -> State:
        return {
            "pushed": self._pushed,
            "sharp": self._sharp,
            "blurred": self._blurred,
            "flows": self._flows,
            "times": list(self._times),
            "responses": list(self._responses),
        }

    def restore(self, state: State) -> None:
        self._forget()
        if state["pushed"]:
            self._make_room()
            self._pushed = state["pushed"]
            self._sharp[:], self._blurred[:], self._flows[:] = (
                state["sharp"],
                state["blurred"],
                state["flows"],
            )
            self._times.extend(state["times"])
            self._responses.extend(state["responses"])

    def _make_room(self) -> None:
        """Rings of frames, each kept at its number modulo their length."""
        kept, (width, height) = 2 * self._delay + 1, self.size
        self._sharp: np.ndarray = np.zeros((kept, height, width), np.float32)
        self._blurred: np.ndarray = np.zeros_like(self._sharp)
        self._flows: np.ndarray = np.zeros((kept, (height + 1) // 2, (width + 1) // 2, 2), np.float32)

    def _forget(self) -> None:
        self._pushed = 0
        self._sharp = self._blurred = self._flows = np.zeros(0, np.float32)
        self._times: deque[float] = deque(maxlen=self._delay + 1)
        self._responses: deque[np.ndarray] = deque(maxlen=3)

    def _slots(self, frames: np.ndarray, first: int) -> np.ndarray:
        return np.minimum(np.maximum(frames, first), self._pushed - 1) % len(self._blurred)

    def _response(self, frame: int) -> np.ndarray:
        response = np.empty_like(self._blurred[0])
        slots = self._slots(np.arange(frame - self._radius, frame + self._radius + 1), 0)
        respond(self._blurred, slots, self._pair, response)
        return response

    def _describe(self, frame: int) -> Cuboids:
        if frame == 0:
            self._responses.extend([self._response(-1), self._response(0)])
        self._responses.append(self._response(frame + 1))
        before, now, after = self._responses
        around = cv2.dilate(np.maximum(np.maximum(before, after), now), _NEIGHBOURS)
        points = strongest_peaks(now, around, self.settings.point_threshold, self.settings.most_points)
        return self._cuboids(points, frame)

    def _cuboids(self, points: np.ndarray, frame: int) -> Cuboids:
        side, frames = self.settings.cuboid_size, frame + self._span
        # A cuboid that would touch the edge of the picture is moved inside.
        corners = np.maximum(np.minimum(points - side // 2, np.subtract(self.size, side + 1)), 1)
        hog = gradient_histograms(self._sharp, self._slots(frames, 0), corners, side)
        hof, motion = flow_histograms(self._flows, self._slots(frames, 1), corners, side)
        frames_a_second = (len(self._times) - 1) / max(self._times[-1] - self._times[0], 1e-3)
        motion *= frames_a_second / self.size[1]
        if self.settings.keep_speed:
            hof *= motion[:, 2:] / _UNIT_SPEED
        descriptors = np.hstack([hog, hof]) * np.float32(0.5**0.5)
        return Cuboids(((points + 0.5) / self.size).astype(np.float32), descriptors, motion[:, :2].copy())


def _blur(picture: np.ndarray, sigma: float, result: np.ndarray) -> None:
    side = 2 * round(2.5 * sigma) + 1
    cv2.GaussianBlur(picture, (side, side), sigma, result)
