"""One training example while it is being composed."""

from dataclasses import dataclass, field

import cv2
import numpy as np

PICTURE, BEFORE, BACKGROUND = range(3)
"""The places in `Example.images`."""


@dataclass
class Target:
    box: np.ndarray
    """Left, top, right and bottom, in pixels."""
    kind: int
    lying: float
    """1, 0, or NaN where it is not known."""
    sure: bool = True
    """If false, the network is neither rewarded nor punished for finding it."""


@dataclass
class Example:
    images: list[np.ndarray]
    """uint8 RGB: the picture, the one just before, and the background."""
    targets: list[Target] = field(default_factory=list)
    unknown: np.ndarray | None = None
    """uint8, for each pixel: whether an unlabelled subject may be there."""

    @property
    def size(self) -> tuple[int, int]:
        return self.images[PICTURE].shape[1], self.images[PICTURE].shape[0]


def log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** random.random()


def random_view(
    random: np.random.Generator,
    picture: np.ndarray,
    size: tuple[int, int],
    zoom: float,
    around: np.ndarray | None = None,
) -> np.ndarray:
    """The affine map from `picture` to a window of `size` in it, perhaps mirrored, and holding `around`."""
    whole, window = np.array(picture.shape[1::-1]), np.array(size)
    scale = zoom * np.exp(random.normal(0, 0.06, 2))
    scale *= max((window / (whole * scale)).max(), 1)
    room = whole * scale - window
    corner = random.random(2) * (room if around is None else -window) + (
        0 if around is None else around * scale
    )
    corner = np.clip(corner, 0, room)
    view = np.array([[scale[0], 0, -corner[0]], [0, scale[1], -corner[1]]])
    if random.random() < 0.5:
        view[0] = (-scale[0], 0, size[0] - 1 + corner[0])
    return view


def viewed(picture: np.ndarray, view: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    if view[1, 1] < 0.55:  # or it would alias
        picture, view = (
            cv2.resize(picture, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
            view * (2, 2, 1),
        )
    return cv2.warpAffine(picture, view, size, borderMode=cv2.BORDER_REFLECT)


def differs(a: np.ndarray, b: np.ndarray, levels: float) -> np.ndarray:
    """uint8: 1 where two RGB images are more than `levels` apart."""
    return (cv2.cvtColor(cv2.absdiff(a, b), cv2.COLOR_RGB2GRAY) > levels).view(np.uint8)
