"""A source, from start to end, as timed frames and the stretches that had none."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from oddwatch.errors import OddwatchError
from oddwatch.video.artefacts import UNCHECKED_CODECS, mark_artefacts
from oddwatch.video.damage import intact_frames
from oddwatch.video.digests import Digest
from oddwatch.video.frame import Frame, Idle, Unread
from oddwatch.video.playback import Player
from oddwatch.video.source import OpenSource

__all__ = ["Frame", "Idle", "Probe", "Reader", "Unread", "probe"]


@dataclass(frozen=True)
class Probe:
    """What the beginning of a source says about it."""

    duration: float
    """Seconds, as declared or estimated. `Reader.duration` is the measured one."""
    size: tuple[int, int]
    fps: float


def probe(path: Path, fps: float | None = None, track: int | None = None) -> Probe:
    """Raises OddwatchError if the source cannot be opened."""
    with Reader(path, fps, track=track) as reader:
        return reader.probe()


class Reader(OpenSource):
    """An open source, to be read once. Raises OddwatchError if it cannot be opened.

    Args:
        path: A video, a folder of numbered images, or the first image of a burst.
        fps: A frame rate that replaces its timestamps.
        longest_side: A promise that no larger picture will be asked of the frames, which allows short cuts.
        track: Which video track, from 1. By default the main one, and any other is reported as unread.
    """

    def __init__(
        self, path: Path, fps: float | None = None, longest_side: int | None = None, track: int | None = None
    ) -> None:
        super().__init__(path, fps, track)
        self._player = Player(self._track, longest_side)
        self._probe: Probe | None = None

    @property
    def frame_count(self) -> int:
        """Frames passed so far, taken or not; all of them once `read` has ended."""
        return self._track.clock.number

    @property
    def duration(self) -> float:
        """Seconds passed so far."""
        return self._track.clock.end

    @property
    def digest(self) -> Digest | None:
        """Of the frames passed so far, if it is a video."""
        return self._track.digest()

    def first_frame(self) -> Frame | None:
        """The first key frame that decodes. To be called before `read`, if at all."""
        return self._player.first_frame()

    def probe(self) -> Probe:
        """To be called first before `read`, if at all."""
        if self._probe is None:
            frame, track = self.first_frame(), self._track
            size = frame.size if frame else (track.codec.width, track.codec.height)
            if not all(size):
                raise self._no_pictures()
            self._probe = Probe(track.estimate_duration(), size, round(1 / track.clock.step, 6))
        return self._probe

    def read(
        self, take: Callable[[float], bool] = lambda time: True, first_frame: int = 0, quick: bool = False
    ) -> Iterator[Frame | Unread | Idle]:
        """The frames from `first_frame` on whose times `take` accepts, with unread stretches in their place.

        `take` is asked once about each frame, in order, and some frames ahead of those yielded. To resume,
        give the number after the last frame used and a `take` in the state that it had on accepting it.

        If `quick`, stretches in which nothing seems to happen give only their key frames, whatever `take`
        says of those, each followed by `Idle`.
        """
        track = self._track
        if first_frame:
            track.skip_to(lambda timing: timing.number >= first_frame)
        # The frame before the first is decoded too, for the check on artefacts to compare with.
        frames = self._player.play(
            lambda timing: (
                take(timing.time) if timing.number >= first_frame else timing.number == first_frame - 1
            ),
            quick,
        )
        if track.codec.name in UNCHECKED_CODECS:
            frames = mark_artefacts(frames)
        # A stretch belongs to the frame after it, which tells whether it was reported before a resume.
        stretches = [] if first_frame else [*track.passed_over(), track.missing_start()]
        intact = False
        for item in intact_frames(frames, track):
            if isinstance(item, Unread):
                stretches.append(item)
                continue
            intact = True
            if item.timing.number >= first_frame:
                yield from filter(None, stretches)
                if item.picture:
                    yield self._player.frame(item.picture, item.timing)
                if item.idle_until is not None:
                    yield Idle(item.timing.time, item.idle_until)
            stretches.clear()
        if not intact and not first_frame:
            raise self._no_pictures()
        yield from filter(None, [*stretches, track.missing_end()])

    def _no_pictures(self) -> OddwatchError:
        return OddwatchError(f"{self.path}: not one intact picture could be decoded")
