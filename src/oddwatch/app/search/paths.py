"""Geometry on many tracks at once. Boxes are rows of x, y, width and height, in fractions of the picture."""

import numpy as np

from oddwatch.app.search.question import Area
from oddwatch.events.results import Event

_ENOUGH = 0.5  # of an event's box or of the area, whichever is less, that must lie in the other
_FEET = 0.06  # of a subject's size, by which its feet may be outside the area
_LEGS = 0.22  # the same for a subject of which all the rest is inside
_SMALL = 0.5  # of the usual height of those who cover the area
_PATH_POINTS = 8


def event_boxes(event: Event) -> np.ndarray:
    return np.concatenate([np.array([p.box for p in part.track]) / (part.size * 2) for part in event.parts])


def overlap(boxes: np.ndarray, area: Area) -> np.ndarray:
    """For each box, its intersection with the area as a share of the smaller of the two."""
    x, y, w, h = boxes.T
    wide = np.minimum(x + w, area[0] + area[2]) - np.maximum(x, area[0])
    tall = np.minimum(y + h, area[1] + area[3]) - np.maximum(y, area[1])
    return wide.clip(0) * tall.clip(0) / np.minimum(w * h, area[2] * area[3]).clip(1e-9)


def pass_through(boxes: np.ndarray, starts: np.ndarray, area: Area) -> np.ndarray:
    """Whether each track was ever at the area, at one of its points or on the way to the next.

    On the ground it takes a subject's feet, since those who pass in front cover a place without being
    there. An area in which nobody has stood, such as a window, takes those who reached well into it.

    Args:
        boxes: All the tracks that come near, end to end.
        starts: The first row of each track.
        area: Where to look.
    """
    step = np.diff(boxes, axis=0, append=boxes[-1:])
    step[starts[1:] - 1] = 0
    stood = np.logical_or.reduceat(_stands_in(_nearest(boxes, step, area, (0.5, 1)), area), starts)
    reach = np.maximum.reduceat(overlap(_nearest(boxes, step, area, (0.5, 0.5)), area), starts)
    if not reach.any():
        return stood
    # A reflection in that window, or a bird on its sill, does not make it ground.
    heights = np.maximum.reduceat(boxes[:, 3], starts)
    full_size = (reach > 0) & (heights >= _SMALL * np.median(heights[reach > 0]))
    if (stood & full_size).any():
        return stood
    return stood | (reach >= reach[full_size].max() / 3)


def covers(event: Event, area: Area) -> bool:
    """For the thing that was left or taken, and for an event whose box holds a crowd or part of someone."""
    thing = event.cue in ("left", "taken")
    boxes = np.array([event.box]) / (event.parts[0].size * 2) if thing else event_boxes(event)
    return bool((overlap(boxes, area) >= _ENOUGH).any())


def _nearest(boxes: np.ndarray, step: np.ndarray, area: Area, anchor: tuple[float, float]) -> np.ndarray:
    """Each box, moved along its step until its `anchor` is nearest to the middle of the area."""
    at, size = np.array(anchor, boxes.dtype), np.array(area[2:], boxes.dtype)
    away = (np.array(area[:2], boxes.dtype) + size / 2 - boxes[:, :2] - at * boxes[:, 2:]) / size
    move = (step[:, :2] + at * step[:, 2:]) / size
    share = np.einsum("ij,ij->i", away, move) / np.einsum("ij,ij->i", move, move).clip(1e-9)
    return boxes + share.clip(0, 1)[:, None] * step


def _stands_in(boxes: np.ndarray, area: Area) -> np.ndarray:
    x, y, w, h = boxes.T
    below = (y + h - area[1] - area[3]) / h.clip(1e-9)
    within = np.abs(x + w / 2 - area[0] - area[2] / 2) <= area[2] / 2 + _FEET * w
    return within & (y + h >= area[1]) & (below <= np.where(y >= area[1] - _FEET * h, _LEGS, _FEET))


def enter(boxes: np.ndarray, starts: np.ndarray, polygons: list[list[tuple[float, float]]]) -> np.ndarray:
    """Whether the middle or the feet of each track are ever inside a polygon, as for an event's zones."""
    import cv2  # it is slow to load, and most questions do without

    side = 512
    drawn = np.zeros((side, side), np.uint8)
    for polygon in polygons:
        cv2.fillPoly(drawn, [np.rint(np.multiply(polygon, side - 1)).astype(np.int32)], (1,))
    points = np.stack([boxes[:, :2] + boxes[:, 2:] * (0.5, down) for down in (0.5, 1)])
    x, y = np.rint(points.clip(0, 1) * (side - 1)).astype(int).T
    return np.logical_or.reduceat(drawn[y, x].any(axis=1), starts)


def path_vector(event: Event) -> np.ndarray:
    """For comparing events that have no subject: the box at a few even steps, and how long it took."""
    boxes, seconds = event_boxes(event), sum(part.end - part.start for part in event.parts)
    steps = np.linspace(0, len(boxes) - 1, _PATH_POINTS).round().astype(int)
    return np.append(boxes[steps].ravel(), np.log1p(seconds) / 2)
