"""Lays sources end to end on one clock, and tells a seamless join from a jump."""

from dataclasses import dataclass

import cv2
import numpy as np

from oddwatch.features.observer import Observation

_CHANGED = 10  # grey levels


@dataclass
class Timeline:
    clock: float = 0.0
    _step: float = 0.1
    _glance: np.ndarray | None = None
    _glance_before: np.ndarray | None = None

    def place(self, observation: Observation) -> None:
        """Set the observation's `clock` and `follows`."""
        observation.follows = observation.step > 0 or self._is_seamless(observation.glance)
        self._step = observation.step or self._step
        if self._glance is not None:
            self.clock += self._step
        observation.clock = self.clock
        self._glance_before = self._glance if observation.follows else None
        self._glance = observation.glance

    def _is_seamless(self, glance: np.ndarray) -> bool:
        """A recorder that starts a new file changes the picture about as much as any other step does."""
        if self._glance is None or self._glance_before is None:
            return False
        return _changed(self._glance, glance) <= 1.6 * _changed(self._glance_before, self._glance) + 8


def _changed(before: np.ndarray, after: np.ndarray) -> int:
    return int(np.count_nonzero(cv2.absdiff(before, after) > _CHANGED))
