"""Whether the camera still looks where it did: shake and pans are followed, a cover or a turn is reported."""

import math
from dataclasses import dataclass

import numpy as np

from oddwatch.model.default.drift import Drift

_BLOCK = 9  # glance pixels
_FIXED = 10.0  # seconds without moving that make a camera a fixed one, whose loss of view is news
_LEEWAY = 4.0  # cells by which the picture may wander before the places are moved after it
_REST = 3.0  # seconds of stillness after which they are moved anyway
_LEAK = 0.03  # cells a second by which drift is forgotten, so that small errors do not add up over months
_SWING = 0.3  # picture heights within a few seconds that make a turn and not a pan
_DOUBT = 1.5  # seconds for which a view may be gone, as in a day/night switch, without a report
_ADOPT = 3.0  # seconds after which another view is taken to be the camera's
_ALARM = 2.0  # seconds


@dataclass
class ViewChange:
    """What the rest of the model must do about the view, at one look."""

    lost: bool = False
    alarm: bool = False
    drift: Drift | None = None
    """How far the picture has moved from its place, if noticeably."""
    shift: np.ndarray | None = None
    """(2, 3), in cells: move everything that is known about places."""
    switch: str = ""
    """ "new" for a view never seen, "former" for the one before this."""


class View:
    def __init__(self, glance: np.ndarray) -> None:
        self._reference = glance.astype(np.float32)
        self._former: np.ndarray | None = None
        self._drift = np.eye(3)  # in cells, since what is known about places was last moved
        self._swing = self._lost_for = self._armed_for = self._alarm_for = 0.0
        self._fixed_for = self._still_for = self._known_for = 0.0

    def look(self, glance: np.ndarray, camera: np.ndarray, seconds: float) -> ViewChange:
        picture = glance.astype(np.float32)
        change = ViewChange()
        self._swing *= math.exp(-seconds / 3)
        self._armed_for = 4.0 if self._fixed_for >= _FIXED else self._armed_for - seconds
        self._alarm_for -= seconds
        self._fixed_for += seconds
        self._known_for += seconds + 1e-6
        self._take_up_drift(picture, camera, change, seconds)
        steadied = change.drift.steadied(picture, self._reference) if change.drift else picture

        likeness = _likeness(self._reference, steadied)
        in_doubt = self._lost_for > 0 or likeness is None
        if in_doubt and self._former is not None and (_likeness(self._former, picture) or 0) > 0.5:
            self._adopt(picture, change, "former")
        elif likeness is not None and likeness < 0.25:
            self._lost_for += seconds
            change.lost = True
        else:
            self._lost_for = 0.0
            rate = min(seconds / min(self._known_for, 20), 1)
            self._reference += np.float32(rate) * (steadied - self._reference)

        if self._armed_for > 0 and (self._lost_for >= _DOUBT or self._swing > _SWING):
            self._alarm_for, self._armed_for, self._fixed_for = _ALARM, 0.0, 0.0
        if self._lost_for >= _ADOPT:
            self._adopt(picture, change, "new")
        change.alarm = self._alarm_for > 0
        return change

    def _take_up_drift(
        self, picture: np.ndarray, camera: np.ndarray, change: ViewChange, seconds: float
    ) -> None:
        rows, columns = picture.shape[0] / 2, picture.shape[1] / 2
        self._drift = np.vstack([camera * (1, 1, rows), (0, 0, 1)]) @ self._drift
        self._still_for = self._still_for + seconds if np.abs(camera - np.eye(2, 3)).max() < 1e-3 else 0.0
        marks = np.array([[columns / 2, 0, columns], [rows / 2, 0, rows], [1, 1, 1]])
        moved = (self._drift @ marks - marks)[:2]
        distance = float(np.abs(moved).max())
        self._fixed_for *= distance < 1
        if distance < (1 if self._still_for >= _REST else _LEEWAY):
            self._drift += (np.eye(3) - self._drift) * min(_LEAK * seconds / max(distance, 0.6), 1)
            change.drift = Drift(self._drift[:2].copy()) if distance > 0.04 else None
        else:
            remainder = moved[:, 0] - np.rint(moved[:, 0])
            change.shift = self._drift[:2].copy()
            change.shift[:, 2] -= remainder
            self._drift = np.eye(3)
            self._drift[:2, 2] = remainder
            self._reference, self._known_for = picture, seconds + 1e-6
            self._swing += float(np.abs(moved[:, 0]).max()) / rows

    def _adopt(self, picture: np.ndarray, change: ViewChange, switch: str) -> None:
        self._former, self._reference = self._reference, picture
        self._drift = np.eye(3)
        self._lost_for = self._fixed_for = self._known_for = self._armed_for = 0.0
        change.switch, change.lost = switch, True


def _likeness(reference: np.ndarray, picture: np.ndarray) -> float | None:
    """The share of the reference's textured blocks found in the picture, under any light, or None if few."""
    old, new = _blocks(reference), _blocks(picture)
    old_energy, new_energy = (old * old).sum(axis=1), (new * new).sum(axis=1)
    textured = old_energy > 3**2 * _BLOCK**2
    if textured.mean() < 0.15:
        return None
    alike = (old * new).sum(axis=1) ** 2 > 0.5**2 * old_energy * (new_energy + 0.1 * _BLOCK**2)
    return float(alike[textured].mean())


def _blocks(picture: np.ndarray) -> np.ndarray:
    rows, columns = picture.shape[0] // _BLOCK, picture.shape[1] // _BLOCK
    blocks = picture[: rows * _BLOCK, : columns * _BLOCK].reshape(rows, _BLOCK, columns, _BLOCK)
    flat = blocks.transpose(0, 2, 1, 3).reshape(rows * columns, -1)
    return flat - flat.mean(axis=1, keepdims=True)
