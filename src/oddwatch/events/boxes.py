"""Geometry of (x, y, width, height) boxes."""

from collections.abc import Iterable, Sequence

from oddwatch.events.results import Box


def gap(a: Sequence[float], b: Sequence[float]) -> float:
    """The distance between two boxes along the axis that parts them most; negative if they overlap."""
    return max(a[0] - b[0] - b[2], b[0] - a[0] - a[2], a[1] - b[1] - b[3], b[1] - a[1] - a[3])


def enclosing(boxes: Iterable[Box]) -> Box:
    left, top, right, bottom = zip(*((x, y, x + w, y + h) for x, y, w, h in boxes), strict=True)
    return min(left), min(top), max(right) - min(left), max(bottom) - min(top)
