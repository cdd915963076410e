"""What every describer hands on, and what a describer is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from oddwatch.state import State


@dataclass
class Cuboids:
    """The small space-time volumes centred on one analysed frame, as parallel float32 arrays."""

    points: np.ndarray
    """(n, 2): x and y as fractions of the picture's width and height."""
    descriptors: np.ndarray
    """(n, values)."""
    velocity: np.ndarray
    """(n, 2): rightward and downward, in picture heights a second."""
    traits: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """(n, traits): whatever else a method measures and does not code."""
    camera: np.ndarray = field(default_factory=lambda: np.eye(2, 3, dtype=np.float32))
    """(2, 3): how the whole picture moved since the last described frame, in picture heights."""

    def state(self) -> State:
        return dict(vars(self))

    @classmethod
    def from_state(cls, state: State) -> "Cuboids":
        return cls(**state)


class Describer(Protocol):
    """Describes one unbroken stretch of footage, and remembers nothing after `flush`.

    Each frame pushed yields exactly one answer, in order, though perhaps only from a later call. None
    means that the frame only served to follow motion; the first of a stretch is always described.
    """

    size: tuple[int, int]
    """Width and height of the grey frames that `push` takes."""

    def push(self, grey: np.ndarray, time: float) -> Sequence[Cuboids | None]: ...

    def flush(self) -> Sequence[Cuboids | None]: ...

    def state(self) -> State: ...

    def restore(self, state: State) -> None: ...
