"""How fast, and in what bulk, things usually move in each part of the picture.

Histograms and their quartiles, not means, so that the events themselves hardly shift what is usual.
"""

from functools import cache

import numpy as np

from oddwatch.state import State

ROWS, COLUMNS, AXES, BINS = 24, 12, 4, 40
SPEEDS = (np.log(0.008), np.log(3.0))  # the range of log speed, in picture heights a second
BULKS = (0.0, 4.0)

_REACH = (2.0, 1.2)  # rows and columns over which places pool
_BAND_PRIOR = 3.0  # weight of a place's band of the picture, in seconds of a point's movement
_AXIS_PRIOR = 300.0  # the same for all headings, against one axis
_MEMORY = 3e6  # seconds of points' movement, beyond which the oldest fades
# A little below the quartiles, since events are at the fast end. The outer two span 1.35 standard deviations.
_QUANTILES, _QUANTILE_SPAN = (0.2, 0.45, 0.7), 1.35
_STALE = 1.08  # growth of the histograms at which the quartiles are worked out again


class SpeedStatistics:
    """`aspect` is the picture's width over its height."""

    def __init__(self, aspect: float) -> None:
        self.aspect = aspect
        self.speeds = np.zeros((ROWS, COLUMNS, AXES, BINS), np.float32)
        """By place and by the axis of movement, since perspective shortens some directions."""
        self.bulks = np.zeros((ROWS, COLUMNS, BINS), np.float32)
        self._total = self._fresh = 0.0
        self._speed = np.ones((ROWS, COLUMNS, AXES, 2), np.float32)  # median and standard deviation
        self._bulk = np.ones((ROWS, COLUMNS, 2), np.float32)
        self._seen = np.zeros((ROWS, COLUMNS), np.float32)

    def add(self, clusters: np.ndarray, weights: np.ndarray) -> None:
        row, column, axis, speed = self._locate(clusters)
        np.add.at(self.speeds, (row, column, axis, _bin(np.log(speed + 1e-6), SPEEDS)), weights)
        np.add.at(self.bulks, (row, column, _bin(clusters["bulk"], BULKS)), weights)
        self._fresh += float(weights.sum())
        if self._fresh > (_STALE - 1) * self._total:
            self.refresh()

    def refresh(self) -> None:
        self._total, self._fresh = float(self.bulks.sum()), 0.0
        if self._total > _MEMORY:
            self.speeds *= _MEMORY / self._total
            self.bulks *= _MEMORY / self._total
        local = _smooth(self.speeds, _REACH)
        self._seen = local.sum(axis=(2, 3))
        anyhow = _with_band(self.speeds.sum(axis=2))
        self._speed = _median_and_deviation(
            local + _AXIS_PRIOR * _normalised(anyhow)[:, :, None], SPEEDS, np.exp
        )
        self._bulk = _median_and_deviation(_with_band(self.bulks), BULKS, np.positive)

    def departures(
        self, clusters: np.ndarray, least: float, prior_deviation: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """By how many standard deviations each cluster is faster, and bulkier, than is usual at its place.

        Deviations are at least `least` of the median, and `prior_deviation` of it at a new place.
        """
        row, column, axis, speed = self._locate(clusters)
        floor = least**2 + prior_deviation**2 / (1 + self._seen[row, column])
        pace, bulk = (
            (value - usual[:, 0]) / np.sqrt(usual[:, 1] ** 2 + floor * usual[:, 0] ** 2 + 1e-8)
            for value, usual in (
                (speed, self._speed[row, column, axis]),
                (clusters["bulk"], self._bulk[row, column]),
            )
        )
        return pace * (self._total > 0), bulk * (self._total > 0)

    def usual_speed(self, clusters: np.ndarray) -> np.ndarray:
        return self._speed[self._locate(clusters)[:3]][:, 0]

    def state(self) -> State:
        arrays = {"speeds": self.speeds, "bulks": self.bulks, "speed": self._speed, "bulk": self._bulk}
        return arrays | {"seen": self._seen, "total": self._total, "fresh": self._fresh}

    def restore(self, state: State) -> None:
        self.speeds[:], self.bulks[:], self._seen[:] = state["speeds"], state["bulks"], state["seen"]
        self._speed[:], self._bulk[:] = state["speed"], state["bulk"]
        self._total, self._fresh = state["total"], state["fresh"]

    def _locate(self, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        (x, y), (vx, vy) = clusters["position"].T, clusters["velocity"].T
        row = np.minimum(np.maximum(y * ROWS, 0), ROWS - 1).astype(np.intp)
        column = np.minimum(np.maximum(x * (COLUMNS / self.aspect), 0), COLUMNS - 1).astype(np.intp)
        axis = np.rint(np.arctan2(vy, vx) * (AXES / np.pi)).astype(np.intp) % AXES
        return row, column, axis, np.hypot(vx, vy)


def _bin(values: np.ndarray, span: tuple[float, float]) -> np.ndarray:
    return np.clip((values - span[0]) * (BINS / (span[1] - span[0])), 0, BINS - 1).astype(np.intp)


def _normalised(histograms: np.ndarray) -> np.ndarray:
    return histograms / (histograms.sum(axis=-1, keepdims=True) + np.float32(1e-12))


def _with_band(histograms: np.ndarray) -> np.ndarray:
    """Each place leans on its band of the picture, which is about as far away, and that on the scene."""
    band = _smooth(histograms, (3.0, 6.0)) + np.float32(0.05) * _normalised(histograms.sum(axis=(0, 1)))
    return _smooth(histograms, _REACH) + np.float32(_BAND_PRIOR) * _normalised(band)


def _median_and_deviation(histograms: np.ndarray, span: tuple[float, float], unit: np.ufunc) -> np.ndarray:
    shares = _normalised(histograms + np.float32(1e-9))
    upto = np.cumsum(shares, axis=-1)
    # Each bin counts by the part of it that lies below the quantile.
    low, median, high = (
        unit(span[0] + np.clip((q - upto) / shares + 1, 0, 1).mean(axis=-1) * (span[1] - span[0]))
        for q in _QUANTILES
    )
    return np.stack([median, (high - low) / _QUANTILE_SPAN], axis=-1).astype(np.float32)


def _smooth(table: np.ndarray, reach: tuple[float, float]) -> np.ndarray:
    """The sum round each place, with Gaussian weights that are 1 at the place itself."""
    down = _weights(ROWS, reach[0]) @ table.reshape(ROWS, -1)
    return (_weights(COLUMNS, reach[1]) @ down.reshape(ROWS, COLUMNS, -1)).reshape(table.shape)


@cache
def _weights(length: int, sigma: float) -> np.ndarray:
    apart = np.subtract.outer(np.arange(length), np.arange(length)) / sigma
    return (np.exp(-(apart**2) / 2) * (np.abs(apart) < 3)).astype(np.float32)
