"""Sliding windows. Space and time are cut into cells one stride apart, and a window is centred on each."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from oddwatch.features.observer import Observation
from oddwatch.settings import PaperSettings
from oddwatch.state import State

_JITTER = 0.005  # seconds; keeps frames that fall exactly on a boundary on one side of it


@dataclass
class Window:
    """What the paper calls an event."""

    cell: tuple[int, int]
    descriptors: np.ndarray
    positions: np.ndarray
    """(n, 3): x and y in picture heights, and seconds from the window's middle."""
    members: np.ndarray
    """Which of its slab's cuboids it holds."""


@dataclass
class Slab:
    """The footage under one layer of windows."""

    frames: list[Observation]
    scored: slice
    """The frames in the middle, which take their scores from these windows."""

    def windows(self, grid: "Grid") -> Iterator[Window]:
        """Those that hold any cuboid, in reading order."""
        middle = _middle(self.frames[self.scored])
        points = np.concatenate([frame.cuboids.points for frame in self.frames])
        descriptors = np.concatenate([frame.cuboids.descriptors for frame in self.frames])
        times = np.repeat([frame.clock - middle for frame in self.frames], self.counts())
        positions = np.column_stack([points * (grid.aspect, 1), times]).astype(np.float32)
        in_row = grid.covers(positions[:, 1], grid.shape[0], 1)
        in_column = grid.covers(positions[:, 0], grid.shape[1], grid.aspect)
        for row in np.flatnonzero(in_row.any(axis=1)).tolist():
            inside = in_column & in_row[row]
            for column in np.flatnonzero(inside.any(axis=1)).tolist():
                members = np.flatnonzero(inside[column])
                yield Window((row, column), descriptors[members], positions[members], members)

    def counts(self) -> list[int]:
        return [len(frame.cuboids.points) for frame in self.frames]


class Grid:
    """Where the windows lie in the picture."""

    def __init__(self, view: tuple[int, int], settings: PaperSettings) -> None:
        self.aspect = view[0] / view[1]
        self.side = settings.window_size
        stride = settings.window_size * settings.stride
        self.shape = (int(np.ceil(1 / stride - 1e-6)), int(np.ceil(self.aspect / stride - 1e-6)))
        self.map_shape = (2 * self.shape[0], 2 * self.shape[1])
        """Of the scores that are handed on: finer, so that a box can follow the cuboids."""

    def footprint(self, window: Window) -> tuple[slice, slice]:
        """The rows and columns of the map round the window's cuboids."""
        places = window.positions[:, 1::-1] * (self.map_shape[0], self.map_shape[1] / self.aspect)
        (top, left), (bottom, right) = places.min(axis=0).tolist(), places.max(axis=0).tolist()
        return slice(int(max(top - 0.5, 0)), int(bottom + 1.5)), slice(
            int(max(left - 0.5, 0)), int(right + 1.5)
        )

    def covers(self, places: np.ndarray, cells: int, length: float) -> np.ndarray:
        """(cells, places): along one axis, whether each cell's window holds each place."""
        centres = (np.arange(cells) + 0.5) * length / cells
        return np.abs(places - centres[:, None]) <= self.side / 2 + 1e-6


class Slider:
    """Cuts a stream of observations into slabs. Each observation is scored by exactly one."""

    def __init__(self, settings: PaperSettings) -> None:
        self._reach = settings.window_seconds / 2
        self._stride = settings.window_seconds * settings.stride
        self._past: deque[Observation] = deque()
        self._pending: deque[Observation] = deque()

    def push(self, observation: Observation) -> list[Slab]:
        self._pending.append(observation)
        slabs = []
        while observation.clock > self._pending[0].clock + self._stride / 2 + self._reach - _JITTER / 2:
            slabs.append(self._next_slab())
            if not self._pending:
                break
        return slabs

    def flush(self) -> list[Slab]:
        slabs = []
        while self._pending:
            slabs.append(self._next_slab())
        self._past.clear()
        return slabs

    def state(self) -> State:
        return {
            "past": [frame.state() for frame in self._past],
            "pending": [frame.state() for frame in self._pending],
        }

    def restore(self, state: State) -> None:
        self._past = deque(map(Observation.from_state, state["past"]))
        self._pending = deque(map(Observation.from_state, state["pending"]))

    def _next_slab(self) -> Slab:
        scored = [self._pending.popleft()]
        while self._pending and self._pending[0].clock < scored[0].clock + self._stride - _JITTER:
            scored.append(self._pending.popleft())
        middle = _middle(scored)
        while self._past and self._past[0].clock < middle - self._reach + _JITTER:
            self._past.popleft()
        ahead = [frame for frame in self._pending if frame.clock < middle + self._reach + _JITTER]
        slab = Slab([*self._past, *scored, *ahead], slice(len(self._past), len(self._past) + len(scored)))
        self._past.extend(scored)
        return slab


def slabs_of(observations: list[Observation], settings: PaperSettings) -> list[Slab]:
    """All the slabs of some footage, which may have breaks in it."""
    slider, slabs = Slider(settings), []
    for observation in observations:
        if not observation.follows:
            slabs += slider.flush()
        slabs += slider.push(observation)
    return slabs + slider.flush()


def _middle(frames: list[Observation]) -> float:
    return (frames[0].clock + frames[-1].clock) / 2
