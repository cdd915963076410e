"""Lays sources end to end on one clock, and tells a seamless join from a jump."""

from dataclasses import dataclass

import cv2
import numpy as np

from oddwatch.features.observer import Observation
from oddwatch.state import State

_CHANGED = 10  # grey levels


@dataclass
class Timeline:
    clock: float = 0.0
    _step: float = 0.1
    _thumbnail: np.ndarray | None = None
    _thumbnail_before: np.ndarray | None = None

    def place(self, observation: Observation) -> None:
        """Set the observation's `clock` and `follows`."""
        observation.follows = observation.step > 0 or self._is_seamless(observation.thumbnail)
        self._step = observation.step or self._step
        if self._thumbnail is not None:
            self.clock += self._step
        observation.clock = self.clock
        self._thumbnail_before = self._thumbnail if observation.follows else None
        self._thumbnail = observation.thumbnail

    def state(self) -> State:
        return {
            "clock": self.clock,
            "step": self._step,
            "thumbnail": self._thumbnail,
            "thumbnail_before": self._thumbnail_before,
        }

    def restore(self, state: State) -> None:
        self.clock, self._step = state["clock"], state["step"]
        self._thumbnail, self._thumbnail_before = state["thumbnail"], state["thumbnail_before"]

    def _is_seamless(self, thumbnail: np.ndarray) -> bool:
        """A recorder that starts a new file changes the picture about as much as any other step does."""
        if self._thumbnail is None or self._thumbnail_before is None:
            return False
        usual = _changed(self._thumbnail_before, self._thumbnail)
        return _changed(self._thumbnail, thumbnail) <= 1.6 * usual + 8


def _changed(before: np.ndarray, after: np.ndarray) -> int:
    return int(np.count_nonzero(cv2.absdiff(before, after) > _CHANGED))
