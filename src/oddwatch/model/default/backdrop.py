"""The empty scene, and what stands in front of it and for how long. Tracks cannot see what is still."""

import cv2
import numpy as np

from oddwatch.model.default.drift import Drift
from oddwatch.model.default.smoothing import smooth_maps

_CONTRAST = 0.15  # least difference in log brightness that is a thing
_SOLID = 0.13  # mean difference over a person-sized patch at which a thing counts in full
_RELIT = 0.2  # share of the picture that, differing with nothing to bring it, means other light
_STAY = 3.0  # seconds that count as having stayed
_SETTLE = 45.0  # seconds after which a thing that stays becomes part of the scene
_ADAPT = 4.0  # seconds in which the scene takes up a change that nothing brought
_TRACKABLE = 0.45  # seconds; frames further apart cannot be relied on for tracks
_LOG = np.log(np.arange(256, dtype=np.float32) + 20)  # the offset tames noise in the dark
_SQUARE = np.ones((3, 3), np.uint8)


class Backdrop:
    """Works on glances, which have two pixels to a cell's side."""

    def __init__(self, glance: np.ndarray) -> None:
        self._scene = _LOG[glance]
        self._lately = np.zeros_like(self._scene)  # the difference from the scene over the last second or two
        self._flicker = np.zeros_like(self._scene)  # the difference that water, leaves and noise make
        self._dwell = np.zeros_like(self._scene)
        self._stayed = _cells(self._dwell) > 0
        self._jumped = False
        self._brought = np.zeros(glance.shape, np.uint8)

    def look(
        self, glance: np.ndarray, drift: Drift | None, moving: np.ndarray, seconds: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each cell: the share that a thing covers, the seconds it has stayed, and whether one just left.

        `moving` marks the cells with a track.
        """
        picture = cv2.LUT(glance, _LOG)
        tolerance = _CONTRAST + 2 * self._flicker
        if drift:
            picture = drift.steadied(picture, self._scene)
            tolerance += 0.3 * cv2.morphologyEx(self._scene, cv2.MORPH_GRADIENT, _SQUARE)  # no warp is exact
        sample = np.sort((picture[::4, ::4] - self._scene[::4, ::4]).ravel())
        self._scene += sample[len(sample) // 2]  # exposure
        light = _light(picture - self._scene)
        difference = picture - self._scene - light
        size = np.abs(difference)
        differs = size > tolerance
        if np.count_nonzero(differs > self._brought) > _RELIT * size.size:
            self._scene, self._dwell = picture, np.zeros_like(picture)
            difference, light, differs = difference * 0, light * 0, differs & False

        thing = self._was_brought(differs, moving, seconds) & self._is_in_front(picture, difference)
        solid = np.minimum(cv2.blur(thing * np.minimum(size, 0.5), (3, 5)) / _SOLID, 1)
        if self._jumped:
            self._dwell, self._jumped = self._dwell * thing, False
        self._count_dwell(thing, solid, difference, seconds)

        rate = min(seconds / _ADAPT, 1)
        rates = rate * (1 - 0.98 * np.minimum(2 * thing * solid, 1))
        rates[self._dwell >= _SETTLE] = 1
        self._scene += rates * difference + rate * light
        self._flicker += rates / 4 * (np.minimum(size, 0.03 + 2 * self._flicker) + 1e-4 - self._flicker)
        dwell = _cells(self._dwell)
        near = cv2.dilate(dwell, _SQUARE)
        left = self._stayed & (near < 1)
        self._stayed = (self._stayed | (dwell > _STAY)) & ~left
        return smooth_maps(_cells(thing * np.minimum(size, 1)), 1.5) / 14, dwell, left

    def skip_time(self) -> None:
        """After a jump in the footage, only what is still there at the next look has stayed."""
        self._jumped = True

    def _was_brought(self, differs: np.ndarray, moving: np.ndarray, seconds: float) -> np.ndarray:
        """A difference counts only if a track brought it, which leaves out shadows, lamps and clocks."""
        arrived = cv2.resize(moving, differs.shape[::-1], interpolation=cv2.INTER_NEAREST)
        if seconds > _TRACKABLE:  # take any solid difference instead: a clock's strokes are thinner
            arrived = np.maximum(arrived, cv2.erode(differs.view(np.uint8), np.ones((4, 2), np.uint8)))
        self._brought = cv2.dilate(np.maximum(self._brought, arrived), _SQUARE) * differs
        return self._brought.view(bool)

    def _is_in_front(self, picture: np.ndarray, difference: np.ndarray) -> np.ndarray:
        """The outline of a thing is in the picture; that of the hole where one stood is in the scene."""
        both = picture + self._scene + 0.4 * difference  # the doubt goes to the thing
        across = cv2.Sobel(difference, -1, 1, 0, ksize=1) * cv2.Sobel(both, -1, 1, 0, ksize=1)
        down = cv2.Sobel(difference, -1, 0, 1, ksize=1) * cv2.Sobel(both, -1, 0, 1, ksize=1)
        return cv2.blur(across + down, (7, 7)) > 0

    def _count_dwell(
        self, thing: np.ndarray, solid: np.ndarray, difference: np.ndarray, seconds: float
    ) -> None:
        # Passers-by differ from the scene too, but not in the same way from one second to the next.
        change = difference - self._lately
        stays = thing & (2 * np.abs(change) < np.abs(difference))
        self._lately += min(seconds / 1.5, 0.5) * change
        fading = np.where(thing, np.float32(0.5 ** (seconds / 4)), np.float32(0.5**seconds))
        self._dwell = np.where(
            stays, self._dwell + seconds * solid, np.maximum(self._dwell * fading - 0.01, 0)
        )


def _light(difference: np.ndarray) -> np.ndarray:
    """The broad part of a difference, such as a cloud's shadow: its median over a third of the picture."""
    coarse = np.clip(difference[1::4, 1::4], -1, 1)
    return cv2.resize(cv2.medianBlur(coarse, 5), difference.shape[::-1])


def _cells(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(
        pixels.astype(np.float32, copy=False), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
    )
