"""Which cells of the picture are watched."""

from pathlib import Path

import cv2
import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.events.results import Box
from oddwatch.settings import Zone

_SIDE = 256  # zones are drawn on a square this wide, finer than any method's cells


class WatchedArea:
    """Zones and a mask, drawn together. They hide scores and leave learning alone, so they can change."""

    def __init__(self, zones: list[Zone], mask: Path | None) -> None:
        watched = [zone for zone in zones if zone.mode == "watch"]
        drawn = np.full((_SIDE, _SIDE), 0 if watched else 255, np.uint8)
        for zone in watched + [zone for zone in zones if zone.mode == "ignore"]:
            corners = np.rint(np.array(zone.polygon) * (_SIDE - 1)).astype(np.int32)
            cv2.fillPoly(drawn, [corners], (255 if zone.mode == "watch" else 0,))
        self._drawn = drawn if mask is None else np.minimum(drawn, _read_mask(mask))
        if not self._drawn.any():
            raise OddwatchError("the zones and the mask leave nothing to watch")
        self._cells = np.zeros((0, 0), bool)

    def cells(self, shape: tuple[int, ...]) -> np.ndarray:
        """Whether each cell of a grid is watched: half of it must be, or the most of any for a tiny zone."""
        if self._cells.shape != shape:
            share = cv2.resize(self._drawn.astype(np.float32), shape[::-1], interpolation=cv2.INTER_AREA)
            self._cells = share >= share.max() / 2
        return self._cells


def _read_mask(path: Path) -> np.ndarray:
    try:
        data = np.fromfile(path, np.uint8)
    except OSError as error:
        raise OddwatchError(f"{path}: cannot read the mask: {error.strerror}") from None
    image = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE) if data.size else None
    if image is None:
        raise OddwatchError(f"{path}: the mask is not an image")
    return np.where(cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) > 127, 255, 0).astype(
        np.uint8
    )


def zones_touched(zones: list[Zone], box: Box, size: tuple[int, int]) -> list[str]:
    """The watched zones that hold the centre of `box`."""
    x, y, width, height = box
    centre = ((x + width / 2) / size[0], (y + height / 2) / size[1])
    return [
        zone.name
        for zone in zones
        if zone.mode == "watch"
        and cv2.pointPolygonTest(np.array(zone.polygon, np.float32), centre, False) >= 0
    ]
