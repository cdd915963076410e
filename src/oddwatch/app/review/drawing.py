"""Boxes and captions drawn straight on YUV planes, which spares two colour conversions a frame."""

import threading
import unicodedata
from functools import cache

import cv2
import numpy as np

Size = tuple[int, int]

_BLACK, _NEUTRAL, _WHITE = 16, 128, 235
_AMBER = (190, 44, 168)  # Y, U, V
_WEIGHT = 400  # unless it is given, OpenCV keeps that of the thread's last text
_fonts = threading.local()  # a font keeps a cache, which threads cannot share


def fit(size: Size, bounds: Size) -> Size:
    """The largest even size with the shape of `size` that fits in `bounds`."""
    scale = min(bounds[0] / size[0], bounds[1] / size[1])
    width, height = (
        max(2, min(2 * round(side * scale / 2), most - most % 2))
        for side, most in zip(size, bounds, strict=True)
    )
    return width, height


def caption_height(width: int) -> int:
    return 2 * round(np.clip(width / 52, 9, 14))


def jpeg(bgr: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


class Canvas:
    """A planar 4:2:0 frame that shows one picture at a time, perhaps above a caption bar."""

    def __init__(self, size: Size, captioned: bool) -> None:
        self.size = width, height = size
        bar = caption_height(width) if captioned else 0
        self.pixels = np.full(((height + bar) * 3 // 2, width), _NEUTRAL, np.uint8)
        self._planes = _planes(self.pixels)
        self._bar = self._planes[0][height:]
        self._shown: list[np.ndarray] = []
        self._text = ("", "")
        self._planes[0][:] = _BLACK

    def show(self, yuv: np.ndarray) -> None:
        """Centre a picture that is no larger than the canvas."""
        planes = _planes(yuv)
        if not self._shown or self._shown[0].shape != planes[0].shape:
            self._place(planes)
        for target, plane in zip(self._shown, planes, strict=True):
            target[:] = plane

    def outline(self, box: list[float], weight: int = 1) -> None:
        """Draw just outside a box given as fractions of the picture shown. `weight` is in pairs of pixels."""
        height, width = self._shown[1].shape
        x, y, w, h = box
        left, top = max(round(x * width) - 2, 0), max(round(y * height) - 2, 0)
        right, bottom = min(round((x + w) * width) + 2, width), min(round((y + h) * height) + 2, height)
        for plane, colour, zoom in zip(self._shown, _AMBER, (2, 1, 1), strict=True):
            inside = plane[top * zoom : bottom * zoom, left * zoom : right * zoom]
            line = weight * zoom
            inside[:line] = inside[-line:] = inside[:, :line] = inside[:, -line:] = colour

    def caption(self, left: str, right: str) -> None:
        """Write in the bar. The left text loses its beginning if both do not fit.

        It is left out if the font lacks any of its letters, which would show as question marks.
        """
        left = unicodedata.normalize("NFC", left)
        left = left if all(map(_has_glyph, left)) else ""
        if (left, right) == self._text:
            return
        self._text = (left, right)
        height, width = self._bar.shape
        scale, pad = round(height * 0.6), height // 3
        room = width - 3 * pad - _text_width(right, scale)
        kept = len(left)
        while kept and _text_width(left, scale) > room:
            kept -= 1
            left = "..." + self._text[0][len(self._text[0]) - kept :]
        self._bar[:] = _BLACK
        for text, x in ((left, pad), (right, room + 2 * pad)):
            cv2.putText(self._bar, text, (x, round(height * 0.74)), (_WHITE,), _font(), scale, _WEIGHT)

    def jpeg(self) -> bytes:
        return jpeg(cv2.cvtColor(self.pixels, cv2.COLOR_YUV2BGR_I420))

    def _place(self, planes: list[np.ndarray]) -> None:
        rows, columns = planes[1].shape
        top, left = (self.size[1] // 2 - rows) // 2, (self.size[0] // 2 - columns) // 2
        self._shown = []
        for plane, blank, zoom in zip(self._planes, (_BLACK, _NEUTRAL, _NEUTRAL), (2, 1, 1), strict=True):
            plane[: self.size[1] // 2 * zoom] = blank
            self._shown.append(plane[top * zoom : (top + rows) * zoom, left * zoom : (left + columns) * zoom])


def _planes(yuv: np.ndarray) -> list[np.ndarray]:
    height, width = yuv.shape[0] * 2 // 3, yuv.shape[1]
    return [yuv[:height], *yuv[height:].reshape(2, height // 2, width // 2)]


def _font() -> cv2.FontFace:
    if not hasattr(_fonts, "sans"):
        _fonts.sans = cv2.FontFace("sans")
    return _fonts.sans


@cache
def _has_glyph(character: str) -> bool:
    """OpenCV cannot be asked, but it draws "?" for what it lacks."""
    if character.isascii():
        return True
    drawn, missing = np.zeros((2, 32, 32), np.uint8)
    for picture, text in ((drawn, character), (missing, "?")):
        cv2.putText(picture, text, (4, 24), (_WHITE,), _font(), 16, _WEIGHT)
    return not np.array_equal(drawn, missing)


def _text_width(text: str, scale: int) -> int:
    return cv2.getTextSize((0, 0), text, (0, 0), _font(), scale, _WEIGHT)[2] if text else 0
