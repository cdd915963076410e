"""Tells when an HEVC stream that was joined between key frames has repainted its whole picture.

With intra refresh a band sweeps across the picture in place of key frames, and nothing marks the end of a
sweep. The decoder starts from grey. So the picture is whole once little of it is grey, and a second decoder,
which joined later, shows the same.
"""

from contextlib import suppress

import av
import numpy as np
from av.video.codeccontext import VideoCodecContext

_HEAD_START = 10  # packets that the second decoder misses
_SETTLED_AFTER = 20  # pictures in a row, in which the sweep under way can finish
_MOST_DIFFERENT = 0.03  # of the picture; encoders let a little leak past the band
_MOST_GREY = 0.25  # of the picture
_PATIENCE = 1000  # packets with no key frame, after which the scene itself may be taken to be grey
_MOST_GREY_AT_LAST = 0.75
_GREY, _TOLERANCE = 128, 6  # levels
_MOST_HELD = 32  # pictures by which threads and reordering can put one decoder ahead


class RefreshMonitor:
    def __init__(self, second: VideoCodecContext) -> None:
        second.options = {"flags2": "+showall"}
        self._second = second
        self._packets = 0
        self._samples: dict[int | None, np.ndarray] = {}
        self._settled = 0

    def send(self, packet: av.Packet) -> None:
        """To be given each packet before the first decoder is."""
        self._packets += 1
        if self._packets > _HEAD_START:
            with suppress(av.FFmpegError):
                self._samples |= {p.pts: _sample(p) for p in self._second.decode(packet)}
        while len(self._samples) > _MOST_HELD:
            del self._samples[next(iter(self._samples))]

    def is_whole(self, picture: av.VideoFrame) -> bool:
        """To be asked about each picture of the first decoder, in order."""
        first, second = _sample(picture), self._samples.pop(picture.pts, None)
        if second is None:
            return False
        grey = (np.abs(first - _GREY) <= _TOLERANCE).all(axis=0).mean()
        different = (np.abs(first - second) > _TOLERANCE).any(axis=0).mean()
        most_grey = _MOST_GREY if self._packets < _PATIENCE else _MOST_GREY_AT_LAST
        self._settled = self._settled + 1 if grey < most_grey and different < _MOST_DIFFERENT else 0
        return self._settled >= _SETTLED_AFTER


def _sample(picture: av.VideoFrame) -> np.ndarray:
    """Brightness and colour at a few thousand points, of shape (3, rows, columns)."""
    return picture.reformat(64, 48, "yuv444p", interpolation="POINT").to_ndarray().astype(np.int16)
