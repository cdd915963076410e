"""How the whole picture moved between two frames: shake, a pan, a zoom."""

import cv2
import numpy as np

from oddwatch.features.flow.matching import Layers, match_patches

STILL = np.eye(2, 3, dtype=np.float32)

_BLOCKS = (5, 7)  # one landmark in each, so that they cover the picture
_AGREEMENT = 0.6  # pixels
_PRECISION = 0.1  # pixels by which even a good match is out


def find_landmarks(grey: np.ndarray) -> np.ndarray:
    """The best corner of each block of the picture that has one, as (x, y)."""
    strength = cv2.cornerMinEigenVal(cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 3)
    strength = strength[3:-3, 3:-3]
    rows, columns = _BLOCKS
    height, width = strength.shape[0] // rows, strength.shape[1] // columns
    grid = strength[: rows * height, : columns * width].reshape(rows, height, columns, width)
    blocks = grid.transpose(0, 2, 1, 3).reshape(rows * columns, -1)
    block, best = np.arange(len(blocks)), blocks.argmax(axis=1)
    corners = np.stack([block % columns * width + best % width, block // columns * height + best // width], 1)
    return (2 * (corners + 3) + 0.5).astype(np.float32)[blocks.max(axis=1) > 3e-5]


def move(points: np.ndarray, motion: np.ndarray) -> np.ndarray:
    return points @ motion[:, :2].T + motion[:, 2]


def then(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """One motion followed by another."""
    return second @ np.vstack([first, np.array([0, 0, 1], np.float32)])


def camera_motion(
    before: Layers, after: Layers, landmarks: np.ndarray, last: np.ndarray, step: float
) -> tuple[np.ndarray, float]:
    """The (2, 3) map from `before` to `after`, and the pixels by which still things may disobey it.

    The map is `STILL` itself if a fair part of the picture stayed put, whatever water or trees did.
    """
    found = match_patches(before, after, landmarks, move(landmarks, last) - landmarks, step)
    matched = found[:, 2] < 0.25
    start, shifts = landmarks[matched], found[matched, :2]
    distances = np.hypot(*shifts.T)
    if len(start) < 10 or np.count_nonzero(distances < 0.15) >= 0.25 * len(start):
        return STILL, 0.0
    motion, agreed = cv2.estimateAffinePartial2D(
        start, start + shifts, ransacReprojThreshold=_AGREEMENT, maxIters=100
    )
    if motion is None:
        return STILL, 0.0
    # Near and far things move differently under a carried camera, and no one map fits both.
    # Only the best-fitting third of the landmarks tells how badly: the rest may be on people.
    errors = np.sort(np.hypot(*(move(start, motion) - start - shifts).T))
    residual = max(float(errors[int(0.35 * len(errors))]) - _PRECISION, 0)
    slack = 2 * residual + 0.05 * float(np.sort(distances)[len(distances) // 4])
    if np.count_nonzero(distances < _AGREEMENT) > agreed.sum():
        return STILL, 0.0
    return motion.astype(np.float32), slack
