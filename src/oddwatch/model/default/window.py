"""The sliding window: pools what cuboids say over a little space and time, moving along with them."""

from collections import deque

import numpy as np

from oddwatch.compiled import kernel
from oddwatch.features.cuboids import Cuboids
from oddwatch.model.default.smoothing import smooth_maps

AHEAD = 1.0  # seconds by which scores trail the footage
_BEHIND = 0.8
_LAG = 0.25  # seconds by which a track's velocity trails the truth; the window is centred that far ahead
_SIDE = 1.1  # cells
_LEAST_FRAMES = 2.5  # a window that holds fewer, as in a time-lapse, is that much less sure


class Window:
    def __init__(self, shape: tuple[int, int]) -> None:
        self._shape = shape
        self._frames: deque[tuple[float, float, np.ndarray]] = deque()

    def add(self, clock: float, cuboids: Cuboids, values: np.ndarray) -> None:
        rows, columns = self._shape
        places = cuboids.points * np.array([columns, rows], np.float32)
        # The first frame of a stretch cannot show motion, and must not be read as showing none.
        self._frames.append(
            (clock, float(bool(self._frames)), np.hstack([places, cuboids.velocity * rows, values]))
        )

    def pool(self, clock: float) -> np.ndarray:
        """(values, rows, columns): each value summed over the cuboids near a cell, in an average frame."""
        while self._frames[0][0] < clock - _BEHIND:
            self._frames.popleft()
        pooled = np.zeros((self._frames[0][2].shape[1] - 4, *self._shape), np.float32)
        total = 0.0
        for time, informed, table in self._frames:
            if time - clock <= AHEAD + 0.01:
                weight = informed * (1 - ((time - clock - _LAG) / (_BEHIND + _LAG + 0.05)) ** 2)
                _splat(table, time - clock, weight, pooled)
                total += weight
        return smooth_maps(pooled, _SIDE) / max(total, _LEAST_FRAMES)


@kernel
def _splat(table: np.ndarray, offset: float, weight: float, pooled: np.ndarray) -> None:
    """Add each cuboid where its velocity puts it `offset` seconds earlier."""
    channels, rows, columns = pooled.shape
    for i in range(len(table)):
        x, y = table[i, 0] - offset * table[i, 2], table[i, 1] - offset * table[i, 3]
        if 0 <= x < columns and 0 <= y < rows:
            for channel in range(channels):
                pooled[channel, int(y), int(x)] += weight * table[i, 4 + channel]
