"""The built-in subject detector: a small network that compares a picture with its background.

It has a fine head for small subjects and a coarse one for large. For each cell, a head gives the logit that a
subject's centre is there, the distances to the four sides of its box, the logits of `CATEGORIES`, and the
logit of lying down. `training/` makes the weights, and docs/detector.md is their card.
"""

import math
import threading
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from oddwatch.compiled import kernel
from oddwatch.features.detect.detections import NOTHING, Detections
from oddwatch.features.detect.planes import LogImage, Window, input_planes

WEIGHTS = Path(__file__).with_name("subjects.onnx")
OUTPUTS = 10
STRIDES = (4, 16)
"""Pixels to a cell of each head."""
UNITS = (8.0, 40.0)
"""Pixels in which each head gives distances."""
TILE = 32
"""The sides of a window must be multiples of this."""

_LEAST_SCORE = 0.18
_SAME = 0.5  # intersection over union from which two boxes are one subject
_PART = 0.72  # share of a box that lies in a surer one, from which it may be a part of that subject
_SHORT = 5e-4  # a side that is n pixels from the centre is given too near by about n² times this
_MOST = 200  # boxes in a window
_threads = threading.local()  # a network keeps its input, so threads cannot share one


def detect(
    picture: LogImage,
    background: LogImage,
    before: np.ndarray,
    windows: Iterable[Window],
    model: cv2.dnn.Net | None = None,
) -> Detections:
    """The subjects in `windows`, which must not overlap.

    `model` stands in for the packaged weights. The other arguments are as for `input_planes`.
    """
    found = [
        _detect_in(model or _packaged(), input_planes(picture, background, before, window), window)
        for window in windows
    ]
    if not found:
        return NOTHING
    rows = np.concatenate(found)
    rows = rows[(-rows[:, 4]).argsort(kind="stable")]
    rows = rows[_suppress(rows, *picture.level.shape)]
    return Detections(rows[:, :4], rows[:, 4], rows[:, 5:9], rows[:, 9])


def whole(image: LogImage) -> Window:
    height, width = image.level.shape
    return 0, 0, math.ceil(width / TILE) * TILE, math.ceil(height / TILE) * TILE


def _packaged() -> cv2.dnn.Net:
    if not hasattr(_threads, "model"):
        _threads.model = cv2.dnn.readNetFromONNX(np.fromfile(WEIGHTS, np.uint8))
    return _threads.model


def _detect_in(model: cv2.dnn.Net, planes: np.ndarray, window: Window) -> np.ndarray:
    model.setInput(planes[None])
    rows, count = np.zeros((_MOST, OUTPUTS), np.float32), 0
    for maps, stride, unit in zip(model.forward(["fine", "coarse"]), STRIDES, UNITS, strict=True):
        count += _decode(maps[0], stride, unit, window[0], window[1], rows[count:])
    return rows[:count]


@kernel
def _decode(maps: np.ndarray, stride: int, unit: float, left: int, top: int, rows: np.ndarray) -> int:
    """Fill a row of box, score, categories and lying for each peak of the heat, and count them.

    The cells round a peak vote on its values, which steadies them.
    """
    heat, least, count = maps[0], math.log(_LEAST_SCORE / (1 - _LEAST_SCORE)), 0
    for y in range(heat.shape[0]):
        for x in range(heat.shape[1]):
            if heat[y, x] < least or count == len(rows):
                continue
            row, total, peak = rows[count], 0.0, True
            for column in range(OUTPUTS):
                row[column] = 0
            for v in range(max(y - 1, 0), min(y + 2, heat.shape[0])):
                for u in range(max(x - 1, 0), min(x + 2, heat.shape[1])):
                    peak &= heat[v, u] <= heat[y, x]
                    weight = (1 + math.exp(-heat[v, u])) ** -4
                    total += weight
                    for side in range(4):
                        centre = top + (v + 0.5) * stride if side % 2 else left + (u + 0.5) * stride
                        reach = unit * maps[1 + side, v, u]
                        reach *= 1 + reach * _SHORT
                        row[side] += weight * (centre + reach if side > 1 else centre - reach)
                    for column in range(5, OUTPUTS):
                        row[column] += weight * maps[column, v, u]
            if peak:
                odds = 0.0
                for column in range(OUTPUTS):
                    row[column] /= total
                for column in range(5, 9):
                    row[column] = math.exp(min(row[column], 30))
                    odds += row[column]
                for column in range(5, 9):
                    row[column] /= odds
                row[4], row[9] = 1 / (1 + math.exp(-heat[y, x])), 1 / (1 + math.exp(-row[9]))
                count += 1
    return count


@kernel
def _suppress(rows: np.ndarray, height: int, width: int) -> np.ndarray:
    """Clip boxes to the picture, and say which to keep. They come surest first."""
    kept = np.zeros(len(rows), np.bool_)
    for i in range(len(rows)):
        a = rows[i]
        a[0], a[1], a[2], a[3] = max(a[0], 0), max(a[1], 0), min(a[2], width), min(a[3], height)
        kept[i] = a[2] - a[0] > 1 and a[3] - a[1] > 1
        for j in range(i):
            b = rows[j]
            if kept[i] and kept[j]:
                shared = max(min(a[2], b[2]) - max(a[0], b[0]), 0) * max(min(a[3], b[3]) - max(a[1], b[1]), 0)
                own, other = (a[2] - a[0]) * (a[3] - a[1]), (b[2] - b[0]) * (b[3] - b[1])
                part = shared > _PART * min(own, other) and (a[4] < 0.8 * b[4] or 3 * own < other)
                kept[i] = not part and shared < _SAME * (own + other - shared)
    return kept
