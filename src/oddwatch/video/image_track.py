"""A folder of numbered images as a track. An image is read from disk only if it is decoded."""

from collections.abc import Iterator
from pathlib import Path
from typing import cast

import av
from av.video.codeccontext import VideoCodecContext

from oddwatch.errors import OddwatchError
from oddwatch.video.clock import Clock
from oddwatch.video.coded import Batch, CodedFrame
from oddwatch.video.finding import IMAGE_CODECS, numbered_images
from oddwatch.video.frame import MOST_PIXELS, check_size
from oddwatch.video.track import Track

DEFAULT_RATE = 10  # slow enough that every image is analysed
_TRIES = 10  # images in which to look for an intact one


class ImageTrack(Track):
    def __init__(self, path: Path, fps: float | None) -> None:
        self.path = path
        try:
            self._images = numbered_images(path)
        except OSError as error:
            raise OddwatchError(f"{path}: {error.strerror}") from None
        if not self._images:
            raise OddwatchError(f"{path}: it holds no numbered images")
        self._step = 1 / (fps or DEFAULT_RATE)
        self.codec = self._new_decoder()
        self.codec.width, self.codec.height = self._first_size()
        self.jump_towards(0, back=True)

    def jump_towards(self, time: float, back: bool) -> bool:
        number = int(min(max(time / self._step - 1, 0), len(self._images) - 1))
        if not back and number <= self.clock.number:
            return False
        self.clock = Clock(None, self._step, number=number)
        super().__init__(self._timed(number))
        return True

    def estimate_duration(self) -> float:
        return len(self._images) * self._step

    def _timed(self, first: int) -> Iterator[Batch]:
        for number in range(first, len(self._images)):
            batch = [CodedFrame(self._images[number], number, key=True)]
            self.clock.assign(batch)
            yield batch

    def _new_decoder(self) -> VideoCodecContext:
        return cast(
            VideoCodecContext, av.CodecContext.create(IMAGE_CODECS[self._images[0].suffix.lower()], "r")
        )

    def _first_size(self) -> tuple[int, int]:
        decoder = self._new_decoder()
        decoder.options = {"max_pixels": str(2 * MOST_PIXELS)}
        for image in self._images[:_TRIES]:
            try:
                pictures = decoder.decode(CodedFrame(image, 0, key=True).packet())
            except (av.FFmpegError, OSError):
                continue
            for picture in pictures:
                check_size(image, picture.width, picture.height)
                return picture.width, picture.height
        raise OddwatchError(
            f"{self.path}: its first images are damaged, are not what their suffix says,"
            f" or are past the limit of {MOST_PIXELS // 10**6} megapixels"
        )
