"""Draws people, cats and bags on a path, at any size and instant, so a scene can be filmed in many ways."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

LANE = (0.56, 0.72)  # where feet fall on the path, as fractions of the picture's height
WALK = 9.0  # seconds in which a walker crosses the picture
TALL = 0.17  # a walker, in picture heights

_COATS = [(196, 64, 58), (40, 74, 140), (236, 226, 200), (44, 48, 56), (232, 172, 48), (110, 58, 128)]
_SUBPIXEL = 4  # bits
_FALL = 0.8  # seconds that it takes to go down, or to get up
_FOR_EVER = 1e9  # seconds


@dataclass(frozen=True)
class Actor:
    """Someone or something that moves straight through (time, x, y) marks, in fractions of the picture."""

    marks: tuple[tuple[float, float, float], ...]
    coat: int = 0
    height: float = TALL
    shape: Literal["person", "cat", "bag"] = "person"
    down: tuple[float, float] | None = None
    """When a person goes down, and starts to get up."""

    def position(self, time: float) -> tuple[float, float] | None:
        times, xs, ys = zip(*self.marks, strict=True)
        if not times[0] <= time <= times[-1]:
            return None
        return float(np.interp(time, times, xs)), float(np.interp(time, times, ys))

    def tilt(self, time: float) -> float:
        """From 0 when upright to 1 when lying."""
        if self.down is None:
            return 0.0
        falls, rises = self.down
        return float(np.interp(time, (falls, falls + _FALL, rises, rises + _FALL), (0, 1, 1, 0)))


def crossing(
    start: float,
    seconds: float = WALK,
    y: float = 0.64,
    leftward: bool = False,
    coat: int = 0,
    height: float = TALL,
) -> Actor:
    """Someone who enters at one side at `start` and leaves by the other."""
    hidden = 0.05 * max(height / TALL, 1)
    xs = (1 + hidden, -hidden) if leftward else (-hidden, 1 + hidden)
    return Actor(((start, xs[0], y), (start + seconds, xs[1], y)), coat, height)


def stopping(start: float, seconds: float, x: float = 0.5, y: float = 0.66, coat: int = 3) -> Actor:
    """A walker who stands at `x` for `seconds`, and then goes on."""
    there, gone = start + WALK * (x + 0.05) / 1.1, start + WALK + seconds
    return Actor(((start, -0.05, y), (there, x, y), (there + seconds, x, y), (gone, 1.05, y)), coat)


def falling(start: float, seconds: float, x: float = 0.5, y: float = 0.66, coat: int = 0) -> Actor:
    """A walker who goes down at `x`, lies there for `seconds`, and then goes on."""
    marks = stopping(start, seconds + _FALL, x, y).marks
    return Actor(marks, coat, down=(marks[1][0], marks[1][0] + seconds))


def leaving(start: float, x: float = 0.5, y: float = 0.66, coat: int = 1) -> tuple[Actor, Actor]:
    """A walker, and the bag that he puts down at `x` for good."""
    owner = stopping(start, 2, x, y, coat)
    enters, stops, *_ = owner.marks
    return owner, _bag(
        _in_hand(enters), _in_hand(stops), (stops[0] + 1, x, y + 0.01), (_FOR_EVER, x, y + 0.01)
    )


def taking(start: float, x: float = 0.5, y: float = 0.66, coat: int = 1) -> tuple[Actor, Actor]:
    """A walker, and the bag that stood at `x` until he carries it off."""
    thief = stopping(start, 2, x, y, coat)
    *_, goes, gone = thief.marks
    return thief, _bag((-_FOR_EVER, x, y + 0.01), (goes[0] - 1, x, y + 0.01), _in_hand(goes), _in_hand(gone))


def walkers(seconds: float, seed: int = 0, every: float = 2.5) -> list[Actor]:
    """The usual traffic: left to right along the path, about one in `every` seconds."""
    random = np.random.default_rng(seed)
    actors, time = [], -WALK
    while time < seconds:
        pace = WALK * random.uniform(0.88, 1.14)
        actors.append(crossing(time, pace, random.uniform(*LANE), coat=int(random.integers(len(_COATS)))))
        time += every * random.uniform(0.4, 1.6)
    return actors


class Stage:
    """A lawn with a paved path across it."""

    def __init__(self, actors: list[Actor], size: tuple[int, int] = (480, 270)) -> None:
        self.actors = actors
        self.size = size
        self._ground = cv2.resize(_ground(), size, interpolation=cv2.INTER_AREA)

    def draw(self, time: float) -> np.ndarray:
        """The RGB picture at `time`."""
        picture = self._ground.copy()
        present = [(where, actor) for actor in self.actors if (where := actor.position(time))]
        for where, actor in sorted(present, key=lambda entry: entry[0][1]):
            draw_actor(picture, where, actor, actor.tilt(time))
        return picture

    def film(self, seconds: float, fps: float = 10, start: float = 0) -> Iterator[tuple[np.ndarray, float]]:
        """Pictures, each with its time since `start`."""
        for index in range(round(seconds * fps)):
            yield self.draw(start + index / fps), index / fps


def _bag(*marks: tuple[float, float, float]) -> Actor:
    return Actor(marks, coat=3, height=0.45 * TALL, shape="bag")


def _in_hand(mark: tuple[float, float, float]) -> tuple[float, float, float]:
    return mark[0], mark[1], mark[2] - 0.12 * TALL


def _ground() -> np.ndarray:
    width, height = 1280, 720
    random = np.random.default_rng(1)
    picture = np.full((height, width, 3), (104, 146, 86), np.uint8)
    picture[:150] = (168, 120, 98)
    for x in range(50, width, 150):
        cv2.rectangle(picture, (x, 30), (x + 80, 110), (70, 92, 116), -1)
        cv2.rectangle(picture, (x, 30), (x + 80, 110), (226, 220, 208), 5)
    for x in range(0, width + 60, 55):
        cv2.circle(picture, (x, 160), int(random.integers(26, 40)), (62, 108, 62), -1, cv2.LINE_AA)
    picture[370:550] = (172, 168, 160)
    for x in range(0, width, 90):
        cv2.line(picture, (x, 370), (x - 20, 550), (154, 150, 144), 2, cv2.LINE_AA)
    for y in (370, 550):
        cv2.line(picture, (0, y), (width, y), (204, 200, 192), 7)
    grain = cv2.resize(random.normal(0, 4, (height // 8, width // 8)), (width, height))
    return np.clip(picture + grain[..., None], 0, 255).astype(np.uint8)


def draw_actor(picture: np.ndarray, where: tuple[float, float], actor: Actor, tilt: float) -> None:
    """Lengths are in the actor's height, from between its feet."""
    x, y = where[0] * picture.shape[1], where[1] * picture.shape[0]
    tall = actor.height * picture.shape[0]
    swing = math.sin((x + y) / tall * 5)  # by distance, so that the legs stop when the walker does
    coat = _COATS[actor.coat % len(_COATS)]
    shade = tuple(round(c * 0.7) for c in coat)
    cos, sin = math.cos(tilt * math.pi / 2), math.sin(tilt * math.pi / 2)

    def point(across: float, up: float) -> tuple[int, int]:
        across, up = across * cos + (up - 0.3) * sin, up * cos + (0.1 - across) * sin
        return round((x + across * tall) * 2**_SUBPIXEL), round((y - up * tall) * 2**_SUBPIXEL)

    def limb(a: tuple[float, float], b: tuple[float, float], width: float, colour: tuple[int, ...]) -> None:
        cv2.line(picture, point(*a), point(*b), colour, max(1, round(width * tall)), cv2.LINE_AA, _SUBPIXEL)

    def disc(centre: tuple[float, float], radius: float, colour: tuple[int, ...]) -> None:
        size = round(radius * tall * 2**_SUBPIXEL)
        cv2.circle(picture, point(*centre), size, colour, -1, cv2.LINE_AA, _SUBPIXEL)

    if actor.shape == "bag":
        corners = np.array([point(-0.5, 0), point(0.5, 0), point(0.45, 0.8), point(-0.45, 0.8)], np.int32)
        cv2.fillConvexPoly(picture, corners, coat, cv2.LINE_AA, _SUBPIXEL)
        limb((-0.15, 0.92), (0.15, 0.92), 0.12, shade)
        for strap in (-0.22, 0.22):
            limb((strap, 0.05), (strap, 0.8), 0.07, (150, 104, 60))
    elif actor.shape == "cat":
        for hip, side in ((-0.5, -1), (-0.5, 1), (0.45, -1), (0.45, 1)):
            limb((hip, 0.5), (hip + side * 0.15 * swing, 0.06), 0.12, shade)
        limb((-0.65, 0.65), (-0.95, 0.95), 0.1, shade)
        limb((-0.45, 0.58), (0.4, 0.58), 0.42, coat)
        disc((0.72, 0.78), 0.22, coat)
    else:
        for side in (-1, 1):
            limb((0, 0.45), (side * (0.03 + 0.12 * abs(swing)), 0.04), 0.09, (48, 52, 70))
        limb((0, 0.72), (0, 0.48), 0.22, coat)
        limb((0, 0.72), (0.12 * swing, 0.46), 0.06, shade)
        disc((0, 0.92), 0.08, (60, 42, 34))
        disc((0, 0.89), 0.065, (222, 178, 148))
