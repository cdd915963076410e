"""Whether the picture can be watched, or is blind, frozen, smeared or too long after the last.

It is judged on thumbnails of about 80x54 pixels, in which most sensor noise has been averaged away.
"""

import math
from dataclasses import asdict, dataclass

import cv2
import numpy as np

from oddwatch.events.results import Condition, Unwatched
from oddwatch.features.camera.freezes import FreezeDetector
from oddwatch.features.observer import LONGEST_STEP
from oddwatch.state import State

_SHORTEST = 1.5  # seconds; a flash, a day/night switch or one bad frame is not listed

_CAPTIONS = 0.15  # of the height at top and bottom, where a recorder writes its clock even over no picture
_FAINT_EDGE = 4  # grey levels of the Laplacian at half size; banding in a smooth picture stays below it
_STRONG_EDGE = 40  # the same, beyond what noise makes
_FEWEST_EDGES = 3  # pixels; a lamp in the dark has more
_PLAIN = 0.25  # share of pixels on an edge, below which the scene may be a plain backdrop
_PLAIN_PROOF = 2.0  # seconds of movement over a plain backdrop, which is longer than a cover takes to close
_SAME_LEVEL = 6  # grey levels

_STREAK = 0.15  # vertical detail of a smeared row, as a share of its horizontal and of its usual detail
_LEAST_DETAIL = 0.3  # grey levels by which a row must usually differ from the one above
_FEWEST_ROWS = 0.1  # of the height
_ROW_MEMORY = 10.0  # seconds


class ConditionMonitor:
    """Takes one camera's thumbnails in order.

    Attributes:
        condition: Of the last picture.
        repeated: Whether nothing in it changed by more than encoding noise.
        jumped: Whether it must not be compared with the one before, as after a freeze or a long step.
    """

    def __init__(self) -> None:
        self.condition: Condition = "ok"
        self.repeated = self.jumped = False
        self._time: float | None = None
        self._open: Unwatched | None = None
        self._blindness, self._freezes, self._smears = (
            _BlindnessDetector(),
            FreezeDetector(),
            _SmearDetector(),
        )

    def update(self, thumbnail: np.ndarray, source: str, time: float) -> list[Unwatched]:
        """Judge the next picture, and return the unwatched stretches that it ends.

        Args:
            thumbnail: The picture, small, as uint8 brightness.
            source: The name of the file or stream.
            time: Seconds into the source.
        """
        step = 0.0 if self._time is None else time - self._time
        seconds = step if 0 < step <= LONGEST_STEP else 0.0
        freezes, was_ok = self._freezes, self.condition == "ok"
        skipped = freezes.update(thumbnail, seconds)
        self.repeated = freezes.repeated
        self.jumped = skipped > 0 or (self._time is not None and not seconds)

        start = time
        if step > LONGEST_STEP:
            self.condition, start = "uncompared", time - step
        elif self._blindness.update(thumbnail, not self.repeated, seconds):
            self.condition = "blind"
        elif freezes.frozen:
            self.condition = "frozen"
            start = max(time - freezes.seconds, 0.0) if was_ok else time
        else:
            self.condition = "smeared" if self._smears.update(thumbnail, seconds) else "ok"

        # Only the end of a run of repeats shows for sure whether it was a freeze or a still scene.
        if seconds and skipped and was_ok:
            self._open = Unwatched(source, max(time - skipped, 0.0), time, "frozen")
        elif (
            seconds and not skipped and self.condition == "ok" and self._open and self._open.cause == "frozen"
        ):
            self._open = None

        ended = []
        if self._open and (self._open.cause != self.condition or step < 0):
            if seconds and self._open.cause != "uncompared":
                self._open.end = time
            ended = self._close()
        if self.condition != "ok":
            self._open = self._open or Unwatched(source, start, time, self.condition)
            self._open.end = time
        self._time = time
        return ended

    def flush(self) -> list[Unwatched]:
        """End the open stretch, because the source ends or has a gap. The condition may go on in the next."""
        self._time = None
        return self._close()

    def state(self) -> State:
        return {
            "condition": self.condition,
            "time": self._time,
            "open": self._open and asdict(self._open),
            "blindness": asdict(self._blindness),
            "freezes": asdict(self._freezes),
            "smears": asdict(self._smears),
        }

    def restore(self, state: State) -> None:
        self.condition, self._time = state["condition"], state["time"]
        self._open = state["open"] and Unwatched(**state["open"])
        self._blindness = _BlindnessDetector(**state["blindness"])
        self._freezes = FreezeDetector(**state["freezes"])
        self._smears = _SmearDetector(**state["smears"])

    def _close(self) -> list[Unwatched]:
        stretch, self._open = self._open, None
        if stretch is None or stretch.end - stretch.start < _SHORTEST:
            return []
        return [Unwatched(stretch.source, round(stretch.start, 3), round(stretch.end, 3), stretch.cause)]


@dataclass
class _BlindnessDetector:
    """A picture is blind if it has no edges, unless things have been seen to cross that same plain ground."""

    edges: np.ndarray | None = None
    plain_level: float = 0.0
    plain_seconds: float = 0.0

    def update(self, thumbnail: np.ndarray, moved: bool, seconds: float) -> bool:
        margin = int(_CAPTIONS * len(thumbnail))
        middle = thumbnail[margin : len(thumbnail) - margin]
        half = cv2.resize(middle, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        edges = cv2.Laplacian(half, cv2.CV_32F, borderType=cv2.BORDER_REPLICATE)
        agreement = edges * (edges if self.edges is None else self.edges)
        self.edges = edges

        # Noise reverses an edge from one picture to the next as often as it repeats it.
        kept = np.count_nonzero(agreement > _FAINT_EDGE**2)
        reversed_ = np.count_nonzero(agreement < -(_FAINT_EDGE**2))
        if kept - reversed_ > _PLAIN * edges.size:
            self.plain_seconds = 0.0
            return False
        faint = kept - reversed_ >= _FEWEST_EDGES + 4 * math.sqrt(2 * reversed_)
        # While the whole picture moves, edges come and go as noise does, but they are many and strong.
        strong = np.count_nonzero(np.abs(edges) > _STRONG_EDGE) >= _FEWEST_EDGES
        level = float(np.partition(half.ravel(), half.size // 2)[half.size // 2])
        same_ground = abs(level - self.plain_level) <= _SAME_LEVEL
        if not faint and not strong:
            return not (same_ground and self.plain_seconds >= _PLAIN_PROOF)
        if moved:
            self.plain_level, self.plain_seconds = level, self.plain_seconds * same_ground + seconds
        return False


@dataclass
class _SmearDetector:
    """A decoder that lacks packets repeats the last good row downwards, or leaves the rest plain grey."""

    usual: np.ndarray | None = None
    """Each row's mean difference from the one above."""

    def update(self, thumbnail: np.ndarray, seconds: float) -> bool:
        down = _row_means(cv2.absdiff(thumbnail[1:], thumbnail[:-1]))
        if self.usual is None:
            self.usual = down
        lost = (down < _STREAK * self.usual) & (self.usual > _LEAST_DETAIL)
        if np.count_nonzero(lost) >= _FEWEST_ROWS * len(lost):
            rows = thumbnail[1:]
            across = _row_means(cv2.absdiff(rows[:, 1:], rows[:, :-1]))
            streaked = (across > 1) & (down < _STREAK * across)
            grey = (across + down < 0.1) & (np.abs(_row_means(rows) - 128) < _SAME_LEVEL)
            if np.count_nonzero(lost & (streaked | grey)) >= _FEWEST_ROWS * len(lost):
                return True
        self.usual = self.usual + np.float32(seconds / _ROW_MEMORY) * (down - self.usual)
        return False


def _row_means(picture: np.ndarray) -> np.ndarray:
    return cv2.reduce(picture, 1, cv2.REDUCE_AVG, dtype=cv2.CV_32F).ravel()
