"""Finds when a part of the scene changed for good, from pictures of the empty scene.

Pictures are compared by the directions of their edges, which light leaves alone. A change is lasting if
the pictures on one side of it find no match on the other, although their surroundings do.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import cv2
import numpy as np

from oddwatch.app.search.question import Area

_Gap = Callable[[list[int], list[int]], float]

_MOST_COMPARED = 320  # pictures compared with each other; those between are looked at only near a change
_SIDE = 24  # pixels; the area is resampled to about this size, whatever its own
_MARGIN = 0.1  # of the area, added round it so that the outline of a closely boxed thing counts
_DARK = 16.0  # grey levels added before the logarithm, so that noise in the dark makes no edges
_FAINT_EDGE = 0.025  # change in log brightness per pixel at which an edge has half of its weight
_PLAIN = 0.05  # edge energy per pixel added to every comparison, so that two plain patches match
_DIFFERENT = 0.12  # the share of edge energy that must be unmatched, beyond that in the surroundings
_CLEARLY = 0.35  # the same for a change that is undone later, since the edges of shadows come and go too
_OTHER_LIGHT = 0.22  # as much more, if a picture by day has only pictures by night to be matched with
_NIGHTFALL = 0.6  # the difference in log brightness from which that holds in full
_SHORTEST = 4  # pictures that a state must hold for, unless the footage starts or ends in it


def lasting_changes(count: int, picture: Callable[[int], np.ndarray], area: Area) -> list[int]:
    """The index of the first picture after each lasting change.

    Args:
        count: How many pictures there are, of one view and in order of time.
        picture: Gives the grey picture at an index. It is called for a few hundred at most.
        area: Where to look.
    """
    if count < 2:
        return []
    sampled = np.unique(np.linspace(0, count - 1, _MOST_COMPARED).round().astype(int)).tolist()
    inside, outside, light = map(np.array, zip(*(_edges(picture(i), area) for i in sampled), strict=True))
    excess = _mismatch(inside, inside) - _mismatch(outside, outside)
    gap = partial(_gap, excess, (np.abs(light[:, None] - light) / _NIGHTFALL).clip(0, 1))
    states = _states(len(sampled), gap)

    def first_of(before: list[int], after: list[int]) -> int:
        """Bisects the pictures between the two states, which were not sampled or belong to neither."""
        low, high = sampled[before[-1]], sampled[after[0]]
        while high - low > 1:
            middle = (low + high) // 2
            mismatch = _mismatch(_edges(picture(middle), area)[0][None], inside)[0]
            low, high = (middle, high) if mismatch[before].min() < mismatch[after].min() else (low, middle)
        return high

    def recurs(state: list[int]) -> bool:
        return any(other is not state and gap(state, other) <= _DIFFERENT for other in states)

    # States that take turns are a routine: day and night, or a car that parks there daily.
    return [first_of(a, b) for a, b in pairwise(states) if not (recurs(a) and recurs(b))]


def _edges(grey: np.ndarray, area: Area) -> tuple[np.ndarray, np.ndarray, float]:
    """Edge directions in the area and in a band as wide as the area round it, and their log brightness."""
    height, width = grey.shape
    x, y, w, h = np.array(area) * (width, height, width, height)
    zoom = min(_SIDE / np.sqrt(max(w * h, 1)), 1)
    left, top = max(int(x - w) - 2, 0), max(int(y - h) - 2, 0)
    patch = grey[top : int(y + 2 * h) + 3, left : int(x + 2 * w) + 3]
    size = max(round(patch.shape[1] * zoom), 3), max(round(patch.shape[0] * zoom), 3)
    light = cv2.log(cv2.resize(patch.astype(np.float32), size, interpolation=cv2.INTER_AREA) + _DARK)
    light = cv2.GaussianBlur(light, (0, 0), 0.8)
    dx, dy = cv2.Sobel(light, -1, 1, 0, scale=1 / 8), cv2.Sobel(light, -1, 0, 1, scale=1 / 8)
    # The angle is doubled, because under infrared a dark thing on a light ground may turn light on dark.
    edges = np.dstack([dx * dx - dy * dy, 2 * dx * dy]) / (dx * dx + dy * dy + _FAINT_EDGE**2)[..., None]

    def span(start: float, length: float) -> slice:
        return slice(
            max(int((start - _MARGIN * length) * zoom), 0), int((start + (1 + _MARGIN) * length) * zoom) + 1
        )

    chosen = np.zeros(light.shape, bool)
    chosen[span(y - top, h), span(x - left, w)] = True
    return edges[chosen].ravel(), edges[~chosen].ravel(), float(light.mean())


def _mismatch(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """|a - b|² / (|a|² + |b|² + a floor) for each row a of `first` and b of `second`."""
    energy = (first**2).sum(axis=1)[:, None] + (second**2).sum(axis=1)
    return (energy - 2 * first @ second.T) / (energy + _PLAIN * max(first.shape[1], 1))


def _gap(excess: np.ndarray, other_light: np.ndarray, first: list[int], second: list[int]) -> float:
    """How unlike two sets of pictures are, when each of the smaller set is paired with its best match."""
    pairs = np.ix_(*sorted((first, second), key=len))
    unlike, allowance = excess[pairs], _OTHER_LIGHT * other_light[pairs]
    # A match in the same light is preferred. Of many it is the second best, since one picture taken half
    # way through a change is like both sides.
    rank = int(unlike.shape[1] >= 2 * _SHORTEST)
    match = np.argpartition(unlike + allowance, rank, axis=1)[:, rank]
    gaps = np.sort((unlike - allowance)[np.arange(len(match)), match])
    return float(gaps[len(gaps) // 4])


def _states(count: int, gap: _Gap) -> list[list[int]]:
    """Runs of pictures that show the same thing. The most alike neighbours are joined first."""
    runs = [[index] for index in range(count)]
    gaps = [gap(a, b) for a, b in pairwise(runs)]

    def is_passing(at: int) -> bool:
        """A beam of light, a shadow, or someone who stood there."""
        slight = min(gaps[at - 1 : at + 1]) < _CLEARLY
        return len(runs[at]) < _SHORTEST or (slight and gap(runs[at - 1], runs[at + 1]) <= _DIFFERENT)

    while gaps:
        at = int(np.argmin(gaps))
        if gaps[at] <= _DIFFERENT:
            runs[at : at + 2] = [runs[at] + runs[at + 1]]
        elif at := next(filter(is_passing, sorted(range(1, len(runs) - 1), key=lambda i: len(runs[i]))), 0):
            passing = runs.pop(at)
            runs[at - 1] += passing if len(passing) >= _SHORTEST else []  # another look of the same thing
        else:
            break
        del gaps[at]
        for index in range(max(at - 2, 0), min(at + 1, len(gaps))):
            gaps[index] = gap(runs[index], runs[index + 1])
    return runs
