"""Tells, for next to no cost, that a picture has not changed, so that an empty scene needs no other work."""

import cv2
import numpy as np

_NOISE = 4  # grey levels by which the mean of 16 pixels may differ


def thumbnail(grey: np.ndarray) -> np.ndarray:
    """A quarter as wide and high."""
    for _ in range(2):  # OpenCV averages far faster by two than by four
        grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return grey


def has_changed(small: np.ndarray, reference: np.ndarray | None) -> bool:
    """Compare a thumbnail with the last one that was worked on, so that slow change adds up."""
    return reference is None or cv2.norm(small, reference, cv2.NORM_INF) > _NOISE
