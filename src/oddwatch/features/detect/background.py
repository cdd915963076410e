"""The background model: the empty scene under the present light, and where a picture differs from it."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from oddwatch.compiled import kernel
from oddwatch.features.detect.empty_scene import empty_scene
from oddwatch.features.detect.planes import CONTRAST, STRIDE, TINT, LogImage, cells_under, exposure
from oddwatch.features.geometry import Corners, grown
from oddwatch.state import State

_FLICKER_MARGIN = 2.0  # times its usual flicker, by which a cell must differ as well
_FLICKER_MEMORY = 10.0  # seconds
_SETTLING = 30.0  # seconds over which it is noted how often a cell differs with no one there
_CALM = 1.5  # seconds without motion after which a cell that is under no box is taken up quickly
_ARRIVAL = 15.0  # the same where there are new edges, as on someone too slow or too far in to have a box yet
_QUICK, _SLOW = 1.0, 10.0  # seconds in which it is taken up then, and while it moves
_MOVING = 0.03  # share of a box's cells
_NEW = (
    0.003  # log brightness by which the mean gradient round a cell must have grown for it to have new edges
)
_RELIT = 0.35  # share of the picture that, differing all at once, means other light

# What is known of each cell of `STRIDE` pixels.
_DIFFERENCE, _MOTION, _SHIFT, _FLICKER, _STILL_FOR, _CHANGED_FOR, _NEW_EDGES, _UNSETTLED = range(8)


class BackgroundModel:
    """Each frame goes to `compare`, and then to `learn`. Boxes are in its pixels."""

    def __init__(self, scene: LogImage) -> None:
        self.scene = scene
        self._cells = np.zeros((8, *(side // STRIDE for side in scene.level.shape)), np.float32)
        self._changed = 1.0  # the share of the cells that did at the last frame
        self.changed = np.zeros(self._cells.shape[1:], np.uint8)
        """For each cell: whether the last frame differs from the scene there."""

    def compare(self, picture: LogImage, before: np.ndarray) -> None:
        """Follow the exposure, and find the cells that differ. `before` is the last frame's `level`."""
        self._measure(picture, before)
        was, self._changed = self._changed, cv2.countNonZero(self.changed) / self.changed.size
        if self._changed > was + _RELIT:
            self.scene = empty_scene([picture], self.scene)
            self._measure(picture, picture.level)

    def learn(self, picture: LogImage, subjects: Iterable[Corners], seconds: float) -> None:
        """Take up the frame, except under `subjects`. There the scene only follows the light round them."""
        cells, free = self._cells, np.ones(self.changed.shape, np.float32)
        for box in subjects:
            free[cells_under(grown(box, 4 + 0.06 * (box[3] - box[1])))] = 0
        rates = np.empty_like(free)
        quick, slow, memory = (1 - math.exp(-seconds / time) for time in (_QUICK, _SLOW, _FLICKER_MEMORY))
        _set_rates(cells, free, cv2.blur(cells[_NEW_EDGES], (5, 5)), seconds, quick, slow, memory, rates)
        cells[_UNSETTLED] += free * np.float32(seconds / _SETTLING) * (self.changed - cells[_UNSETTLED])
        # `_STILL_FOR` is zero under a subject, and where more moves than usually does.
        plain = (cells[_STILL_FOR] > 0) & (cells[_DIFFERENCE] < 4 * CONTRAST)
        light = _smooth_part(cells[_SHIFT], plain.astype(np.float32))
        limits = np.where(free, np.float32(np.inf), np.float32(2 * CONTRAST))
        _blend(picture.level, self.scene.level, light, rates, limits, STRIDE)
        for plane, learned in zip(picture.tint, self.scene.tint, strict=True):
            _blend(plane, learned, np.zeros_like(light), rates, limits, STRIDE // 2)

    def moving(self, boxes: Iterable[Corners]) -> np.ndarray:
        """For each box, whether anything in it moved since the frame before."""
        moved = self._cells[_MOTION] > CONTRAST + _FLICKER_MARGIN * self._cells[_FLICKER]
        parts = (moved[cells_under(box)] for box in boxes)
        return np.array([np.count_nonzero(part) > _MOVING * part.size for part in parts], bool)

    def unsettled(self, boxes: Iterable[Corners]) -> np.ndarray:
        """For each box, the share of recent time in which it differed though no subject was there."""
        parts = (self._cells[_UNSETTLED][cells_under(box)] for box in boxes)
        return np.array([part.sum() / max(part.size, 1) for part in parts])

    def absorb(self, picture: LogImage, box: Corners) -> None:
        """Take what `picture` shows in `box` to be part of the scene."""
        self.scene.paste(picture, grown(box, 4))

    def state(self) -> State:
        return {"cells": self._cells, "changed": self._changed}

    def restore(self, state: State) -> None:
        self._cells[:], self._changed = state["cells"], state["changed"]

    def _measure(self, picture: LogImage, before: np.ndarray) -> None:
        scene = self.scene
        if abs(shift := exposure(picture.level, scene.level)) > 0.02:
            scene.level += shift
        _measure_cells(
            picture.level, picture.tint, scene.level, scene.tint, before, self._cells, self.changed
        )


def _smooth_part(shift: np.ndarray, free: np.ndarray) -> np.ndarray:
    """The change of light in each cell: measured on the `free` ones, and carried on under the others."""
    sums = cv2.merge([shift * free, free])
    sums = cv2.resize(sums, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    # Gaussian, since a box filter has negative lobes, which would grow from frame to frame.
    pooled = cv2.GaussianBlur(sums, (5, 5), 0) + 0.02 * cv2.GaussianBlur(sums, (15, 15), 0)
    pooled += 2e-3 * np.array(
        cv2.mean(sums)[:2], np.float32
    )  # all that is known in the middle of a large subject
    return cv2.resize(pooled[..., 0] / (pooled[..., 1] + 1e-5), shift.shape[::-1])


@kernel
def _measure_cells(
    level: np.ndarray,
    tint: np.ndarray,
    scene: np.ndarray,
    scene_tint: np.ndarray,
    before: np.ndarray,
    cells: np.ndarray,
    changed: np.ndarray,
) -> None:
    sums, colour = np.empty((3, level.shape[1]), np.float32), np.empty(tint.shape[2], np.float32)
    for row in range(cells.shape[1]):
        for x in range(level.shape[1]):
            apart = moved = shift = np.float32(0)
            for down in range(STRIDE):
                y = np.uint64(STRIDE * row + down)  # unsigned, which spares the check for negatives
                shift += level[y, x] - scene[y, x]
                apart, moved = apart + abs(level[y, x] - scene[y, x]), moved + abs(level[y, x] - before[y, x])
            sums[0, x], sums[1, x], sums[2, x] = apart, moved, shift
        for x in range(tint.shape[2]):
            apart = np.float32(0)
            for part in range(4):
                y = np.uint64(2 * row + part % 2)
                apart += abs(tint[part // 2, y, x] - scene_tint[part // 2, y, x])
            colour[x] = apart
        for column in range(cells.shape[2]):
            for kind in range(3):
                total = np.float32(0)
                for across in range(STRIDE):
                    total += sums[kind, np.uint64(STRIDE * column + across)]
                cells[kind, row, column] = total / STRIDE**2
            tinted = (colour[np.uint64(2 * column)] + colour[np.uint64(2 * column + 1)]) * (TINT / 4)
            apart = cells[_DIFFERENCE, row, column] = max(cells[_DIFFERENCE, row, column], tinted)
            changed[row, column] = apart > CONTRAST + _FLICKER_MARGIN * cells[_FLICKER, row, column]
            gain = (
                _gradient(level, row, column) - _gradient(scene, row, column) if changed[row, column] else 0
            )
            cells[_NEW_EDGES, row, column] = gain


@kernel
def _gradient(level: np.ndarray, row: int, column: int) -> float:
    """The mean step from each pixel of a cell to the one above it and the one to its left."""
    total = 0.0
    for y in range(max(STRIDE * row, 1), STRIDE * (row + 1)):
        for x in range(max(STRIDE * column, 1), STRIDE * (column + 1)):
            total += abs(level[y, x] - level[y - 1, x]) + abs(level[y, x] - level[y, x - 1])
    return total / STRIDE**2


@kernel
def _set_rates(
    cells: np.ndarray,
    free: np.ndarray,
    edges: np.ndarray,
    seconds: float,
    quick: float,
    slow: float,
    memory: float,
    rates: np.ndarray,
) -> None:
    for row in range(free.shape[0]):
        for column in range(free.shape[1]):
            moved, usual = cells[_MOTION, row, column], cells[_FLICKER, row, column]
            calm = free[row, column] and moved < CONTRAST + _FLICKER_MARGIN * usual
            still = cells[_STILL_FOR, row, column] = (
                min(cells[_STILL_FOR, row, column] + seconds, _CALM) * calm
            )
            # What hardly differs is learned under a box too, so that an error there cannot grow.
            near = cells[_DIFFERENCE, row, column] < CONTRAST
            age = cells[_CHANGED_FOR, row, column] = (cells[_CHANGED_FOR, row, column] + seconds) * (not near)
            if calm and edges[row, column] > _NEW and age < _ARRIVAL:
                rates[row, column] = 0
            else:
                rates[row, column] = (
                    quick if still >= _CALM and usual < CONTRAST else slow if free[row, column] or near else 0
                )
            # Flicker both differs and keeps moving. It is clipped, so that one thing passing adds little.
            flicker = min(cells[_DIFFERENCE, row, column], 2 * moved, 0.04 + 3 * usual)
            cells[_FLICKER, row, column] += free[row, column] * memory * (flicker - usual)


@kernel
def _blend(
    picture: np.ndarray,
    scene: np.ndarray,
    light: np.ndarray,
    rates: np.ndarray,
    limits: np.ndarray,
    side: int,
) -> None:
    """Add each cell's `light`, and move its pixels towards the picture if they are within its limit of it."""
    wide = np.empty((3, scene.shape[1]), np.float32)
    lit, rate, limit = wide[0], wide[1], wide[2]
    for row in range(rates.shape[0]):
        for column in range(rates.shape[1]):
            for across in range(side):
                x = np.uint64(side * column + across)
                lit[x], rate[x], limit[x] = light[row, column], rates[row, column], limits[row, column]
        for down in range(side):
            seen, learned = picture[side * row + down], scene[side * row + down]
            for i in range(len(learned)):
                apart = seen[i] - learned[i] - lit[i]
                learned[i] += lit[i] + (rate[i] * apart if abs(apart) < limit[i] else np.float32(0))
