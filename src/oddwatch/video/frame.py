"""What reading yields: frames that are converted only on demand, and stretches that had none."""

import threading
from dataclasses import dataclass

import av
import cv2
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import ColorRange, VideoReformatter

from oddwatch.errors import OddwatchError

LONGEST_SIDE = 16384
MOST_PIXELS = 8192 * 8192

_PLAIN_CHROMA = {f"yuv{full}{chroma}p" for full in ("", "j") for chroma in (411, 420, 422, 440, 444)}
_PLAIN_LUMA = {"gray", "nv12", "nv21", "yuv420p10le", "yuv422p10le"} | _PLAIN_CHROMA
_STRETCH = 255 / 219  # from video levels, which start at 16, to the full range
_scalers = threading.local()  # setting one up costs more than using it, and threads cannot share one


@dataclass(frozen=True)
class Unread:
    """A stretch of a source, in seconds, that gave no frames. The frames round it do not follow on."""

    start: float
    end: float
    reason: str
    damage: bool = True
    """False when the file is intact, as when the recorder paused or its clock was set."""


@dataclass(frozen=True)
class Idle:
    """Seconds between two key frames that were not decoded, because nothing seemed to happen in them."""

    start: float
    end: float


@dataclass(frozen=True)
class Orientation:
    """How to set a stored picture upright: swap its axes, then flip it."""

    swap: bool = False
    flip_x: bool = False
    flip_y: bool = False

    @staticmethod
    def of(picture: av.VideoFrame) -> "Orientation":
        # `picture.side_data` would tie the picture into a cycle, which keeps its pixels until a collection.
        matrix = SideDataContainer(picture).get("DISPLAYMATRIX")  # type: ignore[call-arg]
        if matrix is None:
            return Orientation()
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        return Orientation(True, c < 0, b < 0) if abs(b) > abs(a) else Orientation(False, a < 0, d < 0)

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        if self.swap:
            pixels = pixels.swapaxes(0, 1)
        return np.ascontiguousarray(pixels[:: -1 if self.flip_y else 1, :: -1 if self.flip_x else 1])


class Frame:
    """A decoded picture with its place in its source.

    `pixel_aspect` is the stream's `sample_aspect_ratio`. `reduced_from` is the stored size, if the decoder
    was asked for less. `orientation` is read from the picture unless given.
    """

    def __init__(
        self,
        picture: av.VideoFrame,
        number: int,
        time: float,
        pixel_aspect: float = 1.0,
        orientation: Orientation | None = None,
        reduced_from: tuple[int, int] | None = None,
    ) -> None:
        self.number = number
        self.time = time
        self._picture = picture
        self._orientation = orientation or Orientation.of(picture)
        width, height = reduced_from or (picture.width, picture.height)
        width = max(1, round(width * pixel_aspect))
        self.size = (height, width) if self._orientation.swap else (width, height)
        """Width and height as a player shows it."""

    def grey(self, width: int, height: int) -> np.ndarray:
        """The upright picture as uint8 brightness from 0 to 255, averaged down to this size."""
        if self._orientation.swap:
            width, height = height, width
        luma, full_range = _luma(self._picture)
        if self._picture.interlaced_frame and len(luma) > 1:
            luma = luma[::2]  # the two fields were taken at different times
        small = _shrink(luma, width, height)
        if not full_range:
            small = cv2.addWeighted(small, _STRETCH, small, 0, -16 * _STRETCH)  # far quicker than a table
        return self._orientation.apply(small)

    def chroma(self, width: int, height: int) -> np.ndarray:
        """The colour that goes with `grey` of this size: uint8 Cb and Cr, as (2, height / 2, width / 2)."""
        if self._orientation.swap:
            width, height = height, width
        picture, size = self._picture, (width // 2, height // 2)
        if picture.format.name in _PLAIN_CHROMA and picture.planes[1].line_size > 0:
            planes = [_sampled(_pixels(plane), size) for plane in picture.planes[1:]]
        else:
            planes = list(_convert(picture, "yuv444p", *size, "MPEG")[1:])
        return np.array([self._orientation.apply(plane) for plane in planes])

    def rgb(self, width: int | None = None, height: int | None = None) -> np.ndarray:
        """The upright picture as uint8 RGB, at `size` unless told otherwise."""
        width, height = width or self.size[0], height or self.size[1]
        if self._orientation.swap:
            width, height = height, width
        if self._picture.interlaced_frame:
            field = _convert(self._picture, "rgb24")[::2]
            return self._orientation.apply(cv2.resize(field, (width, height), interpolation=cv2.INTER_AREA))
        return self._orientation.apply(_convert(self._picture, "rgb24", width, height))

    def yuv(self, width: int, height: int) -> np.ndarray:
        """The upright picture as limited-range I420, of shape (height * 3 // 2, width). Read only."""
        if self._orientation != Orientation() or self._picture.interlaced_frame:
            return cv2.cvtColor(self.rgb(width, height), cv2.COLOR_RGB2YUV_I420)
        return _convert(self._picture, "yuv420p", width, height, "MPEG")


def check_size(name: object, width: int, height: int) -> None:
    if max(width, height) > LONGEST_SIDE or width * height > MOST_PIXELS:
        raise OddwatchError(
            f"{name}: frames of {width}x{height} are past the limit of {LONGEST_SIDE} pixels a side"
            f" and {MOST_PIXELS // 10**6} megapixels"
        )


def _shrink(luma: np.ndarray, width: int, height: int) -> np.ndarray:
    """A uint8 array of this size, each pixel the mean of those it covers."""
    # OpenCV is by far the quicker at averaging by exactly two, and FFmpeg by any other factor.
    while luma.shape[1] >= 2 * width and luma.shape[0] >= 2 * height and _both_even(luma):
        luma = cv2.resize(luma, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    if luma.dtype != np.uint8:
        luma = cv2.convertScaleAbs(luma, alpha=1 / 4)
    return _convert(av.VideoFrame.from_numpy_buffer(luma, "gray"), "gray", width, height)


def _sampled(plane: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Colour is smooth once it has been compressed, so it needs no averaging, which costs far more."""
    return cv2.resize(plane, size, interpolation=cv2.INTER_LINEAR)


def _pixels(plane: av.video.plane.VideoPlane, dtype: str = "u1") -> np.ndarray:
    rows = np.frombuffer(plane, np.uint8).reshape(-1, plane.line_size)  # type: ignore[call-overload]
    return rows.view(dtype)[: plane.height, : plane.width]


def _both_even(pixels: np.ndarray) -> bool:
    return pixels.shape[0] % 2 == pixels.shape[1] % 2 == 0


def luma_samples(picture: av.VideoFrame) -> np.ndarray:
    """A few thousand single pixels' brightness, as int16, for next to no cost."""
    luma, _ = _luma(picture)
    stride = max(1, picture.width // 64)
    return luma[stride // 2 :: stride, stride // 2 :: stride].astype(np.int16) >> 2 * (luma.itemsize - 1)


def _luma(picture: av.VideoFrame) -> tuple[np.ndarray, bool]:
    """The brightness plane, of 8 or 10 bits, if possible without a copy, and whether it spans all levels."""
    name, plane = picture.format.name, picture.planes[0]
    if name not in _PLAIN_LUMA or plane.line_size < 0:
        return _convert(picture, "gray"), True
    return _pixels(plane, "<u2" if name.endswith("10le") else "u1"), _is_full_range(name, picture.color_range)


def _is_full_range(pixel_format: str, colour_range: int) -> bool:
    if colour_range == ColorRange.UNSPECIFIED:
        return pixel_format.startswith(("gray", "yuvj"))
    return colour_range == ColorRange.JPEG


def _convert(
    picture: av.VideoFrame,
    pixel_format: str,
    width: int | None = None,
    height: int | None = None,
    levels: str = "JPEG",
) -> np.ndarray:
    scaler = vars(_scalers).setdefault(f"{picture.format.name} to {pixel_format}", VideoReformatter())
    return scaler.reformat(
        picture, width, height, pixel_format, interpolation="AREA", dst_color_range=levels, threads=1
    ).to_ndarray()
