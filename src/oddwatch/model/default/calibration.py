"""Puts every cue on one scale, on which 1 is an alarm, and lets a place get used to what keeps happening."""

import math

import cv2
import numpy as np

from oddwatch.model.default.norms import Norms

# One row for each cue. A cue alarms at `least` in a scene where it never stirs; `wariness` times its mean
# strength in this scene is added to that, less an `allowance` for the long events that it should find. A
# `novelty` rests on not having seen a thing, so it waits until the place has been watched for a while.
_LEAST, _WARINESS, _ALLOWANCE, _NOVELTY = np.array(
    [
        (1.1, 0.0, 0, 0),  # fast
        (0.14, 2.5, 0, 1),  # direction
        (0.22, 2.5, 0, 1),  # place
        (0.14, 3.0, 0, 1),  # turning
        (0.035, 0.0, 0, 0),  # crowd
        (0.7, 5.0, 0.07, 1),  # lingering
        (0.1, 2.5, 0, 1),  # presence
    ],
    np.float32,
).T

_FIRST_LOOK = 10.0  # seconds of watching that halve the doubt in a novelty
_LEVEL_MEMORY = 3600.0  # seconds
_ODD = 0.7  # oddness above which a place is kept out of what is learned
_SHUT = 3.0  # seconds for which it stays out
_ODD_WELCOME = 0.03
_ODD_VISITS = 100.0  # in the memory's span, after which what is odd at a place is learned in full
_SAME_VISIT, _HABIT_MEMORY = 15.0, 90.0  # seconds
_SQUARE = np.ones((5, 5), np.uint8)


def overall(oddness: np.ndarray) -> np.ndarray:
    """Cues add like independent errors: two that are each nearly an alarm make one."""
    return np.sqrt(np.einsum("kij,kij->ij", oddness, oddness))


class Calibration:
    def __init__(self, shape: tuple[int, int]) -> None:
        self._level = np.zeros(len(_LEAST), np.float32)
        self._seconds = 0.0
        self._shut = np.zeros(shape, np.float32)
        self._visiting = np.zeros(shape, np.float32)
        self._odd_visits = np.zeros(shape, np.float32)
        self.habit = np.zeros(shape, np.float32)
        """From 0 to 1: how far something odd has lately become a routine in each cell."""

    def oddness(self, strengths: np.ndarray, norms: Norms) -> np.ndarray:
        """(cues, rows, columns), with 1 at the default threshold."""
        oddness = strengths / self._bars()[:, None, None]
        novel = oddness[_NOVELTY > 0] * (norms.watched / (norms.watched + _FIRST_LOOK))
        # A weak novelty is nearly always chance, whereas a slight excess of speed is real.
        oddness[_NOVELTY > 0] = novel * np.minimum(novel, 1)
        return oddness

    def learn_levels(self, strengths: np.ndarray, seconds: float) -> None:
        self._seconds += seconds
        tops = np.minimum(strengths.reshape(len(strengths), -1).max(axis=1), self._bars())
        self._level += (tops - self._level) * min(seconds / min(self._seconds + 10, _LEVEL_MEMORY), 1)

    def gate(self, oddness: np.ndarray, norms: Norms, seconds: float) -> tuple[np.ndarray, np.ndarray]:
        """Where an odd visit begins, and the weight with which each cell may be learned."""
        odd = cv2.dilate((oddness > _ODD).astype(np.float32), _SQUARE)
        opening = odd * (self._shut == 0)
        self._shut = np.maximum(self._shut - seconds, odd * _SHUT)
        welcome = _ODD_WELCOME + self.habit + (norms.odd_visits / _ODD_VISITS) ** 2
        return opening, np.minimum(welcome + (self._shut == 0), 1)

    def learn_habits(self, seconds: float) -> None:
        """Count odd visits. The one under way is left out, and the habit grows from the second before it."""
        trace = 1e-6  # keeps the sums from going denormal, which is slow
        fresh = np.maximum((self._shut == _SHUT) - self._visiting, 0) + trace
        self._visiting = (self._visiting + fresh) * math.exp(-seconds / _SAME_VISIT)
        self._odd_visits = (self._odd_visits + fresh) * math.exp(-seconds / _HABIT_MEMORY)
        self.habit = np.minimum(np.maximum(cv2.dilate(self._odd_visits - self._visiting, _SQUARE) - 1, 0), 1)

    def skip_time(self) -> None:
        """After a jump in the footage, what came before it is no longer recent."""
        for recent in (self._visiting, self._odd_visits, self.habit):
            recent *= 0.3

    def _bars(self) -> np.ndarray:
        return _LEAST + _WARINESS * np.maximum(self._level - _ALLOWANCE, 0)
