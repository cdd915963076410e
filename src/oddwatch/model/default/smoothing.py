"""Gaussian smoothing over cells, as two small matrix products."""

from functools import cache

import numpy as np


def smooth(table: np.ndarray, across: float, down: float) -> np.ndarray:
    """The weighted mean round each cell of a float32 (rows, columns, channels) table."""
    rows, columns = table.shape[:2]
    half = _weights(rows, down, True) @ table.reshape(rows, -1)
    return _weights(columns, across, True) @ half.reshape(table.shape)


def smooth_maps(maps: np.ndarray, sigma: float) -> np.ndarray:
    """The weighted sum, with weight 1 at the centre, round each cell of float32 (..., rows, columns) maps."""
    return _weights(maps.shape[-2], sigma, False) @ maps @ _weights(maps.shape[-1], sigma, False)


@cache
def _weights(length: int, sigma: float, mean: bool) -> np.ndarray:
    apart = np.subtract.outer(np.arange(length), np.arange(length)) / sigma
    weights = np.exp(-(apart**2) / 2) * (np.abs(apart) < 3)
    return (weights / weights.sum(axis=1, keepdims=True) if mean else weights).astype(np.float32)
