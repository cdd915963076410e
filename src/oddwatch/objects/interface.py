"""What an object detector must do, whether it is the built-in one or the user's own."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class FoundObject:
    """One thing that a detector saw in a picture."""

    name: str
    confidence: float
    """From 0 to 1."""
    box: tuple[float, float, float, float]
    """x, y, width and height, in the pixels of that picture."""


class ObjectDetector(Protocol):
    """Any callable that finds things in a picture.

    It is called from one thread at a time, unless it has an attribute `thread_safe` that is true.
    """

    def __call__(self, picture: "np.ndarray", /) -> Iterable[FoundObject]:
        """`picture` is a square crop round a subject: uint8 RGB, of shape (side, side, 3)."""
