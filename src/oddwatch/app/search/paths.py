"""Geometry on many tracks at once. Boxes are rows of x, y, width and height, in fractions of the picture."""

import numpy as np

from oddwatch.app.search.question import Area
from oddwatch.events.results import Event

_ENOUGH = 0.5  # of the subject's box or of the area, whichever is less, that must lie in the other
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
    """Whether each track is ever in the area, at one of its points or on the way to the next.

    Args:
        boxes: All the tracks, end to end.
        starts: The first row of each track.
        area: Where to look.
    """
    step = np.diff(boxes, axis=0, append=boxes[-1:])
    step[starts[1:] - 1] = 0
    # Each box is moved along its step to where it comes nearest to the middle of the area.
    away = np.add(area[:2], np.divide(area[2:], 2), dtype=boxes.dtype) - boxes[:, :2] - boxes[:, 2:] / 2
    move = step[:, :2] + step[:, 2:] / 2
    share = np.einsum("ij,ij->i", away, move) / np.einsum("ij,ij->i", move, move).clip(1e-9)
    return np.logical_or.reduceat(overlap(boxes + share.clip(0, 1)[:, None] * step, area) >= _ENOUGH, starts)


def enter(boxes: np.ndarray, starts: np.ndarray, polygon: list[tuple[float, float]]) -> np.ndarray:
    """Whether the middle of each track's box is ever inside the polygon, as for the zones of an event."""
    import cv2  # it is slow to load, and most questions do without

    side = 512
    drawn = cv2.fillPoly(
        np.zeros((side, side), np.uint8), [np.rint(np.multiply(polygon, side - 1)).astype(np.int32)], (1,)
    )
    x, y = np.rint((boxes[:, :2] + boxes[:, 2:] / 2).clip(0, 1) * (side - 1)).astype(int).T
    return np.logical_or.reduceat(drawn[y, x] > 0, starts)


def path_vector(event: Event) -> np.ndarray:
    """For comparing events that have no subject: the box at a few even steps, and how long it took."""
    boxes, seconds = event_boxes(event), sum(part.end - part.start for part in event.parts)
    steps = np.linspace(0, len(boxes) - 1, _PATH_POINTS).round().astype(int)
    return np.append(boxes[steps].ravel(), np.log1p(seconds) / 2)
