"""What a subject detector gives."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from oddwatch.errors import OddwatchError

CATEGORIES = ("person", "animal", "vehicle", "thing")
PERSON, ANIMAL, VEHICLE, THING = range(len(CATEGORIES))
RECOGNISABLE = 40
"""Pixels. Anything smaller that never moves is scenery, whatever its category is said to be."""


@dataclass
class Detections:
    """The subjects of one picture, as parallel arrays.

    Args:
        boxes: (n, 4): left, top, right and bottom, in the picture's pixels.
        scores: (n,): from 0 to 1. A box of 0.4 or more can start a track, and a weaker one continue it.
        categories: (n, 4): the chance of each of `CATEGORIES`. Even, if not given.
        lying: (n,): the chance that a person is lying down. Even, if not given.
    """

    boxes: np.ndarray
    scores: np.ndarray
    categories: np.ndarray = None  # type: ignore[assignment]
    lying: np.ndarray = None  # type: ignore[assignment]

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: np.ndarray) -> "Detections":
        return Detections(*(column[rows] for column in vars(self).values()))

    def checked(self) -> "Detections":
        """As float32 arrays with nothing left out. Raises OddwatchError if the tracker could not use them."""
        count = len(self.scores)
        categories = np.full((count, len(CATEGORIES)), 0.25) if self.categories is None else self.categories
        columns = (
            self.boxes,
            self.scores,
            categories,
            np.full(count, 0.5) if self.lying is None else self.lying,
        )
        try:
            shapes = ((count, 4), (count,), (count, len(CATEGORIES)), (count,))
            arrays = [
                np.array(c, np.float32).reshape(shape) for c, shape in zip(columns, shapes, strict=True)
            ]
        except ValueError:
            raise OddwatchError(
                f"the subject detector's arrays must each have {count} rows, one a score"
            ) from None
        if (
            not all(np.isfinite(array).all() for array in arrays)
            or (arrays[0][:, 2:] <= arrays[0][:, :2]).any()
        ):
            raise OddwatchError(
                "the subject detector must give finite values, and boxes as left, top, right, bottom"
            )
        return Detections(*arrays)


NOTHING = Detections(np.zeros((0, 4)), np.zeros(0)).checked()


class SubjectDetector(Protocol):
    """A user's own detector, in place of the built-in network."""

    def __call__(self, picture: np.ndarray, background: np.ndarray) -> Detections:
        """The subjects in `picture`. `background` is the empty scene. Both are RGB, of about 320x216."""
        ...
