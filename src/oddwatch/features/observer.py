"""The half of a detector that learns nothing: it picks frames, shrinks them and describes them.

It forgets everything at the end of a source, so sources can be observed in parallel.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from oddwatch.errors import OddwatchError
from oddwatch.features.cuboids import Cuboids, Describer
from oddwatch.state import State

LONGEST_STEP = 5.0  # seconds; frames further apart than this are not compared
_THUMBNAIL = 1 / 4  # of the analysed size


class Picture(Protocol):
    """A frame that is converted only if it is analysed."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height as a player shows it."""
        ...

    def grey(self, width: int, height: int) -> np.ndarray:
        """The upright picture as uint8 brightness, averaged down to this size."""
        ...

    def chroma(self, width: int, height: int) -> np.ndarray:
        """The colour that goes with `grey` of this size: uint8 Cb and Cr, as (2, height / 2, width / 2)."""
        ...


class ArrayPicture:
    """A uint8 array, grey or with three or four colour channels, as a `Picture`."""

    def __init__(self, pixels: np.ndarray) -> None:
        if pixels.dtype != np.uint8 or pixels.shape[2:] not in {(), (1,), (3,), (4,)} or pixels.ndim < 2:
            raise OddwatchError(
                f"a frame must be a grey or RGB uint8 array, not {pixels.dtype} {pixels.shape}"
            )
        if pixels.size == 0:
            raise OddwatchError(f"a frame must hold pixels, and this one has shape {pixels.shape}")
        self.pixels = pixels
        self.size = (pixels.shape[1], pixels.shape[0])

    def grey(self, width: int, height: int) -> np.ndarray:
        pixels = self.pixels
        if pixels.shape[2:] in {(3,), (4,)}:
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        return _shrunk(pixels, width, height)

    def chroma(self, width: int, height: int) -> np.ndarray:
        if self.pixels.shape[2:] not in {(3,), (4,)}:
            return np.full((2, height // 2, width // 2), 128, np.uint8)
        small = _shrunk(self.pixels, width // 2, height // 2)
        return cv2.cvtColor(small, cv2.COLOR_RGB2YCrCb).transpose(2, 0, 1)[:0:-1].copy()


def _shrunk(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    # OpenCV averages far faster by exactly two than by any other factor.
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)


@dataclass
class Sampler:
    """Picks the frames to analyse. Given only the frames that it picked, it picks them all again."""

    shortest_step: float
    last: float | None = None

    def take(self, time: float) -> bool:
        if self.last is not None and 0 <= time - self.last < self.shortest_step:
            return False
        self.last = time
        return True


@dataclass
class Observation:
    """One analysed frame, described."""

    source: str
    frame: int
    time: float
    size: tuple[int, int]
    step: float
    """Seconds since the observation before; 0 for the first of an unbroken stretch."""
    thumbnail: np.ndarray
    """A very small grey picture, for what changes too slowly to count as motion."""
    cuboids: Cuboids
    clock: float = 0.0
    """Set by the detector, as `FrameResult.clock`."""
    follows: bool = False
    """Set by the detector, as `FrameResult.follows`."""
    grey: np.ndarray | None = None
    chroma: np.ndarray | None = None
    """The analysed picture, if the observer keeps it."""

    def state(self) -> State:
        return vars(self) | {"cuboids": self.cuboids.state()}

    @classmethod
    def from_state(cls, state: State) -> "Observation":
        cuboids = Cuboids.from_state(state["cuboids"])
        fields: State = state | {"size": tuple(state["size"]), "cuboids": cuboids}
        return cls(**fields)


class _Pending(NamedTuple):
    """A frame that the describer has not answered for yet."""

    source: str
    frame: int
    time: float
    size: tuple[int, int]
    first: bool
    grey: np.ndarray
    chroma: np.ndarray | None = None


class Observer:
    """Turns the frames of one source after another into observations.

    Args:
        describer: Describes the frames, and sets the size at which they are analysed.
        shortest_step: The least time between analysed frames, in seconds.
        keep_pictures: Whether each observation holds its analysed picture.
    """

    def __init__(self, describer: Describer, shortest_step: float, keep_pictures: bool = False) -> None:
        self.describer = describer
        self.sampler = Sampler(shortest_step)
        self.keep_pictures = keep_pictures
        self._waiting: deque[_Pending] = deque()
        self._observed = 0.0

    def push(self, picture: Picture, source: str, frame: int, time: float) -> list[Observation]:
        last = self.sampler.last
        if not self.sampler.take(time):
            return []
        first = last is None or not 0 < time - last <= LONGEST_STEP
        described = self.describer.flush() if first else []
        grey = picture.grey(*self.describer.size)
        described = [*described, *self.describer.push(grey, time)]
        chroma = picture.chroma(*self.describer.size) if self.keep_pictures and described[-1] else None
        self._waiting.append(_Pending(source, frame, time, picture.size, first, grey, chroma))
        return self._pair(described)

    def flush(self) -> list[Observation]:
        """End the unbroken stretch: the next frame is not compared with the last."""
        self.sampler.last = None
        return self._pair(self.describer.flush())

    def state(self) -> State:
        return {
            "describer": self.describer.state(),
            "sampled": self.sampler.last,
            "observed": self._observed,
            "waiting": [pending._asdict() for pending in self._waiting],
        }

    def restore(self, state: State) -> None:
        self.describer.restore(state["describer"])
        self.sampler.last, self._observed = state["sampled"], state["observed"]
        self._waiting = deque(
            _Pending(**frame | {"size": tuple(frame["size"])}) for frame in state["waiting"]
        )

    def _pair(self, described: Sequence[Cuboids | None]) -> list[Observation]:
        observations = []
        for cuboids in described:
            source, frame, time, size, first, grey, chroma = self._waiting.popleft()
            if cuboids is not None:
                step, self._observed = 0.0 if first else time - self._observed, time
                small = cv2.resize(grey, None, fx=_THUMBNAIL, fy=_THUMBNAIL, interpolation=cv2.INTER_AREA)
                kept = grey if self.keep_pictures else None
                observations.append(
                    Observation(source, frame, time, size, step, small, cuboids, grey=kept, chroma=chroma)
                )
        return observations
