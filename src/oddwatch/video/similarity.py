"""Whether two sets of footage show the same view, by where their edges are, which light changes little."""

import itertools
from dataclasses import dataclass

import cv2
import numpy as np

VIEW_SIZE = (96, 72)
_LEAST_CONTRAST = 2.0  # grey levels; a picture with less is dark or covered, and could be any view
_SAME_VIEW, _SAME_VIEW_RELIT = 0.25, 0.1  # correlation; that of unrelated views is mostly under 0.1
_OTHER_LIGHT = 2.0  # times as bright


@dataclass(frozen=True)
class View:
    edges: np.ndarray
    """A unit vector."""
    brightness: float
    in_colour: bool | None
    """None if that is not known."""

    def resembles(self, other: "View", same_light: bool = False) -> bool:
        darker, brighter = sorted([self.brightness, other.brightness])
        relit = {self.in_colour, other.in_colour} == {True, False} or brighter > _OTHER_LIGHT * darker
        return float(self.edges @ other.edges) > (
            _SAME_VIEW_RELIT if relit and not same_light else _SAME_VIEW
        )


def view_of(grey: np.ndarray, in_colour: bool | None = None) -> View | None:
    """What a grey picture shows. None if it shows nothing."""
    grey = cv2.resize(grey, VIEW_SIZE, interpolation=cv2.INTER_AREA)
    if grey.std() <= _LEAST_CONTRAST:
        return None
    # Captions and clocks along the top and bottom are the same on all of a recorder's channels.
    return View(_edges(grey[VIEW_SIZE[1] // 9 : -VIEW_SIZE[1] // 9]), float(grey.mean()), in_colour)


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
