"""What every scorer hands on, and what a scorer is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from oddwatch.events.results import Evidence, Scale
from oddwatch.features.observer import Observation


@dataclass
class ScoreMap:
    """The verdict on one analysed frame."""

    scores: np.ndarray
    """(rows, columns) float32 over equal cells that span the picture. Zero or more; higher is stranger."""
    codes: np.ndarray
    """(n, atoms): the sparse code of each of the frame's cuboids."""
    explain: Callable[[int, int], tuple[str, Evidence]]
    """The cue and the evidence for a row and column. Valid until the scorer's next call; never stored."""


class Scorer(Protocol):
    """Learns what is usual and scores against it.

    After `warm_up` the warm-up footage is pushed again to be scored, with `learn` off. Each observation
    pushed yields exactly one map, in order, though perhaps only from a later call.
    """

    def warm_up(self, observations: list[Observation]) -> Scale:
        """Learn the first model. The footage may be very short, and may hold no cuboid at all."""
        ...

    def push(self, observation: Observation, learn: bool) -> list[ScoreMap]: ...

    def flush(self) -> list[ScoreMap]:
        """Score what is pending, because the next observation does not follow the last."""
        ...
