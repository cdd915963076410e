"""Where the network has to look, since its cost grows with the area."""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from oddwatch.features.detect.network import TILE
from oddwatch.features.detect.planes import STRIDE, Window, cells_under
from oddwatch.features.geometry import Corners, area, overlap, union

_MARGIN = 12  # pixels of surroundings that it needs
_OVERHEAD = 4000  # pixels that cost as much as one more call
_AROUND = np.ones((2 * _MARGIN // STRIDE + 1,) * 2, np.uint8)


def windows_for(changed: np.ndarray, boxes: Iterable[Corners]) -> list[Window]:
    """Windows that do not overlap, and that hold every `changed` cell and every box."""
    height, width = (side * STRIDE for side in changed.shape)
    marked, margin = changed.copy(), _MARGIN // STRIDE
    for box in boxes:
        marked[cells_under(box)] = 1
    # With a border, so that the margin is not cut off at the picture's edge.
    marked = cv2.dilate(
        cv2.copyMakeBorder(marked, margin, margin, margin, margin, cv2.BORDER_CONSTANT), _AROUND
    )
    outlines, _ = cv2.findContours(
        marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=(-margin, -margin)
    )
    wanted: list[Corners] = [
        (STRIDE * x, STRIDE * y, STRIDE * (x + w), STRIDE * (y + h))
        for x, y, w, h in map(cv2.boundingRect, outlines)
    ]
    merged: list[tuple[Corners, Window]] = []
    while wanted:
        region = wanted.pop()
        tiles = tiles_round(region, (width, height))
        for index, (other, theirs) in enumerate(merged):
            both = union([region, other])
            if overlap(tiles, theirs) or area(both) < area(tiles) + area(theirs) + _OVERHEAD:
                del merged[index]
                wanted.append(both)
                break
        else:
            merged.append((region, tiles))
    return [tiles for _, tiles in merged]


def tiles_round(box: Corners, size: tuple[int, int]) -> Window:
    """The smallest window of whole tiles that holds the part of `box` that is in a picture of `size`."""
    starts, stops = [], []
    for axis, side in enumerate(size):
        near, far = min(max(box[axis], 0), side - 1) // STRIDE * STRIDE, min(box[axis + 2], side)
        length = max(math.ceil((far - near) / TILE), 1) * TILE
        start = int(max(min(near - (length - far + near) // (2 * STRIDE) * STRIDE, side - length), 0))
        starts.append(start)
        stops.append(start + length)
    return starts[0], starts[1], stops[0], stops[1]
