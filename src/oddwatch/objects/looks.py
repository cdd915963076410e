"""One look at a subject: a crop round its box, and which of the things found in it is the subject."""

import math
import threading
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Protocol

import cv2
import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.events.classes import GROUPS, RIDDEN
from oddwatch.events.results import Box
from oddwatch.objects.interface import FoundObject, ObjectDetector

_SIDE = 256  # pixels of a crop
_CONTEXTS = (2.0, 1.5)  # a crop's side in the subject's longer sides; looks take turns, so that they differ
_SMALLEST = 8  # pixels of a subject's longer side; anything found in less is invented
_LARGE_ANIMALS = set(GROUPS["animal"]) - {"bird", "cat", "dog"}
_SMALLEST_LARGE_ANIMAL = 96  # pixels; in fewer, any outline with four legs passes for a cow or a sheep
_PADDING = (114, 114, 114)
_LEAST_OVERLAP = 0.2  # intersection over union
_COVERS = 0.6  # of a box's area
_FILLS = 0.8  # of a crop's area; a find so large is a guess at something that is cut off
_LEAST_CONFIDENCE = 0.6
_FAIRLY_SURE, _SURE = 0.9, 0.95
_UPRIGHT, _LYING = 1.3, 2.0  # a person's width over height; bending and kneeling come to less than 2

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
        """What is in `box`, with its own box in the picture. `number` counts the looks at this subject."""
        if max(box[2:]) < _SMALLEST:
            return None
        found = self._find(_Crop.round(picture, box, max(box[2:]), _CONTEXTS[number % len(_CONTEXTS)]))
        found = [thing for thing in found if _could_be(thing.box, box)]
        best = max(found, key=lambda x: x.confidence * math.sqrt(_overlap(x.box, box)), default=None)
        if best is None:
            return None
        if best.name == "person":
            return next((thing for thing in found if _is_ridden(thing, best)), best)
        if best.name in _LARGE_ANIMALS and max(best.box[2:]) < _SMALLEST_LARGE_ANIMAL:
            return replace(best, name="animal")
        return best

    def is_lying(self, picture: Picture, box: Box, stature: float = 0) -> bool | None:
        """Whether the person in `box` lies down; None if that cannot be told.

        Detectors have seen few people on the ground, so an unsure look is repeated with the crop turned.
        `stature` is the person's size in earlier looks, for when `box` holds only a limb that moves.
        """
        best = FoundObject("person", 0, (0, 0, 0, 1))
        for context in _CONTEXTS:
            crop = _Crop.round(picture, box, max(*box[2:], stature), context)
            for turns in (0, 1, 3):
                for thing in (thing for thing in self._find(crop, turns) if thing.name == "person"):
                    # Someone who only stands by, or kneels to help, covers little of the box.
                    upright = not turns and thing.confidence >= _SURE and _flatness(thing) <= _UPRIGHT
                    if upright and _is_in(box, thing.box):
                        return False
                    if thing.confidence > best.confidence and (
                        _is_in(thing.box, box) or _could_be(thing.box, box)
                    ):
                        best = thing
                if best.confidence >= (_SURE if turns else _FAIRLY_SURE):
                    break
            if best.confidence:
                break
        return _flatness(best) >= _LYING or None

    def _find(self, crop: "_Crop", turns: int = 0) -> list[FoundObject]:
        """The likely things in a crop that is turned by so many right angles, with boxes in the picture."""
        with self._turn:
            found = _checked(self._detector(np.ascontiguousarray(np.rot90(crop.pixels, turns))))
        likely = (x for x in found if x.confidence >= _LEAST_CONFIDENCE and min(x.box[2:]) > 0)
        framed = (thing for thing in likely if thing.box[2] * thing.box[3] < _FILLS * _SIDE**2)
        return [replace(thing, box=crop.in_picture(thing.box, turns)) for thing in framed]


@dataclass
class _Crop:
    pixels: np.ndarray
    zoom: float
    shift: tuple[int, int]

    @classmethod
    def round(cls, picture: Picture, box: Box, extent: float, context: float) -> "_Crop":
        """A square with `box` at its centre, `context` times as wide as `extent`.

        It is padded and not shifted at the picture's edge: in so small a picture, DETR's boxes are true only
        near the middle.
        """
        size = size_of(picture)
        # Round a subject that fills the picture, most of the context would be padding.
        zoom = _SIDE / (context * min(extent, max(0.75 * extent, 0.5 * size[1])))
        shrunk = [max(1, round(side * min(zoom, 1))) for side in size]
        if isinstance(picture, np.ndarray):
            pixels = cv2.resize(picture, shrunk, interpolation=cv2.INTER_AREA)
            pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels[..., :3]
        else:
            pixels = picture.rgb(*shrunk)
        # By whole pixels, so that a shrunk picture is copied and not blurred.
        right, down = (round(_SIDE / 2 - (box[i] + box[i + 2] / 2) * zoom) for i in (0, 1))
        matrix = np.array([[max(zoom, 1), 0, right], [0, max(zoom, 1), down]], float)
        square = cv2.warpAffine(pixels, matrix, (_SIDE, _SIDE), flags=cv2.INTER_CUBIC, borderValue=_PADDING)
        return cls(square, zoom, (right, down))

    def in_picture(self, box: _Rectangle, turns: int) -> _Rectangle:
        x, y, width, height = box
        for _ in range(turns):
            x, y, width, height = _SIDE - y - height, x, height, width
        x, y = x - self.shift[0], y - self.shift[1]
        return x / self.zoom, y / self.zoom, width / self.zoom, height / self.zoom


def size_of(picture: Picture) -> tuple[int, int]:
    return (picture.shape[1], picture.shape[0]) if isinstance(picture, np.ndarray) else picture.size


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


def _shared(a: _Rectangle, b: _Rectangle) -> float:
    return math.prod(max(0, min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i])) for i in (0, 1))


def _overlap(a: _Rectangle, b: _Rectangle) -> float:
    return _shared(a, b) / (a[2] * a[3] + b[2] * b[3] - _shared(a, b))


def _could_be(found: _Rectangle, subject: Box) -> bool:
    """It overlaps the subject, or stands in a box that a long shadow has widened."""
    stands_in = _is_in(found, subject) and found[3] >= 0.5 * subject[3]
    return stands_in or _overlap(found, subject) >= _LEAST_OVERLAP


def _is_in(inner: _Rectangle, outer: _Rectangle) -> bool:
    return _shared(inner, outer) >= _COVERS * inner[2] * inner[3]


def _flatness(thing: FoundObject) -> float:
    return thing.box[2] / thing.box[3]


def _is_ridden(thing: FoundObject, person: FoundObject) -> bool:
    """Whether it is a cycle under the person's middle."""
    x, y, width, height = person.box
    under = thing.box[0] < x + width / 2 < thing.box[0] + thing.box[2]
    return thing.name in RIDDEN and under and thing.box[1] + thing.box[3] > y + 0.8 * height
