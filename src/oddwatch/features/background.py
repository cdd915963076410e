"""The background model: the empty scene under the present light."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from oddwatch.compiled import kernel
from oddwatch.features import blobs
from oddwatch.features.blobs import LOST_EDGE, MOVED, NEW_EDGE, Blob
from oddwatch.features.geometry import Corners, window
from oddwatch.features.sizes import CELL
from oddwatch.state import State

_OFFSET = 32  # grey levels added before the logarithm, which tames noise in the dark
_LOG = np.log(np.arange(256, dtype=np.float32) + _OFFSET)
_ADAPT = 3.0  # seconds in which the background takes up a change that is no subject
_NOISE_MEMORY = 8.0  # seconds
_RELIT = 0.3  # share of the picture that, differing all at once, means other light
_UNLIKE = 0.5  # share of the cells with other edges, above which the old background is no use
_STILL = 0.5  # seconds without change after which a region may be judged to be vacated
_SQUARE = np.ones((3, 3), np.uint8)


class BackgroundModel:
    """Works on log brightness, in which a change of light is an offset that varies slowly over the picture."""

    def __init__(self, grey: np.ndarray) -> None:
        self.scene = cv2.LUT(grey, _LOG)
        self.picture = self.scene.copy()
        """The last frame."""
        self._before = self.picture
        self._noise = np.full_like(self.scene, 0.005)  # how much each pixel flickers, as leaves and water do
        self._flags = np.zeros(grey.shape, np.uint8)
        self.mask = blobs.foreground(self._flags)
        """At half size, where the last frame differs."""
        self._stirred = np.zeros_like(self.mask)
        self._stirred_for = 0.0
        self._frames = 0
        self._covered = 0.0

    def compare(self, grey: np.ndarray, seconds: float, follows: bool) -> tuple[list[Blob], list[Blob]]:
        """The things in front of the background, and the spots that things have left, which are mended.

        `follows` is false after a jump in the footage.
        """
        self._before, self.picture = self.picture, cv2.LUT(grey, _LOG)
        sample = (self.picture[4::CELL, 4::CELL] - self.scene[4::CELL, 4::CELL]).ravel()
        exposure = np.partition(sample, len(sample) // 2)[len(sample) // 2]
        if abs(exposure) > 0.02:
            self.scene += exposure
            self._before = self._before + exposure
        covered = self._covered
        self._classify()
        if not follows or self._covered > covered + _RELIT:
            self._relight()
            self._before = self.picture
            self._classify()
        vacated = self._mend_vacated(seconds)
        return blobs.find_blobs(self.mask, self.mask, self._flags)[0], vacated

    def learn(self, subjects: Iterable[Corners], candidates: Iterable[Corners], seconds: float) -> None:
        """Take up the last frame, except under subjects and under blobs that may yet become subjects."""
        held = np.zeros(self.scene.shape, np.uint8)
        for level, boxes in ((1, candidates), (2, subjects)):
            for box in boxes:
                held[window(box, 3)] = level
        held *= _doubled(cv2.dilate(self.mask, _SQUARE))
        self._frames += 1
        noise_rate = min(max(seconds / _NOISE_MEMORY, 1 / (self._frames + 1)), 0.3)
        self.scene += self._light(_cells(held * np.uint8(64)) == 0)
        rate = np.float32(1 - math.exp(-seconds / _ADAPT))
        _blend(self.picture, self._before, held, rate, np.float32(noise_rate), self.scene, self._noise)

    def absorb(self, box: Corners) -> None:
        """Take what the last frame shows in `box` to be part of the scene."""
        self.scene[window(box, 3)] = self.picture[window(box, 3)]

    def grey(self) -> np.ndarray:
        return np.clip(np.exp(self.scene) - (_OFFSET - 0.5), 0, 255).astype(np.uint8)

    def state(self) -> State:
        arrays = {
            "scene": self.scene,
            "picture": self.picture,
            "noise": self._noise,
            "stirred": self._stirred,
        }
        return arrays | {"frames": self._frames, "covered": self._covered, "stirred_for": self._stirred_for}

    @classmethod
    def from_state(cls, state: State) -> "BackgroundModel":
        model = cls(np.zeros(state["scene"].shape, np.uint8))
        model.scene[:], model.picture[:], model._noise[:] = state["scene"], state["picture"], state["noise"]
        model._stirred[:], model._stirred_for = state["stirred"], state["stirred_for"]
        model._frames, model._covered = state["frames"], state["covered"]
        return model

    def _classify(self) -> None:
        self._flags = blobs.classify_pixels(self.picture, self.scene, self._before, self._noise)
        self.mask = blobs.foreground(self._flags)
        self._covered = cv2.countNonZero(self.mask) / self.mask.size

    def _mend_vacated(self, seconds: float) -> list[Blob]:
        """Still regions are judged apart from what moves, so that whoever walks off does not drag one along."""
        self._stirred |= blobs.half_mask(self._flags, MOVED)
        self._stirred_for += seconds
        if self._stirred_for < _STILL:
            return []
        still = (self.mask > cv2.dilate(self._stirred, _SQUARE)).view(np.uint8)
        self._stirred[:], self._stirred_for = 0, 0.0
        found, labels = blobs.find_blobs(still, self.mask, self._flags)
        vacated = [blob for blob in found if blob.lost > 1.5 * blob.new]
        if vacated:
            chosen = np.zeros(labels.max() + 1, np.uint8)
            chosen[[blob.label for blob in vacated]] = 1
            cv2.copyTo(self.picture, _doubled(cv2.dilate(chosen[labels], _SQUARE)), self.scene)
            self._classify()
        return vacated

    def _light(self, free: np.ndarray) -> np.ndarray:
        """The smooth part of the difference, measured on the `free` cells and carried on under the others."""
        weight = free.astype(np.float32)
        sums = cv2.merge([_cells(self.picture - self.scene) * weight, weight])
        pooled = cv2.GaussianBlur(sums, (3, 3), 0) + 0.02 * cv2.GaussianBlur(sums, (15, 15), 0)
        return cv2.resize(pooled[..., 0] / (pooled[..., 1] + 1e-4), self.scene.shape[::-1])

    def _relight(self) -> None:
        """Take the new picture, except where its edges differ: someone may be standing there already."""
        edged = (_cells(((self._flags & (NEW_EDGE | LOST_EDGE)) > 0) * np.uint8(255)) > 40).view(np.uint8)
        edged = cv2.dilate(cv2.morphologyEx(edged, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8)), _SQUARE)
        if edged.mean() > _UNLIKE:
            self.scene = self.picture.copy()
            return
        self.scene += self._light(edged == 0)
        plain = cv2.resize(1 - edged, self.scene.shape[::-1], interpolation=cv2.INTER_NEAREST)
        cv2.copyTo(self.picture, plain, self.scene)


def _doubled(mask: np.ndarray) -> np.ndarray:
    return cv2.resize(mask, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)


def _cells(pixels: np.ndarray) -> np.ndarray:
    for _ in range(3):  # OpenCV averages far faster by two than by eight
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return pixels


@kernel
def _blend(
    picture: np.ndarray,
    before: np.ndarray,
    held: np.ndarray,
    rate: np.float32,
    noise_rate: np.float32,
    scene: np.ndarray,
    noise: np.ndarray,
) -> None:
    p, last, level, b, usual = picture.ravel(), before.ravel(), held.ravel(), scene.ravel(), noise.ravel()
    zero = np.float32(0)
    for i in range(len(p)):
        # Flicker both differs and keeps changing, which a slow subject does not. It is clipped, so that
        # one thing passing adds little.
        flicker = min(abs(p[i] - b[i]), np.float32(3) * abs(p[i] - last[i]))
        flicker = min(flicker, np.float32(0.04) + np.float32(4) * usual[i]) + np.float32(1e-4)
        usual[i] += (noise_rate if level[i] < 2 else zero) * (flicker - usual[i])
        b[i] += (rate if level[i] == 0 else zero) * (p[i] - b[i])
