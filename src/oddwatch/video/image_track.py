"""A sequence of images as a track. An image is read from disk only if it is decoded."""

import bisect
import itertools
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import cast

import av
from av.video.codeccontext import VideoCodecContext

from oddwatch.errors import OddwatchError
from oddwatch.video.clock import Clock
from oddwatch.video.coded import Batch, CodedFrame, Timing
from oddwatch.video.frame import MOST_PIXELS, check_size
from oddwatch.video.stills import IMAGE_CODECS, Sequence
from oddwatch.video.track import Track

DEFAULT_RATE = 10  # slow enough that every image is analysed
_TRIES = 10  # images in which to look for an intact one


class ImageTrack(Track):
    def __init__(self, path: Path, sequence: Sequence, fps: float | None) -> None:
        self.path, self._images = path, sequence.files
        if not self._images:
            raise OddwatchError(f"{path}: it holds no numbered images")
        if sequence.times and not fps:
            self._times = sequence.times
            self._step = statistics.median([b - a for a, b in itertools.pairwise(self._times)] or [1.0])
        else:
            self._step = 1 / (fps or DEFAULT_RATE)
            self._times = [round(number * self._step, 6) for number in range(len(self._images))]
        self.codec = self._new_codec()
        self.codec.width, self.codec.height = self._first_size()
        self.jump_towards(0, back=True)

    def jump_towards(self, time: float, back: bool) -> bool:
        number = max(bisect.bisect(self._times, time) - 2, 0)
        if not back and number <= self.clock.number:
            return False
        self.clock = Clock(None, self._step, number=number)
        super().__init__(self._timed(number))
        return True

    def estimate_duration(self) -> float:
        return round(self._times[-1] + self._step, 6)

    def _timed(self, first: int) -> Iterator[Batch]:
        for number in range(first, len(self._images)):
            self.clock.number, self.clock.time = number + 1, self._times[number]
            yield [CodedFrame(self._images[number], number, True, timing=Timing(number, self._times[number]))]

    def _new_codec(self) -> VideoCodecContext:
        name = IMAGE_CODECS[self._images[0].suffix.lower()]
        return cast(VideoCodecContext, av.CodecContext.create(name, "r"))

    def _first_size(self) -> tuple[int, int]:
        codec = self._new_codec()
        codec.options = {"max_pixels": str(2 * MOST_PIXELS)}
        for image in self._images[:_TRIES]:
            try:
                pictures = codec.decode(CodedFrame(image, 0, key=True).packet())
            except (av.FFmpegError, OSError):
                continue
            for picture in pictures:
                check_size(image, picture.width, picture.height)
                return picture.width, picture.height
        raise OddwatchError(
            f"{self.path}: its first images are damaged, are not what their suffix says,"
            f" or are past the limit of {MOST_PIXELS // 10**6} megapixels"
        )
