"""Judges from key frames and packet sizes whether anything happened. In doubt, something did."""

import statistics
from collections import deque

import cv2
import numpy as np

from oddwatch.video.frame import Frame

_LONGEST_SIDE = 320  # pixels; a subject a fortieth of the picture's height is still four of them
_LEAST_CHANGE, _MOST_CHANGE = 4.0, 12.0  # grey levels between which the threshold follows the noise
_NOISE_FACTOR = 7.0  # standard deviations
_FOLLOWING = 0.25  # of each idle key frame that enters the reference, so that it follows the daylight
_LINGERING = 30.0  # seconds for which something new that keeps still is decoded in full
_CAPTION_MARGIN = 0.15  # of the height, at the top and the bottom, where recorders print the time
_CAPTION_WIDTH, _CAPTION_HEIGHT = 0.25, 0.02  # of the picture, round the digits that always change
_LARGEST_DIGITS = 0.005  # of the picture
_KEYS_TO_FIND_CAPTION = 5
_SIZES_KEPT = 30  # groups of pictures
_SIZE_FACTOR = 6.0  # median absolute deviations
_LEAST_SHARE, _LEAST_BYTES = (
    0.03,
    8,
)  # by which a frame must differ; a plain subject that hides noise saves bytes


def thumbnail(frame: Frame) -> np.ndarray:
    """The key frame as `SceneChanges` takes it."""
    scale = min(_LONGEST_SIDE / max(frame.size), 1)
    width, height = (max(round(side * scale), 1) for side in frame.size)
    return cv2.blur(frame.grey(width, height).astype(np.float32), (3, 3))


class SceneChanges:
    """Compares each key frame with the one before, and with the scene as it was when last idle."""

    def __init__(self, first: np.ndarray, time: float) -> None:
        self._last, self._reference = first, first.copy()
        self._moved_at = time
        self._changes = np.zeros(first.shape, np.float32)
        self._keys = 0

    def is_still(self, picture: np.ndarray, time: float) -> bool:
        """Whether the next key frame shows nothing that has moved, come or gone."""
        moved = _changed(self._last, picture)
        self._last, self._keys = picture, self._keys + 1
        self._changes += moved
        watched = ~self._caption()
        if (moved & watched).any():
            self._moved_at = time
            return False
        if not (_changed(self._reference, picture) & watched).any():
            cv2.accumulateWeighted(picture, self._reference, _FOLLOWING)
            return True
        if time - self._moved_at > _LINGERING:
            self._reference = picture.copy()
        return False

    def fits(self, picture: np.ndarray) -> bool:
        return picture.shape == self._last.shape

    def _caption(self) -> np.ndarray:
        """A clock in the picture: a small patch near an edge that has changed at most key frames so far."""
        digits = self._changes > self._keys / 2
        height, width = digits.shape
        margin = round(_CAPTION_MARGIN * height)
        digits[margin : height - margin] = False
        if self._keys < _KEYS_TO_FIND_CAPTION or not 0 < digits.mean() < _LARGEST_DIGITS:
            return np.zeros_like(digits)
        line = np.ones((2 * round(_CAPTION_HEIGHT * height) + 1, round(_CAPTION_WIDTH * width) | 1), np.uint8)
        return cv2.dilate(digits.view(np.uint8), line).astype(bool)


class PacketSizes:
    """Movement between two key frames shows in the bytes that it takes, unless the bit rate is fixed."""

    def __init__(self) -> None:
        self._recent: deque[float] = deque(maxlen=_SIZES_KEPT)

    def is_usual(self, size: float) -> bool:
        """Takes the mean bytes of the frames between two key frames that show the same."""
        recent = list(self._recent)
        self._recent.append(size)
        if not recent:
            return False
        usual = statistics.median(recent)
        deviation = statistics.median(abs(each - usual) for each in recent)
        return abs(size - usual) <= max(_SIZE_FACTOR * deviation, _LEAST_SHARE * usual, _LEAST_BYTES)


def _changed(before: np.ndarray, now: np.ndarray) -> np.ndarray:
    """The pixels whose change neither noise nor a slight change of exposure explains."""
    sample = np.s_[::5, ::5]
    gain = np.clip(np.median((now[sample] + 1) / (before[sample] + 1)), 0.95, 1.05)
    difference = cv2.absdiff(now, before * float(gain))
    deviation = 1.48 * float(np.median(difference[sample]))
    return difference > min(max(_NOISE_FACTOR * deviation, _LEAST_CHANGE), _MOST_CHANGE)
