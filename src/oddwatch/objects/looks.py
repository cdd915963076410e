"""One look at a subject: a crop round its box, and which of the things found in it is the subject."""

import math
import threading
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from typing import Protocol

import cv2
import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.events.classes import RIDDEN
from oddwatch.events.results import Box
from oddwatch.objects.interface import FoundObject, ObjectDetector

_SIDE = 256  # pixels of a crop
_CONTEXTS = (2.0, 1.5)  # a crop's side in the subject's longer sides; looks take turns, so that they differ
_SMALLEST = 8  # pixels of a subject's longer side; anything found in less is invented
_PADDING = (114, 114, 114)
_LEAST_OVERLAP = 0.2  # intersection over union; low, since a subject's box may hold its shadow
_LEAST_CONFIDENCE = 0.6
_SURE = 0.95
_UPRIGHT, _LYING = 1.3, 1.5  # a person's width over height; bending over comes to about 1.1

_Rectangle = tuple[float, float, float, float]


class ColourPicture(Protocol):
    size: tuple[int, int]

    def rgb(self, width: int | None = None, height: int | None = None) -> np.ndarray: ...


Picture = ColourPicture | np.ndarray
"""A decoded frame, or a uint8 array that is grey or RGB."""


class Looker:
    """Asks an object detector about subjects. It may be shared by threads."""

    def __init__(self, detector: ObjectDetector) -> None:
        self._detector = detector
        self._turn = nullcontext() if getattr(detector, "thread_safe", False) else threading.Lock()

    def identify(self, picture: Picture, box: Box, number: int = 0) -> FoundObject | None:
        """What is in `box`, if anything is found there. `number` counts the looks at this subject."""
        if max(box[2:]) < _SMALLEST:
            return None
        crop, subject = _crop(picture, box, _CONTEXTS[number % len(_CONTEXTS)])
        found = self._find(crop, subject)
        best = max(found, key=lambda x: x.confidence * math.sqrt(_overlap(x.box, subject)), default=None)
        if best and best.name == "person":
            return next((thing for thing in found if _is_ridden(thing, best)), best)
        return best

    def is_lying(self, picture: Picture, box: Box) -> bool | None:
        """Whether the person in `box` lies down; None if that cannot be told.

        Detectors have seen few people on the ground, so an unsure look is repeated with the crop turned.
        """
        people: list[tuple[float, float]] = []
        for context in _CONTEXTS:
            crop, (x, y, width, height) = _crop(picture, box, context)
            for turns in (0, 1, 3):
                subject = (y, x, height, width) if turns else (x, y, width, height)  # it is centred
                for thing in self._find(np.ascontiguousarray(np.rot90(crop, turns)), subject):
                    if thing.name == "person":
                        people.append(
                            (thing.confidence, (thing.box[2] / thing.box[3]) ** (-1 if turns else 1))
                        )
                confidence, flatness = max(people, default=(0, 0))
                if confidence >= _SURE:
                    return flatness >= _LYING or (None if flatness > _UPRIGHT or turns else False)
            if people:
                break
        return True if flatness >= _LYING else None

    def _find(self, crop: np.ndarray, subject: _Rectangle) -> list[FoundObject]:
        """The things that could be the subject, the surest first."""
        with self._turn:
            found = _checked(self._detector(crop))
        likely = (x for x in found if x.confidence >= _LEAST_CONFIDENCE and min(x.box[2:]) > 0)
        placed = (thing for thing in likely if _overlap(thing.box, subject) >= _LEAST_OVERLAP)
        return sorted(placed, key=lambda thing: -thing.confidence)


def is_whole(box: Box, size: tuple[int, int]) -> bool:
    """Whether a box is clear of the picture's sides, where whoever comes or goes is cut off."""
    return box[0] > 0.01 * size[0] and box[0] + box[2] < 0.99 * size[0]


def has_moved(box: Box, since: Box) -> bool:
    """Whether any edge has shifted by more than a still subject's box wavers."""
    edges = [(x, y, x + width, y + height) for x, y, width, height in (box, since)]
    return max(abs(a - b) for a, b in zip(*edges, strict=True)) > 0.15 * max(since[2:])


def may_be_lying(box: Box) -> bool:
    """Someone who lies towards the camera has a box that is about square."""
    return box[2] >= 0.9 * box[3]


def _checked(found: Iterable[FoundObject]) -> list[FoundObject]:
    things = list(found) if isinstance(found, Iterable) else [found]
    if not all(isinstance(thing, FoundObject) and thing.name.strip() for thing in things):
        raise OddwatchError(
            "an object detector must return a list of oddwatch.objects.FoundObject, with names"
        )
    return [replace(x, name=x.name.strip().casefold(), confidence=float(x.confidence)) for x in things]


def _crop(picture: Picture, box: Box, context: float) -> tuple[np.ndarray, _Rectangle]:
    """A square with the subject at its centre, and the subject's box in it.

    It is padded and not shifted at the picture's edge: in so small a picture, DETR's boxes are true only near
    the middle.
    """
    x, y, width, height = box
    zoom = _SIDE / (context * max(width, height))
    size = picture.shape[1::-1] if isinstance(picture, np.ndarray) else picture.size
    shrunk = [max(1, round(side * min(zoom, 1))) for side in size]
    if isinstance(picture, np.ndarray):
        pixels = cv2.resize(picture, shrunk, interpolation=cv2.INTER_AREA)
        pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels[..., :3]
    else:
        pixels = picture.rgb(*shrunk)
    left, top = (_SIDE - width * zoom) / 2, (_SIDE - height * zoom) / 2
    scale = max(zoom, 1)
    # Whole pixels, so that a shrunk picture is copied and not blurred.
    matrix = np.array([[scale, 0, round(left - x * zoom)], [0, scale, round(top - y * zoom)]], float)
    crop = cv2.warpAffine(pixels, matrix, (_SIDE, _SIDE), flags=cv2.INTER_CUBIC, borderValue=_PADDING)
    return crop, (left, top, width * zoom, height * zoom)


def _overlap(a: _Rectangle, b: _Rectangle) -> float:
    width, height = (max(0, min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i])) for i in (0, 1))
    return width * height / (a[2] * a[3] + b[2] * b[3] - width * height)


def _is_ridden(thing: FoundObject, person: FoundObject) -> bool:
    """Whether it is a cycle under the person's middle."""
    x, y, width, height = person.box
    under = thing.box[0] < x + width / 2 < thing.box[0] + thing.box[2]
    return thing.name in RIDDEN and under and thing.box[1] + thing.box[3] > y + 0.8 * height
