"""What the paper's scorer hands on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from oddwatch.events.results import Evidence


@dataclass
class ScoreMap:
    """The verdict on one analysed frame."""

    scores: np.ndarray
    """(rows, columns) float32 over equal cells that span the picture. Zero or more; higher is stranger."""
    codes: np.ndarray
    """(n, atoms): the sparse code of each of the frame's cuboids."""
    explain: Callable[[int, int], tuple[str, Evidence]]
    """The cue and the evidence for a row and column. Valid until the scorer's next call; never stored."""
