"""The point tracks of one frame, as the tracker takes them."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Flow:
    """Parallel float32 arrays, in the view's pixels. `describer` says what the last three are."""

    x: np.ndarray
    y: np.ndarray
    velocity: np.ndarray
    trust: np.ndarray
    travel: np.ndarray
    bulk: np.ndarray
