"""What the subject network is shown: a picture, its background and the picture before, cell by cell."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from oddwatch.compiled import kernel
from oddwatch.features.geometry import Corners

STRIDE = 4
"""The side of a cell, in pixels."""
PLANES = 80
"""Values for each cell: 4 for each of its pixels, 3 for each of its quarters, and 4 for all of it."""

OFFSET = 32
"""Grey levels added before the logarithm, which tames noise in the dark."""
CONTRAST = 0.05
"""The mean difference of a cell, in log brightness, below which it may be noise or compression."""
TINT = 0.67
"""What a difference of tint counts for, beside one of brightness."""
Window = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels; multiples of `STRIDE`."""

_LOG = np.log(np.arange(256, dtype=np.float32) + OFFSET)


def log_level(grey: np.ndarray) -> np.ndarray:
    return cv2.LUT(grey, _LOG)


@dataclass
class LogImage:
    """A picture in the form in which a change of light is an offset to `level` and leaves `tint` alone."""

    level: np.ndarray
    """(height, width) float32: log brightness."""
    tint: np.ndarray
    """(2, height / 2, width / 2) float32: blue and red difference, over brightness."""

    @classmethod
    def of(cls, grey: np.ndarray, chroma: np.ndarray) -> "LogImage":
        """From uint8 brightness, and uint8 Cb and Cr planes of half its size."""
        tint = np.empty(chroma.shape, np.float32)
        _divide_by_brightness(grey, chroma, tint)
        return cls(log_level(grey), tint)

    def grey(self) -> np.ndarray:
        return cv2.convertScaleAbs(cv2.max(cv2.exp(self.level), OFFSET), beta=-OFFSET)

    def chroma(self) -> np.ndarray:
        brightness = cv2.resize(cv2.exp(self.level), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return np.clip(self.tint * brightness + 128.5, 0, 255).astype(np.uint8)

    def rgb(self) -> np.ndarray:
        blue, red = (cv2.resize(plane, None, fx=2, fy=2) for plane in self.chroma())
        return cv2.cvtColor(cv2.merge([self.grey(), red, blue]), cv2.COLOR_YCrCb2RGB)

    @property
    def planes(self) -> tuple[np.ndarray, ...]:
        return self.level, *self.tint

    def cropped(self, box: Corners) -> "LogImage":
        """A view of the part in `box`, widened to even pixels."""
        left, top, right, bottom = (max(int(side + (index > 1)) // 2, 0) for index, side in enumerate(box))
        return LogImage(
            self.level[2 * top : 2 * bottom, 2 * left : 2 * right], self.tint[:, top:bottom, left:right]
        )

    def paste(self, other: "LogImage", box: Corners) -> None:
        """Take over what `other` shows in `box`."""
        own, theirs = self.cropped(box), other.cropped(box)
        own.level[:], own.tint[:] = theirs.level, theirs.tint

    def copy(self) -> "LogImage":
        return LogImage(self.level.copy(), self.tint.copy())


def cells_under(box: Corners) -> tuple[slice, slice]:
    """The rows and columns of the cells that `box` touches."""
    left, top, right, bottom = [int(side) // STRIDE if side > 0 else 0 for side in box]
    return slice(top, bottom + 1), slice(left, right + 1)


def cell_differences(a: LogImage, b: LogImage) -> np.ndarray:
    """For each cell, in brightness or in colour."""
    level = cv2.resize(cv2.absdiff(a.level, b.level), None, None, 1 / STRIDE, 1 / STRIDE, cv2.INTER_AREA)
    tint = cv2.resize(np.abs(a.tint - b.tint).sum(axis=0), level.shape[::-1], interpolation=cv2.INTER_AREA)
    return np.maximum(level, np.float32(TINT) * tint)


def exposure(level: np.ndarray, reference: np.ndarray) -> np.float32:
    """How much brighter one log picture is than another, whatever stands in either."""
    apart = (level[4::8, 4::8] - reference[4::8, 4::8]).ravel()
    return np.partition(apart, len(apart) // 2)[len(apart) // 2]


def input_planes(picture: LogImage, background: LogImage, before: np.ndarray, window: Window) -> np.ndarray:
    """The network's input, of shape (`PLANES`, rows, columns). Cells beyond the picture are zero.

    Args:
        picture: The frame.
        background: The empty scene under the same light.
        before: The `level` of the frame about 0.2 s earlier.
        window: The part to look at.
    """
    left, top, right, bottom = (side // STRIDE for side in window)
    planes = np.zeros((PLANES, bottom - top, right - left), np.float32)
    middle: Any = np.float32(background.level[::8, ::8].mean())
    _fill(picture.level, picture.tint, background.level, background.tint, before, middle, left, top, planes)
    return planes


@kernel
def _divide_by_brightness(grey: np.ndarray, chroma: np.ndarray, tint: np.ndarray) -> None:
    for y in range(tint.shape[1]):
        upper, lower = grey[2 * y], grey[2 * y + 1]
        for x in range(tint.shape[2]):
            a, b = np.uint64(2 * x), np.uint64(2 * x + 1)  # unsigned, which spares the check for negatives
            total = np.float32(upper[a]) + np.float32(upper[b]) + np.float32(lower[a]) + np.float32(lower[b])
            scale = np.float32(4) / (total + np.float32(4 * OFFSET))
            tint[0, y, x] = (np.float32(chroma[0, y, x]) - np.float32(128)) * scale
            tint[1, y, x] = (np.float32(chroma[1, y, x]) - np.float32(128)) * scale


@kernel
def _squashed(difference: float, knee: float) -> np.float32:
    """Steep near zero and never beyond 2, so that faint and stark subjects look alike."""
    return np.float32(2) * difference / (abs(difference) + np.float32(knee))


@kernel
def _fill(
    level: np.ndarray,
    tint: np.ndarray,
    scene: np.ndarray,
    scene_tint: np.ndarray,
    before: np.ndarray,
    middle: float,
    left: int,
    top: int,
    planes: np.ndarray,
) -> None:
    rows = min(planes.shape[1], level.shape[0] // STRIDE - top)
    columns = min(planes.shape[2], level.shape[1] // STRIDE - left)
    for row in range(rows):
        for pixel in range(16):
            y, first = STRIDE * (top + row) + pixel // 4, STRIDE * left + pixel % 4
            now, empty, earlier = level[y, first:], scene[y, first:], before[y, first:]
            quarter = 72 + pixel // 8 * 2 + pixel % 4 // 2
            for column in range(columns):
                x = np.uint64(STRIDE * column)
                apart = _squashed(now[x] - empty[x], 0.25)
                planes[pixel, row, column] = now[x] - middle
                planes[16 + pixel, row, column] = empty[x] - middle
                planes[32 + pixel, row, column] = apart
                planes[48 + pixel, row, column] = _squashed(abs(now[x] - earlier[x]), 0.25)
                planes[quarter, row, column] += np.float32(0.25) * abs(apart)
        for part in range(8):
            colour, y, first = part // 4, 2 * (top + row) + part % 4 // 2, 2 * left + part % 2
            now, empty = tint[colour, y, first:], scene_tint[colour, y, first:]
            for column in range(columns):
                x = np.uint64(2 * column)
                apart = _squashed(now[x] - empty[x], 0.12)
                planes[64 + part, row, column] = apart
                planes[72 + part % 4, row, column] += np.float32(0.4) * abs(apart)
                planes[76 + colour, row, column] += np.float32(0.5) * now[x]
                planes[78 + colour, row, column] += np.float32(0.5) * empty[x]
