"""How each subject looks, roughly: enough to tell apart two who cross."""

import numpy as np

from oddwatch.compiled import kernel
from oddwatch.features.detect.planes import LogImage

VALUES = 6


def appearances(picture: LogImage, boxes: np.ndarray) -> np.ndarray:
    """(boxes, `VALUES`): brightness and tint of the upper and lower body. Unlike looks are 1 apart."""
    looks = np.zeros((len(boxes), VALUES), np.float32)
    if len(boxes):
        light = float(picture.level[::16, ::16].mean())
        _sample(picture.level, picture.tint, light, np.ascontiguousarray(boxes), looks)
    return looks


@kernel
def _sample(level: np.ndarray, tint: np.ndarray, light: float, boxes: np.ndarray, looks: np.ndarray) -> None:
    """From a grid of points down the middle of each box, which are seldom on the ground behind it."""
    for i in range(len(boxes)):
        left, top, right, bottom = boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3]
        for row in range(12):
            y = min(max(int(top + (0.15 + 0.06 * row) * (bottom - top)), 0), level.shape[0] - 1)
            for column in range(4):
                x = min(max(int(left + (0.35 + 0.1 * column) * (right - left)), 0), level.shape[1] - 1)
                half = 3 * (row // 6)
                looks[i, half] += (level[y, x] - light) / 24 / 0.4
                looks[i, half + 1] += tint[0, y // 2, x // 2] / 24 / 0.12
                looks[i, half + 2] += tint[1, y // 2, x // 2] / 24 / 0.12
