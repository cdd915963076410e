"""Which parts of the picture are watched."""

from pathlib import Path

import cv2
import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.events.falls import FALLEN
from oddwatch.events.results import Box, Detection
from oddwatch.settings import Zone

_SIDE = 256  # zones are drawn on a square this wide, finer than any method's cells


class WatchedArea:
    """Zones and a mask, drawn together. They hide scores and leave learning alone, so they can change."""

    def __init__(self, zones: list[Zone], mask: Path | np.ndarray | None) -> None:
        self.mask = _read_mask(mask) if isinstance(mask, Path) else mask
        self.beds = [zone for zone in zones if zone.mode == "bed"]
        watched = self._watched = [zone for zone in zones if zone.mode == "watch"]
        drawn = np.full((_SIDE, _SIDE), 0 if watched else 255, np.uint8)
        for zone in watched + [zone for zone in zones if zone.mode == "ignore"]:
            corners = np.rint(np.array(zone.polygon) * (_SIDE - 1)).astype(np.int32)
            cv2.fillPoly(drawn, [corners], (255 if zone.mode == "watch" else 0,))
        self._drawn = drawn if self.mask is None else np.minimum(drawn, self.mask)
        if not self._drawn.any():
            raise OddwatchError("the zones and the mask leave nothing to watch")
        ignored = [zone for zone in zones if zone.mode == "ignore"]
        self.not_ignored: WatchedArea = WatchedArea(ignored, self.mask) if watched else self
        """What would be watched if no zone were. A rule with a place of its own reaches that far."""
        self._cells = np.zeros((0, 0), bool)
        self._sums = None if self._drawn.all() else cv2.integral((self._drawn > 0).view(np.uint8))

    def shows(self, boxes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Whether each (x, y, w, h) box, in a picture of each size, is watched.

        Enough of it must be, or of its feet, since people draw places on the ground; or it must hold much
        of a small zone.
        """
        if (sums := self._sums) is None:
            return np.ones(len(boxes), bool)
        left, top = np.clip(boxes[:, :2] * _SIDE // sizes, 0, _SIDE - 1).T
        right, bottom = np.clip((boxes[:, :2] + boxes[:, 2:]) * _SIDE // sizes + 1, 1, _SIDE).T
        shown = np.zeros(len(boxes), bool)
        for upper in (top, bottom - 1 - (bottom - top) // 8):
            watched = sums[bottom, right] - sums[upper, right] - sums[bottom, left] + sums[upper, left]
            shown |= watched > 0.5 * np.minimum((bottom - upper) * (right - left), sums[-1, -1])
        return shown

    def shows_box(self, box: Box, size: tuple[int, int]) -> bool:
        return self._sums is None or bool(self.shows(np.array([box]), np.array([size]))[0])

    def shows_any(self, polygon: list[tuple[float, float]]) -> bool:
        """Whether more than a tenth of this place is watched."""
        inside = np.zeros_like(self._drawn)
        corners = np.rint(np.array(polygon) * (_SIDE - 1)).astype(np.int32)
        cv2.fillPoly(inside, [corners], (255,))
        return bool(np.count_nonzero(inside & self._drawn) > 0.1 * np.count_nonzero(inside))

    def zones_touched(self, box: Box, size: tuple[int, int]) -> list[str]:
        """The watched zones that hold the centre or the feet of `box`."""
        return [zone.name for zone in self._watched if is_in(zone.polygon, box, size)]

    def cells(self, shape: tuple[int, ...]) -> np.ndarray:
        """Whether each cell of a grid is watched: half of it must be, or the most of any for a tiny zone."""
        if self._cells.shape != shape:
            share = cv2.resize(self._drawn.astype(np.float32), shape[::-1], interpolation=cv2.INTER_AREA)
            self._cells = share >= share.max() / 2
        return self._cells


def lies_in_bed(found: Detection, size: tuple[int, int], zones: list[Zone]) -> bool:
    """By the middle of the box alone: someone on the floor beside a bed overlaps it in the picture."""
    x, y, width, height = found.box
    middle = (x + width / 2) / size[0], (y + height / 2) / size[1]
    return found.cue == FALLEN and any(
        zone.mode == "bed" and cv2.pointPolygonTest(np.array(zone.polygon, np.float32), middle, False) >= 0
        for zone in zones
    )


def is_in(polygon: list[tuple[float, float]], box: Box, size: tuple[int, int]) -> bool:
    """By its centre or by its feet, since people draw places on the ground."""
    x, y, width, height = box
    corners = np.array(polygon, np.float32)
    points = (((x + width / 2) / size[0], (y + height * down) / size[1]) for down in (0.5, 1))
    return any(cv2.pointPolygonTest(corners, point, False) >= 0 for point in points)


def _read_mask(path: Path) -> np.ndarray:
    try:
        data = np.fromfile(path, np.uint8)
    except OSError as error:
        raise OddwatchError(f"{path}: cannot read the mask: {error.strerror}") from None
    try:
        image = cv2.imdecode(data, cv2.IMREAD_GRAYSCALE) if data.size else None
    except cv2.error:
        raise OddwatchError(f"{path}: the mask is too large to decode") from None
    if image is None:
        raise OddwatchError(f"{path}: the mask is not an image")
    return np.where(cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) > 127, 255, 0).astype(
        np.uint8
    )
