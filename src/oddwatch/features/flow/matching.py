"""Finds where small patches of one frame went in the next."""

from dataclasses import dataclass

import cv2
import numpy as np

from oddwatch.compiled import kernel
from oddwatch.features.sizes import CELL

_MARGIN = 32  # pixels of border, so that no kernel needs a bounds check
_FASTEST = 160  # pixels a second that the search round a guess allows for
_REACH = (8, 32)  # least and most half-size pixels searched either side
_GOOD = 0.12  # a residual below this needs no wider search


@dataclass
class Layers:
    """A frame, and for matching the same as float32 with a border, at full and at half size."""

    grey: np.ndarray
    full: np.ndarray
    half: np.ndarray

    @classmethod
    def of(cls, grey: np.ndarray) -> "Layers":
        bordered = cv2.copyMakeBorder(grey, _MARGIN, _MARGIN, _MARGIN, _MARGIN, cv2.BORDER_REPLICATE)
        half = cv2.resize(bordered, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        return cls(grey.copy(), bordered.astype(np.float32), half.astype(np.float32))


def match_patches(
    before: Layers, after: Layers, points: np.ndarray, guesses: np.ndarray, step: float
) -> np.ndarray:
    """For each (x, y) in `before`: its shift in x and y, the residual there, and the residual of not moving.

    A residual is the share of the patch's contrast that the match leaves unexplained, from 0 to about 1.
    It ignores brightness and contrast, so a change of light is a good match with no shift.
    """
    found = np.empty((len(points), 4), np.float32)
    reach = min(max(8 * round(_FASTEST * step / 16), _REACH[0]), _REACH[1])
    costs = np.empty(2 * reach, np.float32)
    _match_all(before.full, after.full, before.half, after.half, points, guesses, costs, found)
    return found


@kernel
def _sample(image: np.ndarray, x: float, y: float, side: int, patch: np.ndarray) -> None:
    """Interpolate the square centred on (x, y) into the flat array `patch`."""
    height, width = image.shape
    x = min(max(x + _MARGIN - (side - 1) / 2, 0.0), width - side - 1.0)
    y = min(max(y + _MARGIN - (side - 1) / 2, 0.0), height - side - 1.0)
    right, down = np.float32(x - int(x)), np.float32(y - int(y))
    one = np.uint64(1)
    for row in range(side):
        top = np.uint64(int(y) + row)  # unsigned, which spares the check for negatives
        for column in range(side):
            left = np.uint64(int(x) + column)
            upper = image[top, left] + right * (image[top, left + one] - image[top, left])
            lower = image[top + one, left] + right * (image[top + one, left + one] - image[top + one, left])
            patch[np.uint64(row * side + column)] = upper + down * (lower - upper)


@kernel
def _prepare(image: np.ndarray, x: float, y: float, template: np.ndarray, patch: np.ndarray) -> None:
    """Fill the rows of `template` with the patch and its two gradients, each less its mean."""
    wide = CELL + 2
    _sample(image, x, y, wide, patch)
    for row in range(CELL):
        for column in range(CELL):
            at, to = (row + 1) * wide + column + 1, row * CELL + column
            template[0, to] = patch[at]
            template[1, to] = (patch[at + 1] - patch[at - 1]) * np.float32(0.5)
            template[2, to] = (patch[at + wide] - patch[at - wide]) * np.float32(0.5)
    for part in range(3):
        total = np.float32(0)
        for i in range(CELL * CELL):
            total += template[part, i]
        for i in range(CELL * CELL):
            template[part, i] -= total / np.float32(CELL * CELL)


@kernel
def _descend(
    image: np.ndarray, x: float, y: float, steps: np.int64, template: np.ndarray, patch: np.ndarray
) -> tuple[float, float, float]:
    """Lucas-Kanade from (x, y): the place reached and its residual."""
    xx = xy = yy = tt = tx = ty = np.float32(0)
    for i in range(CELL * CELL):
        t, gx, gy = template[0, i], template[1, i], template[2, i]
        xx, xy, yy, tt, tx, ty = (
            xx + gx * gx,
            xy + gx * gy,
            yy + gy * gy,
            tt + t * t,
            tx + t * gx,
            ty + t * gy,
        )
    damping = 0.03 * (xx + yy) + 30.0  # keeps a patch on a plain edge from sliding along it
    a, c = xx + damping, yy + damping
    determinant = a * c - xy * xy
    residual = 1.0
    for _ in range(steps):
        _sample(image, x, y, CELL, patch)
        total = squares = pt = px = py = np.float32(0)
        for i in range(CELL * CELL):
            p = patch[i] - patch[0]
            total, squares = total + p, squares + p * p
            pt, px, py = pt + p * template[0, i], px + p * template[1, i], py + p * template[2, i]
        pp = max(np.float64(squares - total * total / (CELL * CELL)), np.float64(0))
        gain = min(max(np.sqrt((tt + 100.0) / (pp + 100.0)), 0.7), 1.4)
        residual = (tt - 2 * gain * pt + gain * gain * pp) / (tt + gain * gain * pp + 200.0)
        ex, ey = gain * px - tx, gain * py - ty
        dx, dy = (c * ex - xy * ey) / determinant, (a * ey - xy * ex) / determinant
        x, y = x - dx, y - dy
        if dx * dx + dy * dy < 0.002:
            break
    return x, y, residual


@kernel
def _search(
    before: np.ndarray, after: np.ndarray, x: float, y: float, to_x: float, to_y: float, costs: np.ndarray
) -> tuple[float, float]:
    """The best whole shift at half size near (to_x, to_y). A pyramid would lose what is small and fast."""
    side, span, reach = 6, len(costs), len(costs) // 2
    height, width = before.shape
    x0, y0 = int((x + _MARGIN) / 2) - 2, int((y + _MARGIN) / 2) - 2
    x1 = min(max(x0 + round((to_x - x) / 2) - reach, 0), width - span - side)
    y1 = min(max(y0 + round((to_y - y) / 2) - reach, 0), height - span - side)
    best, best_x, best_y = np.inf, 0, 0
    for down in range(span):
        for across in range(span):
            costs[across] = 0
        for row in range(side):
            source, target = np.uint64(y0 + row), np.uint64(y1 + down + row)
            for across in range(span):
                cost = np.float32(0)
                for column in range(side):
                    old = before[source, np.uint64(x0 + column)]
                    cost += abs(old - after[target, np.uint64(x1 + across + column)])
                costs[across] += cost
        for across in range(span):
            cost = costs[across] + 2.0 * (abs(across - reach) + abs(down - reach))  # ties go to the guess
            if cost < best:
                best, best_x, best_y = cost, across, down
    return x + 2.0 * (x1 + best_x - x0), y + 2.0 * (y1 + best_y - y0)


@kernel
def _match_all(
    before: np.ndarray,
    after: np.ndarray,
    half_before: np.ndarray,
    half_after: np.ndarray,
    points: np.ndarray,
    guesses: np.ndarray,
    costs: np.ndarray,
    found: np.ndarray,
) -> None:
    template = np.empty((3, CELL * CELL), np.float32)
    patch = np.empty((CELL + 2) ** 2, np.float32)
    for i in range(len(points)):
        x = min(max(np.float64(points[i, 0]), 0.0), before.shape[1] - 2.0 * _MARGIN)
        y = min(max(np.float64(points[i, 1]), 0.0), before.shape[0] - 2.0 * _MARGIN)
        guess_x, guess_y = x + guesses[i, 0], y + guesses[i, 1]
        _prepare(before, x, y, template, patch)
        still = _descend(after, x, y, np.int64(1), template, patch)[2]
        to_x, to_y, residual = _descend(after, guess_x, guess_y, np.int64(5), template, patch)
        if residual > _GOOD:
            far_x, far_y = _search(half_before, half_after, x, y, guess_x, guess_y, costs)
            if abs(far_x - to_x) + abs(far_y - to_y) > 1.5:
                far_x, far_y, far_residual = _descend(after, far_x, far_y, np.int64(4), template, patch)
                if far_residual < 0.7 * residual:
                    to_x, to_y, residual = far_x, far_y, far_residual
        found[i, 0], found[i, 1], found[i, 2], found[i, 3] = to_x - x, to_y - y, residual, still
