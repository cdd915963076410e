"""Whether two sets of footage show the same view, by where their edges are, which light changes little."""

import itertools
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.video.reading import Reader

_SIZE = (96, 72)
_LEAST_CONTRAST = 2.0  # grey levels; a picture with less is dark or covered, and could be any view
_SAME_VIEW, _SAME_VIEW_RELIT = 0.25, 0.1  # correlation; that of unrelated views is mostly under 0.1
_OTHER_LIGHT = 2.0  # times as bright
_LEAST_COLOUR = 2.0  # levels; under infrared light a camera sees none


@dataclass(frozen=True)
class View:
    edges: np.ndarray
    """A unit vector."""
    brightness: float
    in_colour: bool

    def resembles(self, other: "View") -> bool:
        darker, brighter = sorted([self.brightness, other.brightness])
        relit = self.in_colour != other.in_colour or brighter > _OTHER_LIGHT * darker
        return float(self.edges @ other.edges) > (_SAME_VIEW_RELIT if relit else _SAME_VIEW)


def first_view(path: Path, track: int | None = None) -> View | None:
    """What the first picture shows. None if it cannot be read or shows nothing."""
    with suppress(OddwatchError), Reader(path, track=track) as reader:
        frame = reader.first_frame()
        if frame and (grey := frame.grey(*_SIZE)).std() > _LEAST_CONTRAST:
            # Captions and clocks along the top and bottom are the same on all of a recorder's channels.
            edges = _edges(grey[_SIZE[1] // 9 : -_SIZE[1] // 9])
            return View(edges, float(grey.mean()), frame.rgb(*_SIZE).std(axis=2).mean() > _LEAST_COLOUR)
    return None


def views_differ(first: list[View], second: list[View]) -> bool:
    """True if there are views on both sides and no two of them are alike."""
    return bool(first and second) and not any(a.resembles(b) for a, b in itertools.product(first, second))


def _edges(grey: np.ndarray) -> np.ndarray:
    """Gradients with their angle doubled, so that an edge stays the same if its sides swap at night."""
    smooth = cv2.GaussianBlur(np.log(grey.astype(np.float32) + 8), (0, 0), 1)
    gradient = cv2.Sobel(smooth, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(smooth, cv2.CV_32F, 0, 1)
    strength = np.abs(gradient)
    doubled = gradient**2 / (strength**2 + strength.mean() ** 2 + 1e-9)
    doubled -= doubled.mean()
    vector = np.concatenate([doubled.real.ravel(), doubled.imag.ravel()])
    return vector / (np.linalg.norm(vector) + 1e-9)
