"""Geometry of boxes given by their corners."""

from collections.abc import Iterable

Corners = tuple[float, float, float, float]
"""Left, top, right and bottom."""


def area(box: Corners) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def extent(box: Corners) -> float:
    """The longer side."""
    return max(box[2] - box[0], box[3] - box[1])


def centre(box: Corners) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def overlap(a: Corners, b: Corners) -> float:
    """The area that two boxes share."""
    if a[0] >= b[2] or b[0] >= a[2] or a[1] >= b[3] or b[1] >= a[3]:
        return 0.0
    return (min(a[2], b[2]) - max(a[0], b[0])) * (min(a[3], b[3]) - max(a[1], b[1]))


def iou(a: Corners, b: Corners) -> float:
    """Their intersection over their union."""
    shared = overlap(a, b)
    return shared and shared / (area(a) + area(b) - shared)


def gaps(a: Corners, b: Corners) -> tuple[float, float]:
    """The space between two boxes, across and down; negative where they overlap on that axis."""
    return max(a[0] - b[2], b[0] - a[2]), max(a[1] - b[3], b[1] - a[3])


def union(boxes: Iterable[Corners]) -> Corners:
    left, top, right, bottom = zip(*boxes, strict=True)
    return min(left), min(top), max(right), max(bottom)


def shifted(box: Corners, across: float, down: float) -> Corners:
    return box[0] + across, box[1] + down, box[2] + across, box[3] + down


def grown(box: Corners, margin: float) -> Corners:
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin


def window(box: Corners, margin: int = 0) -> tuple[slice, slice]:
    """The rows and columns of a picture that hold `box`."""
    return (
        slice(max(int(box[1]) - margin, 0), max(int(box[3]) + margin, 0)),
        slice(max(int(box[0]) - margin, 0), max(int(box[2]) + margin, 0)),
    )
