"""What the dictionary codes: a second or so of a track, as named values with their tolerances."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from oddwatch.model.dictionary import Pieces

VALUES = {
    "x": "place",
    "y": "place",
    "heading_x": "direction",
    "heading_y": "direction",
    "speed": "fast",
    "height": "shape",
    "width": "shape",
    "stay": "lingering",
    "age": "lingering",
    "turning": "turning",
}
"""Each value of a descriptor, and the cue that it is reported as."""


@dataclass(frozen=True)
class Tolerances:
    """The difference in each value that is, by itself, just unusual."""

    place: float = 0.025
    """Picture heights between foot points, for the jitter of a box..."""
    across: float = 0.55
    """...plus this many of the subject's heights across the picture..."""
    along: float = 0.2
    """...and this many down it, where the ground is foreshortened."""
    heading: float = 0.9
    """Between unit vectors: about 55 degrees."""
    faster: float = 0.5
    """In log speed. Slower is never odd; stopping is a stay."""
    taller: float = 0.5
    """In log height."""
    shorter: float = 1.3
    """In log height. A box often holds only part of a subject."""
    wider: float = 0.9
    """In log width, which a stride or a companion doubles."""
    stay: float = 0.62
    """In log seconds: nearly twice as long."""
    age: float = 0.8
    """In log seconds in view."""
    turning: float = 0.37
    """Turning back is 1."""
    walking: float = 0.35
    """Own sizes a second from which a subject has a full heading."""


_BRIEF_STAY, _BRIEF_VISIT = 4.0, 20.0  # seconds added before the logarithm, so that brief times are alike
_SLOW = 0.25  # own sizes a second, added likewise


def describe(points: np.ndarray, features: Mapping[str, np.ndarray], tolerances: Tolerances) -> Pieces:
    """The descriptors of `POINT` rows, followed by the user's `features`. What is unsure has less weight."""
    t = tolerances
    x, y = points["foot"].T
    vx, vy = points["velocity"].T
    width, height = np.maximum(points["width"], 1e-3), np.maximum(points["height"], 1e-3)
    size, speed = np.maximum(width, height), np.hypot(vx, vy)
    going = np.minimum(speed / (t.walking * size), 1)
    whole, single = points["whole"], ~points["grouped"]
    # Someone whose feet are below the picture is only passing under the camera.
    manner = going * np.where(points["footed"], 1, 0.65) / t.heading
    heading = going / np.maximum(speed, 1e-6)
    across = 1 / (t.place + t.across * size)
    along = np.where(whole, 1, 0.6) / (t.place + t.along * size)
    columns = [
        # value, weight above, weight below
        (x, across, across),
        (y, along, along * np.where(whole, 1, 0.6)),
        (vx * heading, manner, manner),
        (vy * heading, manner, manner),
        (np.log(speed + _SLOW * size), 1 / t.faster, 0),
        (np.log(height), whole / t.taller, whole / t.shorter),
        (np.log(width), whole / t.wider, 0),
        (np.log(_BRIEF_STAY + points["stay"]), (1 - going**2) / t.stay, 0),
        (np.log(_BRIEF_VISIT + points["age"]), single / t.age, 0),
        (points["turning"], 1 / t.turning, 0),
        *((column, 1, 1) for values in features.values() for column in values.T),
    ]
    table = np.empty((3, len(points), len(columns)), np.float32)
    for index, column in enumerate(columns):
        table[0, :, index], table[1, :, index], table[2, :, index] = column
    return Pieces(table[0], table[1], table[2], points["clock"].copy())


def plain_values(descriptor: np.ndarray) -> dict[str, float]:
    """One descriptor by name, in picture heights and seconds."""
    named = dict(zip(VALUES, descriptor.tolist(), strict=False))
    for name in ("speed", "height", "width", "stay", "age"):
        named[name] = float(np.exp(named[name]))
    size = max(named["height"], named["width"])
    if np.isnan(size):  # as in a converted model; a walker goes about his own height in a second
        size = named["speed"] / (1 + _SLOW)
    named["speed"] = max(named["speed"] - _SLOW * size, 0)
    named["stay"], named["age"] = max(named["stay"] - _BRIEF_STAY, 0), max(named["age"] - _BRIEF_VISIT, 0)
    return named
