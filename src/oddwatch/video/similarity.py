"""Whether two sets of footage show the same view, by where their edges are, which light changes little."""

import itertools
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.video.reading import Reader

_SIZE = (96, 72)
_LEAST_CONTRAST = 2.0  # grey levels; a picture with less is dark or covered, and could be any view
_SAME_VIEW = 0.3  # correlation


def edge_map(path: Path, track: int | None = None) -> np.ndarray | None:
    """The first picture's edges, as a unit vector. None if it cannot be read or shows nothing."""
    with suppress(OddwatchError), Reader(path, track=track) as reader:
        frame = reader.first_frame()
        if frame and (grey := frame.grey(*_SIZE)).std() > _LEAST_CONTRAST:
            # Captions and clocks along the top and bottom are the same on all of a recorder's channels.
            return _edges(grey[_SIZE[1] // 9 : -_SIZE[1] // 9])
    return None


def views_differ(first: list[np.ndarray], second: list[np.ndarray]) -> bool:
    """True if there are edge maps on both sides and no pair of them is alike."""
    return max((float(a @ b) for a, b in itertools.product(first, second)), default=1) < _SAME_VIEW


def _edges(grey: np.ndarray) -> np.ndarray:
    """Gradients with their angle doubled, so that an edge stays the same if its sides swap at night."""
    smooth = cv2.GaussianBlur(np.log(grey.astype(np.float32) + 8), (0, 0), 1)
    gradient = cv2.Sobel(smooth, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(smooth, cv2.CV_32F, 0, 1)
    strength = np.abs(gradient)
    doubled = gradient**2 / (strength**2 + strength.mean() ** 2 + 1e-9)
    doubled -= doubled.mean()
    vector = np.concatenate([doubled.real.ravel(), doubled.imag.ravel()])
    return vector / (np.linalg.norm(vector) + 1e-9)
