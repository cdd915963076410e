"""Timed frames and an event's track to a captioned clip in which a box follows the subject."""

import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from oddwatch.app.review.drawing import Canvas, Size, fit
from oddwatch.events.results import Event, Part
from oddwatch.video.writing import write_clip_frames

MOST_FPS = 15
LONGEST_CLIP = 60.0  # seconds of an event, not counting the margins
_LARGEST = (854, 480)  # long side, short side
_SMALLEST_WIDTH = 360  # below this a caption cannot be read
_LINGER = 0.5  # seconds for which the box is shown before the first point of a track and after the last
_LONGEST_HOLD = 2.0  # seconds for which one picture stays up, however long the gap in the footage


class TimedPicture(Protocol):
    @property
    def time(self) -> float: ...

    @property
    def size(self) -> Size: ...

    def yuv(self, width: int, height: int) -> np.ndarray:
        """The upright picture as planar 4:2:0, of shape (height * 3 // 2, width)."""
        ...


def clip_size(view: Size) -> Size:
    """The size at which a camera's pictures are shown in clips and thumbnails."""
    scale = min(_LARGEST[0] / max(view), _LARGEST[1] / min(view), max(1, _SMALLEST_WIDTH / view[0]))
    return fit(view, (round(view[0] * scale), round(view[1] * scale)))


Stretch = tuple[Part, float, float]


def peak_part(event: Event) -> Part:
    holding = (p for p in event.parts if p.source == event.source and p.start <= event.peak_time <= p.end)
    return next(holding, event.parts[0])


def stretches(parts: list[Part], margin: float, longest: float = math.inf, peak: float = 0) -> list[Stretch]:
    """The footage that shows these parts: all of it or, if it is too long, what lies round second `peak`."""
    lengths = [part.end - part.start for part in parts]
    skip = max(min(peak - longest / 2, sum(lengths) - longest), 0)
    found: list[Stretch] = []
    for part, length in zip(parts, lengths, strict=True):
        if -longest <= skip <= length:
            start = max(part.start + max(skip, 0) - margin, 0)
            if found and found[-1][0].source == part.source:
                start = max(start, found[-1][2])
            found.append((part, start, part.start + min(skip + longest, length) + margin + 0.001))
        skip -= length
    return found


def clip_stretches(event: Event, margin: float) -> list[Stretch]:
    part = peak_part(event)
    before = sum(p.end - p.start for p in event.parts[: event.parts.index(part)])
    return stretches(event.parts, margin, LONGEST_CLIP, before + event.peak_time - part.start)


class Track:
    """Where a part's subject is at any time, as fractions of the picture."""

    def __init__(self, part: Part) -> None:
        self._times = np.array([point.time for point in part.track])
        boxes = np.array([point.box for point in part.track] or [(0, 0, 0, 0)]) / (*part.size, *part.size)
        # Boxes jitter unless each is averaged with its neighbours.
        self._boxes = cv2.blur(boxes, (1, 3), borderType=cv2.BORDER_REPLICATE)

    def box(self, time: float) -> list[float] | None:
        if not len(self._times) or not self._times[0] - _LINGER <= time <= self._times[-1] + _LINGER:
            return None
        return [float(np.interp(time, self._times, column)) for column in self._boxes.T]


def write_clip(
    path: Path,
    stretches: Iterable[tuple[Part, Iterable[TimedPicture]]],
    size: Size,
    caption: Callable[[Part, float], tuple[str, str]],
) -> float:
    """Encode each part's frames, one part after another, and return the clip's length in seconds.

    `caption` gives the left and right text under the frame at a time. Clips of one `size` can be joined
    without encoding them again. With no frames there is no file, and the length is 0.
    """
    return write_clip_frames(path, _boxed(stretches, Canvas(size, captioned=True), caption))


def thumbnail(picture: TimedPicture, size: Size, part: Part | None = None) -> bytes:
    """A JPEG no larger than `size`, with the box of `part` if one is given."""
    canvas = Canvas(fit(picture.size, size), captioned=False)
    canvas.show(picture.yuv(*canvas.size))
    if part and (box := Track(part).box(picture.time)):
        canvas.outline(box, weight=2 if max(canvas.size) > 450 else 1)  # it must still show on a small card
    return canvas.jpeg()


def _boxed(
    stretches: Iterable[tuple[Part, Iterable[TimedPicture]]],
    canvas: Canvas,
    caption: Callable[[Part, float], tuple[str, str]],
) -> Iterator[tuple[np.ndarray, float]]:
    clock, step = 0.0, 0.0
    for part, pictures in stretches:
        track, last = Track(part), None
        for picture in pictures:
            if last is not None:
                if picture.time - last < 0.9 / MOST_FPS:
                    continue
                step = min(picture.time - last, _LONGEST_HOLD)
            last, clock = picture.time, clock + step
            canvas.show(picture.yuv(*fit(picture.size, canvas.size)))
            if box := track.box(picture.time):
                canvas.outline(box)
            canvas.caption(*caption(part, picture.time))
            yield canvas.pixels, clock
            step = step or 1 / MOST_FPS
